"""DuckDB: its own databases, and the engine behind files and data frames."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

import duckdb

from airflow_dq_provider.core.engines.base import Engine
from airflow_dq_provider.core.engines.dialect import Share
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading

CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
_NANOSECOND_SPAN = (-9_223_286_400_000_000, 9_223_372_036_854_774)
_TROUBLE = (
    duckdb.IOException,
    duckdb.OutOfMemoryException,
    duckdb.ConnectionException,
    duckdb.FatalException,
    duckdb.InterruptException,
)


class DuckDB(Engine):
    name = "duckdb"
    sqlglot_dialect = "duckdb"
    survives_errors = False
    kinds: ClassVar = {
        r"(?s:.*)\]$": Kind.OTHER,  # A list of anything.
        "timestamp with time zone|timestamptz_ns": Kind.INSTANT,
        "timestamp(_[mn]?s)?": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "u?((tiny|small|big|huge)int|integer)": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "float": Kind.SINGLE,
        'varchar|enum|uuid|"?null': Kind.TEXT,
        "boolean": Kind.BOOLEAN,
    }

    count_where = "COUNT_IF({0})"
    float_sum = "FSUM({0})"
    # Parquet statistics leave NaN out. The division keeps DuckDB from answering by them.
    is_nan = "ISNAN({0} / 2)"
    divide_whole = "({0} // {1})"
    exact_text = 'CAST({0} AS VARCHAR) COLLATE "binary"'
    regex_search = "REGEXP_MATCHES({0}, {1})"
    regex_replace = "REGEXP_REPLACE({0}, {1}, {2}, 'g')"
    # EPOCH_US gives NULL for infinity.
    epoch_micros = (
        "COALESCE(EPOCH_US({0}), CASE WHEN {0} = 'infinity' THEN 4000000000000000000"
        " WHEN {0} = '-infinity' THEN -4000000000000000000 END)"
    )
    instant_from_micros = "MAKE_TIMESTAMPTZ(CAST({0} AS BIGINT))"

    @classmethod
    def open_file(cls, path: Path) -> duckdb.DuckDBPyConnection:
        return duckdb.connect(path, read_only=True, config=CONFIG)

    def start(self, cleanup: ExitStack) -> None:
        [(zone, first)] = self.fetch("SELECT current_setting('TimeZone'), txid_current()")
        self.switch_zone("SET SESSION TimeZone =", zone, cleanup)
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

    def describe(self, source: str) -> list[Column]:
        return [
            self.typed_column(name, type_name)
            for name, type_name, *_ in self.fetch(f"DESCRIBE SELECT * FROM {source}")
        ]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        return [name for name, _, _, key, *_ in self.fetch(f"DESCRIBE {self.quote(*parts)}") if key == "PRI"]

    def readings(self, column: Column, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        if column.type_name.endswith("_NS"):
            return (Reading(column.sql, column.kind, zone, _NANOSECOND_SPAN),)
        return super().readings(column, zone, share)
