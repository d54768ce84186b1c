"""Task instances and their XCom, read inside the API server, where the task SDK's calls do not work."""

import logging
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from airflow.models.xcom import XComModel
from airflow.providers.common.compat.sdk import XCom
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from airflow_dq_provider.core.results.report import Report, SummaryError
from airflow_dq_provider.history import BROKEN_KEY, ERROR_KEY, SUMMARY_KEY, WAITING_KEY
from airflow_dq_provider.ui.outcomes import ENDED_STATES, Instance, InstanceKey, Pushed

_RUN_TIME = func.coalesce(DagRun.logical_date, DagRun.run_after)
_RUN_HAS_ENDED = case((DagRun.state.in_(["success", "failed"]), 1), else_=0)
_COLUMNS = (
    TaskInstance.dag_id,
    TaskInstance.task_id,
    TaskInstance.run_id,
    TaskInstance.map_index.label("map_index"),
    TaskInstance.state,
    TaskInstance.try_number,
    TaskInstance.end_date,
)

log = logging.getLogger(__name__)


def instances_in_run(session: Session, dag_id: str, run_id: str, task_id: str) -> list[Instance]:
    """A task's one instance, or those of its mapping or loop, in order."""
    query = (
        select(*_COLUMNS, _RUN_TIME, _RUN_HAS_ENDED)
        .join(DagRun, (DagRun.dag_id == TaskInstance.dag_id) & (DagRun.run_id == TaskInstance.run_id))
        .where(TaskInstance.dag_id == dag_id, TaskInstance.run_id == run_id, TaskInstance.task_id == task_id)
        .order_by(TaskInstance.map_index)
    )
    return [Instance(*row) for row in session.execute(query)]


def ended_instances(
    session: Session, tasks: Mapping[str, Collection[str]], runs: int, *, only_latest: bool = False
) -> list[Instance]:
    """The instances that have ended in each DAG's last `runs` runs. `tasks` has the task ids by DAG.

    :param only_latest: For each task, just those of its last run that has ended and of its last that has not.
    """
    age = func.row_number().over(partition_by=DagRun.dag_id, order_by=(_RUN_TIME.desc(), DagRun.id.desc()))
    dag_runs = (
        select(DagRun.dag_id, DagRun.run_id, _RUN_TIME.label("time"), _RUN_HAS_ENDED.label("has_ended"))
        .add_columns(age.label("age"))
        .where(DagRun.dag_id.in_(tasks))
        .subquery()
    )
    place = func.rank().over(
        partition_by=(TaskInstance.dag_id, TaskInstance.task_id, dag_runs.c.has_ended),
        order_by=dag_runs.c.age,
    )
    found = (
        select(*_COLUMNS, dag_runs.c.time, dag_runs.c.has_ended, place.label("place"))
        .join(
            dag_runs, (dag_runs.c.dag_id == TaskInstance.dag_id) & (dag_runs.c.run_id == TaskInstance.run_id)
        )
        .where(dag_runs.c.age <= runs, TaskInstance.state.in_(ENDED_STATES))
        .where(TaskInstance.task_id.in_(set().union(*tasks.values())))
        .subquery()
    )
    query = select(found).where(found.c.place <= (1 if only_latest else runs))
    return [Instance(*row[:-1]) for row in session.execute(query) if row.task_id in tasks[row.dag_id]]


def last_ending(session: Session, dag_id: str) -> datetime | None:
    """When a task of this DAG last ended, among those of its runs that changed last."""
    changed = (
        select(DagRun.run_id).where(DagRun.dag_id == dag_id).order_by(DagRun.updated_at.desc()).limit(20)
    )
    runs = changed.subquery()
    query = select(func.max(TaskInstance.end_date)).join(runs, runs.c.run_id == TaskInstance.run_id)
    return session.scalar(query.where(TaskInstance.dag_id == dag_id))


def read_pushed(session: Session, instances: Sequence[Instance]) -> dict[InstanceKey, Pushed]:
    """What each instance has left in XCom, in one statement."""
    pushed = {instance.key: Pushed() for instance in instances}
    if not pushed:
        return pushed
    dag_ids, task_ids, run_ids, indexes = map(set, zip(*pushed, strict=True))
    query = select(XComModel).where(
        XComModel.key.in_([SUMMARY_KEY, BROKEN_KEY, ERROR_KEY, WAITING_KEY]),
        XComModel.dag_id.in_(dag_ids),
        XComModel.task_id.in_(task_ids),
        XComModel.run_id.in_(run_ids),
        XComModel.map_index.in_(indexes),
    )
    for entry in session.scalars(query.order_by(XComModel.timestamp)).unique():
        if (key := (entry.dag_id, entry.task_id, entry.run_id, entry.map_index)) in pushed:
            _take(entry, pushed[key])
    return pushed


def _take(entry: Any, pushed: Pushed) -> None:
    try:
        # A summary is plain JSON. Anything else may be a custom backend's reference to one.
        is_plain = isinstance(entry.value, dict) and "checks" in entry.value
        value = entry.value if is_plain else XCom.deserialize_value(entry)
        if entry.key == SUMMARY_KEY:
            pushed.summary = Report.from_dict(value)
        elif entry.key == BROKEN_KEY:
            pushed.broken_run = Report.from_dict(value)
        elif entry.key == ERROR_KEY:
            pushed.error = str(value)
        else:
            pushed.waiting_for = str(value)
    except SummaryError:
        pushed.unreadable = f"The XCom '{entry.key}' is not a summary, or its backend no longer holds it."
    except Exception:
        log.exception("The XCom backend could not read %s of %s", entry.key, entry.task_id)
        pushed.unreadable = "The XCom backend failed; the API server's log has the cause."
