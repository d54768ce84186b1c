"""Turns a template into a response, and knows the address of each page."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi.responses import HTMLResponse

from airflow_dq_provider.core.results.html.render import environment
from airflow_dq_provider.core.results.store.views import Run
from airflow_dq_provider.ui.link import PREFIX, base_url
from airflow_dq_provider.ui.outcomes import Instance
from airflow_dq_provider.ui.plots import figures, plots_of

_HEADERS = {
    "Cache-Control": "no-store",  # The pages hold rows of the user's data, and a rerun changes them.
    "Content-Security-Policy": "frame-ancestors 'self'",
}


class Urls:
    """Paths from the root of the host, which hold where Airflow is served below a path."""

    def __init__(self) -> None:
        self.airflow = urlsplit(base_url()).path
        self.root = f"{self.airflow}/{PREFIX}"

    def health(self, **query: object) -> str:
        return self._page([""], query)

    def table(self, series: str, **query: object) -> str:
        return self._page(["tables", series], query)

    def incidents(self, **query: object) -> str:
        return self._page(["incidents"], query)

    def incident(self, number: int) -> str:
        return self._page(["incidents", str(number)], {})

    def dag(self, dag_id: str, **query: object) -> str:
        return self._page(["dags", dag_id], query)

    def run(self, run: Any, **query: object) -> str:
        """:param run: Anything that names a task instance, as a `Run` does."""
        parts = ["dags", run.dag_id, "runs", run.run_id, "tasks", run.task_id]
        return self._page(parts, {"map_index": run.map_index if run.map_index >= 0 else None, **query})

    def version_of(self, instance: Instance, map_index: str) -> str:
        parts = ["dags", instance.dag_id, "version", "runs", instance.run_id, "tasks", instance.task_id]
        return self._page(parts, {"map_index": map_index})

    def in_airflow(self, dag_id: str, run: Run | None = None) -> str:
        """Airflow's own page of a DAG, or of a task instance."""
        parts = ["dags", dag_id]
        if run:
            parts += ["runs", str(run.run_id), "tasks", str(run.task_id)]
            if run.map_index not in (None, -1):
                parts += ["mapped", str(run.map_index)]
        return f"{self.airflow}/{_joined(parts)}"

    def _page(self, parts: list[str], query: dict[str, object]) -> str:
        given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
        return f"{self.root}/{_joined(parts)}?{given}".removesuffix("?")


def page(template: str, status_code: int = 200, /, **values: Any) -> HTMLResponse:
    shared = {"urls": Urls(), "now": datetime.now(UTC), "plots_of": plots_of, "figures": figures}
    text = environment("airflow_dq_provider.ui").get_template(template).render(shared | values)
    return HTMLResponse(text, status_code, headers=_HEADERS)


def _joined(parts: list[str]) -> str:
    return "/".join(quote(part, safe="") for part in parts)
