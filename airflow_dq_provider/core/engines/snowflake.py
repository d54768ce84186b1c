"""Snowflake, through snowflake-connector-python."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import ClassVar

from snowflake.connector.constants import FIELD_ID_TO_NAME

from airflow_dq_provider.core.engines.arithmetic import ArithmeticEngine
from airflow_dq_provider.core.engines.base import Row
from airflow_dq_provider.core.engines.dialect import BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column, Kind, Relation

# Formats are spelt out, because an account can change what a bare cast reads and prints.
_SPELLING = "'YYYY-MM-DD HH24:MI:SS.FF6'"
_MICROS = "DATE_PART(EPOCH_MICROSECOND, {0})"
_IN_ZONE = "CONVERT_TIMEZONE('UTC', {1}, DATEADD(MICROSECOND, {0}, CAST('1970-01-01' AS TIMESTAMP_NTZ)))"
_TROUBLE = ("08", "57")  # The connection; a cancelled statement, a time limit or no warehouse.


class Snowflake(ArithmeticEngine):
    name = "snowflake"
    sqlglot_dialect = "snowflake"
    billed_by_scan = True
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

    text_escapes = BACKSLASH_ESCAPES
    count_where = "COUNT_IF({0})"
    float_sum = two_part_sum("CAST(IFF(ABS({0}) < 1e18, {0}, 0) AS DECIMAL(28, 9))")
    is_nan = "{0} = CAST('NaN' AS DOUBLE)"
    # Snowflake may work out a branch of CASE for rows that do not take it.
    as_small_integer = "TRY_CAST({0} AS INTEGER)"
    parse_number = "TRY_CAST({0} AS DOUBLE)"
    parses_short_times = False
    parse_wall_clock = f"TRY_TO_TIMESTAMP_NTZ({{0}}, {_SPELLING})"
    exact_text = "COLLATE({0}, '')"
    regex_end = "$"
    regex_lookaround = False
    wall_clock_literal = "CAST('{0}' AS TIMESTAMP_NTZ)"
    instant_literal = "CAST('{0} +00:00' AS TIMESTAMP_TZ)"
    date_to_wall_clock = "CAST({0} AS TIMESTAMP_NTZ)"
    time_as_text: ClassVar = {
        Kind.DATE: "TO_CHAR({0}, 'YYYY-MM-DD')",
        Kind.WALL_CLOCK: f"TO_CHAR({{0}}, {_SPELLING})",
        Kind.INSTANT: f"(TO_CHAR(CONVERT_TIMEZONE('UTC', {{0}}), {_SPELLING}) || 'Z')",
    }
    epoch_micros = instant_epoch_micros = _MICROS
    instant_from_micros = "TO_TIMESTAMP_LTZ({0}, 6)"
    offset_micros = "(" + _MICROS.format(_IN_ZONE) + " - {0})"

    def start(self, cleanup: ExitStack) -> None:
        [(_, before, *_)] = self.fetch("SHOW PARAMETERS LIKE 'TIMEZONE'")
        self.switch_zone("ALTER SESSION SET TIMEZONE =", before, cleanup)

    def interrupt(self) -> None:
        # A cursor learns its query's id only when the query is done.
        self.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self.connection.session_id)})")

    def is_trouble(self, error: Exception) -> bool:
        return str(getattr(error, "sqlstate", "")).startswith(_TROUBLE) or super().is_trouble(error)

    def reason(self, error: Exception) -> str:
        # The first line says only "SQL compilation error", and the second what it is.
        return super().reason(Exception(str(error).replace("\n", " ", 1)))

    def describe(self, source: str) -> list[Column]:
        with self.guarded(), self.cursor() as cursor:
            described = cursor.describe(f"SELECT * FROM {source}")
        columns = []
        for each in described:
            name = FIELD_ID_TO_NAME[each.type_code]
            as_declared = {
                "FIXED": f"NUMBER({each.precision},{each.scale})",
                "REAL": "FLOAT",
                "TEXT": "VARCHAR",
            }
            columns.append(self.typed_column(each.name, as_declared.get(name, name)))
        return columns

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        with suppress(CheckError):
            return super()._table_relation(name, parts)
        # A name that was created without quotes is kept in upper case.
        return super()._table_relation(
            name, [part if f'"{part}"' in name else part.upper() for part in parts]
        )

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        try:
            rows = self.fetch(f"SHOW PRIMARY KEYS IN TABLE {self.quote(*parts)}")
        except CheckError:  # It is a view.
            return ()
        return [name for _, name in sorted((row[5], row[4]) for row in rows)]

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        catalogue = self.quote(*map(str.upper, wanted[:-2]), "INFORMATION_SCHEMA", "TABLES")
        here = " WHERE table_schema = CURRENT_SCHEMA()" * (len(wanted) == 1)
        return self.fetch(f"SELECT table_schema, table_name FROM {catalogue}{here}")

    def search(self, text: str, pattern: str) -> str:
        # REGEXP_LIKE must match the whole text, and takes its flags apart from the pattern.
        flags = "is" if pattern.startswith("(?i)") else "cs"
        anywhere = f".*({pattern.removeprefix('(?i)')}).*"
        return f"REGEXP_LIKE({text}, {self.literal(anywhere)}, '{flags}')"
