# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in PostgreSQL: a row of our own table, since Terraform takes every row of its table for a workspace."""

from __future__ import annotations

from typing import Any

from ..._sources.backends.base import DEFAULT
from ..._sources.backends.pg import PostgresBackend
from .server import ServerStore

_TABLE = "handoff_records"
_COLUMNS = "name text PRIMARY KEY, data text NOT NULL"
_NO_TABLE, _NO_PRIVILEGE = "42P01", "42501"


class PostgresStore(ServerStore[PostgresBackend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        name, database = f"{self.backend.table}/{workspace}{tag}", self.backend.origin(DEFAULT).rpartition("/")[0]
        return name, f"{database}/{self.backend.schema}.{_TABLE}/{name}"

    def get(self) -> tuple[bytes, object] | None:
        # xmin is the transaction that last wrote the row.
        rows = self._run("SELECT data, xmin::text FROM {table} WHERE name = %s", self.name, read_only=True)
        return (rows[0][0].encode(), rows[0][1]) if rows else None

    def put(self, data: bytes, version: Any) -> bool:
        if version is not None:
            update = "UPDATE {table} SET data = %s WHERE name = %s AND xmin::text = %s RETURNING 1"
            return bool(self._run(update, data.decode(), self.name, version))
        insert = "INSERT INTO {table} (name, data) VALUES (%s, %s) ON CONFLICT DO NOTHING RETURNING 1"
        if (rows := self._run(insert, self.name, data.decode())) is None:
            self._create_table()
            rows = self._run(insert, self.name, data.decode())
        return bool(rows)

    def status(self, error: Exception) -> object:
        return 403 if getattr(error, "sqlstate", None) == _NO_PRIVILEGE else None

    def permission(self, *, writes: bool) -> str:
        table = f"{self.backend.schema}.{_TABLE}"
        if not writes:
            return f"SELECT on the table {table}, and to deploy, INSERT and UPDATE"
        return f"SELECT, INSERT and UPDATE on a table that an administrator makes: CREATE TABLE {table} ({_COLUMNS})"

    def _create_table(self) -> None:
        # Even with IF NOT EXISTS, making a schema takes a privilege that Terraform's user often lacks.
        if not self._run("SELECT 1 FROM pg_namespace WHERE nspname = %s", self.backend.schema):
            self._run("CREATE SCHEMA IF NOT EXISTS {schema}")
        self._run(f"CREATE TABLE IF NOT EXISTS {{table}} ({_COLUMNS})")

    def _run(self, statement: str, *values: object, read_only: bool = False) -> list[Any] | None:
        """Return the rows of a statement, or None if our table does not exist yet."""
        from psycopg import Error, sql

        names = {"schema": sql.Identifier(self.backend.schema), "table": sql.Identifier(self.backend.schema, _TABLE)}
        try:
            with self.backend.transaction(read_only=read_only) as connection:
                cursor = connection.execute(sql.SQL(statement).format(**names), values or None)
                return list(cursor) if cursor.description else []
        except Error as error:
            if error.sqlstate == _NO_TABLE:
                return None
            raise
