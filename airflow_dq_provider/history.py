"""Summaries in XCom: this run's goes in, earlier runs' come out.

A task cannot list its DAG's runs, and `get_previous_dagrun` knows only those with a logical date. So each
summary has a small bookmark beside it. One request brings every earlier bookmark, and only the summaries
that are wanted are then read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowSensorTimeout, AirflowTaskTimeout, redact

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.errors import DataQualityError

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

SUMMARY_KEY = "dq_summary"
ERROR_KEY = "dq_error"

# A check that this many earlier summaries lack is new, and no reason to read all the rest.
_ABSENCES_OF_A_NEW_CHECK = 20


def push_summary(context: Context, summary: Mapping[str, Any]) -> dict[str, Any]:
    """Add the run to the summary, push it, and return it."""
    task = context["ti"]
    time, run_id = _place_in_order(context)
    map_index = _map_index(context)
    bookmark = {"run_id": run_id, "time": format_instant(time)}
    run = {"dag_id": task.dag_id, "task_id": task.task_id, "map_index": map_index}
    pushed = {**summary, "run": {**run, **bookmark, "try_number": task.try_number}}
    task.xcom_push(SUMMARY_KEY, pushed)
    task.xcom_push(_bookmark_key(map_index), bookmark)
    return pushed


@contextmanager
def pushing_errors(context: Context) -> Iterator[None]:
    """Leave in XCom why a task ended without a verdict, since a DAG callback is given no exception."""
    try:
        yield
    except (DataQualityError, AirflowSensorTimeout, AirflowTaskTimeout) as error:
        context["ti"].xcom_push(ERROR_KEY, redact(str(error)))
        raise


def earlier_summaries(
    context: Context, task_id: str | None = None, map_index: int | None = None
) -> Iterator[dict[str, Any]]:
    """A task's summaries from the runs before this one, newest first, each read only when it is asked for.

    Runs are ordered by their logical date or, where they have none, by `run_after`.

    :param task_id: Another task of this DAG, as a DAG callback needs. By default the context's own.
    :param map_index: Which instance of a mapped task, or -1. By default the context's own.
    """
    task = context["ti"]
    task_id = task_id or task.task_id
    map_index = _map_index(context) if map_index is None else map_index
    found = task.xcom_pull(task_ids=task_id, key=_bookmark_key(map_index), include_prior_dates=True)
    bookmarks = found if isinstance(found, list) else [found]  # Airflow unwraps a list of one.
    places = {(datetime.fromisoformat(mark["time"]), mark["run_id"]) for mark in bookmarks if mark}
    this_run = _place_in_order(context)
    for _, run_id in sorted((place for place in places if place < this_run), reverse=True):
        if summary := task.xcom_pull(task_ids=task_id, key=SUMMARY_KEY, run_id=run_id, map_indexes=map_index):
            yield summary


def baseline_summaries(context: Context, needed: Mapping[str, int]) -> list[dict[str, Any]]:
    """Enough earlier summaries for each named check to have its number of good runs, without their rows.

    The search goes past any number of failures: a lasting fault must not turn into "no history" and pass.
    """
    wanted = {name: count for name, count in needed.items() if count}
    patience = dict.fromkeys(wanted, _ABSENCES_OF_A_NEW_CHECK)
    earlier = earlier_summaries(context)
    summaries = []
    while wanted and (summary := next(earlier, None)):
        checks = {check["name"]: check for check in summary["checks"] if check["name"] in wanted}
        summaries.append({**summary, "checks": [{**c, "record_anomalies": []} for c in checks.values()]})
        for name in list(wanted):
            if name not in checks:
                patience[name] -= 1
            elif checks[name]["status"] == "passed" and checks[name]["observed"] is not None:
                wanted[name] -= 1
            if not (wanted[name] and patience[name]):
                del wanted[name]
    return summaries


def _place_in_order(context: Context) -> tuple[datetime, str]:
    run = context["dag_run"]
    return run.logical_date or run.run_after, run.run_id


def _map_index(context: Context) -> int:
    index = context["ti"].map_index
    return -1 if index is None else index


def _bookmark_key(map_index: int) -> str:
    # Airflow answers for all map indexes at once, so only a key of its own keeps an instance's request small.
    return "dq_run" if map_index < 0 else f"dq_run_{map_index}"
