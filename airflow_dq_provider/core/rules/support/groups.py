"""Judging each group by itself, and saying which ones failed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from airflow_dq_provider.core.basics.numbers import format_percent
from airflow_dq_provider.core.rules.support.allowances import Allowance
from airflow_dq_provider.core.rules.support.findings import Finding, RowTest, about
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.measures import Aggregate, Count, Measuring, Ranked, Ranking
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Cell, Texts, Values
from airflow_dq_provider.core.table.values.base import as_message_text, cut_text

NAMED_IN_MESSAGE = 5


@dataclass
class Groups:
    by: list[str]
    total: int
    failed: int
    sums: list[int]
    worst: list[tuple[dict[str, Any], Sequence[Any]]]
    """Each failing group's key and figures."""

    def describe(self, complaint: str, details: Sequence[str]) -> str:
        return (
            f"{self.failed} of {self.total} groups by {', '.join(self.by)} {complaint}: {self.named(details)}"
        )

    def named(self, details: Sequence[str] = ()) -> str:
        """The first few that failed, each with its detail if there are details."""
        keys = [
            ", ".join(f"{name} = {as_message_text(value)}" for name, value in key.items())
            for key, _ in self.worst[:NAMED_IN_MESSAGE]
        ]
        named = [f"{key} ({detail})" for key, detail in zip(keys, details, strict=False)] or keys
        if self.failed > len(named):
            named.append(f"and {self.failed - len(named)} more")
        return "; ".join(named)

    def to_dict(self, facts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        blank = dict.fromkeys(("evaluated", "violations", "observed"))
        worst = [{"key": key, **blank, **each} for (key, _), each in zip(self.worst, facts, strict=True)]
        return {"by": self.by, "total": self.total, "failed": self.failed, "worst": worst}


class Grouping:
    """The fields of a ``group_by``: how to ask for a ranking of their groups, and read the answer."""

    def __init__(self, table: Table, by: Sequence[str]) -> None:
        self._table = table
        fields = [table.values(name) for name in by]
        self.names = [values.name for values in fields]
        self.keys = tuple(key for values in fields for key in values.keys)
        self._cells = [self._key_cell(values) for values in fields]
        self.shown = tuple(output for cell in self._cells for output in cell.outputs)

    def ranking(
        self,
        figures: Sequence[Count | Aggregate],
        *,
        fails: Callable[..., Sql],
        worst_first: Callable[..., Sql],
        summed: int = 0,
    ) -> Ranking:
        table = self._table
        return Ranking(table.scan, table.scope, self.keys, self.shown, figures, fails, worst_first, summed)

    def read(self, ranked: Ranked) -> Groups:
        worst = [(self.key_of(group.shown), group.figures) for group in ranked.worst]
        return Groups(self.names, ranked.total, ranked.failed, ranked.sums, worst)

    def key_of(self, shown: Sequence[Any]) -> dict[str, Any]:
        """A group's key as the summary gives it, from what was selected for ``shown``."""
        rest = iter(shown)
        values = [cell.render(*(next(rest) for _ in cell.outputs)) for cell in self._cells]
        return dict(zip(self.names, values, strict=True))

    def _key_cell(self, values: Values) -> Cell:
        """Text is shown from its key, which saves cutting it on every row."""
        is_masked = values.name in self._table.fields.masked
        if (
            (code := values.column.text_key)
            and values.column.kind in (Kind.DECIMAL, Kind.FLOAT)
            and not is_masked
        ):
            return Cell((code,), cut_text)  # As numbers, the groups 1.1 and 1.10 would have one key.
        is_plain_text = isinstance(values, Texts) and not values.column.stored and not is_masked
        return Cell((values.key,), cut_text) if is_plain_text else self._table.cell(values)


def judge_rows_by_group(
    table: Table, by: Sequence[str], test: RowTest, allowance: Allowance, finding: Finding
) -> Measuring[None]:
    def fails(rows: Sql, bad: Sql) -> Sql:
        if not (share := allowance.share):
            return sql("{} > {}", bad, allowance.count)
        wide = table.dialect.as_wide_number
        return sql("{} * {} > {} * {}", wide(bad), share.denominator, wide(rows), share.numerator)

    def worst_first(rows: Sql, bad: Sql) -> Sql:
        return sql("{1} * 1e0 / NULLIF({0}, 0) DESC, {1} DESC", rows, bad)

    grouping = Grouping(table, by)
    figures = [table.count(), table.count(test.condition)]
    [ranked] = yield [grouping.ranking(figures, fails=fails, worst_first=worst_first, summed=2)]
    groups = grouping.read(ranked)
    counts = [each for _, each in groups.worst]
    finding.evaluated, finding.violations = groups.sums
    finding.groups = groups.to_dict([{"evaluated": rows, "violations": bad} for rows, bad in counts])
    if groups.failed:
        details = [f"{bad} of {rows} records, {format_percent(bad, rows)}" for rows, bad in counts]
        complaint = f"have too many records that are {test.complaint}{test.margin}"
        finding.anomaly = f"{about(finding.fields)}, {groups.describe(complaint, details)}"
