"""Rules about the form of text."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN
from airflow_dq_provider.core.basics.patterns import portable_pattern
from airflow_dq_provider.core.basics.times import ISO_ANY, ISO_DATE
from airflow_dq_provider.core.config.arguments import read_by
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import UnreadableFieldError
from airflow_dq_provider.core.rules.base import FieldCheck
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.columns import Kind, Use
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, when
from airflow_dq_provider.core.sql.value import Sql, joined, shared, sql
from airflow_dq_provider.core.table.table import Table

Length = Annotated[int, Field(ge=0, lt=2**31)]
_TYPE_PATTERNS = {
    "integer": "[+-]?[0-9]+",
    "number": NUMBER_PATTERN,
    "boolean": "([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])",
    "date": ISO_DATE,
    "timestamp": ISO_ANY,
}
_KINDS_OF_TYPE = {
    "integer": {Kind.INTEGER},
    "number": {Kind.INTEGER, Kind.DECIMAL, Kind.FLOAT, Kind.SINGLE},
    "boolean": {Kind.BOOLEAN},
    "date": {Kind.DATE},
    "timestamp": {Kind.DATE, Kind.WALL_CLOCK, Kind.INSTANT},
}
_CARD = "[0-9]([ -]?[0-9]){12,18}"
_CARD_LENGTH = 19


def _search(table: Table, field: str, pattern: str, complaint: str) -> RowTest:
    text = table.text(field)
    return RowTest([text], sql("NOT {}", table.dialect.matches(text.key, pattern)), complaint)


class MatchesPattern(FieldCheck):
    """The regular expression ``pattern`` is found in each text. Anchor it with ``^`` and ``$``."""

    rule = "matchesPattern"

    pattern: Annotated[str, read_by(portable_pattern, json=str)]

    def test(self, table: Table) -> RowTest:
        return _search(table, self.field, self.pattern, f"not matching the pattern {self.pattern}")


class MinLength(FieldCheck):
    """Each text has at least ``value`` characters."""

    rule = "minLength"

    value: Length

    def test(self, table: Table) -> RowTest:
        text = table.text(self.field)
        return RowTest(
            [text],
            table.dialect.shorter_than(text.plain, self.value),
            f"shorter than {self.value} characters",
        )


class MaxLength(FieldCheck):
    """Each text has at most ``value`` characters."""

    rule = "maxLength"

    value: Length

    def test(self, table: Table) -> RowTest:
        text = table.text(self.field)
        return RowTest(
            [text], table.dialect.longer_than(text.plain, self.value), f"longer than {self.value} characters"
        )


class IsType(FieldCheck):
    """Each text spells a value of ``type``."""

    rule = "isType"

    type: Literal["integer", "number", "boolean", "date", "timestamp"]

    def test(self, table: Table) -> RowTest:
        complaint = f"not of type {self.type}"
        column = table.column(self.field)
        if self.type != "boolean":
            with suppress(UnreadableFieldError):
                column = column.read_as("time" if self.type in ("date", "timestamp") else "number")
        values = table.values(column.used_for(Use.TYPE))
        if values.column.kind in _KINDS_OF_TYPE[self.type]:
            return RowTest([values], values.unreadable or NEVER, complaint)
        return _search(table, self.field, f"^{_TYPE_PATTERNS[self.type]}$", complaint)


class IsCreditCard(FieldCheck):
    """Each text is a card number: 13 to 19 digits, with single spaces or hyphens, that pass the Luhn test."""

    rule = "isCreditCard"
    masks_its_fields = True

    def test(self, table: Table) -> RowTest:
        text = table.text(self.field)
        violation = all_of(
            text.is_present, sql("COALESCE({}, 1) <> 0", _luhn_remainder(table.dialect, text.key))
        )
        return RowTest([text], violation, "not a card number")


def _luhn_remainder(dialect: Dialect, text: Sql) -> Sql:
    """Zero for a sound card number, and NULL for text that has not the form of one."""
    bare = dialect.replace_words(text, {" ": "", "-": ""})
    padded = dialect.concat(dialect.literal("0" * _CARD_LENGTH), bare)
    last_digits = sql("SUBSTR({}, LENGTH({}) + 1, {})", padded, bare, _CARD_LENGTH)
    digits = shared(when(dialect.matches(text, f"^{_CARD}$"), last_digits))
    terms = []
    for position in range(1, _CARD_LENGTH + 1):
        digit = dialect.as_small_integer(sql("SUBSTR({}, {}, 1)", digits, position))
        doubled = dialect.as_small_integer(sql("SUBSTR('0246813579', {} + 1, 1)", digit))
        terms.append(digit if position % 2 else doubled)
    return dialect.modulo(sql("({})", joined(terms, " + ")), 10)


class _Contains(FieldCheck):
    pattern: ClassVar[str]
    what: ClassVar[str]

    def test(self, table: Table) -> RowTest:
        return _search(table, self.field, self.pattern, f"without {self.what}")


class ContainsCreditCard(_Contains):
    """Each text holds a run of 13 to 19 digits, with single spaces or hyphens."""

    rule = "containsCreditCard"
    masks_its_fields = True
    pattern = f"(^|[^0-9]){_CARD}([^0-9]|$)"
    what = "a card number"


class ContainsEmail(_Contains):
    """Each text holds an email address."""

    rule = "containsEmail"
    pattern = r"[^\s@]@[^\s@.]+(\.[^\s@.]+)*\.[^\s@.]{2,}"
    what = "an email address"


class ContainsUrl(_Contains):
    """Each text holds a URL with a scheme, such as ``https://``."""

    rule = "containsUrl"
    pattern = r"[A-Za-z][A-Za-z0-9]://[^\s/?#]"
    what = "a URL"


class ContainsSocialSecurityNumber(_Contains):
    """Each text holds a US Social Security number that could have been issued, with or without hyphens."""

    rule = "containsSocialSecurityNumber"
    masks_its_fields = True
    # No part is all zeros, and the area is neither 666 nor in the 900s.
    pattern = (
        "(^|[^0-9])(00[1-9]|0[1-9][0-9]|[1-578][0-9]{2}|6[0-57-9][0-9]|66[0-57-9])-?(0[1-9]|[1-9][0-9])-?"
        "(000[1-9]|00[1-9][0-9]|0[1-9][0-9]{2}|[1-9][0-9]{3})([^0-9]|$)"
    )
    what = "a Social Security number"
