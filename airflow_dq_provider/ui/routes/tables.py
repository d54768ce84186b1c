"""The health of every table, and the page of one."""

from collections import Counter
from dataclasses import asdict, replace
from math import ceil
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import HTMLResponse

from airflow_dq_provider.ui.access import ViewerDep
from airflow_dq_provider.ui.health import WORST_FIRST, TableFilter
from airflow_dq_provider.ui.pages import page
from airflow_dq_provider.ui.results import ResultsDep
from airflow_dq_provider.ui.routes.tabs import RunCount

TABLES_ON_A_PAGE = 100
INCIDENTS_OF_A_TABLE = 20

router = APIRouter()


@router.get("/")
def health(
    viewer: ViewerDep,
    results: ResultsDep,
    chosen: Annotated[TableFilter, Depends()],
    number: Annotated[int, Query(alias="page", ge=1)] = 1,
) -> HTMLResponse:
    tables = results.tables(viewer.readable_dags())
    of_any_status = list(filter(replace(chosen, status="").admits, tables))
    found = list(filter(chosen.admits, of_any_status))
    page_count = max(ceil(len(found) / TABLES_ON_A_PAGE), 1)
    number = min(number, page_count)
    return page(
        "health.html",
        results=results,
        tables=found[(number - 1) * TABLES_ON_A_PAGE : number * TABLES_ON_A_PAGE],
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
        page_number=number,
        page_count=page_count,
    )


@router.get("/tables/{series}")
def table(series: str, viewer: ViewerDep, results: ResultsDep, runs: RunCount = 30) -> HTMLResponse:
    found = next((each for each in results.tables(viewer.readable_dags()) if series in each.series), None)
    if found is None:
        raise HTTPException(404, "No DAG that you may read checks this table any more.")
    incidents = results.from_store(
        lambda store: store.incidents(series_ids=found.series, open_only=False, limit=INCIDENTS_OF_A_TABLE)
    )
    return page(
        "table.html",
        results=results,
        table=found,
        timelines=results.of_series(found.series, runs),
        incidents=incidents,
        runs=runs,
    )
