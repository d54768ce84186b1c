"""Judging each group by itself. The engine judges and ranks, so only the worst few groups come back."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.numbers import format_percent
from airflow_dq_provider.core.rules.support.findings import Finding, RowTest, about
from airflow_dq_provider.core.sql.conditions import aliased, flag, names_for
from airflow_dq_provider.core.table.measures import Measure, Query
from airflow_dq_provider.core.table.values import Cell, Texts, Values
from airflow_dq_provider.core.table.values.base import as_message_text, cut_text

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table

LISTED = 10
NAMED_IN_MESSAGE = 5


@dataclass
class Groups:
    by: list[str]
    total: int
    failed: int
    totals: list[int]
    worst: list[tuple[dict[str, Any], Sequence[Any]]]
    """Each failing group's key and measures."""

    def describe(self, complaint: str, details: Sequence[str]) -> str:
        named = [
            f"{', '.join(f'{name} = {as_message_text(value)}' for name, value in key.items())} ({detail})"
            for (key, _), detail in zip(self.worst[:NAMED_IN_MESSAGE], details, strict=False)
        ]
        more = [f"and {self.failed - len(named)} more"] * (self.failed > len(named))
        heading = f"{self.failed} of {self.total} groups by {', '.join(self.by)}"
        return f"{heading} {complaint}: {'; '.join(named + more)}"

    def to_dict(self, facts: Sequence[dict[str, Any]]) -> dict[str, Any]:
        blank = dict.fromkeys(("evaluated", "violations", "observed"))
        worst = [{"key": key, **blank, **each} for (key, _), each in zip(self.worst, facts, strict=True)]
        return {"by": self.by, "total": self.total, "failed": self.failed, "worst": worst}


def rank_groups(
    table: Table, by: Sequence[str], measures: Sequence[str], *, fails: str, badness: str, summed: int = 0
) -> Generator[Sequence[Measure], Sequence[Any], Groups]:
    """``fails`` and ``badness`` call the measures m0, m1 and so on. The first ``summed`` are totalled."""
    fields = [table.values(name) for name in by]
    cells = [_key_cell(table, values) for values in fields]
    keys = [key for values in fields for key in values.keys]
    # An output that is no key itself is the same throughout its group, so MIN only picks it.
    shown = [sql if sql in keys else f"MIN({sql})" for cell in cells for sql in cell.outputs]
    each_group = table.select(
        aliased(measures, "m") + aliased(shown, "k"), tail=f"GROUP BY {', '.join(keys)}"
    )
    measure_names, key_names = names_for(measures, "m"), names_for(shown, "k")
    totals = [f"SUM({sql}) OVER ()" for sql in ("1", flag(fails), *measure_names[:summed])]
    outputs = [f"{flag(fails)} AS fails", *aliased(totals, "t"), *measure_names, *key_names]
    order = ", ".join(["fails DESC", badness, *(f"{flag(f'{name} IS NULL')}, {name}" for name in key_names)])
    [rows] = yield [
        Query(f"SELECT {', '.join(outputs)} FROM ({each_group}) AS g ORDER BY {order} LIMIT {LISTED}")
    ]

    total, failed, *sums = map(int, rows[0][1 : 1 + len(totals)] if rows else [0] * len(totals))
    groups = Groups([values.name for values in fields], total, failed, sums, [])
    for row in rows[:failed]:
        rest = iter(row[1 + len(totals) :])
        measured = [next(rest) for _ in measures]
        key = [cell.render(*(next(rest) for _ in cell.outputs)) for cell in cells]
        groups.worst.append((dict(zip(groups.by, key, strict=True)), measured))
    return groups


def _key_cell(table: Table, values: Values) -> Cell:
    """Text is shown from its key, which saves cutting it on every row."""
    is_plain_text = isinstance(values, Texts) and not values.column.stored and values.name not in table.masked
    return Cell((values.key,), cut_text) if is_plain_text else table.cell(values)


def judge_rows_by_group(
    table: Table, by: Sequence[str], test: RowTest, tolerated: Fraction, finding: Finding
) -> Generator[Sequence[Measure], Sequence[Any], None]:
    wide = table.engine.as_wide_number.format
    fails = f"{wide('m1')} * {tolerated.denominator} > {wide('m0')} * {tolerated.numerator}"
    measures = ["COUNT(*)", f"SUM({flag(test.condition)})"]
    groups = yield from rank_groups(
        table,
        by,
        measures,
        fails=fails if tolerated else "m1 > 0",
        badness="m1 * 1e0 / m0 DESC, m1 DESC",
        summed=2,
    )
    counts = [(int(evaluated), int(violations)) for _, (evaluated, violations) in groups.worst]
    finding.evaluated, finding.violations = groups.totals
    finding.groups = groups.to_dict([{"evaluated": rows, "violations": bad} for rows, bad in counts])
    if groups.failed:
        details = [f"{bad} of {rows} records, {format_percent(bad, rows)}" for rows, bad in counts]
        complaint = f"have too many records that are {test.complaint}{test.margin}"
        finding.anomaly = f"{about(finding.fields)}, {groups.describe(complaint, details)}"
