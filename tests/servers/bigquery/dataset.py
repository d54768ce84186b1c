"""The one dataset's tables, and the rules that BigQuery adds to GoogleSQL's for a query on them."""

import re

from zetasql.core.exceptions import ServerError

from tests.servers.bigquery import encoding
from tests.servers.bigquery.googlesql import GoogleSql, StoppedError

PROJECT, DATASET = "project-1", "sales"
MAX_QUERY_CHARACTERS = 1_024_000
_PSEUDO_COLUMNS = ("_PARTITIONTIME", "_PARTITIONDATE")
_RESERVED_PREFIXES = ("_PARTITION", "_TABLE_", "_FILE_")
_IGNORES_CASE = {"id": 1, "value": {"string_value": "und:ci"}}  # Annotation 1 is the collation.
_QUALIFIER_OR_TEXT = re.compile(
    rf"""(?P<qualifier>(?<![\w.])(?:`?{PROJECT}`?\.)?(?:{DATASET}|`{DATASET}`)\.(?=`?(?P<table>\w+)))
    | '(?:\\.|[^'\\])*' | "(?:\\.|[^"\\])*" | `(?:\\.|[^`\\])*` | (?:--|\#)[^\n]* | /\*.*?\*/""",
    re.VERBOSE | re.DOTALL,
)


class ServiceError(Exception):
    """A refusal, with one of the reasons that BigQuery documents."""

    def __init__(self, reason, message):
        super().__init__(message)
        self.details = {"reason": reason, "message": message}
        self.status = 404 if reason == "notFound" else 400


class Dataset:
    def __init__(self):
        self.googlesql = GoogleSql()
        self._tables = {}
        self._keys = {}

    def create_table(self, name, query, *, primary_key=(), ignore_case=()):
        """A column named ``_PARTITIONTIME`` or ``_PARTITIONDATE`` becomes a pseudo-column."""
        table = self._evaluate(self.googlesql.run, query, "UTC")
        for column in table.columns:
            column.is_pseudo_column = column.name in _PSEUDO_COLUMNS
            if column.name in ignore_case:
                column.annotation_map.annotations.add(**_IGNORES_CASE)
        self._tables[name], self._keys[name] = table, primary_key

    def list_tables(self, dataset):
        if dataset != DATASET:
            raise ServiceError("notFound", f"Not found: Dataset {PROJECT}:{dataset}")
        return [{"tableReference": _reference(name)} for name in self._tables]

    def get_table(self, dataset, name):
        columns = self._find(f"{dataset}.{name}").columns
        resource = {"tableReference": _reference(name), "schema": encoding.schema(columns)}
        if any(column.is_pseudo_column for column in columns):
            resource["timePartitioning"] = {"type": "DAY"}
        if self._keys[name]:
            resource["tableConstraints"] = {"primaryKey": {"columns": list(self._keys[name])}}
        return resource

    def query(self, sql, zone, *, dry_run):
        """The result's schema and rows."""
        if len(sql) > MAX_QUERY_CHARACTERS:
            raise ServiceError("invalid", f"The query is too large: {len(sql):,} characters, of 1,024K")
        result = self._evaluate(self.googlesql.describe if dry_run else self.googlesql.run, sql, zone)
        for column in result.columns:
            if column.name.upper().startswith(_RESERVED_PREFIXES):
                raise ServiceError("invalidQuery", f'Invalid field name "{column.name}"')
        types = [column.type for column in result.columns]
        return encoding.schema(result.columns), [encoding.row(row.cell, types) for row in result.rows]

    def _evaluate(self, evaluate, sql, zone):
        try:
            paths = self.googlesql.tables_in(sql)
            tables = {path[-1]: self._find(".".join(path)) for path in paths}
            return evaluate(_unqualified(sql, {path[-1] for path in paths if path[1:]}), tables, zone)
        except ServerError as error:
            raise ServiceError("invalidQuery", error.message) from None
        except StoppedError:
            raise ServiceError("stopped", "Job execution was cancelled") from None

    def _find(self, path):
        # Unlike GoogleSQL's own catalogue, BigQuery's tells upper case from lower.
        *qualifiers, name = path.split(".")
        if qualifiers not in ([], [DATASET], [PROJECT, DATASET]) or name not in self._tables:
            raise ServiceError("notFound", f"Not found: Table {path}")
        return self._tables[name]


def _reference(name):
    return {"projectId": PROJECT, "datasetId": DATASET, "tableId": name}


def _unqualified(sql, tables):
    """Drop the project and dataset before these tables: ``zetasql`` holds rows only at its catalogue's top.

    Nothing else in a statement is changed.
    """
    return _QUALIFIER_OR_TEXT.sub(lambda found: "" if found["table"] in tables else found[0], sql)
