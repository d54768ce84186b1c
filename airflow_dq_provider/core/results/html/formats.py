"""Numbers, times and values as the pages word them."""

import json
from datetime import UTC, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import groupby
from typing import Any

_STATUS_LABELS = {"error": "could not run", "unchecked": "not checked"}


def status(name: str) -> str:
    return _STATUS_LABELS.get(name, name)


def count(number: int, noun: str = "") -> str:
    """`1,200`, or `1,200 rows`."""
    if not noun:
        return f"{number:,}"
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def rate(violations: int, evaluated: int) -> str:
    """K of N as a percentage that never rounds some rows to none, or to all."""
    exact = Decimal(100 * violations) / evaluated
    rounded = exact.quantize(Decimal("0.001"), ROUND_HALF_UP)
    if rounded != exact and rounded in (0, 100):
        return ">99.999%" if rounded else "<0.001%"
    return f"{rounded.normalize():f}%"


def allowance(coverage: float) -> str:
    """The share of rows that a coverage lets fail."""
    return f"{(100 - Decimal(str(coverage)) * 100).normalize():f}%"


def measure(value: Any) -> str:
    """An observed value or a baseline."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,.15g}" if isinstance(value, float) else f"{value:,}"
    return cell(value)


def limits(low: Any, high: Any) -> str:
    """An expected range, either end of which may be open."""
    if low is None:
        return f"at most {measure(high)}"
    if high is None:
        return f"at least {measure(low)}"
    return measure(low) if low == high else f"{measure(low)} to {measure(high)}"


def instant(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def day(time: datetime) -> str:
    return f"{time.astimezone(UTC):%d %b}".lstrip("0")


def short_path(name: str) -> str:
    """A long path's last parts, which tell it from its neighbours."""
    parts = name.split("/")
    return "/".join(["…", *parts[-2:]]) if len(name) > 32 and len(parts) > 3 else name


def duration(length: timedelta) -> str:
    """Rounded down, in the largest unit of which there are two."""
    minutes = int(length.total_seconds() // 60)
    if minutes >= 2 * 24 * 60:
        return count(minutes // (24 * 60), "day")
    return count(minutes // 60, "hour") if minutes >= 2 * 60 else count(minutes, "minute")


def tick(value: float, span: float) -> str:
    """A short label for an axis that covers `span`, fine enough to tell its ends apart."""
    digits = max(3, Decimal(value).adjusted() - Decimal(span).adjusted() + 2)
    whole_digits = Decimal(value).adjusted() + 1
    return f"{Decimal(f'{value:.{max(digits, whole_digits)}g}'):,f}"


def cell(value: Any) -> str:
    """A value from the data, as stored."""
    if value is None:
        return "NULL"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def visible_parts(text: str) -> list[tuple[str, str]]:
    """Each part with its kind: `plain`, `space` at either end, or the `code` of what has no shape."""
    start = len(text) - len(text.lstrip(" "))
    end = max(len(text.rstrip(" ")), start)
    parts = [("space", text[:start])]
    for has_shape, run in groupby(text[start:end], key=str.isprintable):
        if has_shape:
            parts.append(("plain", "".join(run)))
        else:
            parts += [("code", ascii(character)[1:-1]) for character in run]
    parts.append(("space", text[end:]))
    return [(kind, part) for kind, part in parts if part]
