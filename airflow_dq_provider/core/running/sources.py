"""Opening whatever the caller passed as ``source``."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.engines import engine_class
from airflow_dq_provider.core.errors import (
    CheckError,
    ConfigurationError,
    DataQualityError,
    ReadAgain,
    SourceError,
    SourceNotFoundError,
)

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Engine

T = TypeVar("T")
_FILE_SCHEMES = {"file", "memory", "s3", "s3a", "gs", "gcs", "az", "abfs", "abfss", "adl", "http", "https"}
_DIALECT_ALIASES = {"postgres": "postgresql", "mariadb": "mysql"}


@dataclass(frozen=True)
class Connector:
    """A database reached through a function that gives a DB-API connection."""

    dialect: str
    connect: Callable[[], Any]
    secrets: Sequence[str] = field(default=(), repr=False)
    """Removed from every error message."""
    release: Callable[[Any], object] = lambda connection: connection.close()


@contextmanager
def open_engine(source: object, options: Options, cancellation: Cancellation) -> Iterator[Engine]:
    zone = ZoneInfo(options.timezone)
    with ExitStack() as cleanup:
        if connector := _connector_for(source):
            if options.file_options:
                raise ConfigurationError("file_options is for files, and this source is a database")
            kind = engine_class(connector.dialect)
            engine = kind(_connect(connector, cleanup), zone, cancellation, connector.secrets)
            engine.second_connection = lambda: _connected(connector, engine.connection)
        else:
            from airflow_dq_provider.core.files.session import Files

            engine = Files(source, options.file_options or {}, zone, cancellation)
        try:
            engine.start(cleanup)
        except CheckError as error:
            raise SourceError(f"Could not start a read-only session on {engine.name}: {error}") from None
        yield engine


@contextmanager
def _connected(connector: Connector, first: Any) -> Iterator[Any]:
    second = connector.connect()
    if second is first:
        raise SourceError("The source gives the same connection every time")
    try:
        yield second
    finally:
        connector.release(second)


def patiently(source: object, attempt: Callable[[object], T]) -> T:
    """Start again each time that a file turns out to be other than its first rows suggested."""
    while True:
        try:
            return attempt(source)
        except ReadAgain as again:
            source = again.source


def _connect(connector: Connector, cleanup: ExitStack) -> Any:
    try:
        connection = connector.connect()
    except DataQualityError:
        raise
    except ImportError as error:
        raise ConfigurationError(f"The driver for {connector.dialect} is not installed: {error}") from None
    except Exception as error:
        reason = scrub(first_line(error), connector.secrets)
        raise SourceError(f"Could not connect to {connector.dialect}: {reason}") from None

    @cleanup.callback
    def release() -> None:
        with suppress(Exception):  # Closing a connection that is lost must not hide why it was lost.
            connector.release(connection)

    return connection


def _connector_for(source: Any) -> Connector | None:
    """None for files and data frames."""
    library = type(source).__module__.lstrip("_").partition(".")[0]
    if isinstance(source, Connector):
        return source
    if library in ("duckdb", "sqlite3") and hasattr(source, "cursor"):
        return Connector(library.removesuffix("3"), lambda: source, release=lambda _: None)
    if library == "pyspark":
        return Connector("spark", lambda: source, release=lambda _: None)
    if hasattr(source, "raw_connection"):
        return _engine_connector(source)
    if library == "sqlalchemy" and hasattr(source, "drivername"):
        return _url_connector(source.render_as_string(hide_password=False))
    if isinstance(source, str) and "://" in source:
        return None if source.partition("://")[0] in _FILE_SCHEMES else _url_connector(source)
    if isinstance(source, str | PathLike) and not hasattr(source, "fs"):
        return _database_file(Path(source))
    return None


def _database_file(path: Path, dialect: str | None = None) -> Connector | None:
    if dialect is None:
        with suppress(OSError, ValueError), path.open("rb") as file:
            head = file.read(16)
            dialect = "sqlite" if head.startswith(b"SQLite format 3") else "duckdb" * (head[8:12] == b"DUCK")
    elif not path.is_file():
        raise SourceNotFoundError(f"There is no {dialect} database at '{path}'")
    if not dialect:
        return None
    return Connector(dialect, lambda: engine_class(dialect).open_file(path))


def _url_connector(url: str) -> Connector | None:
    scheme, _, rest = url.partition("://")
    backend = scheme.partition("+")[0]
    if backend in ("sqlite", "duckdb"):
        # Through SQLAlchemy, a mistyped path would be created as an empty database.
        return _database_file(Path(rest.partition("?")[0].removeprefix("/").removeprefix("file:")), backend)
    dialect = _DIALECT_ALIASES.get(backend, backend)
    engine_class(dialect)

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

    return Connector(dialect, connect, _secrets_of(parsed))


def _engine_connector(engine: Any) -> Connector:
    borrowed = []

    def connect() -> Any:
        borrowed.append(engine.raw_connection())
        return borrowed[-1].dbapi_connection

    dialect = _DIALECT_ALIASES.get(engine.dialect.name, engine.dialect.name)
    return Connector(dialect, connect, _secrets_of(engine.url), release=lambda _: borrowed.pop().close())


def _secrets_of(url: Any) -> list[str]:
    in_query = [str(value) for key, value in url.query.items() if "pass" in key or "token" in key]
    return [url.password or "", *in_query]
