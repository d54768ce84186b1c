"""Holding a figure's change from its own past to bounds."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, format_percent
from airflow_dq_provider.core.rules.support.bounds import Bounds, Verdict
from airflow_dq_provider.core.rules.support.earlier_results import EarlierResult

_COLLAPSE = 10
"""A figure this many times smaller than the first is an outage, however often it comes."""


@dataclass(frozen=True)
class Drift:
    bounds: Bounds
    is_percent: bool
    lookback: int
    zero_is_a_level: bool
    """Not where it may stand for no rows, nor where a percentage is to be taken of it."""

    def judge(self, figure: Decimal, earlier: Iterable[EarlierResult]) -> Verdict:
        baseline = self._baseline(earlier)
        if baseline is None:
            return Verdict(figure, note="There is no earlier run to compare with", unjudged=True)
        if complaint := self.bounds.complaint(self._change(baseline, figure)):
            complaint = (
                f"a change of {self._worded(baseline, figure)} from {format_number(baseline)}, {complaint}"
            )
        low, high = (self._reached(baseline, change) for change in (self.bounds.low, self.bounds.high))
        return Verdict(figure, complaint, low, high, baseline)

    def _baseline(self, earlier: Iterable[EarlierResult]) -> Decimal | None:
        """The median of the last runs that passed. A first run counts once the next has borne it out."""
        trusted: list[Decimal] = []
        doubted: list[Decimal] = []
        next_failed = is_contradicted = False
        for result in earlier:
            if result.figure is None or not (result.figure or self.zero_is_a_level):
                continue
            (doubted if result.kind == "failed" else trusted).append(result.figure)
            is_contradicted = result.kind == "unjudged" and next_failed
            next_failed = result.kind == "failed"
            if len(trusted) >= self.lookback and not is_contradicted:
                break
        if is_contradicted:
            doubted.append(trusted.pop())
        if trusted:
            # Figures of both signs can have a median of zero, of which there is no percentage.
            return median(trusted[: self.lookback]) or (Decimal() if self.zero_is_a_level else trusted[0])
        return self._first_unless_outvoted(doubted) if doubted else None

    def _first_unless_outvoted(self, figures: list[Decimal]) -> Decimal:
        """Nothing checked the first run, which may have been a part load. Two that agree outvote it."""
        *later, first = figures
        if len(later) < 2 or abs(later[0]) * _COLLAPSE <= abs(first):
            return first
        return first if self.bounds.complaint(self._change(later[1], later[0])) else later[0]

    def _change(self, baseline: Decimal, figure: Decimal) -> Decimal:
        step = WIDE.subtract(figure, baseline)
        return WIDE.divide(step.scaleb(2, WIDE), baseline.copy_abs()) if self.is_percent else step

    def _reached(self, baseline: Decimal, change: Decimal | None) -> Decimal | None:
        if change is None:
            return None
        step = WIDE.multiply(baseline.copy_abs(), change).scaleb(-2, WIDE) if self.is_percent else change
        return WIDE.add(baseline, step)

    def _worded(self, baseline: Decimal, figure: Decimal) -> str:
        step = WIDE.subtract(figure, baseline)
        sign = "+" if step > 0 else ""
        if not self.is_percent:
            return sign + format_number(step)
        return sign + format_percent(step, baseline.copy_abs()) if step else "0%"
