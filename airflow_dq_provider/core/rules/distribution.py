"""Whether rows are spread over time as they should be."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import format_percent, read_number
from airflow_dq_provider.core.basics.times import MICROSECOND, format_instant
from airflow_dq_provider.core.config.arguments import Name
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Tolerant, verify_order
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.rules.support.intervals import Interval, Intervals
from airflow_dq_provider.core.sql.columns import Kind, Reading
from airflow_dq_provider.core.sql.conditions import aliased, flag, names_for
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.values import Times

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table

MAX_SLOTS = 1_000_000
_NAMED_IN_MESSAGE = 5
Size = Annotated[int, Field(ge=0)]


class TimeDistributionSize(Tolerant):
    """Each ``interval`` holds from ``min`` to ``max`` rows. Empty intervals count, so it finds gaps."""

    rule = "timeDistributionSize"

    field: Name
    interval: Interval
    min: Size | None = None
    max: Size | None = None

    def verify(self) -> None:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both")
        verify_order(self.min, self.max, read_number)

    def examine(self, table: Table) -> Examination:
        times = table.times(self.field)
        table.refuse_masked([times.name])
        if times.holds_dates and self.interval in ("minute", "hour"):
            raise CheckError(
                f"The field '{times.name}' holds dates, which cannot be counted by the {self.interval}"
            )
        intervals = Intervals(self.interval, table.zone)
        [slots] = yield [_count_slots(table, times, intervals)]
        if len(slots) > MAX_SLOTS:
            raise CheckError(
                f"The field '{times.name}' spans too many intervals; narrow the check with a filter"
            )
        sizes: Counter[datetime] = Counter()
        unplaced = 0
        for count, *micros in slots:
            if (instant := times.first_instant(micros)) is None:
                unplaced += count
            else:
                sizes[intervals.start_of(instant)] += count

        finding = Finding(fields=[times.name])
        if not sizes and not unplaced:
            finding.mark_empty("there are no values to check")
            return finding
        # A wall-clock column cannot name the second of a repeated hour, so that one is no gap.
        starts = [
            start
            for start in self._starts(table, times, intervals, sizes)
            if sizes[start] or times.column.kind is Kind.INSTANT or not start.astimezone(table.zone).fold
        ]
        low, high = self.min or 0, float("inf") if self.max is None else self.max
        bad = [start for start in starts if not low <= sizes[start] <= high]
        finding.observed = len(bad)
        faults = [f"{unplaced} values cannot be read as times"] * bool(unplaced)
        if len(bad) > len(starts) * self.tolerated:
            named = [f"{intervals.format(start)} ({sizes[start]})" for start in bad[:_NAMED_IN_MESSAGE]]
            more = f" and {len(bad) - len(named)} more" * (len(bad) > len(named))
            share = f"{format_percent(len(bad), len(starts))} of {len(starts)} {self.interval}s ({len(bad)})"
            faults.insert(
                0, f"{share} have a row count that is not {self._range()}: {', '.join(named)}{more}"
            )
        if faults:
            finding.anomaly = f"{about(finding.fields)}, {'; '.join(faults)}"
        return finding

    def _starts(
        self, table: Table, times: Times, intervals: Intervals, sizes: Counter[datetime]
    ) -> list[datetime]:
        """From the first value to the last or, where this field has the run's window, all of the window."""
        window = table.run.window
        if window and table.column(window.field).name == times.name:
            first, last = window.start, window.end - MICROSECOND
        elif sizes:
            first, last = min(sizes), max(sizes)
        else:
            return []
        if intervals.steps_between(first, last) > MAX_SLOTS:
            span = f"{format_instant(first)} to {format_instant(last)}"
            raise CheckError(
                f"The field '{times.name}' spans too many intervals, {span}; narrow the check with a filter"
            )
        return intervals.between(first, last)

    def _range(self) -> str:
        if self.max is None:
            return f"at least {self.min}"
        return f"at most {self.max}" if self.min is None else f"from {self.min} to {self.max}"


def _count_slots(table: Table, times: Times, intervals: Intervals) -> Query:
    """The engine counts in even slots that no interval cuts through, so it needs to know no time zone."""
    slots, kinds = zip(*(_slot(table, reading, intervals) for reading in times.readings), strict=True)
    if times.unreadable and not times.is_converted:
        slots = tuple(f"CASE WHEN {flag(times.unreadable)} = 0 THEN {slot} END" for slot in slots)
    names = names_for(slots, "s")
    outputs = aliased(["COUNT(*)", *map(table.engine.micros, names, kinds)], "m")
    each_row = table.select(aliased(slots, "s"), times.is_present)
    grouped = f"GROUP BY {', '.join(names)} LIMIT {MAX_SLOTS + 1}"
    return Query(f"SELECT {', '.join(outputs)} FROM ({each_row}) AS slots {grouped}")


def _slot(table: Table, reading: Reading, intervals: Intervals) -> tuple[str, Kind]:
    if reading.kind is Kind.DATE:
        return reading.sql, Kind.DATE
    return table.engine.slot(reading, intervals.slot_for(reading))
