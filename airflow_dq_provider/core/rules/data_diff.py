"""Comparing a table with its reference, row by row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.config.arguments import Name, Names
from airflow_dq_provider.core.config.tolerances import Margin, Tolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Tolerant
from airflow_dq_provider.core.rules.referring import Reconciling
from airflow_dq_provider.core.rules.support.checksums import narrow
from airflow_dq_provider.core.rules.support.differences import Differences
from airflow_dq_provider.core.rules.support.diffs import ComparedField, Diff, Totals
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.rules.support.groups import NAMED_IN_MESSAGE
from airflow_dq_provider.core.sql.columns import Use
from airflow_dq_provider.core.sql.conditions import NEVER, all_of
from airflow_dq_provider.core.table.copies import Copy
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.pairs import Pair, copy_pair_of, key_pair_of, pair_of
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.times import DurationPair
from airflow_dq_provider.core.table.portable import portable_pair
from airflow_dq_provider.core.table.table import Table

_LONGEST_LISTING = 30_000  # That of a wide table would crowd the records out of the summary.


class DataDiff(Reconciling, Tolerant):
    """The reference holds the same rows, on ``fields`` or on all. ``key_fields`` pair changed rows."""

    rule = "dataDiff"

    fields: Names = ()
    key_fields: Names = ()
    ignore_fields: Names = ()
    tolerance: Tolerance | Mapping[Name, Tolerance] = 0
    record_anomalies: bool | None = None

    def verify(self) -> None:
        super().verify()
        if self.fields and self.ignore_fields:
            raise ValueError("give fields or ignore_fields, not both")
        if self.tolerance and not self.key_fields:
            raise ValueError("tolerance needs key_fields, which say what row to compare a row with")

    @property
    def wants_records(self) -> bool:
        return self.record_anomalies is not False

    def examine(self, table: Table) -> Examination:
        reference = self.reference(table)
        fields = self._compared(table, reference)
        is_across = table.session is not reference.session
        compare = _across_sources if is_across else _within_source
        counts, totals, differences = yield from compare(
            Differences(table, reference, fields, reference.relation.name)
        )
        if totals.undecided:
            raise CheckError(f"{totals.undecided} rows have too many digits to be held to the tolerance")

        named = [table.column(each).name for each in self.fields]
        finding = self._judge(named, totals, counts, reference.relation.name)
        finding.changes = {key: getattr(totals, key) for key in ("added", "removed", "changed", "by_field")}
        finding.changes["key_fields"] = [each.name for each in fields if each.is_key]
        finding.differences, finding.note = differences, self._left_out(table, reference)
        if not is_across and len(listing := differences.listing(cut=False).sql) <= _LONGEST_LISTING:
            finding.sql = listing
        return finding

    def _judge(self, named: Sequence[str], totals: Totals, counts: Sequence[int], reference: str) -> Finding:
        rows, ref_rows = counts
        evaluated, differing = rows + totals.removed, totals.added + totals.removed + totals.changed
        finding = Finding(fields=named, evaluated=evaluated, violations=differing, observed=differing)
        finding.allows_no_rows = bool(differing)
        if differing > evaluated * self.tolerated:
            kinds = [f"{totals.added} only here", f"{totals.removed} only there"]
            if self.key_fields:
                kinds.append(f"{totals.changed} changed")
            told = f"({', '.join(kinds)}; {rows} rows against {ref_rows}){_by_field(totals)}"
            finding.anomaly = f"{about(named)}, {differing} rows differ from {reference} {told}"
        elif not evaluated:
            finding.mark_empty()
        return finding

    def _compared(self, table: Table, reference: Table) -> list[ComparedField]:
        keys = [table.column(name).name for name in self.key_fields]
        # What is ignored may be a column that only the reference has.
        ignored = {table.fields.find(name) or reference.column(name).name for name in self.ignore_fields}
        names = self.fields or [each.name for each in table.relation.columns if each.name not in ignored]
        by_field = self.tolerance if isinstance(self.tolerance, Mapping) else {}
        tolerant = {table.column(name).name for name in by_field}
        fields = []
        for name in dict.fromkeys([*keys, *(table.column(name).name for name in names)]):
            ours, theirs = (side.column(name).used_for(Use.VALUES) for side in (table, reference))
            paired = key_pair_of if name in keys else pair_of if name in tolerant else copy_pair_of
            fields.append(ComparedField(name, paired(table, ours, reference, theirs), name in keys))
        if not fields:
            raise CheckError("ignore_fields leaves no field to compare")
        margins = self._margins(table, {each.name: each.pair for each in fields if not each.is_key})
        return [replace(each, margin=margins.get(each.name, each.margin)) for each in fields]

    def _margins(self, table: Table, pairs: Mapping[str, Pair]) -> dict[str, Margin]:
        """One tolerance for all is for the numbers or, if it is a duration, for the times."""
        if isinstance(self.tolerance, Mapping):
            margins = {table.column(name).name: Margin(each) for name, each in self.tolerance.items()}
            if stray := [name for name in margins if name not in pairs]:
                raise CheckError(f"The field '{stray[0]}' has a tolerance, but is a key or not compared")
            return margins
        margin = Margin(self.tolerance)
        kind, suited = ("time", DurationPair) if margin.amount is None else ("number", NumberPair)
        margins = {name: margin for name, pair in pairs.items() if isinstance(pair, suited)}
        if margin and not margins:
            raise CheckError(f"The tolerance is for a {kind}, and none of the compared fields is one")
        return margins

    def _left_out(self, table: Table, reference: Table) -> str | None:
        """A column that a migration has dropped differs in no row."""
        ignored = {reference.fields.find(name) for name in self.ignore_fields}
        lacking = (name for name in reference.fields.names if not table.fields.find(name))
        if self.fields or not (extra := [name for name in lacking if name not in ignored]):
            return None
        return f"Not compared, as only the reference has them: {listed(extra)}"


_Compared = tuple[Sequence[int], Totals, Differences]
"""The number of rows on each side, how many differ, and where those can be listed."""


def _within_source(sides: Differences) -> Measuring[_Compared]:
    diff = Diff(sides.table, sides.reference, sides.fields)
    *counts, [row] = yield [sides.table.count(), sides.reference.count(), sides.table.query(diff.totals)]
    return counts, diff.read_totals(row), sides


def _across_sources(sides: Differences) -> Measuring[_Compared]:
    """The embedded DuckDB gets the rows that checksums could not rule out."""
    tables, fields = [sides.table, sides.reference], sides.fields
    counts = yield [table.count() for table in tables]
    place = sides.table.sources.meeting_place(*(table.session for table in tables))
    conditions = yield from narrow(tables, fields, counts, place)
    if conditions[0] is NEVER:
        return counts, Totals(0, 0, 0, 0, {}), sides

    values = [[each.pair.one for each in fields], [each.pair.other for each in fields]]
    transfers = []
    for side, portables in enumerate(zip(*(portable_pair(each.pair) for each in fields), strict=True)):
        if tables[side].session is place:
            tables[side] = replace(tables[side], scope=all_of(tables[side].scope, conditions[side]))
        else:
            copy = Copy(tables[side], portables, place, conditions[side])
            tables[side], values[side] = copy.table, copy.values
            transfers.append(copy.transfer)
    yield transfers

    met = [replace(each, pair=type(each.pair)(*both)) for each, *both in zip(fields, *values, strict=True)]
    diff = Diff(tables[0], tables[1], met)
    [[row]] = yield [tables[0].query(diff.totals)]
    return counts, diff.read_totals(row), Differences(tables[0], tables[1], met, sides.reference_name)


def _by_field(totals: Totals) -> str:
    most = sorted(totals.by_field.items(), key=lambda each: -each[1])
    told = [f"'{name}' in {count}" for name, count in most[:NAMED_IN_MESSAGE]]
    if most[NAMED_IN_MESSAGE:]:
        told.append(f"and {len(most) - NAMED_IN_MESSAGE} more")
    return f". Changed: {', '.join(told)}" if told else ""
