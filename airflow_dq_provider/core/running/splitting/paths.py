"""Publishing both parts as files. DuckDB writes them, and they take their places only once both are whole."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from airflow_dq_provider.core.basics.formulas import FORMULA, FORMULA_START
from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN
from airflow_dq_provider.core.config.outputs import Outputs
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.files.locations import Location, without_secrets
from airflow_dq_provider.core.files.staging import staged, writing
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.running.splitting.copying import copy, set_aside, write_parquet
from airflow_dq_provider.core.running.splitting.labels import Counts, Labels
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, coalesce, when
from airflow_dq_provider.core.sql.value import Sql, aliased, output_names, sql

_FORMATS = {".parquet": "parquet", ".csv": "csv", ".jsonl": "json", ".ndjson": "json"}


class Part(NamedTuple):
    location: Location
    format: str
    columns: dict[str, Sql]


class Paths:
    def __init__(self, labels: Labels, outputs: Outputs) -> None:
        self._labels, self._session = labels, labels.scan.session
        places = map(Location.of, (outputs.valid_path, outputs.rejected_path))
        valid, rejected = ((each, _FORMATS[Path(each.name).suffix.lower()]) for each in places)
        self._valid = Part(*valid, {each.name: self._typed(each, valid[1]) for each in labels.columns})
        self._rejected = Part(*rejected, self._rejected_columns(rejected[1]))

    def publish(self, counts: Counts) -> None:
        self._refuse_to_blank_values()
        both = (self._valid, self._rejected)
        # The files are put in place in reverse order, so whoever finds the valid one finds both.
        with ExitStack() as files:
            local = []
            for part in both:
                files.enter_context(writing(part.location.name))
                local.append(files.enter_context(staged(part.location)))
            queries = self._queries(files)
            counts.confirm([self._copy(*each) for each in zip(queries, both, local, strict=True)])

    def _copy(self, query: Sql, part: Part, path: Path) -> int:
        if part.format == "parquet":
            return write_parquet(self._session, query, path)
        return copy(self._session, query, path, part.format)

    def _queries(self, cleanup: ExitStack) -> list[Sql]:
        labels = self._labels
        # A database's view or query may give other rows each time.
        ties = labels.numbers_copies and not labels.table.relation.location
        if ties or not isinstance(self._session, Workspace):
            return self._queries_on_one_labelling(cleanup)
        # A file may have been replaced, so a valid row is put to every check again.
        return [
            labels.select(self._valid.columns, labels.is_valid),
            labels.select(self._rejected.columns, labels.as_measured().is_rejected),
        ]

    def _queries_on_one_labelling(self, cleanup: ExitStack) -> list[Sql]:
        """Both read a scratch file, in which each row has its label."""
        labels, dialect = self._labels, self._labels.dialect
        values = list(
            dict.fromkeys(
                [labels.failed_checks, *self._valid.columns.values(), *self._rejected.columns.values()]
            )
        )
        name_of = dict(zip(values, output_names(len(values), "c"), strict=True))
        path = Path(cleanup.enter_context(TemporaryDirectory(prefix="dq-")), "labelled")
        source = set_aside(self._session, labels.scan.select(aliased(values, "c"), labels.is_either), path)
        return [
            dialect.select(
                [
                    sql("{} AS {}", name_of[value], dialect.quote(name))
                    for name, value in part.columns.items()
                ],
                source,
                sql(test, name_of[labels.failed_checks]),
            )
            for part, test in ((self._valid, "{} IS NULL"), (self._rejected, "{} IS NOT NULL"))
        ]

    # Cells

    def _typed(self, column: Column, format: str) -> Sql:
        """A text file's cell stays as it is written, unless the format has types and the source had none."""
        if column.verbatim and _needs_types(column, format):
            return column.sql
        return self._verbatim(column, format)

    def _verbatim(self, column: Column, format: str) -> Sql:
        if column.verbatim is None:
            return self._labels.as_stored(column)
        text, is_native = column.verbatim
        if format == "json" and is_native:
            return coalesce(when(is_native, sql("TRY_CAST({} AS JSON)", text)), sql("TO_JSON({})", text))
        return text

    def _rejected_columns(self, format: str) -> dict[str, Sql]:
        labels = self._labels
        columns = {
            each.name: self._verbatim(each, format) for each in labels.columns
        } | labels.as_measured().added
        if format != "csv":
            return columns
        return {
            f"'{name}" if re.match(FORMULA, name) else name: _guarded(labels.dialect, value)
            for name, value in columns.items()
        }

    def _refuse_to_blank_values(self) -> None:
        """Where ``types`` says that a column holds numbers, a word in it would be written as NULL."""
        labels = self._labels
        doubtful = {
            column.name: unreadable
            for column in labels.columns
            if column.verbatim and _needs_types(column, self._valid.format)
            if (unreadable := labels.table.values(column).unreadable) and unreadable is not NEVER
        }
        if not doubtful:
            return
        counters = aliased([labels.dialect.count_where(each) for each in doubtful.values()], "m")
        [found] = self._session.fetch(labels.scan.select(counters, labels.is_valid))
        for name, count in zip(doubtful, found, strict=True):
            if count:
                raise ConfigurationError(
                    f"In {count} valid rows '{name}' is not of its type, and would be written as NULL."
                    " Add a check that rejects those rows, such as isType, or write CSV"
                )


def _needs_types(column: Column, format: str) -> bool:
    return format == "parquet" or (format == "json" and not (column.verbatim and column.verbatim.is_native))


def _guarded(dialect: Dialect, value: Sql) -> Sql:
    text = dialect.as_text(value)
    is_formula = all_of(
        dialect.search(text, f"^{FORMULA_START}"), sql("NOT {}", dialect.spells(text, NUMBER_PATTERN))
    )
    return coalesce(when(is_formula, dialect.concat(dialect.literal("'"), text)), text)


def refuse_overlap(files: Mapping[str, Any], sessions: Sequence[Session]) -> None:
    places = {}
    for argument, path in files.items():
        with writing(without_secrets(str(path))):
            places[argument] = place = Location.of(path)
        if any(session.reads(place.file_system, place.path) for session in sessions):
            raise ConfigurationError(f"{argument} would write to {place.name}, which the run reads")
    if len({place.absolute for place in places.values()}) < len(places):
        raise ConfigurationError(f"{' and '.join(places)} must be different files")
