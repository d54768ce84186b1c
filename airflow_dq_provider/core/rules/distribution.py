"""Whether rows are spread over time as they should be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import format_percent, read_number
from airflow_dq_provider.core.basics.times import (
    MICROSECOND,
    format_instant,
    from_micros,
    start_of_day,
    to_micros,
)
from airflow_dq_provider.core.basics.zones import first_day_from
from airflow_dq_provider.core.config.arguments import Name
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Tolerant, verify_order
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.rules.support.intervals import Interval, Intervals
from airflow_dq_provider.core.sql.columns import Kind, Reading
from airflow_dq_provider.core.sql.conditions import flag, when
from airflow_dq_provider.core.sql.value import ROW_COUNT, SUM, Sql, aliased, output_names, sql
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Times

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
        if table.is_window_field(self.field):
            table = table.with_stray_rows()
        times = table.times(self.field)
        table.refuse_masked([times.name])
        if times.holds_dates and self.interval in ("minute", "hour"):
            raise CheckError(
                f"The field '{times.name}' holds dates, which cannot be counted by the {self.interval}"
            )
        intervals = Intervals(self.interval, table.zone)
        [slots] = yield [count_slots(table, times, intervals)]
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
        # What a window leaves of an interval can hold too many rows, but not too few.
        cut = _cut_by_window(table, times, intervals)
        bad = [start for start in starts if sizes[start] > high or (sizes[start] < low and start not in cut)]
        finding.observed = len(bad)
        finding.allows_no_rows = bool(unplaced)
        faults = [f"{unplaced} values cannot be read as times"] if unplaced else []
        if len(bad) > len(starts) * self.tolerated:
            named = [f"{intervals.format(start)} ({sizes[start]})" for start in bad[:_NAMED_IN_MESSAGE]]
            more = f" and {len(bad) - len(named)} more" if len(bad) > len(named) else ""
            share = f"{format_percent(len(bad), len(starts))} of {len(starts)} {self.interval}s ({len(bad)})"
            faults.insert(
                0, f"{share} have a row count that is not {self._range()}: {', '.join(named)}{more}"
            )
        if faults:
            finding.anomaly = f"{about(finding.fields)}, {'; '.join(faults)}"
        elif low and cut.issuperset(starts):
            raise CheckError(f"The window holds no whole {self.interval}, so min cannot be judged")
        return finding

    def _starts(
        self, table: Table, times: Times, intervals: Intervals, sizes: Counter[datetime]
    ) -> list[datetime]:
        """From the first value to the last or, where this field has the run's window, all of the window."""
        if (window := table.window) and table.is_window_field(times.name):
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


def _cut_by_window(table: Table, times: Times, intervals: Intervals) -> set[datetime]:
    """The starts of the intervals that lie partly outside the window."""
    if table.window is None or not table.is_window_field(times.name):
        return set()
    edges = [table.window.start, table.window.end]
    if times.holds_dates:  # A date is in the window whole or not at all.
        days = (first_day_from(to_micros(edge), times.zone) for edge in edges)
        edges = [start_of_day(from_micros(day).date(), times.zone) for day in days]
    return {intervals.start_of(edge) for edge in edges if intervals.start_of(edge) != edge}


def count_slots(table: Table, times: Times, intervals: Intervals, conditions: Sequence[Sql] = ()) -> Query:
    """The engine counts in even slots that no interval cuts through, so it needs to know no time zone.

    A row of the answer has the count, that of the rows which meet each condition, and the slot's start.
    """
    slots, kinds = zip(*(_slot(table, reading, intervals) for reading in times.readings), strict=True)
    if times.unreadable and not times.is_converted:
        slots = tuple(when(sql("{} = 0", flag(times.unreadable)), slot) for slot in slots)
    dialect, names = table.dialect, output_names(len(slots), "s")
    sums = map(SUM, output_names(len(conditions), "f"))
    outputs = aliased([ROW_COUNT, *sums, *map(dialect.micros, names, kinds)], "m")
    flags = aliased([flag(condition) for condition in conditions], "f")
    each_row = dialect.subquery(table.select([*aliased(slots, "s"), *flags], times.is_present))
    return table.query(dialect.select(outputs, each_row, group_by=names, limit=MAX_SLOTS + 1))


def _slot(table: Table, reading: Reading, intervals: Intervals) -> tuple[Sql, Kind]:
    if reading.kind is Kind.DATE:
        return reading.sql, Kind.DATE
    return table.dialect.slot(reading, intervals.slot_for(reading))
