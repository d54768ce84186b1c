"""The engines: our own, and those that other packages add through an entry point."""

from collections.abc import Iterator
from importlib.metadata import entry_points

from airflow_dq_provider.core.engines import (
    bigquery,
    databricks,
    duckdb,
    mysql,
    postgresql,
    snowflake,
    spark,
    sqlite,
    trino,
)
from airflow_dq_provider.core.engines.descriptor import Engine
from airflow_dq_provider.core.errors import ConfigurationError

ENTRY_POINT = "airflow_dq_provider.engines"
BUILT_IN: list[Engine] = [
    each.ENGINE for each in (sqlite, duckdb, postgresql, mysql, trino, spark, snowflake, databricks, bigquery)
]


def engines() -> Iterator[Engine]:
    """Ours come first, so a search that finds one of them never reads the installed packages."""
    yield from BUILT_IN
    for entry_point in entry_points(group=ENTRY_POINT):
        try:
            engine = entry_point.load()
        except ImportError as error:
            raise ConfigurationError(f"The engine {entry_point.value} cannot be imported: {error}") from None
        if not isinstance(engine, Engine):
            raise ConfigurationError(f"{entry_point.value} is registered as an engine, but is no Engine")
        yield engine


def engine_named(name: str) -> Engine:
    for engine in engines():
        if name == engine.name or name in engine.other_names:
            return engine
    known = ", ".join(engine.name for engine in engines())
    raise ConfigurationError(f"Checks cannot run on {name!r}; the engines are {known}")
