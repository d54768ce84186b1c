"""Floats, each of which stands for its shortest printed form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import Operator, compare
from airflow_dq_provider.core.sql.value import Sql, joined, shared, sql
from airflow_dq_provider.core.table.values.digits import (
    GAPLESS,
    nearest_double,
    nearest_single,
    shortest_single,
    single_as_printed,
)
from airflow_dq_provider.core.table.values.numbers import Numbers, moved

_INTEGERS = 2**63


class Floats(Numbers):
    """Floats of either precision."""

    @property
    def nearest(self) -> Sql:
        return self.sql

    @property
    def may_be_long(self) -> Sql | None:
        return None

    def as_doubles(self) -> Floats:
        if self.column.kind is not Kind.SINGLE:
            return self
        double = shared(single_as_printed(self.dialect, self.sql))
        return Floats(self.dialect, replace(self.column, kind=Kind.FLOAT, sql=double))

    def _held(self, number: Decimal) -> Decimal | None:
        double = nearest_double(number)
        if self.column.kind is Kind.SINGLE and math.isfinite(single := nearest_single(double)):
            double = shortest_single(single)
        return Decimal(repr(double))

    def literal(self, value: object) -> Sql:
        double = float(str(value))
        if self.column.kind is Kind.SINGLE and math.isfinite(single := nearest_single(double)):
            double = single
        return self.dialect.number_literal(Decimal(double), Kind.FLOAT)


class MixedNumbers(Numbers):
    """A column of SQLite's, which holds integers and floats side by side whatever its type."""

    @property
    def key(self) -> Sql:
        return self.dialect.large_float_as_printed(self.sql) if self.is_float else self.sql

    @property
    def nearest(self) -> Sql:
        """Stray text stays text. As a double it would be zero."""
        return sql("CASE WHEN {0} >= '' THEN {0} ELSE {1} END", self.sql, self.dialect.as_double(self.sql))

    def where(self, operator: Operator, bound: Decimal) -> Sql:
        held = self._held(bound)
        return compare(self._subject([held]), moved(operator, bound, held), self.literal(held))

    def _among(self, numbers: Sequence[Decimal]) -> Sql:
        possible = [number for number in numbers if number == self._held(number)]
        return sql("{} IN ({})", self._subject(possible), joined(map(self.literal, possible)))

    def _subject(self, constants: Sequence[Decimal]) -> Sql:
        return self.key if any(abs(each) >= GAPLESS for each in constants) else self.sql

    def _held(self, number: Decimal) -> Decimal:
        if GAPLESS // 2 <= abs(number) < Decimal(repr(float(_INTEGERS))):
            return Decimal(min(max(int(number), -_INTEGERS), _INTEGERS - 1))
        return Decimal(repr(nearest_double(number)))

    def literal(self, value: object) -> Sql:
        number = Decimal(str(value))
        is_integer = number == number.to_integral_value() and -_INTEGERS <= number < _INTEGERS
        return self.dialect.number_literal(number, Kind.INTEGER if is_integer else Kind.FLOAT)
