"""BigQuery, through google-cloud-bigquery: a client, or the DB-API connection that holds one."""

import json
from typing import Any

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

# A connection that is shared with tasks that load tables may say where their results go.
_ABOUT_A_DESTINATION = {
    *("destinationTable", "createDisposition", "writeDisposition", "schemaUpdateOptions"),
    *("timePartitioning", "rangePartitioning", "clustering", "allowLargeResults"),
}


def _connect(hook: Any) -> Any:
    from google.cloud.bigquery import QueryJobConfig

    # The hook's own DB-API connection holds no client, which is what the session works with.
    client = hook.get_client(project_id=hook.project_id, location=hook.location)
    client.default_query_job_config = QueryJobConfig.from_api_repr(_job_settings(hook))
    return client


def _job_settings(hook: Any) -> dict[str, Any]:
    """The hook applies these to its own cursors' jobs, and not to a client's."""
    settings = _as_dict(hook.api_resource_configs)
    query = {
        key: value for key, value in settings.get("query", {}).items() if key not in _ABOUT_A_DESTINATION
    }
    labels = _as_dict(hook.labels) | settings.get("labels", {})
    return {**settings, "labels": labels, "query": {"priority": hook.priority or "INTERACTIVE", **query}}


def _as_dict(setting: Any) -> dict[str, Any]:
    """The connection's form keeps it as JSON text."""
    return dict((json.loads(setting or "{}") if isinstance(setting, str) else setting) or {})


_HOOK = Hook(
    "airflow.providers.google.cloud.hooks.bigquery:BigQueryHook",
    "bigquery",
    _connect,
    params={"use_legacy_sql": False},
)

ENGINE = Engine(
    "bigquery",
    f"{__name__}.session:BigQuerySession",
    hooks={"gcpbigquery": _HOOK, "google_cloud_platform": _HOOK},
)
