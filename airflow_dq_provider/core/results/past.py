"""The one door to earlier runs. Behind it are the results store, or summaries from XCom or the caller."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property
from typing import Any, Protocol

from airflow_dq_provider.core.checks.identity import Identity, KnownCheck, choose_names, recognise
from airflow_dq_provider.core.results.report import CheckResult, Report
from airflow_dq_provider.core.table.past import AcceptedRuns, Point

__all__ = ["CheckPast", "EarlierRun", "KnownCheck", "Mute", "Past", "SummaryPast"]

TimeFilter = Callable[[datetime], bool]

# A check that this many earlier runs in a row lack is new, and no reason to read all the rest.
_ABSENCES_OF_A_NEW_CHECK = 20


@dataclass(frozen=True)
class Mute:
    until: datetime
    reason: str


class Past(Protocol):
    """The other runs of one series. Checks are asked for by name."""

    def known_checks(self) -> Sequence[KnownCheck]:
        """The checks of the latest run that reached a verdict."""

    def former_checks(self) -> Sequence[KnownCheck]:
        """Those that only earlier runs had, and whose results are kept under the names that they had then."""

    def points(
        self, name: str, before: datetime, since: datetime | None = None, wanted: TimeFilter | None = None
    ) -> Iterable[Point]:
        """The check's results in the runs from ``since`` up to ``before``, newest first, read on demand."""

    def times(self, before: datetime) -> Iterable[datetime]:
        """The times of the runs up to ``before``, newest first, read on demand."""

    def accepted(self, name: str, time: datetime) -> AcceptedRuns | None:
        """The latest that had begun by that time."""

    def mutes(self) -> Mapping[str, Mute]:
        """Those that are in force."""


@dataclass(frozen=True)
class CheckPast:
    """As much of the past as one check's rule sees."""

    past: Past
    name: str
    time: datetime

    @property
    def accepted(self) -> AcceptedRuns | None:
        return self.past.accepted(self.name, self.time)

    def times(self) -> Iterable[datetime]:
        return self.past.times(self.time)

    def points(self, since: datetime | None = None, wanted: TimeFilter | None = None) -> Iterable[Point]:
        return self.past.points(self.name, self.time, since, wanted)


@dataclass(frozen=True)
class EarlierRun:
    """A run whose summary is read only if it is needed."""

    time: datetime
    read: Callable[[], Report | None]
    is_earlier: bool = False
    """A scheduler has said so, whatever the times say."""
    run_id: str | None = None

    @classmethod
    def of(cls, report: Report) -> "EarlierRun":
        return cls(report.time, lambda: report, is_earlier=report.run is not None)

    def precedes(self, time: datetime) -> bool:
        return self.is_earlier or self.time < time


class SummaryPast:
    """A past that is made of summaries. Nobody can act on those, so it has no mutes and no accepted levels.

    :param identities: today's checks, under whose names the earlier results are given.
    """

    def __init__(self, list_runs: Callable[[], Iterable[EarlierRun]], identities: Sequence[Identity]) -> None:
        self._list_runs = list_runs
        self._identities = identities
        self._results = cache(self._read_results)

    @classmethod
    def of(cls, summaries: Iterable[object], identities: Sequence[Identity]) -> "SummaryPast":
        reports = [each if isinstance(each, Report) else Report.from_dict(each) for each in summaries]
        return cls(lambda: map(EarlierRun.of, reports), identities)

    def reports(self, wanted: Callable[[EarlierRun], bool] | None = None) -> Iterator[Report]:
        """The runs, oldest first, with today's names for their checks."""
        for run in filter(wanted, reversed(self._runs)):
            if (report := run.read()) is not None:
                yield replace(
                    report, checks=_under_todays_names(report.checks, self._identities, self._names)
                )

    def known_checks(self) -> Sequence[KnownCheck]:
        return self._known

    def former_checks(self) -> Sequence[KnownCheck]:
        """None, since each summary's results are found under today's names."""
        return ()

    def points(
        self, name: str, before: datetime, since: datetime | None = None, wanted: TimeFilter | None = None
    ) -> Iterator[Point]:
        absences = 0
        for run in self._runs:
            if (since and run.time < since) or absences == _ABSENCES_OF_A_NEW_CHECK:
                return
            if not run.precedes(before) or (wanted and not wanted(run.time)):
                continue
            results = self._results(run)
            if result := results.get(name):
                absences = 0
                groups: Mapping[str, Any] = result.groups or {}
                figures, by = groups.get("figures", ()), groups.get("by", ())
                yield Point(
                    run.time, result.status, result.observed, result.baseline, figures, by, result.on_holiday
                )
            elif results:
                absences += 1

    def times(self, before: datetime) -> Iterator[datetime]:
        return (run.time for run in self._runs if run.precedes(before))

    def accepted(self, name: str, time: datetime) -> None:
        return None

    def mutes(self) -> Mapping[str, Mute]:
        return {}

    @cached_property
    def _runs(self) -> list[EarlierRun]:
        return sorted(self._list_runs(), key=lambda run: run.time, reverse=True)

    @cached_property
    def _known(self) -> Sequence[KnownCheck]:
        reports = (run.read() for run in self._runs)
        return next((_known_checks(each.checks) for each in reports if each is not None and each.checks), ())

    @cached_property
    def _names(self) -> list[str]:
        return choose_names(self._identities, self._known)

    def _read_results(self, run: EarlierRun) -> dict[str, CheckResult]:
        report = run.read()
        results = [] if report is None else _under_todays_names(report.checks, self._identities, self._names)
        return {result.name: replace(result, record_anomalies=[]) for result in results}


def _under_todays_names(
    results: Sequence[CheckResult], identities: Sequence[Identity], names: Sequence[str]
) -> list[CheckResult]:
    """An earlier run's results, where that run had other names for some of today's checks."""
    today = dict(zip(names, identities, strict=True))
    then = {result.name for result in results}
    absent = [name for name in names if name not in then]
    strangers = _known_checks([result for result in results if result.name not in today])
    found = recognise([today[name] for name in absent], strangers)
    new_names = {old: absent[index] for index, old in found.items()}
    renamed = [replace(result, name=new_names.get(result.name, result.name)) for result in results]
    for result in renamed:
        if result.fingerprint is None and result.name in today:
            result.fingerprint = today[result.name].fingerprint
    return renamed


def _known_checks(results: Sequence[CheckResult]) -> list[KnownCheck]:
    return [
        KnownCheck(each.name, each.fingerprint, each.filter, each.baseline is not None) for each in results
    ]
