"""The range that a figure is expected in, learned from its earlier values. No SQL and no clock.

The expected value is the median of the same weekday's figures, each moved along the trend. The range around
it is a multiple of how far the earlier figures lay from what the others predicted for them. Figures that lie
far out are incidents, and are left out first.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import asinh, ceil, floor, log, log10, sinh
from statistics import median
from typing import Literal, NamedTuple

Sensitivity = Literal["low", "medium", "high"]
Figures = Mapping[int, float]
"""Earlier figures by their age in days or, in a series with no weekdays, in steps. The newest is 1."""

WEEK = 7
MIN_PEERS = 3
"""How many figures of one weekday it takes to outvote an incident."""

_MEDIAN_ERROR = 0.6745  # Of a normal distribution, in standard deviations.
_FEW_ERRORS = 10
_MANY_GROUPS = 20
_COUNT_SLACK = 2
_RARE_SHARE = 0.04
_LARGEST_EXPONENT = 700


class _Width(NamedTuple):
    deviations: float
    least_drop: float
    """However steady the past, a drop of this share is let be."""

    def margin(self, errors: Sequence[float], groups: int = 1) -> float:
        # A few errors understate the noise as often as not, so allow for more.
        deviation = median(errors) / _MEDIAN_ERROR * (1 + _FEW_ERRORS / len(errors)) if errors else 0
        deviations = self.deviations * (1 + log10(max(groups / _MANY_GROUPS, 1)) / 2)
        return max(deviations * deviation, -log(1 - self.least_drop))


_WIDTHS = {"low": _Width(4, 0.4), "medium": _Width(2.5, 0.22), "high": _Width(2, 0.05)}


@dataclass(frozen=True)
class Forecast:
    expected: float
    low: float
    high: float
    is_rough: bool = False
    """There are too few figures to tell one weekday from another."""


@dataclass(frozen=True)
class Learner:
    cycle: int = WEEK
    """Figures that are a multiple of this apart are peers. 1 in a series with no weekdays."""
    sensitivity: Sensitivity = "medium"
    counts: bool = False
    """Whether the figures are whole numbers of things."""
    groups: int = 1
    """How many series are judged together. Among many, chance alone would always take one far out."""

    def forecast(self, figures: Figures, new_level_age: int | None = None) -> Forecast | None:
        """The range for age 0, or None with less than a cycle to learn from.

        :param new_level_age: the age of the oldest figure at a level that has been accepted.
        """
        if new_level_age is not None:
            figures = self._at_new_level(figures, new_level_age)
        if len(self._peers(figures)) >= MIN_PEERS:
            forecast = self._from_peers(figures)
        elif len(figures) >= max(self.cycle, MIN_PEERS):
            forecast = self._roughly(figures)
        else:
            return None
        return self._for_counts(forecast, figures) if self.counts else forecast

    def leaving_out(self, figures: Figures, failed: Container[int]) -> Figures:
        """Without the figures of these ages, unless too few would be left: then they are the new level."""
        kept = {age: value for age, value in figures.items() if age not in failed}
        return kept if len(self._peers(kept)) >= MIN_PEERS else figures

    def _from_peers(self, figures: Figures) -> Forecast:
        busy = self._on_busy_days(figures)
        if not self._peers(busy):
            quiet = sorted(abs(value) for age, value in figures.items() if age not in busy)
            reach = 2 * quiet[(len(quiet) - 1) * 9 // 10]
            return Forecast(0, -reach if min(figures.values()) < 0 else 0, reach)

        scale = self._scale(busy)
        scaled = {age: scale.apply(value) for age, value in busy.items()}
        ordinary = self._without_incidents(scaled)
        weekdays = self._by_weekday(self._without_trend(ordinary, gaps=(1, 2, 3)))
        middle, margin = (
            median(weekdays[0]),
            _WIDTHS[self.sensitivity].margin(_errors(weekdays.values()), self.groups),
        )
        return Forecast(scale.undo(middle), scale.undo(middle - margin), scale.undo(middle + margin))

    def _without_incidents(self, figures: Figures) -> Figures:
        """A first look, by the changes from week to week: an incident makes two, however long it lasts."""
        level = self._without_trend(figures, gaps=(1,))
        margin = _WIDTHS["medium"].margin([abs(change) for change in self._changes(level, 1)])
        usual = {day: median(values) for day, values in self._by_weekday(level).items()}
        kept = {age: figures[age] for age in level if abs(level[age] - usual[age % self.cycle]) <= margin}
        return kept if len(self._peers(kept)) > 1 else figures

    def _roughly(self, figures: Figures) -> Forecast:
        """Within a half of this weekday's figures or, since those may be incidents, of an ordinary day's."""
        peers = self._peers(figures) or list(figures.values())
        likely = [*peers, median(figures.values())]
        low, high = min(likely), max(likely)
        return Forecast(median(peers), low - abs(low) / 2, high + abs(high) / 2, is_rough=True)

    def _for_counts(self, forecast: Forecast, figures: Figures) -> Forecast:
        """A row or two is no news, unless it leaves none where there have always been some."""
        expected, busy = round(forecast.expected), self._on_busy_days(figures)
        is_never_zero = len(self._peers(busy)) >= MIN_PEERS and list(busy.values()).count(
            0
        ) <= _RARE_SHARE * len(busy)
        low = max(min(ceil(forecast.low), expected - _COUNT_SLACK), 1 if is_never_zero else 0)
        high = max(floor(forecast.high), expected + _COUNT_SLACK, low)
        return replace(forecast, expected=max(expected, low), low=low, high=high)

    def _at_new_level(self, figures: Figures, oldest: int) -> Figures:
        """Until the new level has peers of its own, the older figures lend it their weekly shape."""
        new = {age: value for age, value in figures.items() if age <= oldest}
        old = {age: value for age, value in figures.items() if age > oldest}
        if len(self._peers(new)) >= MIN_PEERS:
            return new
        usual = {day: median(values) for day, values in self._by_weekday(old).items()}
        ratios = [value / then for age, value in new.items() if (then := usual.get(age % self.cycle))]
        if not ratios:
            return new
        ratio = median(ratios)
        return new | {age: value * ratio for age, value in old.items()}

    def _on_busy_days(self, figures: Figures) -> Figures:
        """A weekday that is mostly zero has no trend, and says nothing of the others' noise."""
        busy = {day for day, values in self._by_weekday(figures).items() if median(values)}
        return {age: value for age, value in figures.items() if age % self.cycle in busy}

    def _scale(self, figures: Figures) -> "_Scale":
        noise = median([abs(change) for change in self._changes(figures, 1)] or [0])
        return _Scale(2 * noise or median(abs(value) for value in figures.values() if value) / 1000)

    def _without_trend(self, figures: Figures, gaps: Sequence[int]) -> Figures:
        """Each figure as it would be today, going by the peers that are these many cycles apart."""
        slopes = [change / (gap * self.cycle) for gap in gaps for change in self._changes(figures, gap)]
        # One incident among a few figures is in most of their pairs.
        trend = median(slopes) if len(figures) > 2 * MIN_PEERS and slopes else 0
        return {age: value + trend * age for age, value in figures.items()}

    def _changes(self, figures: Figures, cycles: int) -> list[float]:
        gap = cycles * self.cycle
        return [value - figures[age + gap] for age, value in figures.items() if age + gap in figures]

    def _peers(self, figures: Figures) -> list[float]:
        return [value for age, value in figures.items() if age % self.cycle == 0]

    def _by_weekday(self, figures: Figures) -> dict[int, list[float]]:
        weekdays = defaultdict(list)
        for age, value in figures.items():
            weekdays[age % self.cycle].append(value)
        return weekdays


@dataclass(frozen=True)
class _Scale:
    """Logarithmic for figures well above ``knee``, and linear through zero, where ratios mean nothing."""

    knee: float

    def apply(self, value: float) -> float:
        return asinh(value / self.knee)

    def undo(self, scaled: float) -> float:
        return self.knee * sinh(min(max(scaled, -_LARGEST_EXPONENT), _LARGEST_EXPONENT))


def _errors(weekdays: Iterable[Sequence[float]]) -> list[float]:
    """How far each figure lies from the median of its peers."""
    return [
        abs(value - median([*peers[:index], *peers[index + 1 :]]))
        for peers in weekdays
        if len(peers) > 1
        for index, value in enumerate(peers)
    ]
