"""The application behind the pages, which Airflow's UI shows in frames."""

from airflow.api_fastapi.core_api.security import get_user
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from airflow_dq_provider.ui.pages import page
from airflow_dq_provider.ui.routes import incidents, tables, tabs

_TITLES = {401: "Not logged in", 403: "Not allowed", 404: "Not found", 503: "Not available"}

# Plugin routes are anonymous unless they say otherwise, and FastAPI's own would skip this guard.
app = FastAPI(openapi_url=None, dependencies=[Depends(get_user)])
for module in (tables, incidents, tabs):
    app.include_router(module.router)


@app.exception_handler(HTTPException)
def refusal(request: Request, error: HTTPException) -> HTMLResponse:
    text = "Reload the page to log in to Airflow again." if error.status_code == 401 else error.detail
    return page("notice.html", error.status_code, title=_TITLES.get(error.status_code, "Refused"), text=text)


@app.exception_handler(RequestValidationError)
def bad_address(request: Request, error: RequestValidationError) -> HTMLResponse:
    first = error.errors()[0]
    return page("notice.html", 422, title="Refused", text=f"{first['loc'][-1]}: {first['msg']}")
