# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in a PostgreSQL table."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote_plus

from ..._common.errors import HandoffError, require_library
from ..._state import formats
from ..arguments import Arguments
from .base import DEFAULT, NeedsBinary, check_size
from .server import Server

_HELD = """
    SELECT 1 FROM pg_locks, {table} AS state
    WHERE state.name = %s AND locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = state.id
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
# Parameters of Terraform's driver that libpq lacks: those with no bearing on reading, and those that have.
_DRIVER_PARAMETERS = ("binary_parameters", "disable_prepared_binary_result")
_LOGIN_PARAMETERS = ("sslinline", "krbspn")
_PAIR = r"""(\w+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s\\]|\\.)*))"""


class PostgresBackend(Server):
    PLACE = ("conn_str", "schema_name", "table_name")

    def configure(self, arguments: Arguments) -> None:
        by_variables = any(map(os.environ.get, ("PGHOST", "PGHOSTADDR", "PGDATABASE", "PGSERVICE")))
        self._connection = (arguments.text if by_variables else arguments.required)("conn_str", "PG_CONN_STR")
        self.schema = arguments.text("schema_name", "PG_SCHEMA_NAME") or "terraform_remote_state"
        self.table = arguments.text("table_name", "PG_TABLE_NAME") or "states"
        arguments.ignore("index_name skip_index_creation skip_schema_creation skip_table_creation")

    def prepare(self) -> None:
        self._psycopg = require_library("psycopg", "psycopg[binary]", "The pg backend")
        keywords = {option.keyword.decode() for option in self._psycopg.pq.Conninfo.get_defaults()}
        connection, others = _split_parameters(self._connection, keywords | {"ssl", "requiressl"})
        try:
            given = self._psycopg.conninfo.conninfo_to_dict(connection)
        except self._psycopg.Error:
            given = None
        # An unescaped mark in the password would put the rest of it in the host, the database's name or a parameter.
        places = [(given or {}).get(name, "") for name in ("host", "port", "dbname")]
        if given is None or any("@" in text for text in (*places, *others, *others.values())):
            raise HandoffError(
                f"The conn_str of {self.settings.folder} is not a PostgreSQL URL or a list of key=value. "
                "In a URL, percent-encode the marks in the password."
            )
        if foreign := others.keys() & _LOGIN_PARAMETERS:
            raise NeedsBinary(f"With {min(foreign)} in conn_str, PostgreSQL is not read directly.")
        # Terraform's driver sends each parameter that it does not know to the server, as a setting.
        self._server_settings = {name: value for name, value in others.items() if name not in _DRIVER_PARAMETERS}
        self.secrets.append(given.get("password", ""))
        # Terraform's driver insists on TLS unless told otherwise, where libpq would go without.
        defaults = {"sslmode": os.environ.get("PGSSLMODE", "require"), "connect_timeout": max(2, round(self.timeout))}
        self._parameters = defaults | given

    def origin(self, workspace: str) -> str:
        host, port, database = (self._parameters.get(name, "") for name in ("host", "port", "dbname"))
        table = self.schema if self.table == "states" else f"{self.schema}.{self.table}"
        row = "" if workspace == DEFAULT else f"/{workspace}"
        return f"postgres://{host}{port and ':'}{port}/{database}/{table}{row}"

    def workspaces(self) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM {table}")]

    def download(self, workspace: str) -> bytes | None:
        columns = "xmin::text, octet_length(data), CASE WHEN octet_length(data) <= %s THEN data END"
        if not (rows := self._query(f"SELECT {columns} FROM {{table}} WHERE name = %s", formats.MAX_BYTES, workspace)):
            return None
        self.versions[workspace], size, data = rows[0]
        check_size(size or 0)
        return str(data or "").encode()

    def version(self, workspace: str) -> object:
        # xmin is the transaction that last wrote the row.
        return self._query("SELECT xmin::text FROM {table} WHERE name = %s", workspace)[0][0]

    def lock_note(self, workspace: str) -> bytes | None:
        return b"" if self._query(_HELD, workspace) else None

    @contextmanager
    def transaction(self, *, read_only: bool) -> Iterator[Any]:
        """Yield a connection of its own, so that none outlives its use or is shared by threads."""
        with self._psycopg.connect(**self._parameters | {"client_encoding": "UTF8"}) as connection:
            connection.read_only = read_only
            for setting in ({"statement_timeout": f"{self.timeout * 3000:.0f}"} | self._server_settings).items():
                connection.execute("SELECT set_config(%s, %s, true)", setting)
            yield connection

    def _query(self, query: str, *values: object) -> list[Any]:
        sql = self._psycopg.sql
        statement = sql.SQL(query).format(table=sql.Identifier(self.schema, self.table))
        try:
            with self.transaction(read_only=True) as connection:
                return list(connection.execute(statement, values))
        except self._psycopg.errors.UndefinedTable:  # The first `init` creates it.
            return []


def _split_parameters(connection: str, known: Collection[str]) -> tuple[str, dict[str, str]]:
    """Return a URL or a list of key=value with only the known parameters, and a map of the others."""
    others: dict[str, str] = {}
    if re.match("postgres(ql)?://", connection):
        url, _, query = connection.partition("?")
        kept = []
        for pair in filter(None, query.split("&")):
            name, _, value = pair.partition("=")
            if name in known:
                kept.append(pair)
            else:
                others[name] = unquote_plus(value)
        return (f"{url}?{'&'.join(kept)}" if kept else url), others

    def keep_known(pair: re.Match[str]) -> str:
        if pair[1] in known:
            return pair[0]
        others[pair[1]] = re.sub(r"\\(.)", r"\1", pair[2] or pair[3] or "")
        return ""

    return re.sub(_PAIR, keep_known, connection), others
