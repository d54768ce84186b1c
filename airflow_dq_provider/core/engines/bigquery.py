"""BigQuery, through google-cloud-bigquery: a client, or the DB-API connection that holds one."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from decimal import Decimal
from typing import Any, ClassVar

from google.cloud import bigquery

from airflow_dq_provider.core.engines.arithmetic import ArithmeticEngine
from airflow_dq_provider.core.engines.base import BATCH_ROWS, Row
from airflow_dq_provider.core.engines.dialect import BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind, Relation

_FAULTS_OF_THE_STATEMENT = {"invalid", "invalidQuery", "notFound", "accessDenied", "resourcesExceeded"}
# The API still names types as legacy SQL did.
_TYPE_NAMES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_MICROS = "UNIX_MICROS(TIMESTAMP({0}, 'UTC'))"


class BigQuery(ArithmeticEngine):
    name = "bigquery"
    sqlglot_dialect = "bigquery"
    billed_by_scan = True
    current_instant = "CURRENT_TIMESTAMP()"
    kinds: ClassVar = {
        "timestamp": Kind.INSTANT,
        "datetime": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "int64": Kind.INTEGER,
        "(big)?numeric": Kind.DECIMAL,
        "float64": Kind.FLOAT,
        "string": Kind.TEXT,
        "bool": Kind.BOOLEAN,
    }
    conversions: ClassVar = {
        "bytes": "TO_HEX({0})",
        "array|struct|json|geography|range": "IF({0} IS NULL, NULL, TO_JSON_STRING({0}))",
    }

    text_escapes = BACKSLASH_ESCAPES
    count_where = "COUNTIF({0})"
    integer_sum = "SUM(CAST({0} AS NUMERIC))"
    float_sum = two_part_sum("COALESCE(SAFE_CAST({0} AS NUMERIC), 0)", "CAST({0} AS FLOAT64)")
    # An outer join needs an = between its sides.
    same = "COALESCE('=' || CAST({0} AS STRING), '') = COALESCE('=' || CAST({1} AS STRING), '')"
    as_integer = as_small_integer = "SAFE_CAST({0} AS INT64)"
    as_wide_number = "CAST({0} AS BIGNUMERIC)"
    divide_whole = "DIV({0}, {1})"
    modulo = "MOD({0}, {1})"
    is_nan = "IS_NAN({0})"
    parse_number = "SAFE_CAST({0} AS FLOAT64)"
    as_text = "CAST({0} AS STRING)"
    exact_text = "COLLATE({0}, '')"
    regex_search = "REGEXP_CONTAINS({0}, {1})"
    regex_lookaround = False
    wall_clock_literal = "DATETIME '{0}'"
    instant_literal = "TIMESTAMP '{0}+00:00'"
    parses_short_times = False
    parse_wall_clock = "SAFE_CAST({0} AS DATETIME)"
    date_to_wall_clock = "CAST({0} AS DATETIME)"
    time_as_text: ClassVar = {Kind.INSTANT: "(CAST(DATETIME({0}, 'UTC') AS STRING) || 'Z')"}
    epoch_micros = _MICROS
    instant_epoch_micros = "UNIX_MICROS({0})"
    instant_from_micros = "SAFE.TIMESTAMP_MICROS({0})"
    offset_micros = "(" + _MICROS.format("DATETIME(TIMESTAMP_MICROS({0}), {1})") + " - {0})"

    def start(self, cleanup: ExitStack) -> None:
        self._client = getattr(self.connection, "_client", self.connection)
        if not isinstance(self._client, bigquery.Client):
            given = type(self.connection).__name__
            raise ConfigurationError(f"BigQuery needs a google.cloud.bigquery.Client, not a {given}")

    def quote(self, *parts: str) -> str:
        return ".".join("`" + self.text_literal(part)[1:-1].replace("`", r"\`") + "`" for part in parts)

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> str:
        # Bare digits with a point are a float here.
        if kind in FLOAT_KINDS or (number == number.to_integral_value() and abs(number) < 2**63):
            return super().number_literal(number, kind)
        return (
            f"BIGNUMERIC '{number:f}'" if abs(number) < 10**38 else super().number_literal(number, Kind.FLOAT)
        )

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

    def describe(self, source: str) -> list[Column]:
        with self.guarded():
            return self._columns(self._submit(f"SELECT * FROM {source}", dry_run=True).schema)

    def _columns(self, schema: Sequence[Any]) -> list[Column]:
        types = ["ARRAY" if field.mode == "REPEATED" else field.field_type for field in schema]
        return [
            self.typed_column(field.name, _TYPE_NAMES.get(name, name))
            for field, name in zip(schema, types, strict=True)
        ]

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        # Even a dry run is refused on a table that requires a partition filter.
        path = self._full_path(parts)
        with self.guarded():
            table = self._client.get_table(".".join(path))
        key = table.table_constraints and table.table_constraints.primary_key
        columns, alias = self._columns(table.schema), self.quote(path[-1])
        return Relation(
            name, f"{self.quote(*path)} AS {alias}", alias, columns, key.columns if key else (), costly=True
        )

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
