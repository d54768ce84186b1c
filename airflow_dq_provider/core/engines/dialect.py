"""How an engine spells things. Most differences are one template, with ``{0}`` for the operand."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import ClassVar
from zoneinfo import ZoneInfo

import sqlglot
from sqlglot import exp

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN, format_number, read_number
from airflow_dq_provider.core.basics.patterns import portable_pattern
from airflow_dq_provider.core.basics.times import ISO_AWARE, ISO_NAIVE, MICROSECOND, from_micros, read_moment
from airflow_dq_provider.core.basics.zones import is_fixed
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import ALWAYS, Simple, any_of

Share = Callable[[str], str]
"""Gives a name to a costly expression, so that it is worked out once for each row."""

BACKSLASH_ESCAPES = {"\\": "\\\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\0": r"\u0000"}
ASCII_BOUNDARY = "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))"


def two_part_sum(as_decimal: str, as_float: str = "CAST({0} AS DOUBLE)") -> str:
    """A ``float_sum`` that adds what a decimal can hold of each value exactly, and the rest as floats."""
    return f"({as_float.format(f'SUM({as_decimal})')} + SUM({{0}} - {as_float.format(as_decimal)}))"


class Dialect:
    name: ClassVar[str]
    sqlglot_dialect: str

    count_where = "COUNT(CASE WHEN {0} THEN 1 END)"
    integer_sum = "SUM({0})"
    float_sum: str
    """A sum whose rounding errors do not pile up."""
    fence = ""
    """Ends a subquery so that the optimiser does not copy its expressions to each place of use."""
    fence_copies_all = False
    """Whether such a subquery then hands on every column, the unused ones too."""
    is_null = "{0} IS NULL"
    same = "{0} IS NOT DISTINCT FROM {1}"
    """Equality under which NULL equals NULL, in a form that a join can hash."""

    as_integer = "CAST({0} AS BIGINT)"
    as_small_integer = "CAST({0} AS INTEGER)"
    as_wide_number = "CAST({0} AS DECIMAL(38, 0))"
    divide_whole = "({0} / {1})"
    """Integer division, of a number that is known to leave no remainder."""
    modulo = "({0} % {1})"
    is_nan: str | None = "ISNAN({0})"
    decimals_hold_nan = False
    nan_is_greatest = False
    """Whether ``x > limit`` can be trusted to find NaN."""
    parse_number = "CAST({0} AS DOUBLE)"
    parsed_number_kind = Kind.FLOAT

    text_escapes: Mapping[str, str] = {}
    """What a string literal spells another way, where doubling its quotes is not enough."""
    as_text = "CAST({0} AS VARCHAR)"
    exact_text = "{0}"
    """Text that compares byte for byte, whatever the column's collation."""
    length = "LENGTH({0})"
    concat = "({0} || {1})"
    replace_text = "REPLACE({0}, {1}, {2})"
    regex_search = "REGEXP_LIKE({0}, {1})"
    regex_replace = "REGEXP_REPLACE({0}, {1}, {2})"
    regex_group = "\\"
    """What stands before a group's number in a replacement."""
    regex_end = r"\z"
    regex_boundary: str | None = r"\b"
    regex_ignore_case = "(?i)"
    regex_lookaround = True

    date_literal = "DATE '{0}'"
    wall_clock_literal = "TIMESTAMP '{0}'"
    instant_literal = "TIMESTAMP WITH TIME ZONE '{0}+00:00'"
    parse_wall_clock = "CAST({0} AS TIMESTAMP)"
    parse_instant = "CAST({0} AS TIMESTAMP WITH TIME ZONE)"
    time_as_text: ClassVar[Mapping[Kind, str]] = {}
    """ISO 8601, with an offset for an instant, where ``as_text`` does not give that."""
    epoch_micros: str
    """Microseconds since 1970 of an instant, and of a wall-clock time or date as if it were UTC."""
    instant_from_micros: str
    wall_clock_to_instant: str | None = (
        # AT TIME ZONE takes the later of a repeated time. The offset of a day before gives the earlier.
        "CASE WHEN ((({0} - INTERVAL '24 hours') AT TIME ZONE {1}) + INTERVAL '24 hours')"
        " AT TIME ZONE {1} = {0} THEN (({0} - INTERVAL '24 hours') AT TIME ZONE {1}) + INTERVAL '24 hours'"
        " ELSE {0} AT TIME ZONE {1} END"
    )
    date_to_wall_clock = "CAST({0} AS TIMESTAMP)"

    def __init__(self) -> None:
        self._generator = sqlglot.Dialect.get_or_raise(self.sqlglot_dialect).generator()

    def quote(self, *parts: str) -> str:
        return ".".join(self._generator.sql(exp.to_identifier(part, quoted=True)) for part in parts)

    def literal(self, value: object) -> str:
        if value is None or isinstance(value, bool):
            return {None: "NULL", True: "TRUE", False: "FALSE"}[value]
        if isinstance(value, str):
            return self.text_literal(value)
        if isinstance(value, list | tuple):
            return f"({', '.join(map(self.literal, value))})"
        if isinstance(value, date):
            moment = read_moment(value)
            if not isinstance(moment, datetime):
                return self.date_literal.format(moment)
            aware = isinstance(value, datetime) and value.tzinfo is not None
            return self.time_literal(moment, Kind.INSTANT if aware else Kind.WALL_CLOCK)
        return self.number_literal(read_number(value))

    def text_literal(self, text: str) -> str:
        if not self.text_escapes:
            return self._generator.sql(exp.Literal.string(text))
        special = "|".join(map(re.escape, self.text_escapes))
        return "'" + re.sub(special, lambda found: self.text_escapes[found[0]], text) + "'"

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> str:
        # An exponent makes it a float everywhere, where decimal digits might be rounded twice.
        text = f"{Decimal(repr(float(number))):e}" if kind in FLOAT_KINDS else format_number(number)
        return f"({text})" if text.startswith("-") else text

    def number_against(self, column: Column, other: Column) -> str:
        """A column of numbers, in a form that compares exactly with the other."""
        return column.sql

    def time_literal(self, moment: datetime, kind: Kind) -> str:
        if kind is Kind.DATE:
            return self.date_literal.format(moment.date())
        template = self.instant_literal if kind is Kind.INSTANT else self.wall_clock_literal
        return template.format(moment.astimezone(UTC).replace(tzinfo=None))

    def compare_time(self, reading: Reading, operator: str, micros: int) -> str:
        """Compare a reading with a constant on its own clock."""
        limit = min(max(micros, reading.span[0]), reading.span[1])
        if limit != micros:
            # Past what the type can hold, the nearest value that it can hold stands in.
            operator = operator[0] + "=" * ((operator[0] == "<") == (micros > limit))
        if reading.kind is Kind.EPOCH:
            return Simple(reading.sql, operator, self.literal(limit))
        return Simple(reading.sql, operator, self.time_literal(from_micros(limit), reading.kind))

    def aggregate(self, template: str, argument: str, where: str) -> str:
        return template.format(argument if where == ALWAYS else f"CASE WHEN {where} THEN {argument} END")

    def join_key(self, key: str) -> str:
        """What to join on, where the key itself would make the join slow."""
        return key

    def round_down(self, integer: str, step: int) -> str:
        remainder = self.modulo.format(f"({self.modulo.format(integer, step)} + {step})", step)
        return f"({integer} - {remainder})"

    def shorter_than(self, text: str, characters: int) -> str:
        return f"{self.length.format(text)} < {characters}"

    def longer_than(self, text: str, characters: int) -> str:
        return f"{self.length.format(text)} > {characters}"

    def matches(self, text: str, pattern: str) -> str:
        """Whether the pattern is found anywhere in the text."""
        try:
            portable = portable_pattern(
                pattern, end=self.regex_end, boundary=self.regex_boundary, lookaround=self.regex_lookaround
            )
        except ValueError as error:
            raise CheckError(f"The pattern cannot run on {self.name}: {error}") from None
        return self.search(text, re.sub(r"^\(\?i\)", self.regex_ignore_case, portable))

    def search(self, text: str, pattern: str) -> str:
        """``matches``, for a pattern in the engine's own syntax."""
        return self.regex_search.format(text, self.literal(pattern))

    def replace_matches(self, text: str, pattern: str, replacement: str) -> str:
        """Replace every match. The pattern is one of our own, in syntax that all engines share."""
        groups = replacement.replace("\\", self.regex_group)
        return self.regex_replace.format(text, self.literal(pattern), self.literal(groups))

    def replace_words(self, text: str, words: dict[str, str]) -> str:
        for word, replacement in words.items():
            text = self.replace_text.format(text, self.literal(word), self.literal(replacement))
        return text

    def read_number(self, text: str) -> str:
        """The number that a text spells, or NULL."""
        return f"CASE WHEN {self.spells(text, NUMBER_PATTERN)} THEN {self.parse_number.format(text)} END"

    def spells(self, text: str, pattern: str) -> str:
        """Whether the whole text fits one of our own patterns."""
        return self.matches(text, f"^{pattern}$")

    def read_iso(self, text: str, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        """The time that an ISO 8601 text spells. At most one of the readings is not NULL."""
        # LIKE costs next to nothing, and spares each row one of the two patterns.
        has_offset = any_of(*(f"{text} LIKE '{'_' * 16}%{mark}%'" for mark in "Z+-"))
        instant, kind = self.parse_aware(text)
        aware = f"CASE WHEN {self.spells(text, ISO_AWARE)} THEN {instant} END"
        naive = f"CASE WHEN {self.spells(text, ISO_NAIVE)} THEN {self.parse_naive(text)} END"
        return (
            Reading(share(f"CASE WHEN {has_offset} THEN {aware} END"), kind, zone),
            Reading(share(f"CASE WHEN NOT {has_offset} THEN {naive} END"), Kind.WALL_CLOCK, zone),
        )

    def parse_aware(self, text: str) -> tuple[str, Kind]:
        return self.parse_instant.format(text), Kind.INSTANT

    def parse_naive(self, text: str) -> str:
        return self.parse_wall_clock.format(text)

    def iso_text(self, column: Column) -> str | None:
        """The column as text that sorts by its date, where it keeps its times as text."""
        return self.as_text.format(column.sql) if column.kind is Kind.TEXT else None

    def readings(self, column: Column, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        if column.kind is Kind.TEXT:
            return self.read_iso(self.exact_text.format(column.sql), zone, share)
        return (Reading(column.sql, column.kind, zone),)

    def date_from_reading(self, reading: Reading) -> str:
        return f"CAST({reading.sql} AS DATE)"

    def micros(self, sql: str, kind: Kind) -> str:
        return sql if kind is Kind.EPOCH else self.epoch_micros.format(sql)

    def slot(self, reading: Reading, step: int) -> tuple[str, Kind]:
        """The reading rounded down, on its own clock, to a multiple of ``step`` microseconds."""
        return self.round_down(self.micros(reading.sql, reading.kind), step), Kind.EPOCH

    def instant_micros(self, readings: Sequence[Reading], zone_sql: str | None = None) -> str:
        """Each row's instant. This converts the column, so it is only for comparing with another one."""
        each = [self._instant_micros(reading, zone_sql) for reading in readings]
        return each[0] if len(each) == 1 else f"COALESCE({', '.join(each)})"

    def _instant_micros(self, reading: Reading, zone_sql: str | None) -> str:
        if reading.kind in (Kind.INSTANT, Kind.EPOCH):
            return self.micros(reading.sql, reading.kind)
        if zone_sql is None and is_fixed(reading.zone):
            offset = datetime(2000, 1, 1, tzinfo=reading.zone).utcoffset()
            micros = self.micros(reading.sql, reading.kind)
            return f"({micros} - {self.literal(offset // MICROSECOND)})" if offset else micros
        wall_clock = self.date_to_wall_clock.format(reading.sql) if reading.kind is Kind.DATE else reading.sql
        return self.wall_clock_micros(wall_clock, zone_sql or reading.zone)

    def wall_clock_micros(self, wall_clock: str, zone: ZoneInfo | str) -> str:
        """The instant of a wall-clock time, in one zone or in that which a SQL expression names."""
        if self.wall_clock_to_instant is None:
            raise CheckError(f"{self.name} cannot convert a time zone row by row")
        zone_sql = zone if isinstance(zone, str) else self.literal(zone.key)
        return self.micros(self.wall_clock_to_instant.format(wall_clock, zone_sql), Kind.INSTANT)

    def micros_in_row_zone(self, column: Column, zone: ZoneInfo, zone_sql: str) -> str:
        """``instant_micros`` where each row names its own zone."""
        return self.instant_micros(self.readings(column, zone, str), zone_sql)
