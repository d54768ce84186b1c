"""The span of time that a partitioned run stands for."""

import re
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import Span
from airflow_dq_provider.operators.ticks import Schedule

_MONTH = r"(?P<year>\d{4})-(?P<month>\d\d)"
_DAY = _MONTH + r"-(?P<day>\d\d)"
# The keys that Airflow's own mappers give, each of which shows its length. The last is that of a cron tick.
_LENGTHS = {
    _DAY + r"T(?P<hour>\d\d)": Span(exact=timedelta(hours=1)),
    _DAY: Span(days=1),
    _DAY + r" \(W\d\d\)": Span(days=7),
    _MONTH: Span(months=1),
    r"(?P<year>\d{4})-Q(?P<quarter>[1-4])": Span(months=3),
    r"(?P<year>(19|20)\d\d)": Span(months=12),
    _DAY + r"T(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)": None,
}


class Partition(NamedTuple):
    start: datetime
    end: datetime | None
    """None where neither the schedule nor the key says how long it is."""


def partition_of(run: Any, schedule: Schedule, zone: ZoneInfo) -> Partition | None:
    """None for a run that has no partition, or one that is no time, such as a region."""
    wall, length = _read_key(getattr(run, "partition_key", None) or "")
    zone = _zone_of(schedule.timetable) or zone
    start = getattr(run, "partition_date", None) or (wall and wall.replace(tzinfo=zone))
    if start is None:
        return None
    if getattr(schedule.timetable, "partitioned", False) and schedule.timetable.periodic:
        return Partition(start, schedule.tick_after(start))
    return Partition(start, length.after(start, zone) if length else None)


def _read_key(key: str) -> tuple[datetime | None, Span | None]:
    for pattern, length in _LENGTHS.items():
        if found := re.fullmatch(pattern, key):
            parts: dict[str, Any] = {name: int(digits) for name, digits in found.groupdict().items()}
            first_month = 3 * parts.pop("quarter", 1) - 2
            try:
                return datetime(**{"month": first_month, "day": 1, **parts}), length
            except ValueError:
                break
    return None, None


def _zone_of(timetable: Any) -> ZoneInfo | None:
    """The zone in which the schedule, or its mapper, writes keys."""
    writer = getattr(timetable, "default_partition_mapper", timetable)
    zone = getattr(writer, "_timezone", None)
    return ZoneInfo(zone.key) if isinstance(zone, ZoneInfo) else None
