"""Bringing a store's tables to this release's version, once, however many tasks start together."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.results.store.errors import StoreError
from airflow_dq_provider.core.results.store.tables import VERSION, VERSION_TABLE

_POSTGRESQL_LOCK = int.from_bytes(b"dq_store")
_MYSQL_LOCK = "dq_store_migration"
_ALEMBIC_LOCK = Lock()  # Alembic keeps the running migration in global variables.


def stored_version(connection: Connection) -> str | None:
    """None where no migration has finished. A store of a later release is refused."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return None
    version: str | None = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if version is not None and not (version.isdecimal() and int(version) <= int(VERSION)):
        raise StoreError(
            f"The results store has schema version {version}, from a newer release of airflow-dq-provider."
            f" This one knows versions up to {VERSION}: upgrade it"
        )
    return version


def migrate(connection: Connection, wait_seconds: int) -> None:
    """The connection is in a write transaction, which on SQLite is the lock."""
    from alembic.command import upgrade
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    with _alone(connection, wait_seconds), _ALEMBIC_LOCK:
        if stored_version(connection) != VERSION:
            upgrade(config, VERSION)


@contextmanager
def _alone(connection: Connection, wait_seconds: int) -> Iterator[None]:
    """Each lock ends with its connection, so a task that is killed leaves none behind."""
    if connection.dialect.name == "sqlite":
        yield
    elif connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_POSTGRESQL_LOCK})")
        yield
    else:
        if not connection.scalar(sa.select(sa.func.get_lock(_MYSQL_LOCK, wait_seconds))):
            raise StoreError(f"Another task has been setting up the results store for {wait_seconds} seconds")
        try:
            yield
            connection.exec_driver_sql("COMMIT")  # The next in line must see the new version.
        finally:
            connection.scalar(sa.select(sa.func.release_lock(_MYSQL_LOCK)))
