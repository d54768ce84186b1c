"""Jobs on BigQuery."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from google.cloud import bigquery

from airflow_dq_provider.core.engines.bigquery.dialect import BigQueryDialect
from airflow_dq_provider.core.engines.session import BATCH_ROWS, Row, Session
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Sql

_FAULTS_OF_THE_STATEMENT = {"invalid", "invalidQuery", "notFound", "accessDenied", "resourcesExceeded"}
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

    def is_trouble(self, error: Exception) -> bool:
        reasons = {each.get("reason") for each in getattr(error, "errors", ()) if isinstance(each, dict)}
        return not reasons & _FAULTS_OF_THE_STATEMENT

    def reason(self, error: Exception) -> str:
        # Without this, the message would start with the address of the request.
        details = [each.get("message") for each in getattr(error, "errors", ()) if isinstance(each, dict)]
        return super().reason(Exception(next(filter(None, details), error)))

    def _submit(self, sql: str, *, dry_run: bool = False) -> Any:
        zone = bigquery.ConnectionProperty("time_zone", self.zone.key)
        settings = bigquery.QueryJobConfig(
            use_legacy_sql=False, connection_properties=[zone], dry_run=dry_run
        )
        self.running_cursor = self._client.query(sql, settings, job_retry=None)
        return self.running_cursor

    def fetch(self, sql: str) -> Sequence[Row]:
        return [row for batch in self.stream(sql) for row in batch]

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        with self.guarded():
            for page in self._submit(sql).result(page_size=BATCH_ROWS, job_retry=None).pages:
                self.cancellation.raise_if_requested()
                if batch := [row.values() for row in page]:
                    yield batch

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.guarded():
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
        with self.guarded():
            table = self._client.get_table(".".join(path))
        key = table.table_constraints and table.table_constraints.primary_key
        source = self.dialect.table_alias(self.dialect.quote(*path), self.dialect.quote(path[-1]))
        relation = self.relation(name, source, path[-1], self._columns(table.schema))
        return replace(relation, key=key.columns if key else ())

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        *dataset, _ = self._full_path(wanted)
        with self.guarded():
            return [(dataset[-1], table.table_id) for table in self._client.list_tables(".".join(dataset))]

    def _full_path(self, parts: Sequence[str]) -> list[str]:
        path = ".".join(parts).split(".")  # One pair of backticks may hold the whole name.
        if len(path) > 1:
            return path
        dataset = getattr(self._client.default_query_job_config, "default_dataset", None)
        if dataset is None:
            raise ConfigurationError(f"Name the table with its dataset, as in 'sales.{path[0]}'")
        return [dataset.project, dataset.dataset_id, *path]
