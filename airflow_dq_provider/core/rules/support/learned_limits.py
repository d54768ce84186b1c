"""Holding a figure to the range that its earlier values give, and saying so."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Literal

from airflow_dq_provider.core.basics.numbers import WIDE, format_number
from airflow_dq_provider.core.rules.support.bounds import NO_VALUES, Verdict
from airflow_dq_provider.core.rules.support.learning import MIN_PEERS, WEEK, Forecast, Learner, Sensitivity
from airflow_dq_provider.core.rules.support.seasons import Season

Direction = Literal["both", "drop", "spike"]
Earlier = Mapping[int, Decimal | None]
"""Figures by age. None where there were no values, and absent where nothing is known."""

_DIGITS = 3
"""Of the range's width."""


@dataclass(frozen=True)
class LearnedLimits:
    sensitivity: Sensitivity
    direction: Direction
    holidays: frozenset[date]
    counts: bool
    zero: Decimal | None
    """What no values come to."""

    def judge(
        self,
        figure: Decimal | None,
        earlier: Earlier,
        season: Season,
        groups: int,
        failed: Container[int] = (),
    ) -> Verdict:
        figure = self.zero if figure is None else figure
        if 0 in season.holidays:
            return Verdict(figure, note="Not judged on a holiday", on_holiday=True)
        earlier = _worth_learning(earlier, season)
        if figure is None:
            return _on_no_values(earlier, season)

        numbers = {age: self.zero if value is None else value for age, value in earlier.items()}
        figures = {age: float(value) for age, value in numbers.items() if value is not None}
        # What failed at the old level is, once it has been accepted, the new one.
        incidents = {age for age in figures if age in failed and age > (season.new_level_age or 0)}
        learner = Learner(season.cycle, self.sensitivity, self.counts, groups)
        forecast = learner.forecast(learner.leaving_out(figures, incidents), season.new_level_age)
        if forecast is None:
            return Verdict(figure, note=f"Still learning, so not judged: {_needs(season)}", unjudged=True)
        note = f"Still learning, so the range is wide: {_needs(season)}" if forecast.is_rough else None
        return self._hold_to(figure, forecast, note)

    def _hold_to(self, figure: Decimal, forecast: Forecast, note: str | None) -> Verdict:
        last_digit = (Decimal(forecast.high) - Decimal(forecast.low)).adjusted() + 1 - _DIGITS
        place = Decimal(1).scaleb(0 if self.counts else last_digit)
        expected = Decimal(forecast.expected).quantize(place, ROUND_HALF_UP, WIDE)
        low = None if self.direction == "spike" else Decimal(forecast.low).quantize(place, ROUND_FLOOR, WIDE)
        high = (
            None if self.direction == "drop" else Decimal(forecast.high).quantize(place, ROUND_CEILING, WIDE)
        )
        complaint = None
        if low is not None and figure < low:
            complaint = f"which is below the expected {_worded(low, high)}"
        elif high is not None and figure > high:
            complaint = f"which is above the expected {_worded(low, high)}"
        return Verdict(figure, complaint, low, high, expected, note)


def _worth_learning(earlier: Earlier, season: Season) -> Earlier:
    """Without holidays, and without a silence of a week or more up to now, which must not become usual."""
    newest = min((age for age, value in earlier.items() if value is not None), default=1)
    first = newest if newest > season.cycle else 1
    return {age: value for age, value in earlier.items() if age >= first and age not in season.holidays}


def _on_no_values(earlier: Earlier, season: Season) -> Verdict:
    peers = [value for age, value in earlier.items() if age % season.cycle == 0]
    if peers.count(None) * 2 > len(peers):
        return Verdict(None, note="There are no values, as is usual at this time")
    return Verdict(None, NO_VALUES)


def _needs(season: Season) -> str:
    return f"it needs {MIN_PEERS} earlier {'weeks' if season.cycle == WEEK else 'figures'}"


def _worded(low: Decimal | None, high: Decimal | None) -> str:
    ends = " to ".join(format_number(end) for end in (low, high) if end is not None)
    if low is None or high is None:
        return f"{'maximum' if low is None else 'minimum'} of {ends}"
    return f"range of {ends}"
