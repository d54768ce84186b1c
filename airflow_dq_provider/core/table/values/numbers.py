"""Numbers. Integers and decimals compare exactly, and floats with the float nearest to the bound."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.numbers import WIDE, json_number, read_number
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import OPPOSITE, Operator, any_of, compare, when
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.values.base import Cell, Values, cut_text

if TYPE_CHECKING:
    pass


class Numbers(Values):
    def __init__(self, dialect: Dialect, column: Column) -> None:
        super().__init__(dialect, column)
        self._misfit = self.unreadable
        self.is_float = column.kind in FLOAT_KINDS
        if dialect.is_nan and (self.is_float or (column.kind is Kind.DECIMAL and dialect.decimals_hold_nan)):
            self.unreadable = any_of(self.unreadable, dialect.is_nan(self.sql))

    @property
    def key(self) -> Sql:
        return self.sql

    def _read(self, value: object) -> Decimal:
        try:
            return read_number(int(value) if isinstance(value, bool) else value)
        except ValueError:
            raise self.mismatch(value) from None

    def literal(self, value: object) -> Sql:
        number = self._read(value)
        if self.column.kind is Kind.SINGLE and abs(number) < 1e38:
            number = Decimal(_single(float(number)))
        # SQLite keeps whole numbers in any column as integers, with more digits than a float has.
        whole = number == number.to_integral_value() and abs(number) < 2**63
        return self.dialect.number_literal(number, Kind.INTEGER if whole else self.column.kind)

    def where(self, operator: Operator, bound: Decimal) -> Sql:
        nearest = self._to_scale(bound, ROUND_FLOOR if operator in (">", "<=") else ROUND_CEILING)
        return compare(self.sql, operator, self.literal(nearest))

    def among(self, values: Sequence[object]) -> Sql:
        if (key := self.column.text_key) and (texts := [each for each in values if isinstance(each, str)]):
            others = [each for each in values if not isinstance(each, str)]
            spelt = (sql("{} IN {}", each, self.dialect.literal(texts)) for each in (key, self.stored))
            return any_of(*spelt, self.among(others) if others else None)
        numbers = [self._read(value) for value in values]
        possible = [number for number in numbers if number == self._to_scale(number, ROUND_FLOOR)]
        return super().among(possible) if possible else sql("{0} <> {0}", self.key)

    def _to_scale(self, number: Decimal, rounding: str) -> Decimal:
        """With no more digits than the column has, so that the engine has none to drop."""
        if self.column.digits is None:
            return number
        return number.quantize(Decimal(1).scaleb(-self.column.digits[1]), rounding, WIDE)

    def fails(self, operator: Operator, bound: Decimal) -> Sql:
        """True unless the value is NULL or stands in that relation to the bound."""
        catches_nan = operator[0] == "<" and self.dialect.nan_is_greatest
        return any_of(self.where(OPPOSITE[operator], bound), self._misfit if catches_nan else self.unreadable)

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
        if not math.isfinite(value):
            return str(Decimal(value))
        if self.column.kind is Kind.SINGLE:
            # The fewest digits that name this value, not those of its widening to a double.
            value = next(
                short
                for digits in range(1, 10)
                if _single(short := float(f"{value:.{digits}g}")) == _single(value)
            )
        if isinstance(value, float):
            return int(value) if value.is_integer() and abs(value) < 2**53 else value
        return json_number(Decimal(value))


def _plain_integers(values: list[Any]) -> list[Any] | None:
    return values if set(map(type, values)) == {int} else None


def _single(number: float) -> float:
    try:
        single: float = struct.unpack("f", struct.pack("f", number))[0]
    except OverflowError:
        return math.inf
    return single
