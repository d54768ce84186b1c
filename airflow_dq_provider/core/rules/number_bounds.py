"""Rules that compare each number or duration with a constant. Most are one comparison under another name."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from decimal import Decimal
from typing import Any

from airflow_dq_provider.core.basics.lengths import format_length, read_length
from airflow_dq_provider.core.basics.numbers import WIDE, format_number, read_number
from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.config.arguments import Amount, attempt
from airflow_dq_provider.core.config.tolerances import Margin, Tolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldCheck, FieldsCheck
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.conditions import Operator, any_of
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Durations, Numbers

RELATIONS: dict[Operator, str] = {
    ">": "greater than",
    ">=": "greater than or equal to",
    "<": "less than",
    "<=": "less than or equal to",
}


def read_bounds(table: Table, field: str, *bounds: object) -> tuple[Numbers | Durations, list[Any]]:
    """The field as numbers or as durations, whichever it holds, and the bounds as the same."""
    column = table.column(field)
    values: Numbers | Durations
    read: Callable[[object], object]
    if table.dialect.family(column) is TypeFamily.DURATION:
        values, read, advice = Durations(table.dialect, column), read_length, "give a duration such as '90m'"
    else:
        values, read, advice = table.numbers(column), read_number, "give a number"
    for bound in bounds:
        if attempt(read, bound) is None:
            raise values.mismatch(bound, advice)
    return values, [read(bound) for bound in bounds]


def format_bound(bound: Decimal | timedelta) -> str:
    return format_length(bound) if isinstance(bound, timedelta) else format_number(bound)


def _compare(table: Table, field: str, operator: Operator, value: object, complaint: str = "") -> RowTest:
    values, [bound] = read_bounds(table, field, value)
    complaint = complaint or f"not {RELATIONS[operator]} {format_bound(bound)}"
    return RowTest([values], values.fails(operator, bound), complaint)


class GreaterThan(FieldCheck):
    """Each number or duration is greater than ``value``."""

    rule = "greaterThan"

    value: Amount
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">=" if self.inclusive else ">", self.value)


class LessThan(FieldCheck):
    """Each number or duration is less than ``value``."""

    rule = "lessThan"

    value: Amount
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, "<=" if self.inclusive else "<", self.value)


class MinValue(GreaterThan):
    """Each number or duration is at least ``value``."""

    rule = "minValue"

    inclusive: bool = True


class MaxValue(LessThan):
    """Each number or duration is at most ``value``."""

    rule = "maxValue"

    inclusive: bool = True


class Positive(FieldCheck):
    """Each number or duration is greater than zero."""

    rule = "positive"

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">", 0, "not positive")


class NotNegative(FieldCheck):
    """Each number or duration is zero or greater."""

    rule = "notNegative"

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">=", 0, "not zero or greater")


class EqualTo(FieldsCheck):
    """Each number or duration equals ``value``, within ``tolerance``."""

    rule = "equalTo"

    value: Amount
    tolerance: Tolerance = 0

    def test(self, table: Table) -> RowTest:
        margin = Margin(self.tolerance)
        fields, violations = [], []
        for name in self.field_names:
            values, [value] = read_bounds(table, name, self.value)
            low, high = _around(value, margin)
            fields.append(values)
            violations.append(any_of(values.fails(">=", low), values.fails("<=", high)))
        return RowTest(fields, violations, f"not equal to {format_bound(value)}{margin}")


def _around(value: Decimal | timedelta, margin: Margin) -> tuple[Any, Any]:
    if isinstance(value, Decimal) and margin.amount is not None:
        return WIDE.subtract(value, margin.around(value)), WIDE.add(value, margin.around(value))
    if isinstance(value, timedelta) and (margin.duration is not None or margin.is_relative):
        slack = margin.duration or int(margin.around(Decimal(value // MICROSECOND))) * MICROSECOND
        return value - slack, value + slack
    raise CheckError(f"The value {format_bound(value)} cannot take that tolerance")
