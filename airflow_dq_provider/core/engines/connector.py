"""Finding the database that a source stands for: a URL, a file, a SQLAlchemy engine or a connection."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from airflow_dq_provider.core.engines.descriptor import DatabaseFile, require_file
from airflow_dq_provider.core.engines.registry import BUILT_IN, engine_named
from airflow_dq_provider.core.errors import ConfigurationError

_FILE_SCHEMES = {
    "file",
    "memory",
    "s3",
    "s3a",
    "gs",
    "gcs",
    "az",
    "abfs",
    "abfss",
    "adl",
    "http",
    "https",
    "iceberg",
}


def close(connection: Any) -> None:
    connection.close()


@dataclass(frozen=True)
class Connector:
    """A database reached through a function that gives a DB-API connection."""

    dialect: str
    connect: Callable[[], Any]
    secrets: Sequence[str] = field(default=(), repr=False)
    """Removed from every error message."""
    release: Callable[[Any], object] = close
    """By default the connection is closed, unless it came with uncommitted work."""
    url: str | None = None
    """Where it is. This tells its tables from others of the same name in the results store."""


def connector_of(source: Any, *, writes: bool = False) -> Connector | None:
    """None for files and data frames. A database file is opened read-only, unless the run ``writes``."""
    if isinstance(source, Connector):
        return source
    library = type(source).__module__.lstrip("_").partition(".")[0]
    for engine in BUILT_IN:
        if library == engine.library and (engine.file is None or hasattr(source, "cursor")):
            return Connector(engine.name, lambda: source, release=lambda _: None)
    if hasattr(source, "raw_connection"):
        return _from_sqlalchemy_engine(source)
    if library == "sqlalchemy" and hasattr(source, "drivername"):
        return _from_url(source.render_as_string(hide_password=False), writes)
    if isinstance(source, str) and "://" in source:
        return None if source.partition("://")[0] in _FILE_SCHEMES else _from_url(source, writes)
    if isinstance(source, str | PathLike) and not hasattr(source, "fs"):
        return _from_path(Path(source), writes)
    return None


def _from_path(path: Path, writes: bool) -> Connector | None:
    with suppress(OSError, ValueError), path.open("rb") as file:
        head = file.read(16)
        for engine in BUILT_IN:
            if engine.file and engine.file.starts_like(head):
                return _from_file(engine.name, engine.file, path, writes)
    return None


def _from_file(name: str, file: DatabaseFile, path: Path, writes: bool) -> Connector:
    require_file(path)
    return Connector(name, lambda: file.open(path, writes))


def _from_url(url: str, writes: bool) -> Connector:
    scheme, _, rest = url.partition("://")
    engine = engine_named(scheme.partition("+")[0])
    if engine.file:
        path = Path(rest.partition("?")[0].removeprefix("/").removeprefix("file:"))
        return _from_file(engine.name, engine.file, path, writes)
    engine.session_class()

    import sqlalchemy

    try:
        parsed = sqlalchemy.engine.make_url(url.replace("postgres://", "postgresql://", 1))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        parsed = None
    if parsed is None or "@" in f"{parsed.host}{parsed.database}":
        # Quoting the URL, or trying the host that it seems to name, would give away part of the password.
        raise ConfigurationError("The source is not a valid SQLAlchemy URL; is its password URL-encoded?")

    def connect() -> Any:
        try:
            driver = sqlalchemy.create_engine(parsed, poolclass=sqlalchemy.pool.NullPool).dialect
        except sqlalchemy.exc.NoSuchModuleError as error:
            raise ImportError(error) from None
        if driver.is_async:
            raise ConfigurationError(f"{parsed.drivername} is an async driver; name a synchronous one")
        arguments, keywords = driver.create_connect_args(parsed)
        return driver.connect(*arguments, **keywords)

    return Connector(engine.name, connect, _secrets_of(parsed))


def _from_sqlalchemy_engine(engine: Any) -> Connector:
    from sqlalchemy.pool import StaticPool

    name, secrets = engine_named(engine.dialect.name).name, _secrets_of(engine.url)
    if isinstance(pool := engine.pool, StaticPool):
        # All its users share one connection, and giving that back would roll back what they have written.
        return Connector(name, lambda: pool.connection.get_connection(), secrets, release=lambda _: None)
    borrowed = []

    def connect() -> Any:
        borrowed.append(engine.raw_connection())
        return borrowed[-1].dbapi_connection

    return Connector(name, connect, secrets, release=lambda _: borrowed.pop().close())


def _secrets_of(url: Any) -> list[str]:
    in_query = [str(value) for key, value in url.query.items() if "pass" in key or "token" in key]
    return [url.password or "", *in_query]
