"""Jobs on BigQuery."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from google.cloud import bigquery

from airflow_dq_provider.core.basics.reasons import one_line
from airflow_dq_provider.core.engines.bigquery.dialect import BigQueryDialect
from airflow_dq_provider.core.engines.driver import BATCH_ROWS, NO_ROWS, Row, StatementError
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Sql

_FAULTS_OF_THE_STATEMENT = {"invalid", "invalidQuery", "notFound", "accessDenied", "resourcesExceeded"}
_ABOUT_THE_SESSION = {
    *("accessDenied", "notFound", "billingNotEnabled", "stopped", "timeout", "backendError"),
    *("bytesBilledLimitExceeded", "quotaExceeded", "rateLimitExceeded", "resourcesExceeded"),
}
# The API still names types as legacy SQL did.
_TYPE_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}


class BigQuerySession(Session):
    dialect = BigQueryDialect()
    set_zone = "SET @@time_zone ="
    billed_by_scan = True

    def start(self, cleanup: ExitStack) -> None:
        self._client = getattr(self.connection, "_client", self.connection)
        if not isinstance(self._client, bigquery.Client):
            given = type(self.connection).__name__
            raise ConfigurationError(f"BigQuery needs a google.cloud.bigquery.Client, not a {given}")
        if destination := getattr(self._client.default_query_job_config, "destination", None):
            raise ConfigurationError(f"The client's default job settings would overwrite {destination}")

    def is_trouble(self, error: Exception) -> bool:
        return self.code(error) not in _FAULTS_OF_THE_STATEMENT

    def quotes_no_cell(self, error: Exception) -> bool:
        return self.code(error) in _ABOUT_THE_SESSION or super().quotes_no_cell(error)

    def code(self, error: Exception) -> str:
        return _detail(error, "reason") or super().code(error)

    def reason(self, error: Exception) -> str:
        # Without this, the message would start with the address of the request.
        return one_line(_detail(error, "message") or super().reason(error))

    def is_missing(self, failure: StatementError) -> bool:
        return failure.code == "notFound"

    def compile(self, sql: str) -> None:
        self._submit(sql, dry_run=True)

    def _submit(self, sql: str, *, dry_run: bool = False) -> Any:
        """The client fills in its other defaults, such as labels and the cap on bytes billed."""
        usual = getattr(self._client.default_query_job_config, "connection_properties", ())
        properties = [each for each in usual if each.key != "time_zone"]
        properties.append(bigquery.ConnectionProperty("time_zone", self.zone.key))
        settings = bigquery.QueryJobConfig(
            use_legacy_sql=False, connection_properties=properties, dry_run=dry_run
        )
        self.running_cursor = self._client.query(sql, settings, job_retry=None)
        return self.running_cursor

    def fetch(self, sql: str) -> Sequence[Row]:
        return [row for batch in self.stream(sql) for row in batch]

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        with self.guarded(sql):
            for page in self._submit(sql).result(page_size=BATCH_ROWS, job_retry=None).pages:
                self.cancellation.raise_if_requested()
                if batch := [row.values() for row in page]:
                    yield batch

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.guarded(NO_ROWS):
            return self._columns(self._submit(f"SELECT * FROM {source}", dry_run=True).schema)

    def _columns(self, schema: Sequence[Any]) -> list[ColumnType]:
        types = ["ARRAY" if field.mode == "REPEATED" else field.field_type for field in schema]
        return [
            self.dialect.typed(field.name, _TYPE_NAMES.get(name, name))
            for field, name in zip(schema, types, strict=True)
        ]

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        # Even a dry run is refused on a table that requires a partition filter.
        path = self._full_path(parts)
        with self.guarded(NO_ROWS):
            table = self._client.get_table(".".join(path))
        key = table.table_constraints and table.table_constraints.primary_key
        source = self.dialect.table_alias(self.dialect.quote(*path), self.dialect.quote(path[-1]))
        relation = self.relation(name, source, path[-1], self._columns(table.schema))
        pseudo_columns = self.relation(name, source, path[-1], self._partition_columns(table)).columns
        return replace(relation, key=key.columns if key else (), pseudo_columns=pseudo_columns)

    def _partition_columns(self, table: Any) -> list[ColumnType]:
        """Those of a table that is partitioned by the time at which its rows arrived."""
        partitioning = table.time_partitioning
        if partitioning is None or partitioning.field:
            return []
        time = self.dialect.typed("_PARTITIONTIME", "TIMESTAMP")
        return [time, self.dialect.typed("_PARTITIONDATE", "DATE")] if partitioning.type_ == "DAY" else [time]

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        *dataset, _ = self._full_path(wanted)
        with self.guarded(NO_ROWS):
            return [(dataset[-1], table.table_id) for table in self._client.list_tables(".".join(dataset))]

    def _full_path(self, parts: Sequence[str]) -> list[str]:
        path = ".".join(parts).split(".")  # One pair of backticks may hold the whole name.
        if len(path) > 1:
            return path
        dataset = getattr(self._client.default_query_job_config, "default_dataset", None)
        if dataset is None:
            raise ConfigurationError(f"Name the table with its dataset, as in 'sales.{path[0]}'")
        return [dataset.project, dataset.dataset_id, *path]


def _detail(error: Exception, name: str) -> str | None:
    details = (each.get(name) for each in getattr(error, "errors", ()) if isinstance(each, dict))
    return next(filter(None, details), None)
