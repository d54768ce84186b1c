"""Trino, through its Python client."""

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

ENGINE = Engine(
    "trino",
    f"{__name__}.session:TrinoSession",
    hooks={"trino": Hook("airflow.providers.trino.hooks.trino:TrinoHook", "trino")},
)
