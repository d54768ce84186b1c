"""Rules that look at a second table of the same source, or at a second file."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import ClassVar, Literal

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, json_number
from airflow_dq_provider.core.config.arguments import Name, Names, SqlText
from airflow_dq_provider.core.config.tolerances import Margin, NumberTolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Check, FieldCheck
from airflow_dq_provider.core.rules.support.aggregates import aggregate_expression
from airflow_dq_provider.core.rules.support.diffs import Diff
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.sql.conditions import all_of, is_not
from airflow_dq_provider.core.sql.value import ROW_COUNT, aliased, sql
from airflow_dq_provider.core.table.pairs import key_pair_of
from airflow_dq_provider.core.table.scan import look_up
from airflow_dq_provider.core.table.table import Table


class _Lookup(FieldCheck):
    must_exist: ClassVar[bool]

    ref_table: Name
    ref_field: Name | None = None
    ref_filter: SqlText | None = None

    def test(self, table: Table) -> RowTest:
        reference = table.other(self.ref_table, self.ref_filter)
        ref_column = reference.column(self.ref_field or self.field)
        pair = key_pair_of(table, table.column(self.field), reference, ref_column)
        values = pair.one
        keys = [table.dialect.join_key(key) for key, _ in pair.keys]
        ref_keys = [table.dialect.join_key(key) for _, key in pair.keys]
        # NaN is found nowhere, though some engines take one to equal another.
        known = reference.select(aliased(ref_keys, "k"), is_not(pair.other.is_nan), distinct=True)
        found = look_up(table.dialect, keys, known, nulls_match=False)
        if self.must_exist:
            violation, place = all_of(values.is_present, sql("{} IS NULL", found)), "not in"
        else:
            violation, place = sql("{} IS NOT NULL", found), "in"
        complaint = f"{place} the field '{ref_column.name}' of {self.ref_table}"
        # A join in the shared scan carries every other check's columns, which costs more than a cheap scan.
        counts = aliased([table.dialect.count_where(violation), ROW_COUNT], "m")
        count = None if table.relation.costly else table.query(table.select(counts))
        return RowTest([values], violation, complaint, count=count, counts_all=True, joins=True)


class ExistsIn(_Lookup):
    """Each value occurs in ``ref_field`` of ``ref_table``, by default the field of the same name."""

    rule = "existsIn"
    must_exist = True


class NotExistsIn(_Lookup):
    """No value occurs in ``ref_field`` of ``ref_table``, by default the field of the same name."""

    rule = "notExistsIn"
    must_exist = False


class _Reconciliation(Check):
    """A check that sets the table against a reference, which is given the same window."""

    ref_table: Name
    ref_filter: SqlText | None = None
    ref_window_field: Name | None = None

    def reference(self, table: Table) -> Table:
        reference = table.other(self.ref_table, self.ref_filter)
        if table.window is None:
            return reference
        field = self.ref_window_field or table.window.field
        if self.ref_window_field is None and not reference.fields.find(field):
            raise CheckError(
                f"{self.ref_table} has no field '{field}' for the run's window. Name its own as"
                " ref_window_field, or compare the whole tables with windowed=False"
            )
        return reference.within(replace(table.window, field=field))


class AggregationComparison(_Reconciliation):
    """The aggregate ``expression`` compares as it should with ``ref_expression`` on ``ref_table``."""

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
        ours = yield from aggregate_expression(table, self.expression)
        theirs = yield from aggregate_expression(reference, ref_expression)
        other = f"{ref_expression} of {self.ref_table}"
        if not (isinstance(ours, Decimal) and isinstance(theirs, Decimal)):
            side, figure = (other, theirs) if isinstance(ours, Decimal) else (self.expression, ours)
            anomaly = f"{about(())}, {side} cannot be worked out: {figure or 'there are no values'}"
            return Finding(anomaly, empty=ours is None and theirs is None, allows_no_rows=theirs is not None)
        margin = Margin(self.tolerance)
        gap, slack = WIDE.subtract(ours, theirs), margin.around(theirs)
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


class DataDiff(_Reconciliation):
    """``ref_table`` holds the same rows, on ``fields`` or on all. ``key_fields`` pair changed rows."""

    rule = "dataDiff"

    fields: Names = ()
    key_fields: Names = ()

    def examine(self, table: Table) -> Examination:
        reference = self.reference(table)
        identifying = [table.column(name).name for name in self.key_fields]
        compared = [table.column(name).name for name in self.fields] or [
            each.name for each in table.relation.columns
        ]
        diff = Diff(table, reference, identifying, compared)
        [[row]] = yield [table.query(diff.totals)]
        rows, ref_rows, only_here, only_there, changed = (int(count or 0) for count in row)

        differing = only_here + only_there - changed
        finding = Finding(fields=compared if self.fields else (), observed=differing, sql=diff.listing)
        if differing:
            kinds = [f"{only_here - changed} only here", f"{only_there - changed} only there"]
            if identifying:
                kinds.append(f"{changed} changed")
            told = f"{', '.join(kinds)}; {rows} rows against {ref_rows}"
            finding.anomaly = (
                f"{about(finding.fields)}, {differing} rows differ from {self.ref_table} ({told})"
            )
            finding.allows_no_rows = True
        elif not rows:
            finding.mark_empty()
        return finding
