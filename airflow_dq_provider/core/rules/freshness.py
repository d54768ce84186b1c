"""Whether the newest value is new enough."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

from airflow_dq_provider.core.basics.times import (
    MICROSECOND,
    format_duration,
    format_instant,
    from_micros,
    read_duration,
    read_instant,
    start_of_day,
    to_micros,
)
from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, wall_clock_of
from airflow_dq_provider.core.config.arguments import AS_LIST, Duration, Name, Names, attempt, read_by
from airflow_dq_provider.core.rules.base import Check
from airflow_dq_provider.core.rules.support.calendars import latest_due_time, read_cron, read_holiday
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.rules.support.groups import rank_groups
from airflow_dq_provider.core.sql.columns import Kind, Reading
from airflow_dq_provider.core.sql.conditions import aliased, all_of, flag
from airflow_dq_provider.core.table.measures import Measure
from airflow_dq_provider.core.table.values import Times

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table

CLOCK_SKEW = timedelta(minutes=5)
_LAST_DAYS = timedelta(days=2)
_FIRST_INSTANT = from_micros(EARLIEST + 2 * DAY)


class Freshness(Check):
    """The newest value is within ``max_age`` of now or, with ``expected_by``, of the latest due time."""

    rule = "freshness"
    fails_when_empty = True

    field: Name
    max_age: Duration
    expected_by: Annotated[str, read_by(read_cron, json=str)] | None = None
    holidays: Annotated[Sequence[Annotated[Any, read_by(read_holiday, json=str)]], AS_LIST] = ()
    group_by: Names = ()

    def verify(self) -> None:
        if self.holidays and self.expected_by is None:
            raise ValueError("holidays needs expected_by, the schedule that they are exceptions to")

    def examine(self, table: Table) -> Examination:
        times = table.times(self.field)
        table.refuse_masked([times.name])
        since, limit = self._fresh_since(table, times)
        parts = _parts(table, times, since)
        finding = Finding(fields=[times.name])
        if self.group_by:
            return (yield from self._by_group(table, times, parts, since, limit, finding))

        newest = (yield from _among_last_days(table, times, parts)) or (
            yield from _among_all(table, times, parts)
        )
        if newest is None:
            [rows] = yield [table.count()]
            if rows:
                finding.mark_empty("there is no value to look at: each is NULL, unreadable or in the future")
            else:
                finding.mark_empty()
            return finding
        finding.observed = times.format(newest)
        if newest < since:
            told = f"the newest value is '{finding.observed}', which is {_age(table, times, newest)} old"
            finding.anomaly = f"{about(finding.fields)}, {told}, {limit}"
        return finding

    def _fresh_since(self, table: Table, times: Times) -> tuple[datetime, str]:
        """The oldest value that is still fresh, and the words for that limit."""
        max_age = read_duration(self.max_age)
        reference, limit = table.now, f"more than the limit of {format_duration(max_age)}"
        if self.expected_by:
            reference = latest_due_time(self.expected_by, self.holidays, table.now, table.zone)
            limit = f"more than {format_duration(max_age)} before it was due at {format_instant(reference)}"
        since = reference - min(max_age, reference - _FIRST_INSTANT)
        if times.holds_dates:
            since = start_of_day(since.astimezone(times.zone).date(), times.zone)
        return since, limit

    def _by_group(
        self, table: Table, times: Times, parts: _Parts, since: datetime, limit: str, finding: Finding
    ) -> Examination:
        fresh = times.within(times.where(">=", since), times.where("<=", table.now, CLOCK_SKEW))
        maxima = _maxima(table, parts)
        # Groups with no value at all rank first.
        newest_sql = f"COALESCE({', '.join(f'm{index + 1}' for index in range(len(parts)))}, {EARLIEST})"
        groups = yield from rank_groups(
            table, self.group_by, [f"MAX({flag(fresh)})", *maxima], fails="m0 = 0", badness=newest_sql
        )
        newest = [_latest(times, parts, measured[1:]) for _, measured in groups.worst]
        finding.groups = groups.to_dict([{"observed": each and times.format(each)} for each in newest])
        if not groups.total:
            finding.mark_empty()
        elif groups.failed:
            details = [
                f"newest '{times.format(each)}', {_age(table, times, each)} old" if each else "no value"
                for each in newest
            ]
            finding.anomaly = f"{about(finding.fields)}, {groups.describe(f'are stale, {limit}', details)}"
        return finding


_Parts = list[tuple[Reading, str]]
_Search = Generator[Sequence[Measure], Sequence[Any], datetime | None]


def _parts(table: Table, times: Times, since: datetime) -> _Parts:
    """The sets of values to take a maximum of. Within each, a greater value is a later instant."""
    parts = []
    for reading in times.readings:
        alone = Times(table.engine, times.column, [reading])
        usable = times.within(alone.where(">=", _FIRST_INSTANT), alone.where("<=", table.now, CLOCK_SKEW))
        parts.append((reading, usable))
        change = wall_clock_of(to_micros(since), reading.zone).change
        if reading.kind is Kind.WALL_CLOCK and change is not None:
            # A skipped 02:30 is later than 03:05, and here that could decide the verdict.
            parts.append((reading, all_of(usable, table.engine.compare_time(reading, "<", change))))
    return parts


def _among_all(table: Table, times: Times, parts: _Parts) -> _Search:
    maxima = yield [
        table.aggregate(_newest(table, reading), reading.sql, where, indexable=not times.is_converted)
        for reading, where in parts
    ]
    return _latest(times, parts, maxima)


def _among_last_days(table: Table, times: Times, parts: _Parts) -> _Search:
    """Text is slow to parse, but sorts by its date. So the greatest text shows where to look first."""
    not_future = times.roughly_between(_FIRST_INSTANT, table.now)
    if not (times.iso_text and not_future) or table.relation.costly:
        return None
    [day] = yield [
        table.aggregate("SUBSTR(MAX({0}), 1, 10)", times.iso_text, all_of(*not_future), indexable=True)
    ]
    if (last_day := attempt(lambda text: read_instant(text, table.zone), day)) is None:
        return None
    start = max(min(last_day, table.now), _FIRST_INSTANT + _LAST_DAYS) - _LAST_DAYS
    recent = all_of(*times.roughly_between(start, table.now))
    [[maxima]] = yield [table.query(aliased(_maxima(table, parts), "m"), recent)]
    newest = _latest(times, parts, maxima)
    return newest if newest and newest >= start else None


def _maxima(table: Table, parts: _Parts) -> list[str]:
    return [table.engine.aggregate(_newest(table, reading), reading.sql, where) for reading, where in parts]


def _newest(table: Table, reading: Reading) -> str:
    return table.engine.micros("MAX({0})", reading.kind)


def _latest(times: Times, parts: _Parts, maxima: Sequence[Any]) -> datetime | None:
    found = zip(parts, maxima, strict=True)
    return max(
        (times.instant_of(reading, int(each)) for (reading, _), each in found if each is not None),
        default=None,
    )


def _age(table: Table, times: Times, newest: datetime) -> str:
    if times.holds_dates:
        # A day is as old as its end.
        newest = start_of_day(newest.astimezone(times.zone).date() + timedelta(days=1), times.zone)
    age = table.now - newest
    return format_duration(age - age.microseconds * MICROSECOND if age.total_seconds() > 60 else age)
