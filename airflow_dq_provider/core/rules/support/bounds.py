"""What a figure is held to, and what came of holding it to that."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal, Self

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, json_number, read_number
from airflow_dq_provider.core.config.tolerances import Margin

VerdictKind = Literal["passed", "failed", "unjudged"]
NO_VALUES = "there are no values"


@dataclass(frozen=True)
class Verdict:
    """On one figure: the table's, or a group's."""

    figure: Decimal | None
    complaint: str | None = None
    """What follows the figure in a message, or stands in its place where there is none."""
    low: Decimal | None = None
    high: Decimal | None = None
    baseline: Decimal | None = None
    note: str | None = None
    unjudged: bool = False
    """There was nothing to compare it with."""
    on_holiday: bool = False

    @property
    def kind(self) -> VerdictKind:
        if self.complaint:
            return "failed"
        return "unjudged" if self.unjudged else "passed"

    @property
    def lacks_values(self) -> bool:
        return self.complaint == NO_VALUES

    @property
    def excess(self) -> Decimal:
        """How far outside its range the figure lies. No figure at all is the furthest."""
        if self.figure is None:
            return Decimal("Infinity")
        return min(
            (abs(self.figure - end) for end in (self.low, self.high) if end is not None), default=Decimal()
        )

    def describe(self) -> str:
        return (
            str(self.complaint) if self.figure is None else f"{format_number(self.figure)}, {self.complaint}"
        )

    def facts(self) -> dict[str, Any]:
        """As a summary holds them."""
        has_range = self.low is not None or self.high is not None
        expected = {"min": _plain(self.low), "max": _plain(self.high)} if has_range else None
        return {"observed": _plain(self.figure), "baseline": _plain(self.baseline), "expected": expected}


@dataclass(frozen=True)
class Bounds:
    """The limits that a user wrote down. Both ends are allowed."""

    low: Decimal | None
    high: Decimal | None
    too_low: str
    too_high: str

    @classmethod
    def around(cls, value: object, tolerance: object, unit: str) -> Self:
        middle, margin = read_number(value), Margin(tolerance)
        reach, complaint = margin.around(middle), f"not {format_number(middle)}{unit}{margin}"
        return cls(WIDE.subtract(middle, reach), WIDE.add(middle, reach), complaint, complaint)

    @classmethod
    def between(cls, least: object, most: object, unit: str) -> Self:
        low, high = (None if each is None else read_number(each) for each in (least, most))
        too_low = "" if low is None else f"below the minimum of {format_number(low)}{unit}"
        too_high = "" if high is None else f"above the maximum of {format_number(high)}{unit}"
        return cls(low, high, too_low, too_high)

    def complaint(self, figure: Decimal) -> str | None:
        if self.low is not None and figure < self.low:
            return f"which is {self.too_low}"
        if self.high is not None and figure > self.high:
            return f"which is {self.too_high}"
        return None

    def judge(self, figure: Decimal) -> Verdict:
        return Verdict(figure, self.complaint(figure), self.low, self.high)


def _plain(number: Decimal | None) -> int | float | str | None:
    return None if number is None else json_number(number)
