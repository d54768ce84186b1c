"""Which earlier windows and runs a figure is compared with, by the clocks and calendar of one time zone."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import chain, islice, pairwise, takewhile
from math import ceil
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import Span
from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.config.windows import Window
from airflow_dq_provider.core.rules.support.learning import WEEK

CYCLES = 8
"""How many weeks are learned from or, where there are no weekdays, how many steps."""

_DAY = timedelta(days=1)
_DAYS = range(1, CYCLES * WEEK + 1)


class Period(NamedTuple):
    """What a figure is about: a window or, with no length, the time of a run."""

    start: datetime
    end: datetime

    def touches(self, days: Collection[date], zone: ZoneInfo) -> bool:
        """A week or more is expected to hold some holidays, and so touches none."""
        first = self.start.astimezone(zone).date()
        last = max(self.start, self.end - MICROSECOND).astimezone(zone).date()
        return (last - first).days < WEEK - 1 and any(first <= day <= last for day in days)

    @property
    def middle(self) -> datetime:
        return self.start + (self.end - self.start) / 2


@dataclass(frozen=True)
class Season:
    """What the calendar says of a series, in ages. The judged figure has age 0."""

    cycle: int
    holidays: set[int]
    new_level_age: int | None


def season_of(
    periods: Mapping[int, Period],
    cycle: int,
    holidays: Collection[date],
    zone: ZoneInfo,
    since: datetime | None,
) -> Season:
    """:param since: when the present level began."""
    on_holidays = {age for age, period in periods.items() if period.touches(holidays, zone)}
    if since is None:
        return Season(cycle, on_holidays, None)
    return Season(
        cycle, on_holidays, max((age for age in periods if periods[age].middle >= since), default=0)
    )


def earlier_windows(window: Window) -> tuple[dict[int, Window], int]:
    """The same hours of each earlier day or, if longer, of each earlier week or month; and the cycle."""
    zone, length = window.zone, window.end - window.start
    span = Span.between(window.start, window.end, zone)
    if span.days == 1 or length == _DAY:
        return dict(enumerate(window.earlier(len(_DAYS)), 1)), WEEK
    if length < _DAY:
        starts = {age: Span(days=age).before(window.start, zone) for age in _DAYS}
        return {age: replace(window, start=start, end=start + length) for age, start in starts.items()}, WEEK
    if span.months:
        return dict(enumerate(window.earlier(CYCLES), 1)), 1
    stride = Span(days=WEEK * ceil((span.days or length / _DAY) / WEEK))
    return {
        age: replace(
            window, start=stride.before(window.start, zone, age), end=stride.before(window.end, zone, age)
        )
        for age in range(1, CYCLES + 1)
    }, 1


def earlier_runs(now: datetime, times: Iterable[datetime], zone: ZoneInfo) -> tuple[dict[int, datetime], int]:
    """Each earlier day's run nearest to this hour or, of a weekly or rarer task, the last; and the cycle.

    :param times: when the earlier runs were, newest first.
    """
    older = iter(times)
    latest = list(islice(older, CYCLES))
    gaps = [(later - earlier) / _DAY for later, earlier in pairwise([now, *latest])]
    if gaps and median(gaps) > WEEK - 1:
        return dict(enumerate(latest, 1)), 1

    horizon, today = now - (len(_DAYS) + 1) * _DAY, _wall(now, zone)
    nearest: dict[int, tuple[float, datetime]] = {}
    for time in takewhile(lambda time: time > horizon, chain(latest, older)):
        days = (today - _wall(time, zone)) / _DAY
        if (age := round(days)) in _DAYS:
            candidate = (abs(days - age), time)
            nearest[age] = min(nearest.get(age, candidate), candidate)
    return {age: time for age, (_, time) in nearest.items()}, WEEK


def _wall(instant: datetime, zone: ZoneInfo) -> datetime:
    return instant.astimezone(zone).replace(tzinfo=None)
