"""Reading and printing instants and dates."""

import re
from datetime import UTC, date, datetime, time, timedelta
from reprlib import repr as brief
from zoneinfo import ZoneInfo

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)

# The ISO 8601 that a text column may hold. The patterns admit real dates only, so that an engine with
# no safe cast can test first and cast after, and they use only syntax that every engine shares.
_YEAR = "([0-9]{3}[1-9]|[0-9]{2}[1-9]0|[0-9][1-9]00|[1-9]000)"
_LEAP_YEAR = "([0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00)"
_MONTH_DAY = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
ISO_DATE = f"({_YEAR}-{_MONTH_DAY}|{_LEAP_YEAR}-02-29)"
ISO_TIME = "[T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"
ISO_OFFSET = "(Z|[+-](0[0-9]|1[0-5])(:?[0-5][0-9])?)"
ISO_NAIVE = f"{ISO_DATE}({ISO_TIME})?"
ISO_AWARE = f"{ISO_DATE}{ISO_TIME}{ISO_OFFSET}"
ISO_ANY = f"{ISO_DATE}({ISO_TIME}{ISO_OFFSET}?)?"
is_iso = re.compile(ISO_ANY.replace("(", "(?:")).fullmatch


def read_moment(value: object) -> datetime | date:
    """A cutoff as a UTC instant, or as a bare date whose instant depends on the time zone."""
    given = value
    try:
        # Airflow's native rendering turns the ISO date 20250101 into an integer.
        if isinstance(value, str) or type(value) is int:
            value = _read_iso(str(value).strip())
        if isinstance(value, datetime):
            # Rebuilt as a plain datetime: pendulum's and pandas' subclasses do their own arithmetic.
            wall = datetime.combine(value.date(), value.time(), UTC).replace(fold=0)
            return wall - (value.utcoffset() or timedelta())
        if isinstance(value, date):
            return date(value.year, value.month, value.day)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{brief(given)} is not a date or an ISO 8601 time such as '2025-12-01T06:15:00Z'")


def _read_iso(text: str) -> datetime | date:
    if re.fullmatch(r"\d{4}-\d\d-\d\d|\d{8}", text):
        return date.fromisoformat(text)
    # Python takes any character as the separator, and would read '2025-01-01+02:00' as two o'clock.
    if not re.fullmatch(r"(\d{4}-\d\d-\d\d|\d{8})[T ][\d:.,]+ ?(Z|[+-][\d:]+)?", text.upper()):
        raise ValueError(text)
    return datetime.fromisoformat(text.upper())


def read_instant(value: object, zone: ZoneInfo) -> datetime:
    """A cutoff as a UTC instant. A bare date is the start of that day in the zone."""
    moment = read_moment(value)
    return moment if isinstance(moment, datetime) else start_of_day(moment, zone)


def start_of_day(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)


def format_instant(instant: datetime) -> str:
    return instant.astimezone(UTC).isoformat().removesuffix("+00:00") + "Z"


def to_micros(instant: datetime) -> int:
    return (instant - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=micros)
