"""Running SQL on Snowflake."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from snowflake.connector.constants import FIELD_ID_TO_NAME

from airflow_dq_provider.core.basics.reasons import one_line
from airflow_dq_provider.core.engines.driver import NO_ROWS, Row, Rowless, StatementError
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.engines.snowflake.dialect import SnowflakeDialect
from airflow_dq_provider.core.errors import CheckError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Sql

_TROUBLE = ("08", "57")  # The connection; a cancelled statement, a time limit or no warehouse.
_HIDDEN_OR_MISSING = re.compile("(Object|Table|View) '.*' does not exist or not authorized")


class SnowflakeSession(Session):
    dialect = SnowflakeDialect()
    set_zone = "ALTER SESSION SET TIMEZONE ="
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        [(_, before, *_)] = self.fetch(Rowless("SHOW PARAMETERS LIKE 'TIMEZONE'"))
        self.switch_zone(before, cleanup)

    def interrupt(self) -> None:
        # A cursor learns its query's id only when the query is done.
        self.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self.connection.session_id)})")

    def is_trouble(self, error: Exception) -> bool:
        return str(getattr(error, "sqlstate", "")).startswith(_TROUBLE) or super().is_trouble(error)

    def quotes_no_cell(self, error: Exception) -> bool:
        return self.is_trouble(error)

    def code(self, error: Exception) -> str:
        number = getattr(error, "errno", None)
        return f"error {number:06}" if isinstance(number, int) and number > 0 else super().code(error)

    def reason(self, error: Exception) -> str:
        # The first line may say no more than "SQL compilation error".
        return one_line(str(error))

    def compile(self, sql: str) -> None:
        with self.cursor() as cursor:
            cursor.describe(sql)

    def unknown_table(self, name: str, failure: StatementError, hint: str) -> SourceError:
        """Snowflake does not say which it is. A table may be yet to come, where its schema is in sight."""
        if _HIDDEN_OR_MISSING.search(str(failure)):
            return SourceNotFoundError(f"The table '{name}' is missing or hidden ({failure}){hint}")
        return super().unknown_table(name, failure, hint)

    def is_missing(self, failure: StatementError) -> bool:
        return "not authorized" not in str(failure) and super().is_missing(failure)

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.guarded(NO_ROWS), self.cursor() as cursor:
            described = cursor.describe(f"SELECT * FROM {source}")
        columns = []
        for each in described:
            name = FIELD_ID_TO_NAME[each.type_code]
            as_declared = {
                "FIXED": f"NUMBER({each.precision},{each.scale})",
                "REAL": "FLOAT",
                "TEXT": "VARCHAR",
            }
            columns.append(self.dialect.typed(each.name, as_declared.get(name, name)))
        return columns

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        with suppress(CheckError):
            return super()._table_relation(name, parts)
        # A name that was created without quotes is kept in upper case.
        return super()._table_relation(
            name, [part if f'"{part}"' in name else part.upper() for part in parts]
        )

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        try:
            rows = self.fetch(Rowless(f"SHOW PRIMARY KEYS IN TABLE {self.dialect.quote(*parts)}"))
        except CheckError:  # It is a view.
            return ()
        return [name for _, name in sorted((row[5], row[4]) for row in rows)]

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        catalogue = self.dialect.quote(*map(str.upper, wanted[:-2]), "INFORMATION_SCHEMA", "TABLES")
        here = " WHERE table_schema = CURRENT_SCHEMA()" if len(wanted) == 1 else ""
        return self.fetch(f"SELECT table_schema, table_name FROM {catalogue}{here}")
