"""PostgreSQL, through psycopg 3 or psycopg2."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import ISO_DATE, from_micros
from airflow_dq_provider.core.basics.zones import EARLIEST
from airflow_dq_provider.core.engines.base import BATCH_ROWS, Engine, Row
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import any_of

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
_USUAL_DATE = "[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
_TRIM_NANOSECONDS = (
    "CASE WHEN {0} LIKE '%._______%' THEN REGEXP_REPLACE({0}, '([.][0-9]{{6}})[0-9]+', '\\1') ELSE {0} END"
)


class PostgreSQL(Engine):
    name = "postgresql"
    sqlglot_dialect = "postgres"
    has_indexes = True
    current_instant = "clock_timestamp()"
    tables_query = (
        "SELECT nspname, relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace"
        " WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname NOT IN ('pg_catalog', 'information_schema')"
    )

    count_where = "COUNT(*) FILTER (WHERE {0})"
    float_sum = "SUM(CAST({0} AS NUMERIC))"
    fence = " OFFSET 0"
    same = "ARRAY[{0}] = ARRAY[{1}]"
    is_nan = "{0} = 'NaN'"
    decimals_hold_nan = nan_is_greatest = True
    parse_number = "CAST({0} AS NUMERIC)"
    parsed_number_kind = Kind.DECIMAL
    as_text = "CAST({0} AS TEXT)"
    exact_text = 'CAST({0} AS TEXT) COLLATE "default"'
    regex_search = "({0} ~ {1})"
    regex_replace = "REGEXP_REPLACE({0}, {1}, {2}, 'g')"
    regex_end = "$"
    regex_boundary = ASCII_BOUNDARY
    # A cast would round digits past the microsecond, where other engines drop them.
    parse_wall_clock = f"CAST({_TRIM_NANOSECONDS} AS TIMESTAMP)"
    parse_instant = f"CAST({_TRIM_NANOSECONDS} AS TIMESTAMPTZ)"
    epoch_micros = "(EXTRACT(EPOCH FROM {0}) * 1000000)"
    instant_from_micros = "(TIMESTAMPTZ 'epoch' + CAST(CAST({0} AS BIGINT) || ' microseconds' AS INTERVAL))"

    def start(self, cleanup: ExitStack) -> None:
        self._driver = type(self.connection).__module__.partition(".")[0]
        if not hasattr(self.connection, "cancel"):
            raise ConfigurationError(f"PostgreSQL needs the driver psycopg or psycopg2, not {self._driver}")
        self._clock_was_read = False
        self.connection.rollback()
        cleanup.callback(self._finish, self.connection.autocommit)
        self.connection.autocommit = True
        self._begin()

    def _begin(self) -> None:
        zone = f"SET LOCAL TimeZone = {self.literal(self.zone.key)}"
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

    def fetch_measures(self, sql: str, count: int) -> Row:
        if self.fence in sql:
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

    def describe(self, source: str) -> list[Column]:
        with self.executing(f"SELECT * FROM {source} LIMIT 0") as cursor:
            described = [(column.name, column.type_code) for column in cursor.description]
        if self.fetch(_REPLACED_TABLES):
            if self._clock_was_read:
                raise SourceError("A table was truncated or replaced just as the run began")
            self.execute("ROLLBACK")
            self._begin()
            return self.describe(source)
        self.execute("SAVEPOINT dq")  # Rolling back to an earlier one would let go of the table's lock.
        codes = self.literal([0, *{code for _, code in described}])
        types = {
            code: (_KINDS.get(name, Kind.TEXT if category in _STRINGS_AND_ENUMS else Kind.OTHER), name)
            for code, name, category in self.fetch(
                f"SELECT oid, format_type(oid, NULL), typcategory::text FROM pg_type WHERE oid IN {codes}"
            )
        }
        return [self.column(name, *types[code]) for name, code in described]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        rows = self.fetch(
            "SELECT attname FROM pg_constraint"
            " JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey)"
            f" WHERE contype = 'p' AND conrelid = {self.literal(self.quote(*parts))}::regclass"
            " ORDER BY array_position(conkey, attnum)"
        )
        return [name for (name,) in rows]

    def shorter_than(self, text: str, characters: int) -> str:
        # Counting characters walks the whole text. LIKE stops once it has seen enough of them.
        if characters > 100:
            return super().shorter_than(text, characters)
        return f"""{text} COLLATE "default" NOT LIKE '{"_" * characters}%'"""

    def longer_than(self, text: str, characters: int) -> str:
        return f"(OCTET_LENGTH({text}) > {characters} AND {super().longer_than(text, characters)})"

    def spells(self, text: str, pattern: str) -> str:
        # Matching takes time by the size of the pattern, and nine dates in ten fit a far smaller one.
        usual = pattern.replace(ISO_DATE, _USUAL_DATE)
        return any_of(super().spells(text, usual), super().spells(text, pattern))

    def slot(self, reading: Reading, step: int) -> tuple[str, Kind]:
        if reading.kind is Kind.EPOCH or self.connection.info.server_version < _FIRST_WITH_DATE_BIN:
            return super().slot(reading, step)
        # Counting microseconds takes NUMERIC, and is four times slower.
        origin = self.time_literal(from_micros(EARLIEST), reading.kind)
        return f"DATE_BIN(INTERVAL '{step // 1_000_000} seconds', {reading.sql}, {origin})", reading.kind

    def wall_clock_micros(self, wall_clock: str, zone: ZoneInfo | str) -> str:
        # Without the colon, AT TIME ZONE reads a name such as CET as a fixed offset.
        name = zone if isinstance(zone, str) else self.literal(zone.key)
        return super().wall_clock_micros(wall_clock, f"(':' || {name})")
