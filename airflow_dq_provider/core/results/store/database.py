"""Transactions on the store's database, whose errors come out as ``StoreError`` with no password."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection, Engine

from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store.address import read_address, secrets_of
from airflow_dq_provider.core.results.store.errors import StoreError
from airflow_dq_provider.core.results.store.migrating import migrate, stored_version
from airflow_dq_provider.core.results.store.tables import VERSION

CONNECT_SECONDS = 10
WAIT_SECONDS = 60
"""For a lock, or for a server that has gone silent. A store in trouble must not hold a task for ever."""


class Database:
    def __init__(self, address: object, *, create: bool) -> None:
        self._url = read_address(address)
        self._backend = self._url.get_backend_name()
        self.path = Path(str(self._url.database)) if self._backend == "sqlite" else None
        self._may_create = create
        self._engine: Engine | None = None
        self._opening = Lock()

    def reading(self) -> AbstractContextManager[Connection]:
        """Every statement sees the same moment."""
        return self._transaction(self._open(), writes=False)

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing. A statement that follows a lock sees what the lock's last holder wrote."""
        return self._transaction(self._open(), writes=True)

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()

    def _open(self) -> Engine:
        with self._opening:
            if self._engine is None:
                engine = self._create_engine()
                try:
                    self._set_up(engine)
                finally:
                    engine.dispose()
                self._engine = engine
            return self._engine

    def _set_up(self, engine: Engine) -> None:
        if self.path and not self.path.exists():
            self._require_permission_to_create()
            with self._plain_errors():
                self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction(engine, writes=False) as connection:
            version = stored_version(connection)
            if version is None and self.path and sa.inspect(connection).get_table_names():
                raise ConfigurationError(
                    f"{self.path} holds other tables, and may be data that is checked."
                    " A SQLite results store needs a file of its own"
                )
        if version is None:
            self._require_permission_to_create()
        if version != VERSION:
            with self._transaction(engine, writes=True) as connection:
                migrate(connection, WAIT_SECONDS)

    def _require_permission_to_create(self) -> None:
        if not self._may_create:
            raise StoreError(
                f"There is no results store in {self.path or 'that database'}: no run has used it"
            )

    def _create_engine(self) -> Engine:
        try:
            dialect: Any = self._url.get_dialect()
            if dialect.is_async:
                raise ConfigurationError(f"{self._url.drivername} is an async driver; name a synchronous one")
            defaults = _driver_arguments(dialect.driver)
            return sa.create_engine(
                self._url,
                future=True,
                hide_parameters=True,
                pool_pre_ping=True,
                connect_args={name: value for name, value in defaults.items() if name not in self._url.query},
            )
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            raise ConfigurationError(f"The driver for the results store is not installed: {error}") from None
        except (sa.exc.ArgumentError, TypeError, ValueError) as error:
            raise ConfigurationError(
                f"The results store's URL has a bad option: {self._reason(error)}"
            ) from None

    @contextmanager
    def _transaction(self, engine: Engine, *, writes: bool) -> Iterator[Connection]:
        with self._plain_errors(), self._connect(engine) as connection:
            if self._backend != "sqlite":
                connection.execution_options(
                    isolation_level="READ COMMITTED" if writes else "REPEATABLE READ"
                )
            with connection.begin():
                if self._backend == "sqlite":
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
                elif self._backend == "postgresql":
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
                yield connection

    def _connect(self, engine: Engine) -> Connection:
        try:
            return engine.connect()
        except Exception as error:  # Drivers answer a bad option with TypeError, among others.
            raise StoreError(f"Could not connect to the results store: {self._reason(error)}") from None

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (sa.exc.SQLAlchemyError, OSError) as error:
            raise StoreError(f"Could not use the results store: {self._reason(error)}") from None

    def _reason(self, error: Exception) -> str:
        reason = scrub(first_line(getattr(error, "orig", None) or error), secrets_of(self._url))
        return f"{reason} ({self.path})" if self.path else reason


def _driver_arguments(driver: str) -> dict[str, Any]:
    libpq = {
        "connect_timeout": CONNECT_SECONDS,
        "tcp_user_timeout": WAIT_SECONDS * 1000,
        "keepalives_idle": 30,
    }
    mysql = {"connect_timeout": CONNECT_SECONDS, "read_timeout": 2 * WAIT_SECONDS, "charset": "utf8mb4"}
    by_driver: dict[str, dict[str, Any]] = {
        "pysqlite": {"timeout": WAIT_SECONDS},
        "psycopg2": libpq,
        # Behind PgBouncer, a prepared statement would be looked for on another server connection.
        "psycopg": {**libpq, "prepare_threshold": None},
        "mysqldb": mysql,
        "pymysql": mysql,
        "mysqlconnector": {"connection_timeout": CONNECT_SECONDS},
    }
    return by_driver.get(driver, {})
