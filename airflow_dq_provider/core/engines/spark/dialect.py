"""The SQL that Spark and Databricks share. It means the same with ANSI mode on and off."""

from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.arithmetic import ArithmeticDialect
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template, sql

_EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"


class SparkDialect(ArithmeticDialect):
    name = "spark"
    syntax = Syntax("spark")
    name_quote = "`"
    kinds: ClassVar = {
        "timestamp_ntz": Kind.WALL_CLOCK,
        "timestamp(_ltz)?": Kind.INSTANT,
        "date": Kind.DATE,
        "(tiny|small|big)?int": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "float": Kind.SINGLE,
        "string|(var)?char|void": Kind.TEXT,
        "boolean": Kind.BOOLEAN,
    }
    conversions: ClassVar = {
        "string collate": "({0} COLLATE UTF8_BINARY)",
        "binary": "HEX({0})",
        "array|map|struct": "TO_JSON({0}, MAP('timeZone', 'UTC'))",
    }
    families: ClassVar = {
        "array|map|struct": TypeFamily.NESTED,
        "interval (day|hour|minute|second)": TypeFamily.DURATION,
        "binary": TypeFamily.BINARY,
        "variant": TypeFamily.JSON,
    }

    text_escapes = BACKSLASH_ESCAPES | {"${": r"$\{"}  # Spark would fill in ${name}, even inside a string.
    integer_sum = Template(
        "SUM(CAST({0} AS DECIMAL(38, 0)))"
    )  # Without ANSI mode a sum of BIGINT wraps around.
    float_sum = two_part_sum("COALESCE(TRY_CAST({0} AS DECIMAL(27, 9)), 0)")
    same = Template("{0} <=> {1}")
    # The optimiser may work out a repeated expression ahead of the CASE that guards it.
    as_integer = Template("TRY_CAST({0} AS BIGINT)")
    as_small_integer = Template("TRY_CAST({0} AS INT)")
    parse_wall_clock = Template("TRY_CAST({0} AS TIMESTAMP_NTZ)")
    print_double = Template("FORMAT_STRING('%.{1}e', {0})")
    divide_whole = Template("({0} DIV {1})")
    as_text = Template("CAST({0} AS STRING)")
    duration_micros = Template(
        "CAST(CAST(CAST({0} AS INTERVAL DAY TO SECOND) AS DECIMAL(20, 6)) * 1000000 AS BIGINT)"
    )
    parse_json = Template("PARSE_JSON({0})")
    sorted_json = Template("TO_JSON({0})")
    as_json = Template("IF(TYPEOF({0}) = 'variant', TO_JSON(CAST({0} AS VARIANT)), CAST({0} AS STRING))")
    regex_group = "$"
    regex_boundary = ASCII_BOUNDARY
    regex_ignore_case = "(?iu)"

    wall_clock_literal = "TIMESTAMP_NTZ '{0}'"
    instant_literal = "TIMESTAMP '{0}Z'"
    date_to_wall_clock = Template("CAST({0} AS TIMESTAMP_NTZ)")
    epoch_micros = Template(f"CAST(CAST({{0}} - {_EPOCH} AS DECIMAL(20, 6)) * 1000000 AS BIGINT)")
    instant_epoch_micros = Template("UNIX_MICROS({0})")
    instant_from_micros = Template("TIMESTAMP_MICROS({0})")
    time_as_text: ClassVar = {
        Kind.INSTANT: Template(
            f"(CAST({_EPOCH} + INTERVAL '0.000001' SECOND * UNIX_MICROS({{0}}) AS STRING) || 'Z')"
        )
    }

    def nested_key(self, value: Sql) -> Sql:
        return self.json_key(self.parse_json(value))

    def parse_aware(self, text: Sql) -> tuple[Sql, Kind]:
        # The cast reads an offset only after seconds.
        padded = "IF(SUBSTR({0}, 17, 1) = ':', {0}, SUBSTR({0}, 1, 16) || ':00' || SUBSTR({0}, 17))"
        return sql("TRY_CAST({} AS TIMESTAMP_LTZ)", sql(padded, text)), Kind.INSTANT

    def parse_naive(self, text: Sql) -> Sql:
        return self.parse_wall_clock(text)

    def wall_clock_micros(self, wall_clock: Sql, zone: ZoneInfo | Sql) -> Sql:
        # Java resolves repeated and skipped times as zoneinfo does.
        return self.epoch_micros(sql("CONVERT_TIMEZONE({}, 'UTC', {})", self.zone_name(zone), wall_clock))
