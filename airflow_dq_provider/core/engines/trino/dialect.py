"""Trino's SQL."""

from decimal import Decimal
from typing import ClassVar

from airflow_dq_provider.core.engines.arithmetic import ArithmeticDialect
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, two_part_sum
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Kind, Reading
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template, sql

_SECOND = 1_000_000
_IN_UTC = "CAST(AT_TIMEZONE({0}, 'UTC') AS TIMESTAMP(12))"
_SECONDS = "DATE_DIFF('second', TIMESTAMP '1970-01-01 00:00:00', DATE_TRUNC('second', {0}))"
# No function gives microseconds, and a cast to fewer digits would round.
_MICROS = (
    f"({_SECONDS} * 1000000 + CAST(SUBSTR(CAST(CAST({{0}} AS TIMESTAMP(12)) AS VARCHAR), -12, 6) AS BIGINT))"
)
_IN_ZONE = "FROM_UNIXTIME(FLOOR({0} / 1e6), {1})"


class TrinoDialect(ArithmeticDialect):
    name = "trino"
    syntax = Syntax("trino")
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
    families: ClassVar = {
        "array|map|row": TypeFamily.NESTED,
        "interval day": TypeFamily.DURATION,
        "uuid": TypeFamily.UUID,
        "varbinary": TypeFamily.BINARY,
        "json": TypeFamily.JSON,
    }

    fence = Template("{0} LIMIT 9223372036854775807")
    count_where = Template("COUNT_IF({0})")
    integer_sum = Template("SUM(CAST({0} AS DECIMAL(38, 0)))")
    float_sum = two_part_sum("COALESCE(TRY_CAST({0} AS DECIMAL(27, 9)), 0)")
    # A join hashes on = only. Each array is empty where the value is NULL or NaN.
    same = Template(
        "(FILTER(ARRAY[{0}], v -> v = v) = FILTER(ARRAY[{1}], v -> v = v) AND {0} IS NOT DISTINCT FROM {1})"
    )
    print_double = Template("FORMAT('%.{1}e', {0})")
    is_nan = Template("IS_NAN({0})")
    exact_text = Template("CAST({0} AS VARCHAR)")
    duration_micros = Template("(TO_MILLISECONDS({0}) * 1000)")
    parse_json = Template("JSON_FORMAT(JSON_PARSE({0}))")
    regex_group = "$"
    regex_boundary = ASCII_BOUNDARY

    instant_literal = "TIMESTAMP '{0} UTC'"
    parse_wall_clock = date_to_wall_clock = Template("CAST({0} AS TIMESTAMP(6))")
    epoch_micros = Template(_MICROS)
    instant_epoch_micros = Template(_MICROS.format(_IN_UTC))
    instant_from_micros = Template("FROM_UNIXTIME_NANOS(CAST({0} AS DECIMAL(20, 0)) * 1000)")
    offset_micros = Template(f"((TIMEZONE_HOUR({_IN_ZONE}) * 60 + TIMEZONE_MINUTE({_IN_ZONE})) * 60000000)")
    time_as_text: ClassVar = {Kind.INSTANT: Template(f"(CAST({_IN_UTC} AS VARCHAR) || 'Z')")}

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> Sql:
        if kind in FLOAT_KINDS or number.copy_abs() < 2**63:
            return super().number_literal(number, kind)
        if number.copy_abs() < 10**38:
            return Sql(f"DECIMAL '{number:f}'")
        return super().number_literal(number, Kind.FLOAT)

    def parsed_micros(self, text: Sql) -> Sql:
        # The template names its operand twice, and Trino would parse the text twice.
        micros = self.epoch_micros(Sql("_dq_time"))
        return sql("TRANSFORM(ARRAY[{}], _dq_time -> {})[1]", self.parse_naive(text), micros)

    def slot(self, reading: Reading, step: int) -> tuple[Sql, Kind]:
        if reading.kind is Kind.EPOCH or step % _SECOND:
            return super().slot(reading, step)
        wall_clock = sql(
            _IN_UTC if reading.kind is Kind.INSTANT else "CAST({0} AS TIMESTAMP(12))", reading.sql
        )
        return sql(
            "({} * {})", self.round_down(sql(_SECONDS, wall_clock), step // _SECOND), _SECOND
        ), Kind.EPOCH

    def subtract_offset(self, wall: Sql, zone: Sql) -> Sql:
        # Written out at each place of use, the expression would outgrow the code that Trino can compile.
        body = super().subtract_offset(Sql("_dq_pair[1]"), Sql("_dq_pair[2]"))
        return sql("TRANSFORM(ARRAY[ROW({}, {})], _dq_pair -> {})[1]", wall, zone, body)
