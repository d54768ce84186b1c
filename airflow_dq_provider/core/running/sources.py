"""Opening a session on whatever the caller passed as ``source``."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.engines.connector import Connector, close, connector_of
from airflow_dq_provider.core.engines.registry import engine_named
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import (
    CheckError,
    ConfigurationError,
    DataQualityError,
    SourceError,
)


@contextmanager
def open_session(
    source: object, options: Options, cancellation: Cancellation, *, writes: bool = False
) -> Iterator[Session]:
    """For a run that ``writes`` tables, the session is a ``Writer``."""
    try:
        with ExitStack() as cleanup:
            session = _session_on(source, options, cancellation, cleanup, writes)
            session.parameters = options.parameters or {}
            try:
                session.start(cleanup)
            except CheckError as error:
                raise SourceError(f"Could not start a read-only session on {session.name}: {error}") from None
            yield session
    except DataQualityError as error:
        error.__context__ = None  # ``from None`` only hides the driver's error, which may quote a cell.
        raise


def _session_on(
    source: object, options: Options, cancellation: Cancellation, cleanup: ExitStack, writes: bool
) -> Session:
    zone = ZoneInfo(options.timezone)
    connector = connector_of(source, writes=writes)
    if connector is None and writes:
        raise ConfigurationError("A file or data frame has no tables: give valid_path and rejected_path")
    if connector is None:
        from airflow_dq_provider.core.files.session import Files

        return Files(source, options, zone, cancellation)
    if options.file_options:
        raise ConfigurationError("file_options is for files, and this source is a database")
    kind = engine_named(connector.dialect).session_class(writes=writes)
    session = kind(_connect(connector), zone, cancellation, connector.secrets)
    session.second_connection = lambda: _connected(connector, session.connection)

    @cleanup.callback
    def release() -> None:
        if not (session.holds_callers_work and connector.release is close):
            # Closing a connection that is lost must not hide why it was lost.
            session.quietly(connector.release, session.connection)

    return session


@contextmanager
def _connected(connector: Connector, first: Any) -> Iterator[Any]:
    second = connector.connect()
    if second is first:
        raise SourceError("The source gives the same connection every time")
    try:
        yield second
    finally:
        connector.release(second)


def _connect(connector: Connector) -> Any:
    try:
        return connector.connect()
    except DataQualityError:
        raise
    except ImportError as error:
        raise ConfigurationError(f"The driver for {connector.dialect} is not installed: {error}") from None
    except Exception as error:
        reason = scrub(first_line(error), connector.secrets)
        raise SourceError(f"Could not connect to {connector.dialect}: {reason}") from None
