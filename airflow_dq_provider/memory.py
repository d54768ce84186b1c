"""What a task remembers of its other runs: the results store if there is one, with XCom behind it."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, Self

from airflow.sdk import Variable

from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.results.past import EarlierRun, SummaryPast
from airflow_dq_provider.core.results.recorder import Recorder
from airflow_dq_provider.core.results.report import CheckResult, Report
from airflow_dq_provider.core.results.series import short_digest
from airflow_dq_provider.history import SUMMARY_KEY, Bookmark, TaskXComs, place_in_order
from airflow_dq_provider.results import open_store, results_conn_id

if TYPE_CHECKING:
    from airflow_dq_provider.core.results.store import ResultsStore

# A store that is set up after years of runs catches up over several, so that no task is held up for long.
MAX_TAKEN_IN = 1000
RUNS_KEPT_FOR_A_LOOP = 120

log = logging.getLogger(__name__)


class Memory:
    """`past` is the one door, for checks and alerts alike.

    :param identities: The task's checks, under whose present names their past is given.
    :param is_own: Whether a summary can be this instance's, where a mapped task left only its map index.
    """

    def __init__(
        self,
        xcoms: TaskXComs,
        series: str,
        identities: Sequence[Identity] = (),
        is_own: Callable[[Report], bool] = lambda report: True,
    ) -> None:
        self.xcoms = xcoms
        self.series = series
        self._is_own = is_own
        self._needs_past = any(identity.needs_past for identity in identities)
        self._store: ResultsStore | None = None
        self._summaries = SummaryPast(self._other_runs, identities)
        self.past = Recorder(self._open_store, series, fallback=self._summaries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._store:
            self._store.close()

    def catch_up(self) -> None:
        """Give the store the runs that it missed, in an outage or before it was set up."""

        def missing(store: ResultsStore) -> list[str]:
            return store.missing(
                self.series, {mark.run_id: (mark.time, mark.try_number) for mark in self._marks}
            )

        if missed := set((self.past.ask(missing) or [])[:MAX_TAKEN_IN]):
            log.info("Taking %d runs from XCom into the results store", len(missed))
            self.past.take_in(self._summaries.reports(lambda run: run.run_id in missed))

    def record(self, report: Report) -> None:
        self.past.record(report)
        if self._uses_variable and report.checks:
            others = [each for each in self._kept if each.time != report.time]
            kept = sorted([*others, report], key=lambda each: each.time)[-RUNS_KEPT_FOR_A_LOOP:]
            self.save_variable("past", [_figures_of(each) for each in kept], "Earlier results")

    def load_variable(self, kind: str) -> Any:
        """A Variable holds what XCom cannot: a DAG callback may not push, and a loop may not look back."""
        return Variable.get(self._variable_key(kind), default=None, deserialize_json=True)

    def save_variable(self, kind: str, value: object, what: str) -> None:
        description = f"{what} of the data quality task {self.series}"
        Variable.set(self._variable_key(kind), value, description, serialize_json=True)

    def _variable_key(self, kind: str) -> str:
        return f"dq_{kind}_{short_digest(self.series)}"

    def _open_store(self) -> ResultsStore | None:
        self._store = self._store or open_store()
        return self._store

    @property
    def _uses_variable(self) -> bool:
        return self.xcoms.is_in_loop and results_conn_id() is None

    @cached_property
    def _kept(self) -> list[Report]:
        return [Report.from_dict(summary) for summary in self.load_variable("past") or []]

    @cached_property
    def _marks(self) -> list[Bookmark]:
        return self.xcoms.bookmarks(self.series)

    def _other_runs(self) -> list[EarlierRun]:
        if self._uses_variable:
            return [EarlierRun.of(report) for report in self._kept]
        here = place_in_order(self.xcoms.context)
        return [
            EarlierRun(mark.time, cache(partial(self._read, mark)), mark.place < here, mark.run_id)
            for mark in self._marks
        ]

    def _read(self, mark: Bookmark) -> Report | None:
        try:
            report = self.xcoms.read(mark)
            if mark.series is None and mark.map_index >= 0 and (report is None or not self._is_own(report)):
                instances = map(
                    Report.from_dict, self.xcoms.pull_from_all_instances(SUMMARY_KEY, mark.run_id)
                )
                own = [each for each in instances if self._is_own(each)]
                report = own[0] if len(own) == 1 else None
        except Exception:
            # With no past, a drift check would pass. Any other check can do without.
            if self._needs_past and results_conn_id() is None:
                raise
            log.warning("Could not read the summary of the run %s", mark.run_id, exc_info=True)
            return None
        for check in [] if report is None else report.checks:
            check.record_anomalies = []  # They are most of a summary, and the past has no use for them.
        return report


def _figures_of(report: Report) -> dict[str, Any]:
    """The least summary that serves as a past."""

    def figures(check: CheckResult) -> dict[str, Any]:
        names = ("name", "status", "observed", "baseline", "fingerprint", "on_holiday")
        kept = {name: getattr(check, name) for name in names}
        if check.groups and "figures" in check.groups:
            kept["groups"] = {**check.groups, "worst": []}
        return kept

    return {"evaluated_at": report.time.isoformat(), "checks": [figures(check) for check in report.checks]}
