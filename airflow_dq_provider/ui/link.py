"""Addresses of the Data Quality pages in Airflow's UI."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import quote

from airflow.providers.common.compat.sdk import BaseOperatorLink, conf

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import BaseOperator, TaskInstanceKey

TASK_TAB = "data-quality"
HEALTH_PAGE = "data-quality-health"
PREFIX = "data-quality"
"""Where the API server serves the pages that Airflow's UI frames."""
CHECKING_TASK_FIELD = "anomalies_path"
"""Unlike a list of class names, this template field also marks users' subclasses of our operators."""


def task_tab_path(dag_id: str, run_id: str, task_id: str, map_index: int | None = None) -> str:
    """The path of a task instance's Data Quality tab, below Airflow's base URL."""
    dag, run, task = (quote(part, safe="") for part in (dag_id, run_id, task_id))
    mapped = "" if map_index is None or map_index < 0 else f"/mapped/{map_index}"
    return f"/dags/{dag}/runs/{run}/tasks/{task}{mapped}/plugin/{TASK_TAB}"


def incident_path(incident_id: int) -> str:
    """The path of an incident's page, below Airflow's base URL."""
    # Airflow 3.1's login would drop a fragment.
    return f"/plugin/{HEALTH_PAGE}?view=/incidents/{incident_id}"


def base_url(fallback: str = "") -> str:
    """Airflow's `[api] base_url`, with no slash at the end."""
    return (conf.get("api", "base_url", fallback=None) or fallback).rstrip("/")


class SourceRecordsLink(BaseOperatorLink):
    """The button on a task instance that opens its Data Quality tab."""

    @property
    def name(self) -> str:
        return "Source Records"

    def get_link(self, operator: BaseOperator, *, ti_key: TaskInstanceKey) -> str:
        return base_url() + task_tab_path(ti_key.dag_id, ti_key.run_id, ti_key.task_id, ti_key.map_index)
