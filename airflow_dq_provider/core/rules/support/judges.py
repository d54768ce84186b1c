"""The four things that a figure can be held to, and where each finds the past that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import takewhile

from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.config.windows import Window
from airflow_dq_provider.core.rules.support.aggregates import Outcome
from airflow_dq_provider.core.rules.support.bounds import NO_VALUES, Bounds, Verdict
from airflow_dq_provider.core.rules.support.breakdown import Breakdown
from airflow_dq_provider.core.rules.support.drift import Drift
from airflow_dq_provider.core.rules.support.earlier_results import EarlierResults, GroupKey
from airflow_dq_provider.core.rules.support.learned_limits import LearnedLimits
from airflow_dq_provider.core.rules.support.seasons import (
    CYCLES,
    Period,
    earlier_runs,
    earlier_windows,
    season_of,
)
from airflow_dq_provider.core.rules.support.total_findings import GroupVerdict
from airflow_dq_provider.core.table.past import AcceptedRuns
from airflow_dq_provider.core.table.table import Table

_RECENT = timedelta(weeks=1)
_LONG_AGO = timedelta(weeks=CYCLES)


class Judge(ABC):
    """Gives verdicts on one check's figures: the whole table's, or each group's."""

    def __init__(self, table: Table, baseline_since: datetime | None, by: Sequence[str]) -> None:
        self._table = table
        self._by = by
        self._time = table.past.time or table.clock.as_of
        self._group_count = 1
        # A run from before the new level is judged as it was then.
        reached = max(self._time, table.window.end) if table.window else self._time
        self._baseline_since = baseline_since if baseline_since and baseline_since <= reached else None

    @abstractmethod
    def _judge(self, key: GroupKey, figure: Decimal | None, figures: Mapping[int, Outcome]) -> Verdict: ...

    @property
    def needs_every_group(self) -> bool:
        """Whether later runs depend on this one's summary for every group, and not only the failing ones."""
        return self._table.window is None

    @property
    def knows_no_groups(self) -> bool:
        """Whether it has nothing to tell a missing group by."""
        return self._table.window is None and not self._results.latest()

    @cached_property
    def windows(self) -> Mapping[int, Window]:
        """The earlier windows to take figures from too, by age. Unless learning, they only name groups."""
        if (window := self._table.window) is None:
            return {}
        start = window.start - max(_RECENT, window.end - window.start)
        start = max(start, self._windows_since or start)
        return {1: replace(window, start=start, end=window.start)} if start < window.start else {}

    def verdict(self, key: GroupKey, figures: Mapping[int, Outcome]) -> Verdict:
        """:param figures: by age, where this run's is 0."""
        outcome = figures.get(0)
        return Verdict(None, outcome) if isinstance(outcome, str) else self._judge(key, outcome, figures)

    def groups(
        self, breakdown: Breakdown, zero: Decimal | None, *, seeks_missing: bool, may_miss: bool
    ) -> dict[GroupKey, GroupVerdict]:
        self._group_count = len(breakdown)
        groups = {key: GroupVerdict(self.verdict(key, each)) for key, each in breakdown.items() if 0 in each}
        if may_miss:
            groups |= {key: GroupVerdict(Verdict(None)) for key in groups if groups[key].verdict.lacks_values}
        for key, last_seen in self._missing(breakdown).items() if seeks_missing else ():
            verdict = (
                Verdict(None) if may_miss else self._on_missing(key, {**breakdown.get(key, {}), 0: zero})
            )
            if verdict.complaint or last_seen > self._time - _LONG_AGO:
                groups[key] = GroupVerdict(verdict, last_seen)
        return groups

    def _on_missing(self, key: GroupKey, figures: Mapping[int, Outcome]) -> Verdict:
        """One that has been missing for too long to be judged has not thereby recovered."""
        verdict, before = self.verdict(key, figures), self._results.latest().get(key)
        if verdict.unjudged and before and before.kind == "failed":
            return Verdict(verdict.figure, NO_VALUES)
        return verdict

    def _missing(self, breakdown: Breakdown) -> dict[GroupKey, datetime]:
        """The groups that have had rows at the present level and have none now, and when each last had."""
        missing = {
            key: result.last_seen
            for key, result in self._results.latest().items()
            if self._since is None or result.last_seen >= self._since
        }
        for key, figures in breakdown.items():
            if 0 in figures:
                missing.pop(key, None)
                continue
            window = self.windows[min(figures)]
            if self._windows_since is None or Period(window.start, window.end).middle >= self._windows_since:
                missing[key] = min(missing.get(key, window.end), window.end - MICROSECOND)
        return missing

    @cached_property
    def _results(self) -> EarlierResults:
        return EarlierResults(self._table.past.points(self._since), self._by)

    @cached_property
    def _accepted(self) -> AcceptedRuns | None:
        return self._table.past.accepted

    @property
    def _accepted_since(self) -> datetime | None:
        return self._accepted.first if self._accepted else None

    @cached_property
    def _since(self) -> datetime | None:
        """The time of the first run at the present level."""
        return max(filter(None, (self._baseline_since, self._accepted_since)), default=None)

    @cached_property
    def _windows_since(self) -> datetime | None:
        """Where that run's window began."""
        assert self._table.window is not None
        accepted = self._accepted_since and self._accepted_since - (self._time - self._table.window.start)
        return max(filter(None, (self._baseline_since, accepted)), default=None)


class ByBounds(Judge):
    def __init__(
        self, table: Table, bounds: Bounds, baseline_since: datetime | None, by: Sequence[str]
    ) -> None:
        super().__init__(table, baseline_since, by)
        self._bounds = bounds

    def _judge(self, key: GroupKey, figure: Decimal | None, figures: Mapping[int, Outcome]) -> Verdict:
        return Verdict(None, NO_VALUES) if figure is None else self._bounds.judge(figure)


class ByDrift(Judge):
    needs_every_group = True

    def __init__(
        self, table: Table, drift: Drift, baseline_since: datetime | None, by: Sequence[str]
    ) -> None:
        super().__init__(table, baseline_since, by)
        self._drift = drift

    def _judge(self, key: GroupKey, figure: Decimal | None, figures: Mapping[int, Outcome]) -> Verdict:
        if figure is None:
            return Verdict(None, NO_VALUES)
        earlier = self._results.of(key)
        if (accepted := self._accepted) and accepted.last < self._time:
            # The figure may have moved during the incident. What a person accepted is where it ended.
            earlier = takewhile(lambda result: result.time >= accepted.last, earlier)
        return self._drift.judge(figure, earlier)


class ByWindows(Judge):
    """Learned from the table's own earlier windows."""

    def __init__(
        self, table: Table, limits: LearnedLimits, baseline_since: datetime | None, by: Sequence[str]
    ) -> None:
        super().__init__(table, baseline_since, by)
        assert table.window is not None
        self._limits = limits
        self.windows, cycle = earlier_windows(table.window)
        periods = {
            age: Period(each.start, each.end) for age, each in {0: table.window, **self.windows}.items()
        }
        self._season = season_of(periods, cycle, limits.holidays, table.zone, self._windows_since)

    def _judge(self, key: GroupKey, figure: Decimal | None, figures: Mapping[int, Outcome]) -> Verdict:
        # The windows before the first with rows are not empty ones: the table, or the group, is younger.
        outcomes = {age: figures.get(age) for age in range(1, max(figures, default=0) + 1)}
        earlier = {age: each for age, each in outcomes.items() if not isinstance(each, str)}
        return self._limits.judge(figure, earlier, self._season, self._group_count)


class ByRuns(Judge):
    """Learned from the check's earlier results."""

    def __init__(
        self, table: Table, limits: LearnedLimits, baseline_since: datetime | None, by: Sequence[str]
    ) -> None:
        super().__init__(table, baseline_since, by)
        self._limits = limits
        times, cycle = earlier_runs(self._time, table.past.times(), table.zone)
        self._ages = {time: age for age, time in times.items()}
        periods = {age: Period(time, time) for age, time in {0: self._time, **times}.items()}
        self._season = season_of(periods, cycle, limits.holidays, table.zone, self._since)
        points = table.past.points(min(self._ages), self._ages.__contains__) if times else ()
        self._comparable = EarlierResults(points, by)

    def _judge(self, key: GroupKey, figure: Decimal | None, figures: Mapping[int, Outcome]) -> Verdict:
        results = {self._ages[result.time]: result for result in self._comparable.of(key)}
        failed = {age for age, result in results.items() if result.kind == "failed"}
        # A run that failed for having no rows says nothing of the level, however many such there are.
        earlier = {
            age: result.figure for age, result in results.items() if result.figure or age not in failed
        }
        return self._limits.judge(figure, earlier, self._season, self._group_count, failed)
