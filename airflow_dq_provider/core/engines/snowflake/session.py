"""Running SQL on Snowflake."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress

from snowflake.connector.constants import FIELD_ID_TO_NAME

from airflow_dq_provider.core.engines.session import Row, Session
from airflow_dq_provider.core.engines.snowflake.dialect import SnowflakeDialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Sql

_TROUBLE = ("08", "57")  # The connection; a cancelled statement, a time limit or no warehouse.


class SnowflakeSession(Session):
    dialect = SnowflakeDialect()
    set_zone = "ALTER SESSION SET TIMEZONE ="
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        [(_, before, *_)] = self.fetch("SHOW PARAMETERS LIKE 'TIMEZONE'")
        self.switch_zone(before, cleanup)

    def interrupt(self) -> None:
        # A cursor learns its query's id only when the query is done.
        self.cursor().execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({int(self.connection.session_id)})")

    def is_trouble(self, error: Exception) -> bool:
        return str(getattr(error, "sqlstate", "")).startswith(_TROUBLE) or super().is_trouble(error)

    def reason(self, error: Exception) -> str:
        # The first line says only "SQL compilation error", and the second what it is.
        return super().reason(Exception(str(error).replace("\n", " ", 1)))

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.guarded(), self.cursor() as cursor:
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
            rows = self.fetch(f"SHOW PRIMARY KEYS IN TABLE {self.dialect.quote(*parts)}")
        except CheckError:  # It is a view.
            return ()
        return [name for _, name in sorted((row[5], row[4]) for row in rows)]

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        catalogue = self.dialect.quote(*map(str.upper, wanted[:-2]), "INFORMATION_SCHEMA", "TABLES")
        here = " WHERE table_schema = CURRENT_SCHEMA()" if len(wanted) == 1 else ""
        return self.fetch(f"SELECT table_schema, table_name FROM {catalogue}{here}")
