"""GoogleSQL."""

from decimal import Decimal
from typing import ClassVar

from airflow_dq_provider.core.engines.arithmetic import ArithmeticDialect
from airflow_dq_provider.core.engines.dialect import BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Kind
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template

_MICROS = "UNIX_MICROS(TIMESTAMP({0}, 'UTC'))"


class BigQueryDialect(ArithmeticDialect):
    name = "bigquery"
    syntax = Syntax("bigquery")
    table_name_hides_column = True
    kinds: ClassVar = {
        "timestamp": Kind.INSTANT,
        "datetime": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "int64": Kind.INTEGER,
        "(big)?numeric": Kind.DECIMAL,
        "float64": Kind.FLOAT,
        "string": Kind.TEXT,
        "bool": Kind.BOOLEAN,
    }
    conversions: ClassVar = {
        "bytes": "TO_HEX({0})",
        "array|struct|json|geography|range": "IF({0} IS NULL, NULL, TO_JSON_STRING({0}))",
    }
    families: ClassVar = {
        "array|struct": TypeFamily.NESTED,
        "interval": TypeFamily.DURATION,
        "bytes": TypeFamily.BINARY,
        "json": TypeFamily.JSON,
    }

    text_escapes = BACKSLASH_ESCAPES
    count_where = Template("COUNTIF({0})")
    integer_sum = decimal_sum = Template("SUM(CAST({0} AS BIGNUMERIC))")
    float_sum = two_part_sum("COALESCE(SAFE_CAST({0} AS NUMERIC), 0)", "CAST({0} AS FLOAT64)")
    # An outer join needs an = between its sides.
    same = Template("COALESCE('=' || CAST({0} AS STRING), '') = COALESCE('=' || CAST({1} AS STRING), '')")
    as_integer = as_small_integer = Template("SAFE_CAST({0} AS INT64)")
    as_double = Template("CAST({0} AS FLOAT64)")
    print_double = Template("FORMAT('%.{1}e', {0})")
    max_digits = 76
    as_decimal = Template("CAST({0} AS BIGNUMERIC)")
    parse_decimal = Template("SAFE_CAST({0} AS BIGNUMERIC)")
    divide_whole = Template("DIV({0}, {1})")
    modulo = Template("MOD({0}, {1})")
    is_nan = Template("IS_NAN({0})")
    parse_double = Template("SAFE_CAST({0} AS FLOAT64)")
    as_text = Template("CAST({0} AS STRING)")
    exact_text = Template("COLLATE({0}, '')")
    duration_micros = Template(
        "(((((EXTRACT(YEAR FROM {0}) * 12 + EXTRACT(MONTH FROM {0})) * 30 + EXTRACT(DAY FROM {0})) * 24"
        " + EXTRACT(HOUR FROM {0})) * 3600 + EXTRACT(MINUTE FROM {0}) * 60 + EXTRACT(SECOND FROM {0}))"
        " * 1000000 + EXTRACT(MICROSECOND FROM {0}))"
    )
    parse_json = Template("TO_JSON_STRING(PARSE_JSON({0}))")
    partition_key = Template("TO_JSON_STRING({0})")  # It takes no float.
    regex_search = Template("REGEXP_CONTAINS({0}, {1})")
    regex_lookaround = False

    wall_clock_literal = "DATETIME '{0}'"
    instant_literal = "TIMESTAMP '{0}+00:00'"
    parses_short_times = False
    parse_wall_clock = Template("SAFE_CAST({0} AS DATETIME)")
    date_to_wall_clock = Template("CAST({0} AS DATETIME)")
    epoch_micros = Template(_MICROS)
    instant_epoch_micros = Template("UNIX_MICROS({0})")
    instant_from_micros = Template("SAFE.TIMESTAMP_MICROS({0})")
    offset_micros = Template("(" + _MICROS.format("DATETIME(TIMESTAMP_MICROS({0}), {1})") + " - {0})")
    current_instant = Sql("CURRENT_TIMESTAMP()")
    time_as_text: ClassVar = {Kind.INSTANT: Template("(CAST(DATETIME({0}, 'UTC') AS STRING) || 'Z')")}

    def quote(self, *parts: str) -> Sql:
        escapes = str.maketrans(BACKSLASH_ESCAPES | {"`": r"\`"})
        return Sql(".".join(f"`{part.translate(escapes)}`" for part in parts))

    def digits(self, kind: Kind, type_name: str) -> tuple[int, int] | None:
        return {"NUMERIC": (29, 9), "BIGNUMERIC": (38, 38)}.get(type_name) or super().digits(kind, type_name)

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> Sql:
        # Bare digits with a point are a float here.
        if kind in FLOAT_KINDS or (number == number.to_integral_value() and abs(number) < 2**63):
            return super().number_literal(number, kind)
        if number.copy_abs() < 10**38:
            return Sql(f"BIGNUMERIC '{number:f}'")
        return super().number_literal(number, Kind.FLOAT)
