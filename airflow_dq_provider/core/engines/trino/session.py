"""Running SQL on Trino."""

from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from typing import Any

from airflow_dq_provider.core.basics.times import from_micros
from airflow_dq_provider.core.engines.session import Row, Rowless, Session
from airflow_dq_provider.core.engines.trino.dialect import TrinoDialect
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.columns import ColumnType, Kind
from airflow_dq_provider.core.sql.value import Sql

_STOPPED = ("USER_CANCELED", "ADMINISTRATIVELY_KILLED", "TRANSACTION_ALREADY_ABORTED")
_TOO_LARGE = ("COMPILER_ERROR", "QUERY_EXCEEDED_COMPILER_LIMIT")
_ABOUT_THE_SESSION = (*_STOPPED, *_TOO_LARGE, "PERMISSION_DENIED", "TrinoConnectionError", "HttpError")


class TrinoSession(Session):
    dialect = TrinoDialect()
    max_outputs = 250
    _clock: int | None = None

    def start(self, cleanup: ExitStack) -> None:
        if self.connection.transaction:
            self.holds_callers_work = True
            raise ConfigurationError(
                "Commit first: if a check failed, Trino would abort the connection's open transaction"
            )
        cleanup.callback(self.quietly, self.recover)
        # SET TIME ZONE would take a query to make the client set this same property.
        session = self.connection._client_session
        cleanup.callback(setattr, session, "properties", session.properties)
        session.properties = {**session.properties, "time_zone_id": self.zone.key}

    def is_trouble(self, error: Exception) -> bool:
        name = getattr(error, "error_name", None)
        is_users = getattr(error, "error_type", None) == "USER_ERROR"
        return name in _STOPPED or not (is_users or name in _TOO_LARGE)

    def quotes_no_cell(self, error: Exception) -> bool:
        is_limit = getattr(error, "error_type", None) == "INSUFFICIENT_RESOURCES"
        return is_limit or self.code(error) in _ABOUT_THE_SESSION or super().quotes_no_cell(error)

    def code(self, error: Exception) -> str:
        return getattr(error, "error_name", None) or super().code(error)

    def compile(self, sql: str) -> None:
        super().compile(f"(TYPE VALIDATE) {sql}")

    def recover(self) -> None:
        if self.connection.transaction:
            self.connection.rollback()

    def reason(self, error: Exception) -> str:
        return super().reason(Exception(getattr(error, "message", error)))

    def cursor(self) -> Any:
        return self.connection.cursor(legacy_primitive_types=False)

    def describe(self, source: Sql) -> list[ColumnType]:
        # Any statement takes tens of milliseconds, so this one reads the clock too.
        clock = f"(VALUES {self.dialect.micros(self.dialect.current_instant, Kind.INSTANT)})"
        with self.executing(
            Rowless(f"SELECT * FROM {clock} LEFT JOIN (SELECT * FROM {source} LIMIT 0) ON TRUE")
        ) as cursor:
            [(self._clock, *_)] = cursor.fetchall()
            return [self.dialect.typed(column.name, column.type_code) for column in cursor.description[1:]]

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        schema = self.dialect.literal(wanted[-2].lower()) if len(wanted) > 1 else "CURRENT_SCHEMA"
        catalogue = self.dialect.quote(*wanted[:-2], "information_schema", "tables")
        return self.fetch(f"SELECT table_schema, table_name FROM {catalogue} WHERE table_schema = {schema}")

    def now(self) -> datetime:
        clock, self._clock = self._clock, None
        return super().now() if clock is None else from_micros(clock)
