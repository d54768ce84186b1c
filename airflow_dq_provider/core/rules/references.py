"""Rules that look keys or totals up in a reference: a second table, in the same source or in another."""

from __future__ import annotations

from decimal import Decimal
from typing import ClassVar, Literal

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, json_number
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.config.arguments import Name, Names, SqlText
from airflow_dq_provider.core.config.tolerances import Margin, NumberTolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldsCheck
from airflow_dq_provider.core.rules.referring import Reconciling, Referring
from airflow_dq_provider.core.rules.support.aggregates import ComparableFigure
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.rules.support.lookups import Lookup
from airflow_dq_provider.core.table.pairs import key_pair_of
from airflow_dq_provider.core.table.table import Table


class _Lookup(Referring, FieldsCheck):
    must_exist: ClassVar[bool]

    ref_field: Name | None = None
    ref_fields: Names | None = None

    def verify(self) -> None:
        super().verify()
        if self.ref_field is not None and self.ref_fields is not None:
            raise ValueError("give ref_field or ref_fields, not both")
        if not is_deferred([self.fields, self.ref_fields]) and len(self._ref_names) != len(self.field_names):
            raise ValueError("the key must have as many fields in the reference as in the table")

    @property
    def _ref_names(self) -> Names:
        return self.ref_fields or ([self.ref_field] if self.ref_field else self.field_names)

    def examine(self, table: Table) -> Examination:
        reference = self.reference(table)
        if reference.session is table.session:
            return (yield from super().examine(table))
        if any(map(table.is_window_field, self.field_names)):
            table = table.with_stray_rows()
        shown = [*table.shown_fields, *filter(None, [self.anomaly_message_field])]
        table, test = yield from self._lookup(table, reference).across(shown, self.group_by)
        return (yield from self.judge(table, test))

    def test(self, table: Table) -> RowTest:
        reference = self.reference(table)
        if reference.session is not table.session:
            raise CheckError(
                f"{reference.relation.name} is in another source, so one statement cannot test a row"
            )
        return self._lookup(table, reference).test()

    def _lookup(self, table: Table, reference: Table) -> Lookup:
        pairs = [
            key_pair_of(table, table.column(name), reference, reference.column(ref_name))
            for name, ref_name in zip(self.field_names, self._ref_names, strict=True)
        ]
        return Lookup(table, reference, pairs, reference.relation.name, self.must_exist)


class ExistsIn(_Lookup):
    """Each key occurs in the reference, by default in the fields of the same names."""

    rule = "existsIn"
    must_exist = True


class NotExistsIn(_Lookup):
    """No key occurs in the reference, by default in the fields of the same names."""

    rule = "notExistsIn"
    must_exist = False


class AggregationComparison(Reconciling):
    """The aggregate ``expression`` compares as it should with ``ref_expression`` on the reference."""

    rule = "aggregationComparison"
    fails_when_empty = True
    words: ClassVar[dict[str, str]] = {
        "eq": "equal to",
        "gt": "greater than",
        "gte": "greater than or equal to",
        "lt": "less than",
        "lte": "less than or equal to",
    }

    expression: SqlText
    ref_expression: SqlText | None = None
    comparison: Literal["eq", "gt", "gte", "lt", "lte"] = "eq"
    tolerance: NumberTolerance = 0

    def examine(self, table: Table) -> Examination:
        reference = self.reference(table)
        ref_expression = self.ref_expression or self.expression
        here, there = ComparableFigure(table, self.expression), ComparableFigure(reference, ref_expression)
        our_answer, their_answer = yield [here.part, there.part]
        (ours, our_error), (theirs, their_error) = here.read(our_answer), there.read(their_answer)
        other = f"{ref_expression} of {reference.relation.name}"
        if not (isinstance(ours, Decimal) and isinstance(theirs, Decimal)):
            side, figure = (other, theirs) if isinstance(ours, Decimal) else (self.expression, ours)
            anomaly = f"{about(())}, {side} cannot be worked out: {figure or 'there are no values'}"
            return Finding(anomaly, empty=ours is None and theirs is None, allows_no_rows=theirs is not None)
        margin = Margin(self.tolerance)
        gap, slack = WIDE.subtract(ours, theirs), margin.around(theirs)
        if gap.copy_abs() <= max(our_error, their_error):
            gap = Decimal()
        holds = {
            "eq": -slack <= gap <= slack,
            "gt": gap > -slack,
            "gte": gap >= -slack,
            "lt": gap < slack,
            "lte": gap <= slack,
        }
        finding = Finding(observed=json_number(ours), baseline=json_number(theirs))
        if not holds[self.comparison]:
            finding.allows_no_rows = True
            complaint = f"not {self.words[self.comparison]} {other} ({format_number(theirs)}){margin}"
            finding.anomaly = f"{about(())}, {self.expression} is {format_number(ours)}, which is {complaint}"
        return finding
