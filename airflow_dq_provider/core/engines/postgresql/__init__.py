"""PostgreSQL, through psycopg 3 or psycopg2."""

from airflow_dq_provider.core.engines.descriptor import Engine, Hook

ENGINE = Engine(
    "postgresql",
    f"{__name__}.session:PostgreSQLSession",
    other_names=["postgres"],
    hooks={"postgres": Hook("airflow.providers.postgres.hooks.postgres:PostgresHook", "postgres")},
    writer=f"{__name__}.writer:PostgreSQLWriter",
)
