"""The two pages that Airflow's UI frames as tabs."""

from typing import Annotated
from urllib.parse import quote

from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity
from airflow.api_fastapi.common.db.common import SessionDep
from airflow.api_fastapi.core_api.security import requires_access_dag
from fastapi import Depends, FastAPI, Query
from fastapi.responses import HTMLResponse

from airflow_dq_provider.core.results.html.render import render_notice, render_page, render_trends
from airflow_dq_provider.ui import store

# Plugin routes are anonymous unless they say otherwise, and FastAPI's own would skip this guard.
app = FastAPI(openapi_url=None, dependencies=[Depends(requires_access_dag("GET", DagAccessEntity.XCOM))])


@app.get("/dags/{dag_id}")
def trends(dag_id: str, session: SessionDep, runs: Annotated[int, Query(ge=1, le=200)] = 30) -> HTMLResponse:
    shown, tasks, is_cut = store.read_trends(session, dag_id, runs)
    return _respond(render_trends(dag_id, shown, tasks, is_cut=is_cut))


@app.get("/dags/{dag_id}/runs/{run_id:path}/tasks/{task_id}")
def source_records(
    dag_id: str, run_id: str, task_id: str, session: SessionDep, map_index: str = "", back: bool = False
) -> HTMLResponse:
    # For a task that is not mapped, Airflow's UI leaves the placeholder in the address.
    index = int(map_index) if map_index.isdecimal() and len(map_index) < 10 else -1
    try:
        summary = store.read_summary(session, dag_id, run_id, task_id, index)
    except store.UnreadableSummaryError as error:
        return _respond(render_notice("The summary cannot be read", str(error)), 502)
    if summary is None:
        text = (
            "This task has pushed no data quality summary. It has not finished, it failed before its "
            "checks ran (see its log), or it runs no checks."
        )
        return _respond(render_notice("No summary", text), 404)
    to_trends = "../" * (4 + run_id.count("/")) + quote(dag_id, safe="")
    return _respond(render_page(summary, back_url=to_trends if back else None))


def _respond(page: str, status_code: int = 200) -> HTMLResponse:
    # The pages hold rows of the user's data, and a rerun changes them.
    return HTMLResponse(page, status_code, headers={"Cache-Control": "no-store"})
