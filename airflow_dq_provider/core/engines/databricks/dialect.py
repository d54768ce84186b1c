"""Spark's SQL, as Databricks takes it."""

from airflow_dq_provider.core.engines.spark.dialect import SparkDialect
from airflow_dq_provider.core.sql.fragments import Syntax


class DatabricksDialect(SparkDialect):
    name = "databricks"
    syntax = Syntax("databricks")
