"""Reading every Record Anomaly, a batch at a time and column by column."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from airflow_dq_provider.core.running.records import Offenders, RecordReader
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.value import aliased


class Layout(NamedTuple):
    holds_integers: dict[str, bool]
    """For each field that any check's rows show."""
    located: bool


class Batch(NamedTuple):
    check: str
    messages: list[str]
    columns: dict[str, list[Any]]
    locations: dict[str, list[Any]]


def layout_of(run: Run, checks: Sequence[Offenders]) -> Layout:
    table = run.table
    names = [*run.key_columns, *(name for check in checks for name in check.shown), *run.source_columns]
    as_text = {
        name for check in checks for name, values in check.shown.items() if values.column.kind is Kind.TEXT
    }

    def holds_integers(name: str) -> bool:
        column = table.column(name)
        sound = not (
            column.stored or column.unreadable or re.search("(?i)huge|ubig|unsigned", column.type_name)
        )
        return column.kind is Kind.INTEGER and sound and name not in table.fields.masked | as_text

    return Layout({name: holds_integers(name) for name in names}, located=bool(table.relation.location))


def stream_batches(run: Run, checks: Sequence[Offenders]) -> Generator[Batch]:
    for check in checks:
        run.progress(f"Exporting {check.violations:,} anomalies of {check.name}")
        reader = RecordReader([check], cut=False)
        statement = check.table.scan.select(aliased(reader.outputs, "c"), check.condition)
        for rows in run.session.stream(statement):
            columns = {name: reader.column(values, rows) for name, values in check.shown.items()}
            messages = reader.messages(check, rows, columns, reader.fields_at_fault(check, rows))
            yield Batch(check.name, messages, columns, reader.locations(rows))
