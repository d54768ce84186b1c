"""SQLite has no time types and no regular expressions, so its SQL calls back into Python for those."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.sqlite.plain_times import plain_micros
from airflow_dq_provider.core.sql.columns import (
    NUMBER_KINDS,
    Column,
    ColumnType,
    Kind,
    Reading,
)
from airflow_dq_provider.core.sql.conditions import any_of, when
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import (
    AS_IT_IS,
    ColumnName,
    Mark,
    Sql,
    Template,
    shared,
    sql,
)

# Text that survives a round trip through SQLite's own functions is a real time, and they are four times
# faster than Python. The modifier is what makes them notice the 30th of February.
_IS_PLAIN = (
    "{0} >= '0001-' AND {0} = CASE LENGTH({0}) WHEN 10 THEN DATE({0}, '+0 days')"
    " WHEN 19 THEN DATETIME({0}, '+0 days') END"
)
_IS_PLAIN_UTC = (
    "LENGTH({0}) = 20 AND {0} >= '0001-' AND {0} = REPLACE(DATETIME({0}, '+0 days'), ' ', 'T') || 'Z'"
)
_NATIVE_MICROS = "(CAST(JULIANDAY({0}) * 86400 + 0.5 AS INTEGER) - 210866760000) * 1000000"
# One character or class, and how often it repeats: what a regular expression and a GLOB have in common.
_FIXED_PIECE = re.compile(r"(\[(?:\w-\w|\w)+\]|[\w @:/-])(?:\{(\d\d?)\})?", re.ASCII)


def _ours(call: str) -> Template:
    return Template(call, mark=Mark.SESSION_ONLY)


class SQLiteDialect(Dialect):
    name = "sqlite"
    syntax = Syntax("sqlite")
    families: ClassVar = {"uuid": TypeFamily.UUID, "jsonb?": TypeFamily.JSON, "blob|other": TypeFamily.BINARY}

    fence = Template("{0} LIMIT -1 OFFSET 0")
    copies_expressions = fence_copies_all = True
    allows_bare_columns = unknown_names_are_text = True
    count_where = Template("COUNT(*) FILTER (WHERE {0})")
    float_sum = _ours("dq_sum({0})")
    # The plus takes the column's affinity away, which would keep SQLite from indexing the subquery.
    sought = Template("+{0}")
    same = Template("{0} IS {1}")
    mixes_numbers = True
    max_digits = None
    as_double = Template("({0} + 0e0)")
    as_decimal = AS_IT_IS
    compare_gap = _ours("dq_compare_gap({0}, {1}, {2}, {3}, {4})")
    # LENGTH stops at a NUL. INSTR does not, and no text holds these two, which Unicode keeps unassigned.
    length = Template(
        "CASE WHEN INSTR({0}, CHAR(0)) THEN INSTR({0} || CHAR(1114111, 1114110), CHAR(1114111, 1114110)) - 1"
        " ELSE LENGTH({0}) END"
    )
    is_nan = None
    as_text = Template("CAST({0} AS TEXT)")
    exact_text = Template("CAST({0} AS TEXT) COLLATE BINARY")
    as_hex = Template("HEX({0})")
    regex_search = _ours("dq_search({0}, {1})")
    regex_replace = _ours("dq_replace({0}, {1}, {2})")
    regex_end = r"\Z"
    date_literal = wall_clock_literal = instant_literal = "'{0}'"
    instant_from_micros = _ours("dq_wall_text({0}, 'UTC')")
    # A time is read as its microseconds from the start, on the wall clock too.
    epoch_micros = date_to_wall_clock = AS_IT_IS
    wall_clock_to_instant = _ours("dq_instant({0}, {1})")

    def column(self, typed: ColumnType, value: Sql) -> Column:
        column = super().column(typed, value)
        if typed.kind in NUMBER_KINDS:
            # Any column can hold text, and text sorts after every number.
            return replace(column, unreadable=sql("{} >= ''", column.sql))
        return column

    def digits(self, kind: Kind, type_name: str) -> None:
        return None

    def print_number(self, number: Sql, kind: Kind) -> Sql:
        return _ours("CASE TYPEOF({0}) WHEN 'real' THEN dq_print({0}) ELSE CAST({0} AS TEXT) END")(number)

    def holds_only_floats(self, column: Column) -> bool:
        # SQLite's own rule. A column with no declared type has its kind's name, which is in lower case.
        return bool(re.search("REAL|FLOA|DOUB", column.type_name.upper())) and column.type_name != "float"

    def large_float_as_printed(self, number: Sql) -> Sql:
        either = "CASE WHEN TYPEOF({0}) = 'real' AND ABS({0}) > 9e15 THEN dq_as_printed({0}) ELSE {0} END"
        return sql(either, number).listed_as(number)

    def read_number(self, text: Sql) -> Sql:
        # SQLite's own parser does not always give the nearest float.
        whole = sql("CAST({} AS INTEGER)", text)
        return _ours("CASE WHEN {0} = {1} THEN {2} ELSE dq_number({1}) END")(self.as_text(whole), text, whole)

    def json_key(self, document: Sql) -> Sql:
        return _ours("dq_json({})")(self.as_text(document))

    def iso_text(self, column: Column) -> Sql:
        return column.sql

    def readings(self, column: Column, zone: ZoneInfo) -> tuple[Reading, ...]:
        return self.read_iso(column.sql, zone)

    def read_iso(self, text: Sql, zone: ZoneInfo) -> tuple[Reading, ...]:
        micros = sql("dq_micros({}, 'UTC')", text)
        if isinstance(text, ColumnName):
            is_plain = any_of(sql(_IS_PLAIN, text), sql(_IS_PLAIN_UTC, text))
            micros = sql("CASE WHEN {} THEN {} ELSE {} END", is_plain, sql(_NATIVE_MICROS, text), micros)
        micros = shared(micros.listed_as(plain_micros(text)))
        if zone.key == "UTC":
            return (Reading(micros, Kind.EPOCH, zone),)
        has_offset = sql("SUBSTR({}, 17) GLOB '*[Z+-]*'", text)
        return (
            Reading(when(has_offset, micros), Kind.EPOCH, zone),
            Reading(when(sql("NOT {}", has_offset), micros), Kind.WALL_CLOCK, zone),
        )

    def compare_time(self, reading: Reading, operator: str, micros: int) -> Sql:
        return super().compare_time(replace(reading, kind=Kind.EPOCH), operator, micros)

    def shorter_than(self, text: Sql, characters: int) -> Sql:
        return sql("(LENGTH({}) < {} AND {})", text, characters, super().shorter_than(text, characters))

    def longer_than(self, text: Sql, characters: int) -> Sql:
        in_bytes = sql("LENGTH(CAST({} AS BLOB))", text)
        return sql("({} > {} AND {})", in_bytes, characters, super().longer_than(text, characters))

    def search(self, text: Sql, pattern: str) -> Sql:
        """A code such as ``^[A-Z]{2}-[0-9]{4}$`` is found four times faster by GLOB, which stops at a NUL."""
        body = pattern.removeprefix("^").removesuffix(self.regex_end)
        if len(body) > 200 or _FIXED_PIECE.sub("", body):
            return super().search(text, pattern)
        pieces = "".join(piece * int(times or 1) for piece, times in _FIXED_PIECE.findall(body))
        start = "" if pattern.startswith("^") else "*"
        end = "" if pattern.endswith(self.regex_end) else "*"
        found = sql("({} GLOB {})", text, self.literal(start + pieces + end))
        return sql(
            "({} AND NOT INSTR({}, CHAR(0)) OR {})", found, text, super().search(text, pattern)
        ).listed_as(found)

    def replace_words(self, text: Sql, words: Mapping[str, str]) -> Sql:
        # The parser's stack holds only some twenty nested calls.
        if len(words) <= 2:
            return super().replace_words(text, words)
        return _ours("dq_replace_words({}, {})")(text, self.literal(json.dumps(words)))

    def date_from_reading(self, reading: Reading) -> Sql:
        return sql("DATE({} / 1000000, 'unixepoch')", reading.sql)

    def micros_in_row_zone(self, column: Column, zone: ZoneInfo, row_zone: Sql) -> Sql:
        return _ours("dq_micros({}, {})")(column.sql, row_zone)
