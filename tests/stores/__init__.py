"""Every engine that the conformance suite runs on."""

from tests.stores import bigquery, embedded, files, lake, mysql, postgresql, snowflake, spark, trino

STORES = {
    "sqlite": embedded.SQLite,
    "duckdb": embedded.DuckDB,
    "parquet": embedded.Parquet,
    "csv": files.Csv,
    "jsonl": files.JsonLines,
    "pandas": files.Pandas,
    "polars": files.Polars,
    "arrow": files.Arrow,
    "delta": lake.Delta,
    "iceberg": lake.Iceberg,
    "postgresql": postgresql.PostgreSQL,
    "mariadb": mysql.MariaDB,
    "mysql": mysql.MySQL,
    "trino": trino.Trino,
    "spark": spark.Spark,
    "databricks": spark.Databricks,
    "snowflake": snowflake.Snowflake,
    "bigquery": bigquery.BigQuery,
}
