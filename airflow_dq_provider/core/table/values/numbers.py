"""Numbers. Each stands for one exact decimal: a float for its shortest printed form, text for its digits.

A constant is moved to a value that the column's type can hold, so the column stays bare.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any

from airflow_dq_provider.core.basics.numbers import WIDE, json_number, read_number
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import OPPOSITE, Operator, all_of, any_of, compare, when
from airflow_dq_provider.core.sql.value import Sql, joined, sql
from airflow_dq_provider.core.table.values.base import Cell, Values, cut_text
from airflow_dq_provider.core.table.values.digits import (
    GAPLESS,
    SURE_DIGITS,
    ParsedNumber,
    digits_of,
    is_less,
    nearest_double,
    parsed_number,
    shortest_single,
    significant_digits,
)


class Numbers(Values):
    """Integers and decimals."""

    def __init__(self, dialect: Dialect, column: Column) -> None:
        super().__init__(dialect, column)
        self.misfit = self.unreadable
        """True for a value that is there but is no number at all, not even NaN."""
        self.is_float = column.kind in FLOAT_KINDS
        self.size = None if self.is_float else column.digits or dialect.digits(column.kind, column.type_name)
        """How many digits the type has before and after the point, if it has a limit."""
        if dialect.is_nan and (self.is_float or (column.kind is Kind.DECIMAL and dialect.decimals_hold_nan)):
            self.is_nan = dialect.is_nan(self.sql)
            self.unreadable = any_of(self.unreadable, self.is_nan)

    @property
    def key(self) -> Sql:
        return self.sql

    # Against other numbers

    @property
    def printed(self) -> Sql:
        """The exact number, as text."""
        return self.dialect.print_number(self.sql, self.column.kind)

    @property
    def nearest(self) -> Sql:
        """The nearest double. A cast of a long decimal may round twice, and parsing does not."""
        is_bigint = self.column.kind is Kind.INTEGER and self.size == (19, 0)
        if is_bigint or self.may_be_long is None:
            return self.dialect.as_double(self.sql)
        return self.dialect.parse_double(self.printed)

    def as_doubles(self) -> Numbers:
        """Single-precision floats as the doubles that they print as, and any other numbers as they are."""
        return self

    def as_spelt(self) -> SpeltNumbers:
        return SpeltNumbers(self.dialect, replace(self.column, sql=parsed_number(self.nearest, self.printed)))

    @property
    def digits(self) -> Sql:
        return significant_digits(self.dialect, self.printed)

    @property
    def may_be_long(self) -> Sql | None:
        """A cheap test that is true wherever there are more digits than a double is sure to keep."""
        if self.size and sum(self.size) <= SURE_DIGITS:
            return None
        if self.size and not self.size[1]:
            return sql("ABS({}) >= 1e{}", self.dialect.as_double(self.sql), SURE_DIGITS)
        return sql("LENGTH({}) > {}", self.printed, SURE_DIGITS)

    def long_digits(self, *, against_floats: bool = False) -> Sql:
        """What ``nearest`` leaves open: the digits of a long number, and for any other the empty text."""
        dialect, digits = self.dialect, self.digits
        if self.may_be_long is None:
            return dialect.exact_text(dialect.literal(""))
        is_long = sql("LENGTH({}) > {}", digits, SURE_DIGITS)
        if against_floats:
            of_float = significant_digits(dialect, dialect.print_number(self.nearest, Kind.FLOAT))
            is_long = when(is_long, sql("{} <> {}", digits, of_float))
        either = "CASE WHEN {} THEN CASE WHEN {} THEN {} ELSE '' END ELSE '' END"
        return dialect.exact_text(sql(either, self.may_be_long, is_long, digits))

    # Against constants

    def where(self, operator: Operator, bound: Decimal) -> Sql:
        held = self._held(bound)
        if held is not None and self._has_no_literal(held):
            return self.as_spelt().where(operator, bound)
        if held is None:
            holds = (operator[0] == "<") == (bound > 0)
            return sql("{0} = {0}" if holds else "{0} <> {0}", self.sql)
        return compare(self.sql, moved(operator, bound, held), self.literal(held))

    def fails(self, operator: Operator, bound: Decimal) -> Sql:
        """True unless the value is NULL or stands in that relation to the bound."""
        catches_nan = operator[0] == "<" and self.dialect.nan_is_greatest
        return any_of(self.where(OPPOSITE[operator], bound), self.misfit if catches_nan else self.unreadable)

    def among(self, values: Sequence[object]) -> Sql:
        if (key := self.column.text_key) and (texts := [each for each in values if isinstance(each, str)]):
            others = [each for each in values if not isinstance(each, str)]
            spelt = (sql("{} IN {}", each, self.dialect.literal(texts)) for each in (key, self.stored))
            return any_of(*spelt, self.among(others) if others else None)
        return self._among([self._read(value) for value in values])

    def _among(self, numbers: Sequence[Decimal]) -> Sql:
        possible = [number for number in numbers if number == self._held(number)]
        if any(map(self._has_no_literal, possible)):
            return self.as_spelt().among(possible)
        return super().among(possible) if possible else when(self.is_present, Sql("FALSE"))

    def _has_no_literal(self, number: Decimal) -> bool:
        """The widest integers of DuckDB have a digit more than its decimals, and one has no sign."""
        whole, most = self.size[0] if self.size else 0, self.dialect.max_digits or math.inf
        return whole > most and not 0 <= number < 10**most

    def _read(self, value: object) -> Decimal:
        try:
            return read_number(int(value) if isinstance(value, bool) else value)
        except ValueError:
            raise self.mismatch(value) from None

    def _held(self, number: Decimal) -> Decimal | None:
        """A value of the type with no other between it and the number, or None beyond the type's range."""
        if self.size is None:
            return number
        whole, scale = self.size
        held = number.quantize(Decimal(1).scaleb(-scale), ROUND_CEILING if number < 0 else ROUND_FLOOR, WIDE)
        return held if held.copy_abs() < 10**whole else None

    def literal(self, value: object) -> Sql:
        literal = self.dialect.number_literal(Decimal(str(value)))
        # An integer has room for 19 digits, and may need more than the engine has beside a long fraction.
        if self.size and self.size[1] + 19 > (self.dialect.max_digits or math.inf):
            return self.dialect.as_decimal(literal, sum(self.size), self.size[1])
        return literal

    # Showing

    def cell(self, *, cut: bool) -> Cell:
        if not (self.column.stored and self.unreadable):
            return Cell((self.sql,), self.render, _plain_integers)
        stored = when(self.unreadable, self.as_text(self.stored, cut=cut))
        return Cell((self.sql, stored), lambda number, text: self.render(number if text is None else text))

    def render(self, value: Any) -> int | float | str | None:
        if value is None or type(value) is int:
            return value
        if isinstance(value, str | bytes):
            return cut_text(value)
        if not Decimal(value).is_finite():
            return str(Decimal(value))
        if self.column.kind is Kind.SINGLE:
            value = shortest_single(value)
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) < GAPLESS else value
        return json_number(Decimal(value))


class SpeltNumbers(Numbers):
    """Digits held as text, on an engine with no type that holds them all. ``sql`` is the nearest double."""

    @property
    def printed(self) -> Sql:
        assert isinstance(self.sql, ParsedNumber)
        return self.sql.text

    @property
    def nearest(self) -> Sql:
        return self.dialect.as_double(self.sql)

    @property
    def may_be_long(self) -> Sql:
        return sql("({} IS NOT NULL AND LENGTH({}) > {})", self.sql, self.printed, SURE_DIGITS)

    @property
    def keys(self) -> list[Sql]:
        return [*super().keys, self.long_digits()]

    @property
    def sole_keys(self) -> list[Sql]:
        dialect, digits = self.dialect, self.long_digits()
        whole = dialect.concat(dialect.concat(digits, dialect.literal(" ")), dialect.as_text(self.nearest))
        short, long = when(sql("{} = ''", digits), self.key), when(sql("{} <> ''", digits), whole)
        return [short, long, *filter(None, [self.unread])]

    def where(self, operator: Operator, bound: Decimal) -> Sql:
        double, digits = self.literal(bound), self.dialect.literal(digits_of(bound))
        less = is_less(self.nearest, self.digits, digits)
        return sql(
            "CASE WHEN {0} = {1} THEN CASE WHEN {3} = {4} THEN {5} ELSE {6} END ELSE {0} {2} {1} END",
            self.nearest,
            double,
            Sql(operator),
            self.digits,
            digits,
            self.dialect.literal("=" in operator),
            less if operator[0] == "<" else sql("NOT {}", less),
        )

    def _among(self, numbers: Sequence[Decimal]) -> Sql:
        # Among numbers of one size and first digit, the digits of one fit the double of no other.
        alike: dict[object, list[Decimal]] = defaultdict(list)
        for number in numbers:
            digits = digits_of(number)
            alike[(number.adjusted(), number < 0, digits[0]) if _long(digits) else None].append(number)
        return any_of(
            *(
                all_of(
                    sql("{} IN ({})", self.nearest, joined(map(self.literal, group))),
                    sql(
                        "{} IN {}",
                        self.long_digits(),
                        self.dialect.literal(list(dict.fromkeys(_long(digits_of(each)) for each in group))),
                    ),
                )
                for group in alike.values()
            )
        )

    def literal(self, value: object) -> Sql:
        double = nearest_double(Decimal(str(value)))
        return self.dialect.number_literal(Decimal(double), Kind.FLOAT)

    def cell(self, *, cut: bool) -> Cell:
        def render(number: str | None, stored: str | None) -> int | float | str | None:
            return cut_text(stored) if number is None else self.render(Decimal(number))

        readable = sql("{} IS NOT NULL", self.sql)
        return Cell((when(readable, self.printed), self.as_text(self.stored, cut=cut)), render)


def _long(digits: str) -> str:
    return digits if len(digits) > SURE_DIGITS else ""


def moved(operator: Operator, bound: Decimal, held: Decimal) -> str:
    """The operator that asks of the nearby value what this one asks of the bound."""
    if held == bound:
        return operator
    includes_it = (operator[0] == "<") == (held < bound)
    return f"{operator[0]}=" if includes_it else operator[0]


def _plain_integers(values: list[Any]) -> list[Any] | None:
    return values if set(map(type, values)) == {int} else None
