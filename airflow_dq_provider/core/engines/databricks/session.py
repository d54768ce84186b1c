"""Running SQL on a Databricks warehouse."""

from contextlib import ExitStack

from airflow_dq_provider.core.engines.databricks.dialect import DatabricksDialect
from airflow_dq_provider.core.engines.spark.session import SparkSQLSession
from airflow_dq_provider.core.sql.columns import ColumnType
from airflow_dq_provider.core.sql.value import Sql


class DatabricksSession(SparkSQLSession):
    dialect = DatabricksDialect()
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        [(before,)] = self.fetch("SELECT CURRENT_TIMEZONE()")
        self.switch_zone(before, cleanup)

    def describe(self, source: Sql) -> list[ColumnType]:
        rows = self.fetch(f"DESCRIBE QUERY SELECT * FROM {source}")
        return [self.dialect.typed(name, type_name) for name, type_name, _ in rows]
