"""Comparing a table with its reference, row by row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from airflow_dq_provider.core.basics.names import listed, suggest_names
from airflow_dq_provider.core.config.arguments import Name, Names
from airflow_dq_provider.core.config.tolerances import Margin, Tolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Tolerant
from airflow_dq_provider.core.rules.referring import Reconciling
from airflow_dq_provider.core.rules.support.checksums import narrow
from airflow_dq_provider.core.rules.support.differences import Differences
from airflow_dq_provider.core.rules.support.diffs import ComparedField, Diff, Totals
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.sql.columns import Use
from airflow_dq_provider.core.sql.conditions import NEVER
from airflow_dq_provider.core.table.copies import Copy
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.pairs import Pair, key_pair_of, pair_of
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.times import DurationPair
from airflow_dq_provider.core.table.portable import portable_pair
from airflow_dq_provider.core.table.table import Table

_NAMED_IN_MESSAGE = 5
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
        name, fields = reference.relation.name, self._compared(table, reference)
        differences: Differences | None = Differences(table, reference, fields, name)
        counts = [table.count(), reference.count()]
        if table.session is reference.session:
            diff = Diff(table, reference, fields)
            rows, ref_rows, [row] = yield [*counts, table.query(diff.totals)]
            totals = diff.read_totals(row)
        else:
            rows, ref_rows = yield counts
            differences, totals = yield from _across(table, reference, fields, [rows, ref_rows])
        if totals.undecided:
            raise CheckError(
                f"{totals.undecided} rows have too many digits to be compared within a tolerance"
            )

        named = [table.column(each).name for each in self.fields]
        differing = totals.added + totals.removed + totals.changed
        finding = Finding(
            fields=named, evaluated=rows + totals.removed, violations=differing, observed=differing
        )
        finding.changes = {key: getattr(totals, key) for key in ("added", "removed", "changed", "by_field")}
        finding.changes["key_fields"] = [each.name for each in fields if each.is_key]
        finding.note = self._left_out(table, reference)
        finding.differences, finding.allows_no_rows = differences, bool(differing)
        if differences and table.session is reference.session:
            listing = differences.listing(cut=False).sql
            finding.sql = listing if len(listing) <= _LONGEST_LISTING else None
        if differing > (rows + totals.removed) * self.tolerated:
            told = f"{self._kinds(totals)}; {rows} rows against {ref_rows}"
            finding.anomaly = (
                f"{about(named)}, {differing} rows differ from {name} ({told}){_by_field(totals)}"
            )
        elif not (rows or ref_rows):
            finding.mark_empty()
        return finding

    def _compared(self, table: Table, reference: Table) -> list[ComparedField]:
        keys = [table.column(name).name for name in self.key_fields]
        # What is ignored may be a column that only the reference has.
        ignored = {table.fields.find(name) or reference.column(name).name for name in self.ignore_fields}
        names = self.fields or [each.name for each in table.relation.columns if each.name not in ignored]
        fields = []
        for name in dict.fromkeys([*keys, *(table.column(name).name for name in names)]):
            ours, theirs = (side.column(name).used_for(Use.VALUES) for side in (table, reference))
            paired = key_pair_of if name in keys else pair_of
            fields.append(ComparedField(name, paired(table, ours, reference, theirs), name in keys))
        if not fields:
            raise CheckError("ignore_fields leaves no field to compare")
        margins = self._margins(table, {each.name: each.pair for each in fields if not each.is_key})
        return [replace(each, margin=margins.get(each.name, each.margin)) for each in fields]

    def _margins(self, table: Table, pairs: Mapping[str, Pair]) -> dict[str, Margin]:
        """One tolerance for all is for the numbers or, if it is a duration, for the times."""
        if isinstance(self.tolerance, Mapping):
            margins = {table.column(name).name: Margin(each) for name, each in self.tolerance.items()}
            for name in margins.keys() - pairs.keys():
                raise CheckError(
                    f"'{name}' has a tolerance, but is a key or not compared{suggest_names(name, pairs)}"
                )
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
        extra = [
            name for name in reference.fields.names if not table.fields.find(name) and name not in ignored
        ]
        return (
            f"Not compared, as only the reference has them: {listed(extra)}"
            if extra and not self.fields
            else None
        )

    def _kinds(self, totals: Totals) -> str:
        kinds = f"{totals.added} only here, {totals.removed} only there"
        return f"{kinds}, {totals.changed} changed" if self.key_fields else kinds


def _across(
    table: Table, reference: Table, fields: Sequence[ComparedField], rows: Sequence[int]
) -> Measuring[tuple[Differences | None, Totals]]:
    """Compare in the embedded DuckDB, which gets the rows that checksums could not rule out."""
    tables = [table, reference]
    place = table.sources.meeting_place(table.session, reference.session)
    conditions = yield from narrow(tables, fields, rows, place)
    if conditions[0] is NEVER:
        return None, Totals(0, 0, 0, 0, {})
    sides = [[each.pair.one for each in fields], [each.pair.other for each in fields]]
    transfers = []
    for side, portables in enumerate(zip(*(portable_pair(each.pair) for each in fields), strict=True)):
        if tables[side].session is not place:
            copy = Copy(tables[side], portables, place, conditions[side])
            tables[side], sides[side] = copy.table, copy.values
            transfers.append(copy.transfer)
    yield transfers
    met = [replace(each, pair=type(each.pair)(*both)) for each, *both in zip(fields, *sides, strict=True)]
    diff = Diff(tables[0], tables[1], met)
    [[row]] = yield [tables[0].query(diff.totals)]
    return Differences(tables[0], tables[1], met, reference.relation.name), diff.read_totals(row)


def _by_field(totals: Totals) -> str:
    most = sorted(totals.by_field.items(), key=lambda each: -each[1])
    told = [f"'{name}' in {count}" for name, count in most[:_NAMED_IN_MESSAGE]]
    if most[_NAMED_IN_MESSAGE:]:
        told.append(f"and {len(most) - _NAMED_IN_MESSAGE} more")
    return f". Changed: {', '.join(told)}" if told else ""
