"""Trino, through its Python client."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from decimal import Decimal
from typing import Any, ClassVar

from airflow_dq_provider.core.basics.times import from_micros
from airflow_dq_provider.core.engines.arithmetic import ArithmeticEngine
from airflow_dq_provider.core.engines.base import Row
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, two_part_sum
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind, Reading

_SECOND = 1_000_000
_IN_UTC = "CAST(AT_TIMEZONE({0}, 'UTC') AS TIMESTAMP(12))"
_SECONDS = "DATE_DIFF('second', TIMESTAMP '1970-01-01 00:00:00', DATE_TRUNC('second', {0}))"
# No function gives microseconds, and a cast to fewer digits would round.
_MICROS = (
    f"({_SECONDS} * 1000000 + CAST(SUBSTR(CAST(CAST({{0}} AS TIMESTAMP(12)) AS VARCHAR), -12, 6) AS BIGINT))"
)
_IN_ZONE = "FROM_UNIXTIME(FLOOR({0} / 1e6), {1})"
_STOPPED = ("USER_CANCELED", "ADMINISTRATIVELY_KILLED", "TRANSACTION_ALREADY_ABORTED")
_TOO_LARGE = ("COMPILER_ERROR", "QUERY_EXCEEDED_COMPILER_LIMIT")


class Trino(ArithmeticEngine):
    name = "trino"
    sqlglot_dialect = "trino"
    max_outputs = 250
    kinds: ClassVar = {
        r"timestamp(\(\d+\))? with time zone": Kind.INSTANT,
        "timestamp": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "(tiny|small|big)int|integer": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "real": Kind.SINGLE,
        "(var)?char|uuid|unknown": Kind.TEXT,
        "boolean": Kind.BOOLEAN,
    }
    conversions: ClassVar = {
        "varbinary": "TO_HEX({0})",
        "array|map|row|json": "JSON_FORMAT(CAST({0} AS JSON))",
    }

    count_where = "COUNT_IF({0})"
    integer_sum = "SUM(CAST({0} AS DECIMAL(38, 0)))"
    float_sum = two_part_sum("COALESCE(TRY_CAST({0} AS DECIMAL(27, 9)), 0)")
    # A join hashes on = only. Each array is empty where the value is NULL or NaN.
    same = (
        "(FILTER(ARRAY[{0}], v -> v = v) = FILTER(ARRAY[{1}], v -> v = v) AND {0} IS NOT DISTINCT FROM {1})"
    )
    is_nan = "IS_NAN({0})"
    exact_text = "CAST({0} AS VARCHAR)"
    regex_group = "$"
    regex_boundary = ASCII_BOUNDARY
    instant_literal = "TIMESTAMP '{0} UTC'"
    parse_wall_clock = date_to_wall_clock = "CAST({0} AS TIMESTAMP(6))"
    time_as_text: ClassVar = {Kind.INSTANT: f"(CAST({_IN_UTC} AS VARCHAR) || 'Z')"}
    epoch_micros = _MICROS
    instant_epoch_micros = _MICROS.format(_IN_UTC)
    instant_from_micros = "FROM_UNIXTIME_NANOS(CAST({0} AS DECIMAL(20, 0)) * 1000)"
    offset_micros = f"((TIMEZONE_HOUR({_IN_ZONE}) * 60 + TIMEZONE_MINUTE({_IN_ZONE})) * 60000000)"

    def start(self, cleanup: ExitStack) -> None:
        # SET TIME ZONE would take a query to make the client set this same property.
        session = self.connection._client_session
        cleanup.callback(setattr, session, "properties", session.properties)
        session.properties = {**session.properties, "time_zone_id": self.zone.key}

    def is_trouble(self, error: Exception) -> bool:
        name = getattr(error, "error_name", None)
        is_users = getattr(error, "error_type", None) == "USER_ERROR"
        return name in _STOPPED or not (is_users or name in _TOO_LARGE)

    def recover(self) -> None:
        if self.connection.transaction:
            self.connection.rollback()

    def reason(self, error: Exception) -> str:
        return super().reason(Exception(getattr(error, "message", error)))

    def cursor(self) -> Any:
        return self.connection.cursor(legacy_primitive_types=False)

    def describe(self, source: str) -> list[Column]:
        # Any statement takes tens of milliseconds, so this one reads the clock too.
        clock = f"(VALUES {self.micros(self.current_instant, Kind.INSTANT)})"
        with self.executing(
            f"SELECT * FROM {clock} LEFT JOIN (SELECT * FROM {source} LIMIT 0) ON TRUE"
        ) as cursor:
            [(self._clock, *_)] = cursor.fetchall()
            return [self.typed_column(column.name, column.type_code) for column in cursor.description[1:]]

    def now(self) -> datetime:
        return from_micros(self._clock)

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        schema = self.literal(wanted[-2].lower()) if len(wanted) > 1 else "CURRENT_SCHEMA"
        catalogue = self.quote(*wanted[:-2], "information_schema", "tables")
        return self.fetch(f"SELECT table_schema, table_name FROM {catalogue} WHERE table_schema = {schema}")

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> str:
        if kind in FLOAT_KINDS or abs(number) < 2**63:
            return super().number_literal(number, kind)
        return f"DECIMAL '{number:f}'" if abs(number) < 10**38 else super().number_literal(number, Kind.FLOAT)

    def micros(self, sql: str, kind: Kind) -> str:
        if kind is Kind.EPOCH or "REPLACE(" not in sql:
            return super().micros(sql, kind)
        # The template names its operand twice, and Trino would parse the text twice.
        return f"TRANSFORM(ARRAY[{sql}], dq_time -> {super().micros('dq_time', kind)})[1]"

    def slot(self, reading: Reading, step: int) -> tuple[str, Kind]:
        if reading.kind is Kind.EPOCH or step % _SECOND:
            return super().slot(reading, step)
        wall_clock = (_IN_UTC if reading.kind is Kind.INSTANT else "CAST({0} AS TIMESTAMP(12))").format(
            reading.sql
        )
        return f"({self.round_down(_SECONDS.format(wall_clock), step // _SECOND)} * {_SECOND})", Kind.EPOCH

    def subtract_offset(self, wall: str, zone_sql: str) -> str:
        # Written out at each place of use, the expression would outgrow the code that Trino can compile.
        body = super().subtract_offset("dq_row[1]", "dq_row[2]")
        return f"TRANSFORM(ARRAY[ROW({wall}, {zone_sql})], dq_row -> {body})[1]"
