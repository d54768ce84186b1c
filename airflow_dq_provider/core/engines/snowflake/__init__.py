"""Snowflake, through snowflake-connector-python."""

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

ENGINE = Engine(
    "snowflake",
    f"{__name__}.session:SnowflakeSession",
    hooks={"snowflake": Hook("airflow.providers.snowflake.hooks.snowflake:SnowflakeHook", "snowflake")},
)
