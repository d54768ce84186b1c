"""BigQuery, through google-cloud-bigquery: a client, or the DB-API connection that holds one."""

from typing import Any

from airflow_dq_provider.core.engines.descriptor import Engine, Hook


def _connect(hook: Any) -> Any:
    # The hook's own DB-API connection holds no client, which is what the session works with.
    return hook.get_client(project_id=hook.project_id, location=hook.location)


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
