"""Databricks SQL warehouses, through databricks-sql-connector. The SQL is Spark's."""

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

ENGINE = Engine(
    "databricks",
    f"{__name__}.session:DatabricksSession",
    hooks={
        "databricks": Hook(
            "airflow.providers.databricks.hooks.databricks_sql:DatabricksSqlHook", "databricks"
        )
    },
)
