"""Snowflake's SQL."""

from typing import ClassVar

from airflow_dq_provider.core.engines.arithmetic import ArithmeticDialect
from airflow_dq_provider.core.engines.dialect import BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template, sql

# Formats are spelt out, because an account can change what a bare cast reads and prints.
_SPELLING = "'YYYY-MM-DD HH24:MI:SS.FF6'"
_MICROS = "DATE_PART(EPOCH_MICROSECOND, {0})"
_IN_ZONE = "CONVERT_TIMEZONE('UTC', {1}, DATEADD(MICROSECOND, {0}, CAST('1970-01-01' AS TIMESTAMP_NTZ)))"


class SnowflakeDialect(ArithmeticDialect):
    name = "snowflake"
    syntax = Syntax("snowflake")
    kinds: ClassVar = {
        "timestamp_l?tz": Kind.INSTANT,
        "timestamp(_ntz)?": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        r"number\(\d+,0\)": Kind.INTEGER,
        "number": Kind.DECIMAL,
        "float": Kind.FLOAT,
        "varchar": Kind.TEXT,
        "boolean": Kind.BOOLEAN,
    }
    conversions: ClassVar = {"geography|geometry": "ST_ASWKT({0})"}
    families: ClassVar = {"variant|object|array|map": TypeFamily.JSON, "binary": TypeFamily.BINARY}
    whole_digits: ClassVar = {"number": 38}

    text_escapes = BACKSLASH_ESCAPES
    count_where = Template("COUNT_IF({0})")
    float_sum = two_part_sum("CAST(IFF(ABS({0}) < 1e18, {0}, 0) AS DECIMAL(28, 9))")
    is_nan = Template("{0} = CAST('NaN' AS DOUBLE)")
    # Snowflake may work out a branch of CASE for rows that do not take it.
    as_small_integer = Template("TRY_CAST({0} AS INTEGER)")
    parse_json = Template("PARSE_JSON({0})")
    parses_short_times = False
    parse_wall_clock = Template(f"TRY_TO_TIMESTAMP_NTZ({{0}}, {_SPELLING})")
    exact_text = Template("COLLATE({0}, '')")
    as_json = Template("TO_JSON({0})")
    as_hex = Template("HEX_ENCODE({0})")
    regex_end = "$"
    regex_lookaround = False

    wall_clock_literal = "CAST('{0}' AS TIMESTAMP_NTZ)"
    instant_literal = "CAST('{0} +00:00' AS TIMESTAMP_TZ)"
    date_to_wall_clock = Template("CAST({0} AS TIMESTAMP_NTZ)")
    epoch_micros = instant_epoch_micros = Template(_MICROS)
    instant_from_micros = Template("TO_TIMESTAMP_LTZ({0}, 6)")
    offset_micros = Template("(" + _MICROS.format(_IN_ZONE) + " - {0})")
    time_as_text: ClassVar = {
        Kind.DATE: Template("TO_CHAR({0}, 'YYYY-MM-DD')"),
        Kind.WALL_CLOCK: Template(f"TO_CHAR({{0}}, {_SPELLING})"),
        Kind.INSTANT: Template(f"(TO_CHAR(CONVERT_TIMEZONE('UTC', {{0}}), {_SPELLING}) || 'Z')"),
    }

    def fold(self, name: str) -> str:
        return name.upper()

    def json_key(self, document: Sql) -> Sql:
        return sql("CAST({} AS VARIANT)", document)

    def print_number(self, number: Sql, kind: Kind) -> Sql:
        text = self.as_text(number)
        if kind is not Kind.FLOAT:
            return text
        # Snowflake may print too few digits to name the float. Then this cast fails, and so does the check.
        named = sql("{1} IS NULL OR TRY_CAST({0} AS DOUBLE) = {1}", text, number)
        return sql("IFF(CAST(IFF({}, '0', 'no exact comparison') AS DOUBLE) = 0, {}, NULL)", named, text)

    def search(self, text: Sql, pattern: str) -> Sql:
        # REGEXP_LIKE must match the whole text, and takes its flags apart from the pattern.
        flags = "is" if pattern.startswith("(?i)") else "cs"
        anywhere = f".*({pattern.removeprefix('(?i)')}).*"
        return sql("REGEXP_LIKE({}, {}, {})", text, self.literal(anywhere), self.literal(flags))
