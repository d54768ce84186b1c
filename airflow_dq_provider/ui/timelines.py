"""Lines up the runs of each series, and fills the gaps that a task left by dying or not starting."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from airflow_dq_provider.core.results.store.views import Run
from airflow_dq_provider.ui.outcomes import Instance


@dataclass
class Timeline:
    """The runs of one series, oldest first."""

    dag_id: str
    task_id: str
    runs: list[Run] = field(default_factory=list)
    is_current: bool = True
    """False for an item that its mapped task no longer has."""
    ended_at: datetime | None = None

    @property
    def latest(self) -> Run:
        return self.runs[-1]

    @property
    def checked_at(self) -> datetime:
        """Airflow's own clock comes first, since a task's `now` can be anything."""
        return self.ended_at or self.latest.evaluated_at or self.latest.recorded_at

    @property
    def task(self) -> str:
        if self.latest.label:
            return f"{self.task_id} [{self.latest.label}]"
        index = self.latest.map_index
        return self.task_id if index is None or index < 0 else f"{self.task_id} [{index}]"


@dataclass
class _TaskRun:
    """All that is known of one task in one run of its DAG."""

    time: datetime
    runs: dict[str, Run] = field(default_factory=dict)
    gap: Run | None = None
    instances: list[Instance] = field(default_factory=list)


def line_up(runs: Iterable[Run], gaps: Iterable[Run], instances: Iterable[Instance]) -> dict[str, Timeline]:
    """The timeline of each series, by its id.

    :param runs: Of two for the same series and DAG run, the later one here stands.
    :param gaps: A run for each instance that ended with no summary, so that its series is not known.
    """
    tasks: defaultdict[tuple[str, str], dict[str | None, _TaskRun]] = defaultdict(dict)

    def task_run(each: Run | Instance) -> _TaskRun:
        return tasks[str(each.dag_id), str(each.task_id)].setdefault(each.run_id, _TaskRun(each.time))

    for run in runs:
        task_run(run).runs[run.series] = run
    for gap in gaps:
        task_run(gap).gap = gap
    for instance in instances:
        task_run(instance).instances.append(instance)
    return {
        series: timeline
        for task, task_runs in tasks.items()
        for series, timeline in _of_task(
            *task, sorted(task_runs.values(), key=lambda each: each.time)
        ).items()
    }


def _of_task(dag_id: str, task_id: str, task_runs: Sequence[_TaskRun]) -> Mapping[str, Timeline]:
    timelines: defaultdict[str, Timeline] = defaultdict(lambda: Timeline(dag_id, task_id))
    current = next((set(each.runs) for each in task_runs if each.runs), set())
    for each in task_runs:
        runs = dict(each.runs)
        if gap := each.gap:
            for series in (current - runs.keys()) or _series_at(gap, runs):
                known = runs.get(series) or next(reversed(timelines[series].runs), gap)
                runs[series] = replace(_located(gap, known), series=series, label=known.label)
        ended_at = max((one.ended_at for one in each.instances if one.ended_at), default=None)
        for series, run in runs.items():
            timeline = timelines[series]
            timeline.runs.append(_located(run, timeline.latest) if timeline.runs and not run.source else run)
            timeline.ended_at = ended_at
        is_whole = each.instances[0].run_has_ended if each.instances else each is not task_runs[-1]
        current = set(runs) if is_whole else current | runs.keys()
    for series, timeline in timelines.items():
        timeline.is_current = series in current
    return timelines


def _series_at(gap: Run, runs: Mapping[str, Run]) -> list[str]:
    """Those whose earlier try the gap replaces or, for a new item, one of its own."""
    return [series for series, run in runs.items() if gap.map_index in (run.map_index, -1)] or [gap.series]


def _located(run: Run, before: Run) -> Run:
    return replace(run, source=before.source, address=before.address, conn_id=before.conn_id)
