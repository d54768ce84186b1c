"""One read-only transaction on SQLite."""

import os
import re
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from typing import Any

from airflow_dq_provider.core.engines.driver import NO_ROWS, Rowless
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.engines.sqlite.catalogue import SQLiteCatalogue
from airflow_dq_provider.core.engines.sqlite.dialect import SQLiteDialect
from airflow_dq_provider.core.engines.sqlite_functions import register_functions
from airflow_dq_provider.core.sql.columns import ColumnType, Kind
from airflow_dq_provider.core.sql.value import Sql

_KINDS_BY_DECLARATION = {
    "TIMESTAMPTZ|WITH TIME ZONE": Kind.INSTANT,
    "DATETIME|TIMESTAMP": Kind.WALL_CLOCK,
    "DATE": Kind.DATE,
    "BOOL": Kind.BOOLEAN,
    "INT": Kind.INTEGER,
    "CHAR|CLOB|TEXT|STRING|UUID|JSON|TIME": Kind.TEXT,
    "REAL|FLOA|DOUB|DEC|NUM": Kind.FLOAT,
}
_FAULTS_OF_THE_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)


class SQLiteSession(Session):
    dialect = SQLiteDialect()
    catalogue_class = SQLiteCatalogue
    set_zone = None
    has_indexes = has_snapshot = True
    tables_query = (
        "SELECT 'main', name FROM sqlite_master WHERE type IN ('table', 'view')"
        " UNION ALL SELECT 'temp', name FROM sqlite_temp_master WHERE type IN ('table', 'view')"
    )

    def start(self, cleanup: ExitStack) -> None:
        register_functions(self.connection)
        self._query_only = cleanup.enter_context(ExitStack())
        self._forbid_writes()
        self.holds_callers_work = self.connection.in_transaction
        if not self.holds_callers_work:
            self.execute("BEGIN")
            cleanup.callback(self.connection.rollback)

    def _forbid_writes(self) -> None:
        [(before,)] = self.fetch("PRAGMA query_only")
        self.execute("PRAGMA query_only = 1")
        self._query_only.callback(self.connection.execute, f"PRAGMA query_only = {before}")

    def now(self) -> datetime:
        self.fetch("SELECT 1 FROM sqlite_master LIMIT 1")  # The first read takes the snapshot.
        return datetime.now(UTC)

    def interrupt(self) -> None:
        self.connection.interrupt()

    def is_trouble(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _FAULTS_OF_THE_STATEMENT

    def quotes_no_cell(self, error: Exception) -> bool:
        return self.is_trouble(error)

    def cursor(self) -> sqlite3.Cursor:
        cursor: sqlite3.Cursor = self.connection.cursor()
        cursor.row_factory = None
        return cursor

    def describe(self, source: Sql) -> list[ColumnType]:
        self.fetch(Rowless(f"SELECT * FROM {source} LIMIT 0"))
        # The driver hides declared types, but a view shows them. A temporary one is not in the source.
        self._query_only.close()
        with self.guarded(NO_ROWS), closing(self.cursor()) as cursor:
            cursor.execute(f"CREATE TEMP VIEW _dq_described AS SELECT * FROM {source}")
            declared = cursor.execute("SELECT name, type FROM pragma_table_info('_dq_described')").fetchall()
            cursor.execute("DROP VIEW temp._dq_described")
        self._forbid_writes()
        kinds = [self._kind(name, type_name, source) for name, type_name in declared]
        return [
            ColumnType(name, kind, type_name or kind.value)
            for (name, type_name), kind in zip(declared, kinds, strict=True)
        ]

    def describe_query(self, query: Sql, source: Sql) -> list[ColumnType]:
        """SQLite calls the second ``v`` of a subquery ``v:1``."""
        columns = self.describe(source)
        names = {column.name.lower() for column in columns}
        stems = [re.sub(r":\d+$", "", column.name) for column in columns]
        return [
            column._replace(name=stem) if stem.lower() in names else column
            for column, stem in zip(columns, stems, strict=True)
        ]

    def reads(self, file_system: Any, path: str) -> bool:
        files = [file for _, _, file in self.fetch("PRAGMA database_list") if file]
        return file_system is None and os.path.realpath(path) in map(os.path.realpath, files)

    def _kind(self, name: str, type_name: str, source: str) -> Kind:
        for declaration, kind in _KINDS_BY_DECLARATION.items():
            if re.search(declaration, type_name.upper()):
                return kind
        values = f"SELECT typeof({self.dialect.quote(name)}) AS held FROM {source} LIMIT 1000"
        held = {each for (each,) in self.fetch(f"SELECT DISTINCT held FROM ({values}) WHERE held <> 'null'")}
        if held and held <= {"integer", "real"}:
            return Kind.FLOAT if "real" in held else Kind.INTEGER
        return Kind.OTHER if held == {"blob"} else Kind.TEXT

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        table = self.dialect.literal(parts[::-1])
        return [
            name for (name,) in self.fetch(f"SELECT name FROM pragma_table_info{table} WHERE pk ORDER BY pk")
        ]
