"""The tabs of a DAG and of a task instance, each with the small answer that tells it when to reload."""

from collections.abc import Sequence

from airflow.api_fastapi.common.db.common import SessionDep
from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import HTMLResponse, PlainTextResponse

from airflow_dq_provider.core.results.html.render import summary_values
from airflow_dq_provider.ui.access import ViewerDep
from airflow_dq_provider.ui.dags import read_outlines
from airflow_dq_provider.ui.outcomes import Instance, outcome_of
from airflow_dq_provider.ui.pages import Urls, page
from airflow_dq_provider.ui.results import ResultsDep
from airflow_dq_provider.ui.routes.paging import PageNumber, RunCount, plotted
from airflow_dq_provider.ui.task_instances import instances_in_run, last_ending, read_pushed

_TASK = "/runs/{run_id:path}/tasks/{task_id}"


def _require_read(dag_id: str, viewer: ViewerDep) -> None:
    viewer.require_read(dag_id)


router = APIRouter(prefix="/dags/{dag_id}", dependencies=[Depends(_require_read)])


@router.get("")
def dag_tab(
    dag_id: str, session: SessionDep, results: ResultsDep, runs: RunCount = 30, number: PageNumber = 1
) -> HTMLResponse:
    version = dag_version(dag_id, session)
    return page(
        "dag.html", dag_id=dag_id, version=version, **plotted(results.tasks([dag_id]), results, number, runs)
    )


@router.get("/version", response_class=PlainTextResponse)
def dag_version(dag_id: str, session: SessionDep) -> str:
    return str(last_ending(session, dag_id))


@router.get("/version" + _TASK, response_class=PlainTextResponse)
def task_version(dag_id: str, run_id: str, task_id: str, session: SessionDep, map_index: str = "") -> str:
    return _version(_chosen(instances_in_run(session, dag_id, run_id, task_id), map_index))


@router.get(_TASK)
def task_tab(
    dag_id: str,
    run_id: str,
    task_id: str,
    session: SessionDep,
    results: ResultsDep,
    map_index: str = "",
    back: str = "",
) -> HTMLResponse:
    """:param back: `dag`, or the series of the table's page, from which a plot led here."""
    instances = instances_in_run(session, dag_id, run_id, task_id)
    instance = _chosen(instances, map_index)
    stored = results.from_store(lambda store: store.run(dag_id, run_id, task_id, _index(map_index)))
    if instance is None:
        if stored is None:
            raise HTTPException(404, "Airflow has no such task instance, and no results store has its run.")
        return page("stored_run.html", run=stored, back=back)

    outcome = outcome_of(instance, read_pushed(session, [instance])[instance.key])
    if outcome.report is None and stored and stored.results and instance.is_in(stored):
        return page("stored_run.html", run=stored, back=back)
    values = {
        "instance": instance,
        # Airflow names no iteration for the tab of a task in a loop.
        "iterations": instances if _index(map_index) < 0 < instance.map_index or back == "loop" else [],
        "outcome": outcome,
        "series": stored.series if stored else None,
        "version": _version(instance),
        "map_index": map_index,
        "back": back,
    }
    if outcome.report is None:
        dag = read_outlines(session, [dag_id]).get(dag_id)
        if dag and task_id in dag.task_ids and task_id not in dag.checking_tasks:
            return page("notice.html", title="No checks", text="This task runs no data quality checks.")
        return page("no_summary.html", **values)
    incidents = {each.name: each.incident_id for each in stored.results} if stored else {}
    incident_urls = {name: Urls().incident(number) for name, number in incidents.items() if number}
    return page("task.html", **values, **summary_values(outcome.report), incident_urls=incident_urls)


def _index(map_index: str) -> int:
    """For a task that is not mapped, Airflow's UI leaves its placeholder in the address."""
    return int(map_index) if map_index.isdecimal() and len(map_index) < 10 else -1


def _chosen(instances: Sequence[Instance], map_index: str) -> Instance | None:
    """With no index, the only instance, or a loop's latest."""
    index = _index(map_index)
    return next((each for each in reversed(instances) if index in (-1, each.map_index)), None)


def _version(instance: Instance | None) -> str:
    return (
        f"{instance.map_index} {instance.try_number} {instance.state} {instance.ended_at}" if instance else ""
    )
