"""PostgreSQL's SQL."""

import re
from dataclasses import dataclass, replace
from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import ISO_DATE, from_micros
from airflow_dq_provider.core.basics.zones import EARLIEST
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, Dialect
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Kind, Reading
from airflow_dq_provider.core.sql.conditions import any_of
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template, sql

_USUAL_DATE = "[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"
_TRIM_NANOSECONDS = (
    "CASE WHEN {0} LIKE '%._______%' THEN REGEXP_REPLACE({0}, '([.][0-9]{{6}})[0-9]+', '\\1') ELSE {0} END"
)


@dataclass(frozen=True)
class PostgreSQLDialect(Dialect):
    has_date_bin: bool = True

    name = "postgresql"
    syntax = Syntax("postgres")
    families: ClassVar = {
        r".*\]$": TypeFamily.NESTED,
        "interval": TypeFamily.DURATION,
        "uuid": TypeFamily.UUID,
        "bytea": TypeFamily.BINARY,
        "jsonb?": TypeFamily.JSON,
    }

    fence = Template("{0} OFFSET 0")
    copies_expressions = True
    count_where = Template("COUNT(*) FILTER (WHERE {0})")
    float_sum = Template("SUM(CAST({0} AS NUMERIC))")
    same = Template("ARRAY[{0}] = ARRAY[{1}]")
    is_nan = Template("{0} = 'NaN'")
    decimals_hold_nan = nan_is_greatest = True
    print_double = Template("LTRIM(TO_CHAR({0}, '9.' || REPEAT('9', {1}) || 'EEEE'))")
    max_digits = None
    as_decimal = Template("CAST({0} AS NUMERIC)")
    as_double = parse_double = Template("CAST({0} AS DOUBLE PRECISION)")
    parsed_number_kind = Kind.DECIMAL
    as_text = Template("CAST({0} AS TEXT)")
    exact_text = Template('CAST({0} AS TEXT) COLLATE "default"')
    empty_bytes = r"\x"
    # An epoch takes a year to be 365.25 days, where a comparison takes it to be 360.
    duration_micros = Template("((EXTRACT(EPOCH FROM {0}) - EXTRACT(YEAR FROM {0}) * 453600) * 1000000)")
    duration_literal = Template("INTERVAL '{0} microseconds'")
    as_json = Template("TO_JSONB({0})")
    as_hex = Template("UPPER(ENCODE({0}, 'hex'))")
    checksum = Template("CAST(CAST('x' || LEFT(MD5(CONVERT_TO({0}, 'UTF8')), 15) AS BIT(60)) AS BIGINT)")
    # The types' own hashes ignore a decimal's sign. The seed keeps apart equal bytes in two encodings.
    row_checksum = Template(
        'HASHTEXTEXTENDED(CAST(ROW({0}) AS TEXT) COLLATE "C",'
        " (SELECT PG_CHAR_TO_ENCODING(GETDATABASEENCODING())))"
    )
    regex_search = Template("({0} ~ {1})")
    regex_replace = Template("REGEXP_REPLACE({0}, {1}, {2}, 'g')")
    regex_end = "$"
    regex_boundary = ASCII_BOUNDARY

    # A cast would round digits past the microsecond, where other engines drop them.
    parse_wall_clock = Template(f"CAST({_TRIM_NANOSECONDS} AS TIMESTAMP)")
    parse_instant = Template(f"CAST({_TRIM_NANOSECONDS} AS TIMESTAMPTZ)")
    epoch_micros = Template("(EXTRACT(EPOCH FROM {0}) * 1000000)")
    instant_from_micros = Template(
        "(TIMESTAMPTZ 'epoch' + CAST(CAST({0} AS BIGINT) || ' microseconds' AS INTERVAL))"
    )
    current_instant = Sql("clock_timestamp()")

    def fold(self, name: str) -> str:
        return re.sub("[A-Z]+", lambda found: found[0].lower(), name)

    def column(self, typed: ColumnType, value: Sql) -> Column:
        column = super().column(typed, value)
        if typed.type_name == "money":
            return replace(column, kind=Kind.DECIMAL, sql=self.as_decimal(value))
        if typed.type_name == "inet":
            # A cast to text would add /32 to a single address, which is not how it is written or shown.
            return replace(column, sql=sql("ABBREV({})", value))
        if self.family(column) is TypeFamily.OTHER:
            # A composite is neither NULL nor NOT NULL where only some of its fields are.
            return replace(column, sql=self.as_text(value))
        return column

    def parse_number(self, text: Sql) -> Sql:
        return self.as_decimal(text)

    def json_key(self, document: Sql) -> Sql:
        return sql("CAST({} AS JSONB)", document)

    def nested_key(self, value: Sql) -> Sql:
        return sql("TO_JSONB({})", value)

    def shorter_than(self, text: Sql, characters: int) -> Sql:
        # Counting characters walks the whole text. LIKE stops once it has seen enough of them.
        if characters > 100:
            return super().shorter_than(text, characters)
        return sql('{} COLLATE "default" NOT LIKE {}', text, self.literal("_" * characters + "%"))

    def longer_than(self, text: Sql, characters: int) -> Sql:
        return sql("(OCTET_LENGTH({}) > {} AND {})", text, characters, super().longer_than(text, characters))

    def spells(self, text: Sql, pattern: str) -> Sql:
        # Matching takes time by the size of the pattern, and nine dates in ten fit a far smaller one.
        usual = pattern.replace(ISO_DATE, _USUAL_DATE)
        return any_of(super().spells(text, usual), super().spells(text, pattern))

    def slot(self, reading: Reading, step: int) -> tuple[Sql, Kind]:
        if reading.kind is Kind.EPOCH or not self.has_date_bin:
            return super().slot(reading, step)
        # Counting microseconds takes NUMERIC, and is four times slower.
        origin = self.time_literal(from_micros(EARLIEST), reading.kind)
        binned = sql("DATE_BIN(INTERVAL '{} seconds', {}, {})", step // 1_000_000, reading.sql, origin)
        return binned, reading.kind

    def zone_name(self, zone: ZoneInfo | Sql) -> Sql:
        # Without the colon, AT TIME ZONE reads a name such as CET as a fixed offset.
        return sql("(':' || {})", super().zone_name(zone))
