"""Rules that compare a field with something else on the same row."""

from __future__ import annotations

from airflow_dq_provider.core.config.arguments import Name, SqlText
from airflow_dq_provider.core.config.tolerances import Margin, Tolerance
from airflow_dq_provider.core.rules.base import FieldCheck, RowCheck
from airflow_dq_provider.core.rules.number_bounds import RELATIONS
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.columns import Column, Kind
from airflow_dq_provider.core.sql.conditions import all_of, coalesce, when
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.pairs import Comparator, alike, fails_between, violation_between
from airflow_dq_provider.core.table.table import Table


class _Comparison(FieldCheck):
    tolerance: Tolerance = 0

    def _compare(self, table: Table, relation: Comparator, other: Column, called: str) -> RowTest:
        column, margin = table.column(self.field), Margin(self.tolerance)
        needs_order = margin or relation != "="
        if column.kind is other.kind is Kind.TEXT and needs_order:
            column, other = column.read_as(None), other.read_as(None)
        one, against = alike(table, column, table, other)
        if column.kind is other.kind is Kind.TEXT and needs_order:
            # Text has no order of its own here. Each pair is compared as the times or numbers that it spells.
            views = {table.times: margin.duration, table.numbers: margin.amount}
            attempts = [
                fails_between(view(column), relation, view(other), margin)
                for view, tolerance in views.items()
                if tolerance is not None
            ]
            violation = all_of(one.is_present, against.is_present, coalesce(*attempts, Sql("TRUE")))
        else:
            violation = violation_between(one, relation, against, margin)
        words = "equal to" if relation == "=" else RELATIONS[relation]
        return RowTest([one], violation, f"not {words} {called}", against=against, margin=str(margin))


class _FieldComparison(_Comparison):
    other_field: Name

    def _compare_fields(self, table: Table, relation: Comparator) -> RowTest:
        other = table.column(self.other_field)
        return self._compare(table, relation, other, f"the field '{other.name}'")


class EqualToField(_FieldComparison):
    """Each value equals that of ``other_field``, within ``tolerance``."""

    rule = "equalToField"

    def test(self, table: Table) -> RowTest:
        return self._compare_fields(table, "=")


class GreaterThanField(_FieldComparison):
    """Each value is greater or later than that of ``other_field``, less ``tolerance``."""

    rule = "greaterThanField"

    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return self._compare_fields(table, ">=" if self.inclusive else ">")


class LessThanField(_FieldComparison):
    """Each value is less or earlier than that of ``other_field``, plus ``tolerance``."""

    rule = "lessThanField"

    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        return self._compare_fields(table, "<=" if self.inclusive else "<")


class PredictedBy(_Comparison):
    """Each value equals what the SQL ``expression`` gives for its row, within ``tolerance``."""

    rule = "predictedBy"

    expression: SqlText

    def test(self, table: Table) -> RowTest:
        table.refuse_masked(table.fields.read_by(self.expression))
        return self._compare(table, "=", table.expression_column(self.expression), self.expression)


class SatisfiesExpression(RowCheck):
    """The SQL ``expression`` is true, or NULL, for each row."""

    rule = "satisfiesExpression"

    expression: SqlText

    def test(self, table: Table) -> RowTest:
        violation = sql("(NOT {})", table.fields.expression(self.expression))
        if table.scope:
            # AND may work out its sides in any order, and the filter may be what keeps a divisor from zero.
            violation = when(table.scope, violation)
        fields = [table.values(name) for name in table.fields.named_in(self.expression)]
        return RowTest(fields, violation, f"not satisfying {self.expression}")
