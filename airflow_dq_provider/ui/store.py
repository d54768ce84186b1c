"""Reads summaries from XCom inside the API server, where the task SDK's XCom calls do not work."""

import logging
from collections.abc import Sequence
from typing import Any

from airflow.models.dagrun import DagRun
from airflow.models.xcom import XComModel
from airflow.providers.common.compat.sdk import XCom
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from airflow_dq_provider.core.results.html.trends import Run, TaskTrend
from airflow_dq_provider.history import SUMMARY_KEY

# Bounds one page's work where a DAG maps its checks over hundreds of tables.
MAX_SUMMARIES = 2000

log = logging.getLogger(__name__)


class UnreadableSummaryError(Exception):
    """XCom holds something under the summary's key, but it gave no summary."""


def read_summary(
    session: Session, dag_id: str, run_id: str, task_id: str, map_index: int
) -> dict[str, Any] | None:
    """One task instance's summary, or None where it has pushed none."""
    entries = _entries(session, dag_id, run_id, task_ids=task_id, map_indexes=map_index)
    return _load(entries[0]) if entries else None


def read_trends(session: Session, dag_id: str, limit: int) -> tuple[list[Run], list[TaskTrend], bool]:
    """The latest runs, oldest first; each task's results in them; and whether any were left out."""
    time = func.coalesce(DagRun.logical_date, DagRun.run_after)
    latest = (
        select(DagRun.run_id, time).where(DagRun.dag_id == dag_id).order_by(time.desc(), DagRun.id.desc())
    )
    runs: list[Run] = []
    tasks: dict[tuple[str, int], TaskTrend] = {}
    budget, is_cut = MAX_SUMMARIES, False
    for run_id, run_time in session.execute(latest.limit(limit)).all():
        if budget <= 0:
            is_cut = True
            break
        runs.insert(0, Run(run_id, f"{run_time:%Y-%m-%d %H:%M} UTC"))
        for entry in _entries(session, dag_id, run_id):
            budget -= 1
            try:
                summary = _load(entry)
            except UnreadableSummaryError:
                is_cut = True
                continue
            instance = (entry.task_id, summary.get("run", {}).get("map_index", entry.map_index))
            tasks.setdefault(instance, TaskTrend(*instance)).add(runs[0], summary)
    return runs, [tasks[instance] for instance in sorted(tasks)], is_cut


def _entries(session: Session, dag_id: str, run_id: str, **instance: Any) -> Sequence[Any]:
    query = XComModel.get_many(key=SUMMARY_KEY, dag_ids=dag_id, run_id=run_id, **instance)
    return session.scalars(query).unique().all()


def _load(entry: Any) -> dict[str, Any]:
    try:
        # A summary is plain JSON. Anything else is a custom backend's reference to one.
        summary: dict[str, Any] = entry.value if _is_summary(entry.value) else XCom.deserialize_value(entry)
    except Exception as error:
        log.exception("The XCom backend could not read the summary of %s", entry.task_id)
        raise UnreadableSummaryError(
            "The XCom backend failed; the API server's log has the cause."
        ) from error
    if not _is_summary(summary):
        raise UnreadableSummaryError(
            f"The XCom '{SUMMARY_KEY}' is not a version 1 summary, or its backend no longer holds it."
        )
    return summary


def _is_summary(value: object) -> bool:
    return isinstance(value, dict) and value.get("version") == 1 and "checks" in value
