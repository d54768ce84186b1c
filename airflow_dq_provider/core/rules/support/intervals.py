"""Minutes, hours, days and longer, as the clocks and calendars of one time zone count them."""

from datetime import UTC, datetime, timedelta
from math import gcd
from typing import Literal
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import MICROSECOND, format_instant, start_of_day, to_micros
from airflow_dq_provider.core.basics.zones import DAY, offset_at
from airflow_dq_provider.core.sql.columns import Kind, Reading

Interval = Literal["minute", "hour", "day", "week", "month", "year"]
_MICROS = {"minute": 60_000_000, "hour": 3_600_000_000}


class Intervals:
    def __init__(self, interval: Interval, zone: ZoneInfo) -> None:
        self._interval = interval
        self._zone = zone
        self._length = _MICROS.get(interval, DAY)
        self._step = gcd(self._length, *_offsets(zone))

    def slot_for(self, reading: Reading) -> int:
        """The longest even slot, on the reading's own clock, that never straddles two intervals."""
        if reading.kind in (Kind.INSTANT, Kind.EPOCH):
            return self._step
        return self._length if reading.zone == self._zone else gcd(self._step, *_offsets(reading.zone))

    def start_of(self, instant: datetime) -> datetime:
        local = instant.astimezone(self._zone)
        if self._interval in _MICROS:
            minute = local.minute if self._interval == "minute" else 0
            return local.replace(minute=minute, second=0, microsecond=0).astimezone(UTC)
        day = local.date()
        firsts = {
            "week": day - timedelta(day.weekday()),
            "month": day.replace(day=1),
            "year": day.replace(month=1, day=1),
        }
        return start_of_day(firsts.get(self._interval, day), self._zone)

    def steps_between(self, first: datetime, last: datetime) -> int:
        return (last - first) // self._stride

    def between(self, first: datetime, last: datetime) -> list[datetime]:
        """The start of each interval from that of ``first`` to that of ``last``. Skipped time has none."""
        instants = (first + step * self._stride for step in range(self.steps_between(first, last) + 1))
        return list(dict.fromkeys(map(self.start_of, (*instants, last))))

    def format(self, start: datetime) -> str:
        return (
            format_instant(start)
            if self._interval in _MICROS
            else start.astimezone(self._zone).date().isoformat()
        )

    @property
    def _stride(self) -> timedelta:
        """Short enough to land in every interval, however a clock change has shortened it."""
        return (self._step if self._interval in _MICROS else DAY // 2) * MICROSECOND


def _offsets(zone: ZoneInfo) -> set[int]:
    seasons = (datetime(year, month, 15, tzinfo=UTC) for year in range(1980, 2040) for month in (1, 7))
    return {offset_at(to_micros(season), zone) for season in seasons}
