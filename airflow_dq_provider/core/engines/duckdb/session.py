"""Running SQL in DuckDB."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar

import duckdb

from airflow_dq_provider.core.engines.duckdb.dialect import DuckDBDialect
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.columns import ColumnType
from airflow_dq_provider.core.sql.value import Sql

_TROUBLE = (
    duckdb.IOException,
    duckdb.OutOfMemoryException,
    duckdb.ConnectionException,
    duckdb.FatalException,
    duckdb.InterruptException,
)


class DuckDBSession(Session):
    dialect = DuckDBDialect()
    has_snapshot = True
    set_zone = "SET SESSION TimeZone ="
    survives_errors: ClassVar[bool] = False

    def start(self, cleanup: ExitStack) -> None:
        [(zone, first)] = self.fetch("SELECT current_setting('TimeZone'), txid_current()")
        self.switch_zone(zone, cleanup)
        # BEGIN inside the caller's own transaction would abort it, and lose what it has written.
        self._owns_transaction = self.fetch("SELECT txid_current()") != [(first,)]
        if self._owns_transaction:
            self.execute("BEGIN TRANSACTION READ ONLY")
            cleanup.callback(self.undo, "ROLLBACK")

    def undo(self, sql: str) -> None:
        self.quietly(self.connection.execute, sql)

    def now(self) -> datetime:
        return datetime.now(UTC)

    def interrupt(self) -> None:
        self.connection.interrupt()

    def is_trouble(self, error: Exception) -> bool:
        return isinstance(error, _TROUBLE)

    def recover(self) -> None:
        try:
            self.connection.execute("SELECT 1")
        except duckdb.TransactionException:
            if not self._owns_transaction:
                raise
            self.connection.execute("ROLLBACK; BEGIN TRANSACTION READ ONLY")

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        # A cursor would be another connection, without this one's zone, transaction or temporary tables.
        with self.guarded():
            yield self.connection.execute(sql)

    def describe(self, source: Sql) -> list[ColumnType]:
        return [
            self.dialect.typed(name, type_name)
            for name, type_name, *_ in self.fetch(f"DESCRIBE SELECT * FROM {source}")
        ]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        return [
            name
            for name, _, _, key, *_ in self.fetch(f"DESCRIBE {self.dialect.quote(*parts)}")
            if key == "PRI"
        ]
