"""The health of every table, and the page of one."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import HTMLResponse

from airflow_dq_provider.ui.access import ViewerDep
from airflow_dq_provider.ui.health import WORST_FIRST, TableFilter, by_table
from airflow_dq_provider.ui.pages import page
from airflow_dq_provider.ui.results import ResultsDep
from airflow_dq_provider.ui.routes.paging import PageNumber, RunCount, paged, plotted

TABLES_ON_A_PAGE = 100
INCIDENTS_OF_A_TABLE = 20

router = APIRouter()


@router.get("/")
def health(
    viewer: ViewerDep,
    results: ResultsDep,
    chosen: Annotated[TableFilter, Depends()],
    number: PageNumber = 1,
) -> HTMLResponse:
    tables = by_table(results.tasks(viewer.readable_dags()))
    of_any_status = list(filter(replace(chosen, status="").admits, tables))
    return page(
        "health.html",
        results=results,
        tables=paged(list(filter(chosen.admits, of_any_status)), number, TABLES_ON_A_PAGE),
        any_table=bool(tables),
        total=len(of_any_status),
        tally=Counter(status for status in WORST_FIRST for each in of_any_status if each.has_status(status)),
        open_incidents=sum(len(table.incidents) for table in tables),
        chosen=asdict(chosen),
        menus={
            "assignee": sorted({name for table in tables for name in table.assignees}),
            "tag": sorted({name for table in tables for name in table.tags}),
            "dag": sorted({name for table in tables for name in table.dag_ids}),
        },
    )


@router.get("/tables/{series}")
def table(
    series: str, viewer: ViewerDep, results: ResultsDep, runs: RunCount = 30, number: PageNumber = 1
) -> HTMLResponse:
    tables = by_table(results.tasks(viewer.readable_dags()))
    found = next((each for each in tables if series in each.series), None)
    if found is None:
        raise HTTPException(404, "No DAG that you may read checks this table any more.")
    incidents = results.from_store(
        lambda store: store.incidents(series_ids=found.series, open_only=False, limit=INCIDENTS_OF_A_TABLE)
    )
    return page("table.html", table=found, incidents=incidents, **plotted(found.tasks, results, number, runs))
