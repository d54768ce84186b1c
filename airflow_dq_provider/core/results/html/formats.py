"""Numbers and values as the view words them."""

import json
from decimal import ROUND_HALF_UP, Decimal
from typing import Any


def count(number: int, noun: str = "") -> str:
    """`1,200`, or `1,200 rows`."""
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".rstrip()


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


def tick(value: float) -> str:
    """A short label for an axis, with no exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{Decimal(f'{value:.3g}'):f}"


def cell(value: Any) -> str:
    """A value from the data, as stored."""
    if value is None:
        return "NULL"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
