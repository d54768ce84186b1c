"""Rules that look at a second table of the same source, or at a second file."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, ClassVar, Literal

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, json_number
from airflow_dq_provider.core.config.arguments import Name, Names, Sql
from airflow_dq_provider.core.config.tolerances import Margin, NumberTolerance
from airflow_dq_provider.core.rules.base import Check, FieldCheck
from airflow_dq_provider.core.rules.support.aggregates import aggregate_expression
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.sql.conditions import aliased, all_of, names_for
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.pairs import alike, keys_of

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table


class _Lookup(FieldCheck):
    must_exist: ClassVar[bool]

    ref_table: Name
    ref_field: Name | None = None
    ref_filter: Sql | None = None

    def test(self, table: Table) -> RowTest:
        reference = table.other(self.ref_table, self.ref_filter)
        ref_column = reference.column(self.ref_field or self.field)
        values, ref_values = alike(table, table.column(self.field), reference, ref_column)
        key, ref_key = map(table.engine.join_key, keys_of(values, ref_values))
        found = table.scan.join(
            reference.select([f"DISTINCT {ref_key} AS _dq_key0"]), [key], nulls_match=False
        )
        violation = (
            all_of(values.is_present, f"{found} IS NULL") if self.must_exist else f"{found} IS NOT NULL"
        )
        complaint = f"{'not ' * self.must_exist}in the field '{ref_column.name}' of {self.ref_table}"
        # A join in the shared scan carries every other check's columns, which costs more than a cheap scan.
        counts = aliased([table.engine.count_where.format(violation), "COUNT(*)"], "m")
        count = None if table.relation.costly else table.query(counts)
        return RowTest([values], violation, complaint, count=count, counts_all=True, joins=True)


class ExistsIn(_Lookup):
    """Each value occurs in ``ref_field`` of ``ref_table``, by default the field of the same name."""

    rule = "existsIn"
    must_exist = True


class NotExistsIn(_Lookup):
    """No value occurs in ``ref_field`` of ``ref_table``, by default the field of the same name."""

    rule = "notExistsIn"
    must_exist = False


class AggregationComparison(Check):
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

    expression: Sql
    ref_table: Name
    ref_expression: Sql | None = None
    ref_filter: Sql | None = None
    comparison: Literal["eq", "gt", "gte", "lt", "lte"] = "eq"
    tolerance: NumberTolerance = 0

    def examine(self, table: Table) -> Examination:
        reference = table.other(self.ref_table, self.ref_filter)
        ref_expression = self.ref_expression or self.expression
        ours = yield from aggregate_expression(table, self.expression)
        theirs = yield from aggregate_expression(reference, ref_expression)
        other = f"{ref_expression} of {self.ref_table}"
        if not (isinstance(ours, Decimal) and isinstance(theirs, Decimal)):
            side, figure = (other, theirs) if isinstance(ours, Decimal) else (self.expression, ours)
            anomaly = f"{about(())}, {side} cannot be worked out: {figure or 'there are no values'}"
            return Finding(anomaly, empty=ours is None and theirs is None)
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
            complaint = f"not {self.words[self.comparison]} {other} ({format_number(theirs)}){margin}"
            finding.anomaly = f"{about(())}, {self.expression} is {format_number(ours)}, which is {complaint}"
        return finding


class DataDiff(Check):
    """``ref_table`` holds the same rows, on ``fields`` or on all. ``key_fields`` pair changed rows."""

    rule = "dataDiff"

    ref_table: Name
    fields: Names = ()
    key_fields: Names = ()
    ref_filter: Sql | None = None

    def examine(self, table: Table) -> Examination:
        reference = table.other(self.ref_table, self.ref_filter)
        identifying = [table.column(name).name for name in self.key_fields]
        compared = [table.column(name).name for name in self.fields] or [
            each.name for each in table.relation.columns
        ]
        ours: list[str] = []
        theirs: list[str] = []
        identity: list[str] = []
        for name in dict.fromkeys(identifying + compared):
            one, other = alike(table, table.column(name), reference, reference.column(name))
            for keys, key, values in zip((ours, theirs), keys_of(one, other), (one, other), strict=True):
                keys.append(key)
                if len(one.keys) > 1 or len(other.keys) > 1:
                    keys.append(
                        values.keys[1] if len(values.keys) > 1 else table.engine.as_text.format("NULL")
                    )
            if name in identifying:
                identity = names_for(ours, "k")

        # Grouping both sides together treats NULLs as equal and counts repeats, alike on every engine.
        keys_sql = ", ".join(names_for(ours, "k"))
        here = table.select([*aliased(ours, "k"), "1 AS here", "0 AS there"])
        there = reference.select([*aliased(theirs, "k"), "0 AS here", "1 AS there"])
        versions = (
            f"SELECT {keys_sql}, SUM(here) AS here, SUM(there) AS there"
            f" FROM ({here} UNION ALL {there}) AS both_sides GROUP BY {keys_sql}"
        )
        surplus = (
            "SELECT SUM(here) AS here, SUM(there) AS there,"
            " SUM(CASE WHEN here > there THEN here - there ELSE 0 END) AS only_here,"
            " SUM(CASE WHEN there > here THEN there - here ELSE 0 END) AS only_there"
            f" FROM ({versions}) AS versions{' GROUP BY ' + ', '.join(identity) if identity else ''}"
        )
        paired = "CASE WHEN only_here < only_there THEN only_here ELSE only_there END" if identity else "0"
        totals = f"SUM(here), SUM(there), SUM(only_here), SUM(only_there), SUM({paired})"
        [[row]] = yield [Query(f"SELECT {totals} FROM ({surplus}) AS surplus")]

        rows, ref_rows, only_here, only_there, changed = (int(count or 0) for count in row)
        differing = only_here + only_there - changed
        finding = Finding(fields=compared if self.fields else (), observed=differing)
        finding.sql = f"SELECT * FROM ({versions}) AS versions WHERE here <> there"
        if differing:
            kinds = f"{only_here - changed} only here, {only_there - changed} only there"
            kinds += f", {changed} changed" * bool(identity)
            sizes = f"{rows} rows against {ref_rows}"
            finding.anomaly = (
                f"{about(finding.fields)}, {differing} rows differ from {self.ref_table} ({kinds}; {sizes})"
            )
        elif not rows:
            finding.mark_empty()
        return finding
