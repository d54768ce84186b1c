"""Registers the Data Quality page and tabs with Airflow."""

from typing import Any
from urllib.parse import quote

from airflow.providers.common.compat.sdk import AirflowPlugin

from airflow_dq_provider.ui.link import CHECKING_TASK_FIELD, HEALTH_PAGE, PREFIX, TASK_TAB

_SHIELD = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="{}" stroke="{}" stroke-width="2"'
    ' stroke-linecap="round" stroke-linejoin="round">'
    '<path d="M12 2.5l8 3v6c0 4.6-3.1 8.2-8 10-4.9-1.8-8-5.4-8-10v-6z"/>'
    '<path d="M8.5 12l2.5 2.5 4.5-5"/></svg>'
)


async def app(scope: Any, receive: Any, send: Any) -> None:
    """Every Airflow process loads plugins, so the API server's modules are imported only on a request."""
    from airflow_dq_provider.ui import routes

    await routes.app(scope, receive, send)


class DataQualityPlugin(AirflowPlugin):
    name = "data_quality"
    fastapi_apps = [{"name": "Data Quality", "app": app, "url_prefix": f"/{PREFIX}"}]  # noqa: RUF012
    # The addresses are relative so that they hold where Airflow is served below a path.
    external_views = [  # noqa: RUF012
        {
            "name": "Data Quality",
            "destination": "nav",
            "url_route": HEALTH_PAGE,
            "href": PREFIX + "/",
            "nav_top_level": True,
            "icon": "data:image/svg+xml," + quote(_SHIELD.format("#fff", "#1e293b")),
            "icon_dark_mode": "data:image/svg+xml," + quote(_SHIELD.format("none", "#f1f5f9")),
        },
        {
            "name": "Data Quality",
            "destination": "task_instance",
            "url_route": TASK_TAB,
            "href": PREFIX + "/dags/{DAG_ID}/runs/{RUN_ID}/tasks/{TASK_ID}?map_index={MAP_INDEX}",
            "applies_to": {"task.template_fields": [CHECKING_TASK_FIELD]},
        },
        {
            "name": "Data Quality",
            "destination": "dag",
            "url_route": f"{TASK_TAB}-trends",
            "href": PREFIX + "/dags/{DAG_ID}",
        },
    ]
