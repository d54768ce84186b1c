"""Lengths of time as people write them: ``90m``, ``1d 12h``, ``P1M`` or a ``timedelta``."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from reprlib import repr as brief
from typing import Self
from zoneinfo import ZoneInfo

_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_AMOUNT = r"\d{1,12}(?:\.\d{1,6})?"
_PART = rf"({_AMOUNT}) ?(mo|[wdhms]) ?"


@dataclass(frozen=True)
class Span:
    """Months and days are the calendar's, so a day may have 23 or 25 hours. Hours stay hours."""

    months: int = 0
    days: int = 0
    exact: timedelta = timedelta()

    def __bool__(self) -> bool:
        return bool(self.months or self.days or self.exact)

    @classmethod
    def between(cls, start: datetime, end: datetime, zone: ZoneInfo) -> Self:
        """In the largest unit of the calendar that leads from the one to the other."""
        first, last = start.astimezone(zone), end.astimezone(zone)
        months = (last.year - first.year) * 12 + last.month - first.month
        candidates = (cls(months=months), cls(days=(last.date() - first.date()).days))
        fitting = (span for span in candidates if span and span.before(end, zone) == start)
        return next(fitting, cls(exact=end - start))

    def before(self, instant: datetime, zone: ZoneInfo, times: int = 1) -> datetime:
        """A wall-clock time that is repeated or skipped resolves as it does in a table."""
        if self.months or self.days:
            import pendulum

            local = instant.astimezone(zone)
            wall = pendulum.naive(*local.timetuple()[:6], local.microsecond)
            try:
                wall = wall.subtract(months=self.months * times, days=self.days * times)
            except ValueError:
                raise OverflowError from None
            instant = datetime.combine(wall.date(), wall.time(), zone).replace(fold=0)
        return instant.astimezone(UTC) - self.exact * times

    def after(self, instant: datetime, zone: ZoneInfo) -> datetime:
        return self.before(instant, zone, times=-1)


def read_span(value: object) -> Span:
    """Only zero needs no unit."""
    try:
        if isinstance(value, timedelta) and value >= timedelta():
            return _from_timedelta(value)
        if value in (0, "0"):
            return Span()
        if isinstance(value, str):
            return _read_iso(value.strip()) if value.strip().startswith("P") else _read_short(value.strip())
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{brief(value)} is not a duration such as '90m', '2h', '1d' or 'PT2H'")


def read_duration(value: object) -> timedelta:
    """A span outside any calendar, in which a day is 24 hours."""
    span = read_span(value)
    if span.months:
        raise ValueError(f"{brief(value)} is not a duration of a fixed length; give it in days")
    try:
        return timedelta(span.days) + span.exact
    except OverflowError:
        raise ValueError(f"{brief(value)} is not a duration that a clock can hold") from None


def format_duration(duration: timedelta) -> str:
    rest, parts = abs(duration), []
    for unit in "dhm":
        count, rest = divmod(rest, timedelta(seconds=_SECONDS[unit]))
        if count:
            parts.append(f"{count}{unit}")
    if rest or not parts:
        parts.append(f"{rest.total_seconds():.6f}".rstrip("0").rstrip(".") + "s")
    return " ".join(parts)


def _from_timedelta(value: timedelta) -> Span:
    # pendulum's subclass knows its months, and counts each as 30 days and a year as 365.
    years, months = getattr(value, "years", 0), getattr(value, "months", 0)
    rest = timedelta(seconds=value.total_seconds()) - timedelta(365 * years + 30 * months)
    return Span(12 * years + months, rest.days, rest - timedelta(rest.days))


def _read_short(text: str) -> Span:
    if not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError(text)
    months = days = seconds = Decimal()
    for amount, unit in re.findall(_PART, text):
        if unit == "mo":
            months += int(amount)
        elif unit in "wd":
            days += Decimal(amount) * _SECONDS[unit] / _SECONDS["d"]
        else:
            seconds += Decimal(amount) * _SECONDS[unit]
    seconds += days % 1 * _SECONDS["d"]
    return Span(int(months), int(days), timedelta(microseconds=int(seconds * 1_000_000)))


def _read_iso(text: str) -> Span:
    """Part by part, since pendulum would make a day of PT24H, and refuses weeks beside days."""
    import pendulum

    # pendulum takes a unit with no number, and lets a long number wrap around.
    part = r"\d{1,9}(?:[.]\d{1,6})?"
    if not (found := re.fullmatch(f"P(?=.)((?:{part}[YMWD])*)(?:T((?:{part}[HMS])+))?", text)):
        raise ValueError(text)

    def lengths(start: str, parts: str | None) -> list[timedelta]:
        each = (pendulum.parse(start + one) for one in re.findall(f"{part}.", parts or ""))
        return [length for length in each if isinstance(length, timedelta)]

    spans = [_from_timedelta(length) for length in lengths("P", found[1])]
    spans += [Span(exact=timedelta(seconds=length.total_seconds())) for length in lengths("PT", found[2])]
    exact = sum((span.exact for span in spans), timedelta())
    return Span(sum(span.months for span in spans), sum(span.days for span in spans), exact)
