"""Turning an instant into wall-clock bounds, so that a column never has to be converted.

A repeated or skipped wall-clock time resolves as ``zoneinfo`` does with ``fold=0``. All times here are
microseconds since 1970, which unlike ``datetime`` do not overflow around the years 1 and 9999.
"""

from bisect import bisect_left
from datetime import UTC, datetime
from functools import cache
from reprlib import repr as brief
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.times import MICROSECOND, from_micros, to_micros

DAY = 86_400_000_000
EARLIEST = to_micros(datetime.min.replace(tzinfo=UTC))
LATEST = to_micros(datetime.max.replace(tzinfo=UTC))
_NOT_PLACES = {"localtime", "posixrules", "Factory"}


class WallClock(NamedTuple):
    """What an instant reads as among the wall-clock times before a clock change, and from it on."""

    before: int
    change: int | None
    after: int


def read_zone(name: object) -> ZoneInfo:
    try:
        if isinstance(name, str) and name not in _NOT_PLACES:
            return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        pass
    hint = suggest_names(str(name), zone_names())
    ending = hint if hint.endswith("?") else " such as 'Europe/Berlin'"
    raise ValueError(f"{brief(name)} is not an IANA time zone{ending}")


@cache
def zone_names() -> tuple[str, ...]:
    return tuple(sorted(available_timezones() - _NOT_PLACES))


def is_fixed(zone: ZoneInfo) -> bool:
    """Whether the zone has never changed its clocks."""
    return zone.utcoffset(None) is not None


def offset_at(wall: int, zone: ZoneInfo) -> int:
    offset = zone.utcoffset(from_micros(min(max(wall, EARLIEST), LATEST)).replace(tzinfo=None))
    assert offset is not None
    return offset // MICROSECOND


def wall_clock_of(instant: int, zone: ZoneInfo) -> WallClock:
    """Away from a clock change there is one reading, and ``change`` is None."""
    before, after = offset_at(instant - DAY, zone), offset_at(instant + DAY, zone)
    low, high = instant + min(before, after), instant + max(before, after)
    if offset_at(low, zone) == offset_at(high, zone):
        wall = instant + offset_at(low, zone)
        return WallClock(wall, None, wall)
    change = low + bisect_left(range(low, high), True, key=lambda wall: offset_at(wall, zone) == after)
    return WallClock(instant + before, change, instant + after)


def first_day_from(instant: int, zone: ZoneInfo) -> int:
    """The wall-clock midnight of the first day that starts at or after the instant."""
    midnight = (instant // DAY - 1) * DAY
    while midnight - offset_at(midnight, zone) < instant:
        midnight += DAY
    return midnight


@cache
def clock_changes(zone: ZoneInfo) -> tuple[int, ...]:
    """The wall-clock times, from 1840 to 2100, at which the offset that applies to them changes."""
    first, last = (to_micros(datetime(year, 1, 1, tzinfo=UTC)) for year in (1840, 2101))
    changes, before = [], offset_at(first, zone)
    for start in range(first, last, 4 * DAY):
        if (after := offset_at(start + 4 * DAY, zone)) != before:
            seconds = range(start, start + 4 * DAY, 1_000_000)
            changes.append(
                start + 1_000_000 * bisect_left(seconds, True, key=lambda at: offset_at(at, zone) == after)
            )
        before = after
    return tuple(changes)
