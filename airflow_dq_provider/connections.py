"""Turns Airflow connections and paths into sources that the core can open."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook
from airflow.sdk import ObjectStoragePath

from airflow_dq_provider.core import Connector
from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError

if TYPE_CHECKING:
    from airflow.sdk import Connection


def _connect(hook: Any) -> Any:
    return hook.get_conn()


def _connect_sqlite(hook: Any) -> Any:
    _require_file(hook.get_uri().removeprefix("sqlite:///").partition("?")[0])  # Or SQLite would create it.
    return hook.get_conn()


def _connect_duckdb(hook: Any) -> Any:
    if not (database := hook.get_database()).startswith("md:") and "://" not in database:
        _require_file(database)
    return hook.get_conn()


def _connect_spark(hook: Any) -> Any:
    from pyspark.sql import SparkSession

    return SparkSession.builder.remote(hook.get_connection_url()).create()


def _connect_bigquery(hook: Any) -> Any:
    # The hook's own DB-API connection holds no client, which is what the engine works with.
    return hook.get_client(project_id=hook.project_id, location=hook.location)


def _require_file(path: str) -> None:
    if not Path(path).is_file():
        raise SourceNotFoundError(f"There is no database file at '{path}'.")


@dataclass(frozen=True)
class _ConnectionType:
    dialect: str
    extra: str
    hook: str
    connect: Callable[[Any], Any] = _connect
    hook_params: Mapping[str, Any] = field(default_factory=dict)
    close: str = "close"


_BIGQUERY = _ConnectionType(
    "bigquery",
    "bigquery",
    "google.cloud.hooks.bigquery:BigQueryHook",
    _connect_bigquery,
    {"use_legacy_sql": False},
)
_CONNECTION_TYPES = {
    "sqlite": _ConnectionType("sqlite", "sqlite", "sqlite.hooks.sqlite:SqliteHook", _connect_sqlite),
    "duckdb": _ConnectionType(
        "duckdb", "duckdb", "duckdb.hooks.duckdb:DuckDBHook", _connect_duckdb, {"read_only": True}
    ),
    "postgres": _ConnectionType("postgresql", "postgres", "postgres.hooks.postgres:PostgresHook"),
    "mysql": _ConnectionType("mysql", "mysql", "mysql.hooks.mysql:MySqlHook"),
    "trino": _ConnectionType("trino", "trino", "trino.hooks.trino:TrinoHook"),
    "spark_connect": _ConnectionType(
        "spark", "spark", "apache.spark.hooks.spark_connect:SparkConnectHook", _connect_spark, close="stop"
    ),
    "snowflake": _ConnectionType("snowflake", "snowflake", "snowflake.hooks.snowflake:SnowflakeHook"),
    "databricks": _ConnectionType(
        "databricks", "databricks", "databricks.hooks.databricks_sql:DatabricksSqlHook"
    ),
    "gcpbigquery": _BIGQUERY,
    "google_cloud_platform": _BIGQUERY,
}
_SECRET_EXTRA = re.compile("pass|secret|token|private_key|keyfile_dict", re.IGNORECASE)


def connector_for(conn_id: str, hook_params: Mapping[str, Any] | None = None) -> Connector:
    """Log in through the connection's own hook, so that whatever it supports (IAM, SSL, key pairs) works."""
    connection = _get_connection(conn_id)
    # Redshift also answers to a PostgreSQL connection, but not to PostgreSQL's SQL.
    conn_type = "redshift" if connection.extra_dejson.get("redshift") else connection.conn_type
    if conn_type not in _CONNECTION_TYPES:
        raise ConfigurationError(
            f"The connection '{conn_id}' is of type '{conn_type}', whose SQL is not supported."
            f" The supported types are {', '.join(_CONNECTION_TYPES)}."
        )
    kind = _CONNECTION_TYPES[conn_type]
    try:
        hook_class = resolve_name(f"airflow.providers.{kind.hook}")
    except ImportError as error:
        raise ConfigurationError(
            f"The connection '{conn_id}' needs the '{kind.extra}' extra of airflow-dq-provider ({error})."
        ) from None
    try:
        hook = hook_class(**{**(hook_params or {}), **kind.hook_params, hook_class.conn_name_attr: conn_id})
    except TypeError as error:
        raise ConfigurationError(f"hook_params does not suit {hook_class.__name__}: {error}.") from None
    return Connector(
        kind.dialect, lambda: kind.connect(hook), _secrets(connection), release=methodcaller(kind.close)
    )


def storage_path(path: str | ObjectStoragePath, conn_id: str | None = None) -> str | ObjectStoragePath:
    """A local path as it is; a URL through Airflow's object storage, by its own connection or `conn_id`."""
    if isinstance(path, str) and "://" not in path:
        return path
    url = urlsplit(str(path))
    if url.password:
        raise ConfigurationError("A path must not hold a password: write it as s3://conn_id@bucket/key.")
    conn_id = getattr(path, "conn_id", None) or url.username or conn_id
    if conn_id:
        _get_connection(conn_id)  # Some file systems would fall back to the machine's own login.
    try:
        stored = ObjectStoragePath(path, conn_id=conn_id)
        _ = stored.fs
    except (ImportError, ValueError) as error:
        raise ConfigurationError(
            f"Airflow cannot open {url.scheme}:// paths; is their provider installed? ({error})"
        ) from None
    return stored


def _get_connection(conn_id: str) -> Connection:
    try:
        return BaseHook.get_connection(conn_id)
    except AirflowNotFoundException:
        raise ConfigurationError(f"There is no Airflow connection named '{conn_id}'.") from None


def _secrets(connection: Connection) -> tuple[str, ...]:
    extras = [value for key, value in connection.extra_dejson.items() if _SECRET_EXTRA.search(key)]
    return tuple(value for value in (connection.password, *extras) if value and isinstance(value, str))
