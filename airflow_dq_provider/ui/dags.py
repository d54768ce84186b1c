"""What the pages need of each DAG's definition: its checking tasks and its schedule."""

from __future__ import annotations

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import pendulum
from airflow.models.dag import DagModel
from airflow.models.dag_version import DagVersion
from airflow.models.serialized_dag import SerializedDagModel
from airflow.timetables.base import TimeRestriction
from sqlalchemy import func, select

from airflow_dq_provider.ui.link import CHECKING_TASK_FIELD

if TYPE_CHECKING:
    from airflow.timetables.base import Timetable
    from sqlalchemy.orm import Session

LEAST_GRACE, MOST_GRACE = timedelta(minutes=10), timedelta(hours=12)

log = logging.getLogger(__name__)


class DeclaredSource(NamedTuple):
    """What a task says that it checks, before its templates are filled."""

    name: str
    conn_id: str | None


@dataclass(frozen=True)
class DagOutline:
    task_ids: frozenset[str]
    checking_tasks: dict[str, DeclaredSource]
    timetable: Timetable
    end_date: pendulum.DateTime | None
    owners: str = ""
    is_paused: bool = False
    is_stale: bool = False

    @property
    def why_idle(self) -> str:
        """What keeps the scheduler from starting its runs, where Airflow knows."""
        if self.is_stale:
            return "Airflow no longer finds the DAG: its file is gone, or cannot be imported."
        return "The DAG is paused." if self.is_paused else ""

    def missed_run(self, checked_at: datetime, now: datetime) -> datetime | None:
        """When the next run after `checked_at` was due, if it has had half an interval to finish."""
        due = self._next_run(checked_at)
        if due is None or now <= due:
            return None
        interval = (self._next_run(due) or due + (due - checked_at)) - due
        return due if now > due + min(max(interval / 2, LEAST_GRACE), MOST_GRACE) else None

    def _next_run(self, after: datetime) -> datetime | None:
        run = self.timetable.next_dagrun_info(
            last_automated_data_interval=self.timetable.infer_manual_data_interval(
                run_after=pendulum.instance(after)
            ),
            restriction=TimeRestriction(earliest=None, latest=self.end_date, catchup=True),
        )
        return run.run_after if run else None


# Deserialising a DAG is slow, so each outline is kept for as long as the DAG's hash stands.
_outlines: dict[str, tuple[str, DagOutline | None]] = {}


def read_outlines(session: Session, dag_ids: Collection[str]) -> dict[str, DagOutline]:
    """The latest version of each DAG, in at most two statements."""
    newest = (
        select(DagVersion.dag_id, func.max(DagVersion.version_number).label("number"))
        .where(DagVersion.dag_id.in_(dag_ids))
        .group_by(DagVersion.dag_id)
        .subquery()
    )
    dags = session.execute(
        select(
            DagModel.dag_id,
            DagModel.is_paused,
            DagModel.is_stale,
            SerializedDagModel.id,
            SerializedDagModel.dag_hash,
        )
        .join(newest, newest.c.dag_id == DagModel.dag_id)
        .join(
            DagVersion,
            (DagVersion.dag_id == newest.c.dag_id) & (DagVersion.version_number == newest.c.number),
        )
        .join(SerializedDagModel, SerializedDagModel.dag_version_id == DagVersion.id)
    ).all()
    if changed := [dag.id for dag in dags if _outlines.get(dag.dag_id, ("", None))[0] != dag.dag_hash]:
        for stored in session.scalars(select(SerializedDagModel).where(SerializedDagModel.id.in_(changed))):
            _outlines[stored.dag_id] = stored.dag_hash, _outline(stored)
    return {
        dag.dag_id: replace(outline, is_paused=dag.is_paused, is_stale=dag.is_stale)
        for dag in dags
        if (outline := _outlines[dag.dag_id][1])
    }


def _outline(stored: SerializedDagModel) -> DagOutline | None:
    try:
        dag = stored.dag
    except Exception:  # One DAG, say with a timetable whose plugin is gone, must not hide the others.
        log.exception("The DAG %s cannot be deserialised", stored.dag_id)
        return None
    return DagOutline(
        task_ids=frozenset(dag.task_ids),
        checking_tasks={
            task.task_id: _declared_source(task)
            for task in dag.tasks
            if CHECKING_TASK_FIELD in task.template_fields
        },
        timetable=dag.timetable,
        end_date=pendulum.instance(dag.end_date) if dag.end_date else None,
        owners=dag.owner,
    )


def _declared_source(task: Any) -> DeclaredSource:
    def text(argument: str) -> str | None:
        value = getattr(task, "partial_kwargs", vars(task)).get(argument)
        return value if isinstance(value, str) and "{{" not in value else None

    return DeclaredSource(text("table") or text("path") or task.task_id, text("conn_id"))
