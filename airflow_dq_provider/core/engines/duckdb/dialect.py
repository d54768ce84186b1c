"""DuckDB's SQL."""

from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import Template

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

    fence = Template("{0} OFFSET 0")
    count_where = Template("COUNT_IF({0})")
    float_sum = Template("FSUM({0})")
    # Parquet statistics leave NaN out. The division keeps DuckDB from answering by them.
    is_nan = Template("ISNAN({0} / 2)")
    divide_whole = Template("({0} // {1})")
    exact_text = Template('CAST({0} AS VARCHAR) COLLATE "binary"')
    regex_search = Template("REGEXP_MATCHES({0}, {1})")
    regex_replace = Template("REGEXP_REPLACE({0}, {1}, {2}, 'g')")
    # EPOCH_US gives NULL for infinity.
    epoch_micros = Template(
        "COALESCE(EPOCH_US({0}), CASE WHEN {0} = 'infinity' THEN 4000000000000000000"
        " WHEN {0} = '-infinity' THEN -4000000000000000000 END)"
    )
    instant_from_micros = Template("MAKE_TIMESTAMPTZ(CAST({0} AS BIGINT))")

    def readings(self, column: Column, zone: ZoneInfo) -> tuple[Reading, ...]:
        if column.type_name.endswith("_NS"):
            return (Reading(column.sql, column.kind, zone, _NANOSECOND_SPAN),)
        return super().readings(column, zone)
