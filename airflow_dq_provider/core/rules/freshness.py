"""Whether the newest value is new enough."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Any

from airflow_dq_provider.core.basics.spans import format_duration, read_duration
from airflow_dq_provider.core.basics.times import (
    MICROSECOND,
    format_instant,
    from_micros,
    read_instant,
    start_of_day,
    to_micros,
)
from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, wall_clock_of
from airflow_dq_provider.core.config.arguments import AS_LIST, Duration, Name, Names, attempt, read_by
from airflow_dq_provider.core.rules.base import Check
from airflow_dq_provider.core.rules.support.calendars import latest_due_time, read_cron, read_holiday
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.rules.support.groups import Grouping, Groups
from airflow_dq_provider.core.sql.columns import Kind, Reading
from airflow_dq_provider.core.sql.conditions import all_of, coalesce
from airflow_dq_provider.core.sql.value import MAX, Sql, Template, sql
from airflow_dq_provider.core.table.measures import Aggregate, Measuring
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Times

CLOCK_SKEW = timedelta(minutes=5)
FORGET_AFTER = timedelta(days=30)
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
    forget_after: Duration | None = None

    def verify(self) -> None:
        if self.holidays and self.expected_by is None:
            raise ValueError("holidays needs expected_by, the schedule that they are exceptions to")
        if self.forget_after is not None and not self.group_by:
            raise ValueError("forget_after needs group_by, the groups that are to be forgotten")

    @property
    def _patience(self) -> timedelta:
        return FORGET_AFTER if self.forget_after is None else read_duration(self.forget_after)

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
        reference, limit = table.clock.as_of, f"more than the limit of {format_duration(max_age)}"
        if self.expected_by:
            reference = latest_due_time(self.expected_by, self.holidays, table.clock.as_of, table.zone)
            limit = f"more than {format_duration(max_age)} before it was due at {format_instant(reference)}"
        since = reference - min(max_age, reference - _FIRST_INSTANT)
        if times.holds_dates:
            since = start_of_day(since.astimezone(times.zone).date(), times.zone)
        return since, limit

    def _by_group(
        self, table: Table, times: Times, parts: _Parts, since: datetime, limit: str, finding: Finding
    ) -> Examination:
        fresh = times.within(times.where(">=", since), times.where("<=", table.now, CLOCK_SKEW))
        groups, forgotten = yield from self._stale_groups(table, fresh, parts)
        newest = [_latest(times, parts, measured[2:]) for _, measured in groups.worst]
        finding.groups = groups.to_dict([{"observed": each and times.format(each)} for each in newest])
        finding.allows_no_rows = bool(groups.failed)
        if forgotten and forgotten.failed:
            finding.groups["forgotten"] = [key for key, _ in forgotten.worst]
            finding.groups["total"] = groups.total = groups.total - forgotten.failed
            finding.note = (
                f"Forgotten, after {format_duration(self._patience)} with no row: " + forgotten.named()
            )
        if not groups.total:
            finding.mark_empty()
        elif groups.failed:
            details = [
                f"newest '{times.format(each)}', {_age(table, times, each)} old" if each else "no value"
                for each in newest
            ]
            finding.anomaly = f"{about(finding.fields)}, {groups.describe(f'are stale, {limit}', details)}"
        return finding

    def _stale_groups(
        self, table: Table, fresh: Sql, parts: _Parts
    ) -> Measuring[tuple[Groups, Groups | None]]:
        """And those that are forgotten. A window alone would not show a group that has sent nothing in it."""
        is_expected = None
        if window := table.window:
            patience = min(self._patience, (window.start - _FIRST_INSTANT) / 2)
            is_expected = table.within(replace(window, start=window.start - patience)).in_window
            # A group is told as forgotten for as long again.
            table = table.within(replace(window, start=window.start - 2 * patience))
        grouping = Grouping(table, self.group_by)
        stale = grouping.ranking(
            [table.count(is_expected), table.count(all_of(is_expected, fresh)), *_maxima(table, parts)],
            fails=lambda expected, fresh, *_: sql("{} > 0 AND {} = 0", expected, fresh),
            # Groups with no value at all rank first.
            worst_first=lambda _, __, *maxima: coalesce(*maxima, table.dialect.literal(EARLIEST)),
        )
        if is_expected is None:
            [ranked] = yield [stale]
            return grouping.read(ranked), None
        gone = grouping.ranking(
            [table.count(is_expected), *_maxima(table, parts)],
            fails=lambda expected, *_: sql("{} = 0", expected),
            worst_first=lambda _, *maxima: sql("{} DESC", coalesce(*maxima, table.dialect.literal(EARLIEST))),
        )
        ranked, forgotten = yield [stale, gone]
        return grouping.read(ranked), grouping.read(forgotten)


_Parts = list[tuple[Reading, Sql]]
_Search = Measuring[datetime | None]


def _parts(table: Table, times: Times, since: datetime) -> _Parts:
    """The sets of values to take a maximum of. Within each, a greater value is a later instant."""
    parts = []
    for reading in times.readings:
        alone = Times(table.dialect, times.column, [reading])
        usable = times.within(alone.where(">=", _FIRST_INSTANT), alone.where("<=", table.now, CLOCK_SKEW))
        parts.append((reading, usable))
        change = wall_clock_of(to_micros(since), reading.zone).change
        if reading.kind is Kind.WALL_CLOCK and change is not None:
            # A skipped 02:30 is later than 03:05, and here that could decide the verdict.
            parts.append((reading, all_of(usable, table.dialect.compare_time(reading, "<", change))))
    return parts


def _among_all(table: Table, times: Times, parts: _Parts) -> _Search:
    maxima = yield _maxima(table, parts, indexable=not times.is_converted)
    return _latest(times, parts, maxima)


def _among_last_days(table: Table, times: Times, parts: _Parts) -> _Search:
    """Text is slow to parse, but sorts by its date. So the greatest text shows where to look first."""
    not_future = times.roughly_between(_FIRST_INSTANT, table.now)
    if not (times.iso_text and not_future) or table.relation.costly:
        return None
    [day] = yield [
        table.aggregate(
            Template("SUBSTR(MAX({0}), 1, 10)"), times.iso_text, all_of(*not_future), indexable=True
        )
    ]
    if (last_day := attempt(lambda text: read_instant(text, table.zone), day)) is None:
        return None
    start = max(min(last_day, table.now), _FIRST_INSTANT + _LAST_DAYS) - _LAST_DAYS
    recent = all_of(*times.roughly_between(start, table.now))
    maxima = yield _maxima(replace(table, run_filter=all_of(table.run_filter, recent)), parts)
    newest = _latest(times, parts, maxima)
    return newest if newest and newest >= start else None


def _maxima(table: Table, parts: _Parts, *, indexable: bool = False) -> list[Aggregate]:
    return [
        table.aggregate(
            MAX, reading.sql, where, finish=table.dialect.to_micros(reading.kind), indexable=indexable
        )
        for reading, where in parts
    ]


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
    age = table.clock.as_of - newest
    return format_duration(age - age.microseconds * MICROSECOND if age.total_seconds() > 60 else age)
