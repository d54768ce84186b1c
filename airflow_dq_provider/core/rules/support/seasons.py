"""Which earlier windows and runs a figure is compared with, by the clocks and calendar of one time zone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import chain, islice, pairwise, takewhile
from math import ceil
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.rules.support.learning import WEEK

CYCLES = 8
"""How many weeks are learned from or, where there are no weekdays, how many steps."""

_DAY = timedelta(days=1)
_CLOCK_CHANGE = timedelta(hours=1)
_DAYS = range(1, CYCLES * WEEK + 1)
_STEPS = range(1, CYCLES + 1)


class Span(NamedTuple):
    """A window or, with no length, the time of a run."""

    start: datetime
    end: datetime

    def touches(self, days: set[date], zone: ZoneInfo) -> bool:
        """A span of a week or more is expected to hold some holidays, and so touches none."""
        first = self.start.astimezone(zone).date()
        last = max(self.start, self.end - MICROSECOND).astimezone(zone).date()
        return (last - first).days < WEEK - 1 and any(first <= day <= last for day in days)

    @property
    def middle(self) -> datetime:
        return self.start + (self.end - self.start) / 2


@dataclass(frozen=True)
class Season:
    judged: Span
    earlier: Mapping[int, Span]
    """By age, newest first. They overlap neither one another nor the judged span."""
    cycle: int


def earlier_windows(window: Span, zone: ZoneInfo) -> Season:
    """The same hours of each earlier day. For a window of several days, of each earlier week or month."""
    start, end = (_wall(each, zone) for each in window)
    length = window.end - window.start
    if length < _DAY - _CLOCK_CHANGE:
        starts = {age: _instant(start - age * _DAY, zone) for age in _DAYS}
        return Season(window, {age: Span(each, each + length) for age, each in starts.items()}, WEEK)
    if length <= _DAY + _CLOCK_CHANGE:
        return Season(window, _adjoining([start - age * _DAY for age in (0, *_DAYS)], zone), WEEK)
    if start.day == end.day == 1 and start.time() == end.time():
        months = _month_number(end) - _month_number(start)
        return Season(
            window, _adjoining([_months_before(start, age * months) for age in (0, *_STEPS)], zone), 1
        )
    stride = timedelta(weeks=ceil((end - start) / (WEEK * _DAY)))
    spans = {
        age: Span(_instant(start - age * stride, zone), _instant(end - age * stride, zone)) for age in _STEPS
    }
    return Season(window, spans, 1)


def earlier_runs(now: datetime, times: Iterable[datetime], zone: ZoneInfo) -> Season:
    """Of each earlier day, the run nearest to this time of day. Of a weekly or rarer task, the last runs.

    :param times: when the earlier runs were, newest first.
    """
    older = iter(times)
    latest = list(islice(older, CYCLES))
    gaps = [(later - earlier) / _DAY for later, earlier in pairwise([now, *latest])]
    if gaps and median(gaps) > WEEK - 1:
        return Season(Span(now, now), {age: Span(time, time) for age, time in enumerate(latest, 1)}, 1)

    horizon, today = now - (_DAYS[-1] + 1) * _DAY, _wall(now, zone)
    nearest: dict[int, tuple[float, datetime]] = {}
    for time in takewhile(lambda time: time > horizon, chain(latest, older)):
        days = (today - _wall(time, zone)) / _DAY
        if (age := round(days)) in _DAYS:
            candidate = (abs(days - age), time)
            nearest[age] = min(nearest.get(age, candidate), candidate)
    return Season(Span(now, now), {age: Span(time, time) for age, (_, time) in nearest.items()}, WEEK)


def _adjoining(edges: list[datetime], zone: ZoneInfo) -> dict[int, Span]:
    instants = [_instant(edge, zone) for edge in edges]
    return {age: Span(start, end) for age, (end, start) in enumerate(pairwise(instants), 1)}


def _month_number(wall: datetime) -> int:
    return wall.year * 12 + wall.month - 1


def _months_before(wall: datetime, months: int) -> datetime:
    year, month = divmod(_month_number(wall) - months, 12)
    return wall.replace(year=year, month=month + 1)


def _wall(instant: datetime, zone: ZoneInfo) -> datetime:
    return instant.astimezone(zone).replace(tzinfo=None)


def _instant(wall: datetime, zone: ZoneInfo) -> datetime:
    return wall.replace(tzinfo=zone).astimezone(UTC)
