# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in a PostgreSQL table."""

from __future__ import annotations

import os
from typing import Any

from ..._common.errors import HandoffError, require_library
from ..._state import formats
from ..arguments import Arguments
from .base import DEFAULT, check_size
from .server import Server

_HELD = """
    SELECT 1 FROM pg_locks, {table} AS state
    WHERE state.name = %s AND locktype = 'advisory' AND granted AND (classid::bigint << 32) + objid::bigint = state.id
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


class Reader(Server):
    PLACE = ("conn_str", "schema_name", "table_name")

    def configure(self, arguments: Arguments) -> None:
        by_variables = any(map(os.environ.get, ("PGHOST", "PGHOSTADDR", "PGDATABASE", "PGSERVICE")))
        self._connection = (arguments.text if by_variables else arguments.required)("conn_str", "PG_CONN_STR")
        self._schema = arguments.text("schema_name", "PG_SCHEMA_NAME") or "terraform_remote_state"
        self._table = arguments.text("table_name", "PG_TABLE_NAME") or "states"
        arguments.ignore("index_name skip_index_creation skip_schema_creation skip_table_creation")

    def prepare(self) -> None:
        self._psycopg = require_library("psycopg", "psycopg[binary]", "The pg backend")
        try:
            given = self._psycopg.conninfo.conninfo_to_dict(self._connection)
        except self._psycopg.Error:
            given = None
        # An unescaped mark in the password would put the rest of it in the host or the database's name.
        if given is None or any("@" in given.get(name, "") for name in ("host", "port", "dbname")):
            raise HandoffError(
                f"The conn_str of {self.settings.folder} is not a PostgreSQL URL or a list of key=value. "
                "In a URL, percent-encode the marks in the password."
            )
        self.secrets.append(given.get("password", ""))
        # Terraform's driver insists on TLS unless told otherwise, where libpq would go without.
        defaults = {"sslmode": os.environ.get("PGSSLMODE", "require"), "connect_timeout": max(2, round(self.timeout))}
        self._parameters = defaults | given

    def origin(self, workspace: str) -> str:
        host, port, database = (self._parameters.get(name, "") for name in ("host", "port", "dbname"))
        table = self._schema if self._table == "states" else f"{self._schema}.{self._table}"
        row = "" if workspace == DEFAULT else f"/{workspace}"
        return f"postgres://{host}{port and ':'}{port}/{database}/{table}{row}"

    def workspaces(self) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM {table}")]

    def download(self, workspace: str) -> bytes | None:
        query = (
            "SELECT octet_length(data), CASE WHEN octet_length(data) <= %s THEN data END FROM {table} WHERE name = %s"
        )
        for size, data in self._query(query, formats.MAX_BYTES, workspace):
            check_size(size or 0)
            return str(data or "").encode()
        return None

    def lock_note(self, workspace: str) -> bytes | None:
        return b"" if self._query(_HELD, workspace) else None

    def _query(self, query: str, *values: object) -> list[Any]:
        """On a connection of its own, so that none outlives the reading or is shared by threads."""
        sql = self._psycopg.sql
        with self._psycopg.connect(**self._parameters | {"client_encoding": "UTF8"}) as connection:
            connection.read_only = True
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{self.timeout * 3000:.0f}"])
            try:
                statement = sql.SQL(query).format(table=sql.Identifier(self._schema, self._table))
                return list(connection.execute(statement, values))
            except self._psycopg.errors.UndefinedTable:  # The first `init` creates it.
                connection.rollback()
                return []
