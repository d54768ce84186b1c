"""DuckDB's SQL."""

from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Sql, Template, sql

_NANOSECOND_SPAN = (-9_223_286_400_000_000, 9_223_372_036_854_774)


class DuckDBDialect(Dialect):
    name = "duckdb"
    syntax = Syntax("duckdb")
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
    families: ClassVar = {
        r"(?s:.*)\]$|struct|map": TypeFamily.NESTED,
        "interval": TypeFamily.DURATION,
        "uuid": TypeFamily.UUID,
        "blob": TypeFamily.BINARY,
        "json|variant": TypeFamily.JSON,
    }
    whole_digits: ClassVar = {"ubigint": 20, "hugeint": 39, "uhugeint": 40}

    fence = Template("{0} OFFSET 0")
    count_where = Template("COUNT_IF({0})")
    float_sum = Template("FSUM({0})")
    # Parquet statistics leave NaN out. The division keeps DuckDB from answering by them.
    is_nan = Template("ISNAN({0} / 2)")
    divide_whole = Template("({0} // {1})")
    exact_text = Template('CAST({0} AS VARCHAR) COLLATE "binary"')
    parse_json = Template("CAST({0} AS JSON)")
    sorted_json = Template("JSON_NORMALIZE(TO_JSON({0}))")
    as_json = Template("TO_JSON({0})")
    as_hex = Template("HEX({0})")
    checksum = Template("CAST('0x' || LEFT(MD5({0}), 15) AS BIGINT)")
    regex_search = Template("REGEXP_MATCHES({0}, {1})")
    regex_replace = Template("REGEXP_REPLACE({0}, {1}, {2}, 'g')")
    # EPOCH_US gives NULL for infinity.
    epoch_micros = Template(
        "COALESCE(EPOCH_US({0}), CASE WHEN {0} = 'infinity' THEN 4000000000000000000"
        " WHEN {0} = '-infinity' THEN -4000000000000000000 END)"
    )
    instant_from_micros = Template("MAKE_TIMESTAMPTZ(CAST({0} AS BIGINT))")

    def json_key(self, document: Sql) -> Sql:
        # JSON_NORMALIZE rounds a long number to a double, so those are added as they are written.
        digits = sql("REPLACE(CAST(TO_JSON({}) AS VARCHAR), '.', '')", document)
        long_numbers = sql("LIST_SORT(REGEXP_EXTRACT_ALL({}, '[1-9][0-9]{{15,}}[1-9]'))", digits)
        return self.concat(super().json_key(document), self.as_text(long_numbers))

    def readings(self, column: Column, zone: ZoneInfo) -> tuple[Reading, ...]:
        if column.type_name.endswith("_NS"):
            return (Reading(column.sql, column.kind, zone, _NANOSECOND_SPAN),)
        return super().readings(column, zone)
