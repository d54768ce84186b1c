"""One read-only, repeatable-read transaction on PostgreSQL."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import Any

from airflow_dq_provider.core.engines.postgresql.dialect import PostgreSQLDialect
from airflow_dq_provider.core.engines.session import BATCH_ROWS, Row, Session
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.sql.columns import ColumnType, Kind
from airflow_dq_provider.core.sql.value import Mark, Sql

_FIRST_WITH_DATE_BIN = 14_00_00
_KINDS = {
    "timestamp with time zone": Kind.INSTANT,
    "timestamp without time zone": Kind.WALL_CLOCK,
    "date": Kind.DATE,
    **dict.fromkeys(["smallint", "integer", "bigint"], Kind.INTEGER),
    "numeric": Kind.DECIMAL,
    "double precision": Kind.FLOAT,
    "real": Kind.SINGLE,
    "boolean": Kind.BOOLEAN,
    "uuid": Kind.TEXT,
}
_STRINGS_AND_ENUMS = ("S", "E")
# Connection, rollback, resources, locks, operator, system and internal errors.
_TROUBLE = ("08", "40", "53", "55P03", "57", "58", "XX")
_SETTINGS = """
SET LOCAL DateStyle = 'ISO';
SET LOCAL standard_conforming_strings = on;
SET LOCAL extra_float_digits = 1;
SET LOCAL jit = off;
SET LOCAL cursor_tuple_fraction = 1;
SELECT set_config('lock_timeout', '5min', true) WHERE current_setting('lock_timeout') = '0'
"""
# A table that was truncated or swapped in after the snapshot began looks empty to it.
_REPLACED_TABLES = """
SELECT 1 FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
WHERE pid = pg_backend_pid() AND locktype = 'relation'
AND (pg_class.oid IS NULL OR relfilenode NOT IN (0, pg_relation_filenode(relation)))
"""


class PostgreSQLSession(Session):
    dialect = PostgreSQLDialect()
    has_indexes = has_snapshot = True
    tables_query = (
        "SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')"
    )

    def start(self, cleanup: ExitStack) -> None:
        self._driver = type(self.connection).__module__.partition(".")[0]
        if not hasattr(self.connection, "cancel"):
            raise ConfigurationError(f"PostgreSQL needs the driver psycopg or psycopg2, not {self._driver}")
        self.dialect = PostgreSQLDialect(self.connection.info.server_version >= _FIRST_WITH_DATE_BIN)
        self._clock_was_read = False
        self.connection.rollback()
        cleanup.callback(self._finish, self.connection.autocommit)
        self.connection.autocommit = True
        self._begin()

    def _begin(self) -> None:
        zone = f"SET LOCAL TimeZone = {self.dialect.literal(self.zone.key)}"
        self.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {zone}; {_SETTINGS}; SAVEPOINT dq")

    def _finish(self, autocommit: bool) -> None:
        with suppress(Exception):  # A connection that is lost has nothing left to undo.
            self.cursor().execute("ROLLBACK")
            self.connection.autocommit = autocommit

    def now(self) -> datetime:
        self._clock_was_read = True
        return super().now()

    def interrupt(self) -> None:
        self.connection.cancel()

    def is_trouble(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        return state.startswith(_TROUBLE) if state else super().is_trouble(error)

    def recover(self) -> None:
        self.cursor().execute("ROLLBACK TO SAVEPOINT dq")

    def cursor(self) -> Any:
        # A connection may be set up to give rows as dicts.
        if hasattr(self.connection, "row_factory"):
            from psycopg.rows import tuple_row

            return self.connection.cursor(row_factory=tuple_row)
        from psycopg2.extensions import cursor

        return self.connection.cursor(cursor_factory=cursor)

    def fetch_measures(self, sql: Sql, count: int) -> Row:
        if Mark.FENCED in sql.needs:
            # The planner takes a pattern to be cheap, and would match all the rows in one process.
            self.execute("SET LOCAL parallel_tuple_cost = 0")
        # Optimised JIT code is a quarter faster than the default, but compiling grows faster than the
        # statement does and cannot be cancelled. Small tables stay under the threshold for JIT anyway.
        if count > 100 or len(sql) > 20_000:
            return super().fetch_measures(sql, count)
        self.execute("SET LOCAL jit TO DEFAULT; SET LOCAL jit_optimize_above_cost = 0")
        row = super().fetch_measures(sql, count)
        self.execute("SET LOCAL jit = off")
        return row

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        self.execute(f"DECLARE dq_rows NO SCROLL CURSOR FOR {sql}")
        next_batch = f"FETCH {BATCH_ROWS} FROM dq_rows"
        # The server works on the next batch while the caller writes this one.
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self.fetch, next_batch)
            while batch := coming.result():
                coming = reader.submit(self.fetch, next_batch)
                yield batch
        self.execute("CLOSE dq_rows")

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.executing(f"SELECT * FROM {source} LIMIT 0") as cursor:
            described = [(column.name, column.type_code) for column in cursor.description]
        if self.fetch(_REPLACED_TABLES):
            if self._clock_was_read:
                raise SourceError("A table was truncated or replaced just as the run began")
            self.execute("ROLLBACK")
            self._begin()
            return self.describe(source)
        self.execute("SAVEPOINT dq")  # Rolling back to an earlier one would let go of the table's lock.
        codes = self.dialect.literal([0, *{code for _, code in described}])
        types = {
            code: (_KINDS.get(name, Kind.TEXT if category in _STRINGS_AND_ENUMS else Kind.OTHER), name)
            for code, name, category in self.fetch(
                f"SELECT oid, format_type(oid, NULL), typcategory::text FROM pg_type WHERE oid IN {codes}"
            )
        }
        return [ColumnType(name, *types[code]) for name, code in described]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        table = self.dialect.literal(self.dialect.quote(*parts))
        rows = self.fetch(
            "SELECT attname FROM pg_constraint"
            " JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)"
            f" WHERE contype = 'p' AND conrelid = {table}::regclass"
            " ORDER BY array_position(conkey, attnum)"
        )
        return [name for (name,) in rows]
