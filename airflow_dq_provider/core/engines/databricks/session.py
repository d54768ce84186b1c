"""Running SQL on a Databricks warehouse."""

from contextlib import ExitStack, closing

from airflow_dq_provider.core.engines.databricks.dialect import DatabricksDialect
from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.spark.session import SparkSQLSession
from airflow_dq_provider.core.sql.columns import ColumnType
from airflow_dq_provider.core.sql.value import Sql


class DatabricksSession(SparkSQLSession):
    dialect = DatabricksDialect()
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        # Rows that come by way of pandas have None in the place of NaN.
        through_arrow = getattr(self.connection, "disable_pandas", False)
        cleanup.callback(setattr, self.connection, "disable_pandas", through_arrow)
        self.connection.disable_pandas = True
        [(before,)] = self.fetch(Rowless("SELECT CURRENT_TIMEZONE()"))
        self.switch_zone(before, cleanup)

    def compile(self, sql: str) -> None:
        # EXPLAIN gives a failure as a row of text.
        with closing(self.cursor()) as cursor:
            cursor.execute(f"DESCRIBE QUERY {sql}")

    def describe(self, source: Sql) -> list[ColumnType]:
        rows = self.fetch(Rowless(f"DESCRIBE QUERY SELECT * FROM {source}"))
        return [self.dialect.typed(name, type_name) for name, type_name, _ in rows]
