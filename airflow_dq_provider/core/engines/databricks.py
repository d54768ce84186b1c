"""Databricks SQL warehouses, through databricks-sql-connector. The SQL is Spark's."""

from contextlib import ExitStack

from airflow_dq_provider.core.engines.spark import SparkSQL
from airflow_dq_provider.core.sql.columns import Column


class Databricks(SparkSQL):
    name = "databricks"
    sqlglot_dialect = "databricks"
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        [(before,)] = self.fetch("SELECT CURRENT_TIMEZONE()")
        self.switch_zone("SET TIME ZONE", before, cleanup)

    def describe(self, source: str) -> list[Column]:
        rows = self.fetch(f"DESCRIBE QUERY SELECT * FROM {source}")
        return [self.typed_column(name, type_name) for name, type_name, _ in rows]
