"""Rules that compare each number with a constant. Most are one comparison under another name."""

from __future__ import annotations

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, read_number
from airflow_dq_provider.core.config.arguments import Number
from airflow_dq_provider.core.config.tolerances import Margin, NumberTolerance
from airflow_dq_provider.core.rules.base import FieldCheck, FieldsCheck
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.conditions import Operator, any_of
from airflow_dq_provider.core.table.table import Table

RELATIONS: dict[Operator, str] = {
    ">": "greater than",
    ">=": "greater than or equal to",
    "<": "less than",
    "<=": "less than or equal to",
}


def _compare(table: Table, field: str, operator: Operator, value: object, complaint: str = "") -> RowTest:
    numbers, bound = table.numbers(field), read_number(value)
    complaint = complaint or f"not {RELATIONS[operator]} {format_number(bound)}"
    return RowTest([numbers], numbers.fails(operator, bound), complaint)


class GreaterThan(FieldCheck):
    """Each number is greater than ``value``."""

    rule = "greaterThan"

    value: Number
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">=" if self.inclusive else ">", self.value)


class LessThan(FieldCheck):
    """Each number is less than ``value``."""

    rule = "lessThan"

    value: Number
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, "<=" if self.inclusive else "<", self.value)


class MinValue(GreaterThan):
    """Each number is at least ``value``."""

    rule = "minValue"

    inclusive: bool = True


class MaxValue(LessThan):
    """Each number is at most ``value``."""

    rule = "maxValue"

    inclusive: bool = True


class Positive(FieldCheck):
    """Each number is greater than zero."""

    rule = "positive"

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">", 0, "not positive")


class NotNegative(FieldCheck):
    """Each number is zero or greater."""

    rule = "notNegative"

    def test(self, table: Table) -> RowTest:
        return _compare(table, self.field, ">=", 0, "not zero or greater")


class EqualTo(FieldsCheck):
    """Each number equals ``value``, within ``tolerance``."""

    rule = "equalTo"

    value: Number
    tolerance: NumberTolerance = 0

    def test(self, table: Table) -> RowTest:
        value, margin = read_number(self.value), Margin(self.tolerance)
        low, high = WIDE.subtract(value, margin.around(value)), WIDE.add(value, margin.around(value))
        fields = [table.numbers(name) for name in self.field_names]
        violations = [any_of(numbers.fails(">=", low), numbers.fails("<=", high)) for numbers in fields]
        return RowTest(fields, violations, f"not equal to {format_number(value)}{margin}")
