"""The list of incidents, the page of one, and what can be done about it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Path, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel

from airflow_dq_provider.core.errors import ConfigurationError, DataQualityError
from airflow_dq_provider.core.results.store import ResultsStore
from airflow_dq_provider.core.results.store.views import Incident
from airflow_dq_provider.ui.access import Viewer, ViewerDep
from airflow_dq_provider.ui.pages import Urls, page
from airflow_dq_provider.ui.results import Results, ResultsDep

MOST_LISTED = 500
RUNS_IN_THE_PLOT = 60

Number = Annotated[int, Path(ge=1, lt=2**31)]

router = APIRouter()


class ActionForm(BaseModel):
    action: Literal["acknowledge", "assign", "mute", "unmute", "accept"]
    token: str = ""
    reason: str = ""
    to: str = ""
    until: str = ""


@router.get("/incidents")
def incidents(viewer: ViewerDep, results: ResultsDep, resolved: bool = False) -> HTMLResponse:
    dag_ids = viewer.readable_dags()
    found = results.from_store(
        lambda store: store.incidents(dag_ids, open_only=not resolved, limit=MOST_LISTED)
    )
    return page("incidents.html", results=results, incidents=found, resolved=resolved, most=MOST_LISTED)


@router.get("/incidents/{number}")
def incident(number: Number, viewer: ViewerDep, results: ResultsDep) -> HTMLResponse:
    return _incident_page(_readable(number, viewer, results), viewer, results)


@router.post("/incidents/{number}")
def act(
    number: Number,
    form: Annotated[ActionForm, Form()],
    viewer: ViewerDep,
    results: ResultsDep,
) -> Response:
    viewer.require_own_form(form.token)
    found = _readable(number, viewer, results)
    viewer.require_edit(str(found.dag_id))
    try:
        _act(results.store(), found.id, viewer.name, form)
    except DataQualityError as error:
        status_code = 400 if isinstance(error, ConfigurationError) else 503
        return _incident_page(found, viewer, results, status_code, str(error), form)
    return RedirectResponse(Urls().incident(found.id), 303)


def _act(store: ResultsStore, number: int, by: str, form: ActionForm) -> None:
    match form.action:
        case "acknowledge":
            store.acknowledge(number, by=by, reason=form.reason)
        case "assign":
            store.assign(number, form.to, by=by, reason=form.reason)
        case "mute":
            store.mute(number, form.until, by=by, reason=form.reason)
        case "unmute":
            store.unmute(number, by=by, reason=form.reason)
        case "accept":
            store.accept(number, by=by, reason=form.reason)


def _readable(number: int, viewer: Viewer, results: Results) -> Incident:
    """One of another DAG looks just like one that does not exist."""
    found = results.from_store(lambda store: store.incident(number))
    if results.store_error:
        raise HTTPException(503, "The results store cannot be read. The API server's log has the cause.")
    if found is None or found.dag_id is None or not viewer.may_read(found.dag_id):
        raise HTTPException(404, f"There is no incident {number} in a DAG that you may read.")
    return found


def _incident_page(
    found: Incident,
    viewer: Viewer,
    results: Results,
    status_code: int = 200,
    refusal: str | None = None,
    refused: ActionForm | None = None,
) -> HTMLResponse:
    return page(
        "incident.html",
        status_code,
        results=results,
        incident=found,
        runs=results.runs_around(found, RUNS_IN_THE_PLOT),
        may_edit=viewer.may_edit(str(found.dag_id)),
        token=viewer.form_token,
        tomorrow=datetime.now(UTC) + timedelta(days=1),
        refusal=refusal,
        typed={refused.action: refused} if refused else {},
    )
