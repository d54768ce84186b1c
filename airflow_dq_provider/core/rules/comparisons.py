"""Rules that compare a field with something else on the same row."""

from __future__ import annotations

from airflow_dq_provider.core.config.arguments import Name, SqlText
from airflow_dq_provider.core.config.tolerances import Margin, Tolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldCheck, RowCheck
from airflow_dq_provider.core.rules.number_bounds import RELATIONS
from airflow_dq_provider.core.rules.support.findings import Examination, RowTest, beside
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import when
from airflow_dq_provider.core.sql.value import sql
from airflow_dq_provider.core.table.pairs import Comparator, ordered_pair_of, pair_of
from airflow_dq_provider.core.table.table import Table


class _Comparison(FieldCheck):
    tolerance: Tolerance = 0

    def _compare(self, table: Table, relation: Comparator, other: Column, called: str) -> RowTest:
        column, margin = table.column(self.field), Margin(self.tolerance)
        if margin or relation != "=":
            pair = ordered_pair_of(table, column, other)
        else:
            pair = pair_of(table, column, table, other)
        verdict = pair.judge(relation, margin)
        words = "equal to" if relation == "=" else RELATIONS[relation]
        return RowTest(
            [pair.one],
            pair.violation(verdict),
            f"not {words} {called}",
            against=pair.other,
            margin=str(margin),
            undecided=verdict.undecided,
        )

    def examine(self, table: Table) -> Examination:
        view, test = self.view_and_test(table)
        if test.undecided is None:
            return (yield from super().examine(table))
        finding, undecided = yield from beside(super().examine(table), view.count(test.undecided))
        if undecided:
            raise CheckError(
                f"In {undecided} rows the gap is so near the tolerance, and the numbers are so long,"
                f" that {table.dialect.name} cannot compare them exactly"
            )
        return finding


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
