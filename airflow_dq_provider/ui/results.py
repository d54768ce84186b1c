"""The one place where the pages get results: the store's, completed from Airflow's own database.

The store lacks a run that it missed in an outage, and a task that was killed or never started. Without a
store it lacks everything. So each task instance that it does not know is looked up in XCom.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, TypeVar

from airflow.api_fastapi.common.db.common import SessionDep
from fastapi import Depends

from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.store import ResultsStore
from airflow_dq_provider.core.results.store.views import Incident, Run, Series
from airflow_dq_provider.results import open_store
from airflow_dq_provider.ui.dags import DagOutline, read_outlines
from airflow_dq_provider.ui.health import STRIP_LENGTH, WORST_FIRST, TaskHealth
from airflow_dq_provider.ui.outcomes import Instance, outcome_of
from airflow_dq_provider.ui.task_instances import ended_instances, read_pushed
from airflow_dq_provider.ui.timelines import Timeline, line_up

# Bounds one page's work where a DAG maps its checks over hundreds of tables.
MAX_SUMMARIES = 2000

T = TypeVar("T")
log = logging.getLogger(__name__)


@cache
def shared_store() -> ResultsStore | None:
    """One pool of connections for the process."""
    return open_store()


class Results:
    """What one request reads. The caller decides which DAGs the user may see."""

    def __init__(self, session: SessionDep) -> None:
        self._session = session
        self.has_store = True
        self.store_error: str | None = None
        self.is_cut = False
        """Whether summaries were left unread, because there are too many."""

    def store(self) -> ResultsStore:
        """For a caller that has found something in it."""
        store = shared_store()
        assert store
        return store

    def from_store(self, read: Callable[[ResultsStore], T]) -> T | None:
        """None where there is no store, or where it is down, which the page then says."""
        if self.store_error:
            return None
        try:
            store = shared_store()
            self.has_store = store is not None
            return read(store) if store else None
        except DataQualityError as error:
            log.warning("The results store cannot be read: %s", error)
            self.store_error = str(error)
            shared_store.cache_clear()  # Its connection may have been given a new host or password.
            return None

    def tasks(self, dag_ids: Collection[str]) -> list[TaskHealth]:
        """How every checking task of these DAGs stands, worst first."""
        dags = read_outlines(self._session, dag_ids)
        stored = {each.id: each for each in self.from_store(lambda store: store.overview(dag_ids)) or []}
        incidents = defaultdict(list)
        for incident in self.from_store(lambda store: store.incidents(dag_ids)) or []:
            incidents[incident.series].append(incident)
        checking = {dag_id: dag.checking_tasks for dag_id, dag in dags.items() if dag.checking_tasks}
        timelines = self._line_up(
            dags,
            [_latest_run(series) for series in stored.values()],
            ended_instances(self._session, checking, STRIP_LENGTH, only_latest=True),
            known={key for series in stored.values() for key in _recent_keys(series)[:-1]},
        )
        now = datetime.now(UTC)
        tasks = list(_unchecked_tasks(dags, timelines.values(), now))
        for series, timeline in timelines.items():
            if timeline.is_current or incidents[series]:
                dag = dags.get(timeline.dag_id)
                missed_run = dag.missed_run(timeline.checked_at, now) if dag else None
                tasks.append(TaskHealth.of(timeline, stored.get(series), incidents[series], dag, missed_run))
        return sorted(tasks, key=lambda task: (WORST_FIRST.index(task.status), task.timeline.task))

    def history(self, wanted: Sequence[Run | Incident], limit: int) -> dict[str, Timeline]:
        """The last `limit` runs of the series that each of these belongs to, by its id."""
        ids = {each.series for each in wanted}
        tasks = defaultdict(set)
        for each in wanted:
            tasks[str(each.dag_id)].add(str(each.task_id))
        # A mapped task's other items would seem to be missing from the store, which names their recent runs.
        others = [
            each for each in self.from_store(lambda store: store.overview(tasks)) or [] if each.id not in ids
        ]
        timelines = self._line_up(
            read_outlines(self._session, list(tasks)),
            self.from_store(lambda store: store.history(ids, limit)) or [],
            ended_instances(self._session, tasks, min(limit, STRIP_LENGTH) if others else limit),
            known={key for series in others for key in _recent_keys(series)},
        )
        for timeline in timelines.values():
            del timeline.runs[:-limit]
        return timelines

    def runs_around(self, incident: Incident, limit: int) -> list[Run]:
        """The latest runs of its series or, once those have left it behind, the runs up to its end."""
        timeline = self.history([incident], limit).get(incident.series)
        runs = timeline.runs if timeline else []
        if runs and incident.resolved_at and incident.opened_at < runs[0].time:
            end = incident.resolved_at
            return self.from_store(lambda store: store.history([incident.series], limit, until=end)) or runs
        return runs

    def _line_up(
        self,
        dags: Mapping[str, DagOutline],
        stored: Sequence[Run],
        instances: Sequence[Instance],
        known: Collection[object],
    ) -> dict[str, Timeline]:
        """:param known: The keys of more instances that the store has, whose runs are not wanted."""
        by_key = {(run.dag_id, run.task_id, run.run_id, run.map_index): run for run in stored}
        missed = [
            each
            for each in instances
            if each.key not in known and not (each.key in by_key and each.is_in(by_key[each.key]))
        ]
        missed.sort(key=lambda each: each.time, reverse=True)
        if len(missed) > MAX_SUMMARIES:
            self.is_cut, missed = True, missed[:MAX_SUMMARIES]
        pushed = read_pushed(self._session, missed)
        runs, gaps = list(stored), []
        for instance in sorted(missed, key=lambda each: each.map_index):  # So that a loop's last turn stands.
            outcome = outcome_of(instance, pushed[instance.key])
            if outcome.report is not None:
                runs.append(Run.of(replace(outcome.report, run=outcome.report.run or _run_info(instance))))
            else:
                gaps.append(_no_verdict(dags.get(instance.dag_id), instance, outcome.status, outcome.remark))
        timelines = line_up(runs, gaps, instances)
        for timeline in timelines.values():
            if (dag := dags.get(timeline.dag_id)) and timeline.task_id not in dag.task_ids:
                timeline.is_current = False
        return timelines


ResultsDep = Annotated[Results, Depends()]


def _latest_run(series: Series) -> Run:
    """One that broke may not know what it was to check, where the series does."""
    return replace(series.latest, source=series.source, address=series.address, conn_id=series.conn_id)


def _recent_keys(series: Series) -> list[tuple[object, ...]]:
    return [(series.dag_id, series.task_id, mark.run_id, mark.map_index) for mark in series.recent]


def _run_info(instance: Instance, conn_id: str | None = None) -> RunInfo:
    return RunInfo(
        dag_id=instance.dag_id,
        task_id=instance.task_id,
        map_index=instance.map_index,
        run_id=instance.run_id,
        time=instance.time.isoformat(),
        try_number=instance.try_number,
        conn_id=conn_id,
    )


def _no_verdict(dag: DagOutline | None, instance: Instance, status: str, cause: str | None) -> Run:
    source, conn_id = (dag.checking_tasks if dag else {}).get(instance.task_id, (instance.task_id, None))
    run = Run.of(Report.broken(source, cause or "", run=_run_info(instance, conn_id)))
    return replace(run, status=status, evaluated_at=instance.ended_at)


def _unchecked_tasks(
    dags: Mapping[str, DagOutline], timelines: Iterable[Timeline], now: datetime
) -> Iterable[TaskHealth]:
    """A task with no result would otherwise leave its table off the page."""
    seen = {(each.dag_id, each.task_id) for each in timelines}
    for dag_id, dag in dags.items():
        for task_id in dag.checking_tasks:
            if (dag_id, task_id) not in seen:
                instance = Instance(dag_id, task_id, "", -1, None, 0, None, now, False)
                run = _no_verdict(dag, instance, "unchecked", "No recent run of the DAG has run this task.")
                yield TaskHealth(Timeline(dag_id, task_id, [run]), dag=dag)
