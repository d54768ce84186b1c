"""Reading every Record Anomaly, a batch at a time and column by column."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_dq_provider.core.running.records import Case, RecordReader
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import aliased

if TYPE_CHECKING:
    from airflow_dq_provider.core.running.run import Run


class Layout(NamedTuple):
    holds_integers: dict[str, bool]
    """For each field that any check's rows show."""
    located: bool


class Batch(NamedTuple):
    check: str
    messages: list[str]
    columns: dict[str, list[Any]]
    locations: dict[str, list[Any]]


def layout_of(run: Run, cases: Sequence[Case]) -> Layout:
    table = run.table
    names = [*run.key_columns, *(name for case in cases for name in case.shown), *run.source_columns]
    as_text = {
        name for case in cases for name, values in case.shown.items() if values.column.kind is Kind.TEXT
    }

    def holds_integers(name: str) -> bool:
        column = table.column(name)
        sound = not (
            column.stored or column.unreadable or re.search("(?i)huge|ubig|unsigned", column.type_name)
        )
        return column.kind is Kind.INTEGER and sound and name not in table.masked | as_text

    return Layout({name: holds_integers(name) for name in names}, located=bool(table.relation.located_sql))


def stream_batches(run: Run, cases: Sequence[Case]) -> Generator[Batch]:
    for case in cases:
        run.progress(f"Exporting {case.violations:,} anomalies of {case.name}")
        reader = RecordReader([case], cut=False)
        statement = run.table.scan.select(aliased(reader.outputs, "c"), case.condition)
        for rows in run.engine.stream(run.fill(statement)):
            columns = {name: reader.column(values, rows) for name, values in case.shown.items()}
            messages = reader.messages(case, rows, columns, reader.fields_at_fault(case, rows))
            yield Batch(case.name, messages, columns, reader.locations(rows))
