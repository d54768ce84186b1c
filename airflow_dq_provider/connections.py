"""Turns Airflow connections and paths into sources that the core can open."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook
from airflow.sdk import ObjectStoragePath

from airflow_dq_provider.core import Connector
from airflow_dq_provider.core.engines.descriptor import Engine, Hook
from airflow_dq_provider.core.engines.registry import engines
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.table.sources import Reference

if TYPE_CHECKING:
    from airflow.sdk import Connection


_SECRET_EXTRA = re.compile("pass|secret|token|private_key|keyfile_dict", re.IGNORECASE)


def connector_for(
    conn_id: str, hook_params: Mapping[str, Any] | None = None, *, writes: bool = False
) -> Connector:
    """Log in through the connection's own hook, so that whatever it supports (IAM, SSL, key pairs) works."""
    connection = _get_connection(conn_id)
    engine, kind = _engine_for(connection)
    hook = hook_for(connection, hook_params, writes=writes)
    return Connector(
        engine.name,
        lambda: kind.connect(hook),
        _secrets(connection),
        release=kind.release,
        url=f"connection://{conn_id}",
    )


def hook_for(
    connection: Connection, hook_params: Mapping[str, Any] | None = None, *, writes: bool = False
) -> Any:
    """The hook that runs SQL, which for Google and Databricks is not the connection type's own."""
    conn_id, (_, kind) = connection.conn_id, _engine_for(connection)
    try:
        hook_class = resolve_name(kind.path)
    except ImportError as error:
        lacking = f"the '{kind.extra}' extra of airflow-dq-provider" if kind.extra else kind.path
        raise ConfigurationError(f"The connection '{conn_id}' needs {lacking} ({error}).") from None
    read_only = {} if writes else kind.params
    try:
        return hook_class(**{**(hook_params or {}), **read_only, hook_class.conn_name_attr: conn_id})
    except TypeError as error:
        raise ConfigurationError(f"hook_params does not suit {hook_class.__name__}: {error}.") from None


def reference_source(reference: Reference) -> object:
    """The source that a check's `ref_conn_id` and `ref_path` name."""
    if reference.path is None:
        return connector_for(str(reference.conn_id))
    return storage_path(reference.path, reference.conn_id)


def _engine_for(connection: Connection) -> tuple[Engine, Hook]:
    # Redshift also answers to a PostgreSQL connection, but not to PostgreSQL's SQL.
    conn_type = "redshift" if connection.extra_dejson.get("redshift") else str(connection.conn_type)
    for engine in engines():
        if conn_type in engine.hooks:
            return engine, engine.hooks[conn_type]
    supported = ", ".join(name for engine in engines() for name in engine.hooks)
    raise ConfigurationError(
        f"The connection '{connection.conn_id}' is of type '{conn_type}', whose SQL is not supported."
        f" The supported types are {supported}."
    )


def storage_path(path: str | ObjectStoragePath, conn_id: str | None = None) -> str | ObjectStoragePath:
    """A local path as it is; a URL through Airflow's object storage, by its own connection or `conn_id`."""
    if isinstance(path, str) and ("://" not in path or path.startswith("iceberg://")):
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
