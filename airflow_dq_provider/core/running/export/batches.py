"""Reading every Record Anomaly, a batch at a time and column by column."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from airflow_dq_provider.core.running.differing_rows import DifferingRows
from airflow_dq_provider.core.running.records import Offenders, RecordReader
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import Column, Kind
from airflow_dq_provider.core.sql.value import aliased


class Layout(NamedTuple):
    holds_integers: dict[str, bool]
    """For each field that any check's rows show."""
    located: bool
    compared: Sequence[str] = ()
    """The fields of which a diff also shows the reference's value."""
    has_changes: bool = False


class Batch(NamedTuple):
    check: str
    messages: list[str]
    columns: dict[str, list[Any]]
    locations: dict[str, list[Any]]
    changes: list[str] | None = None
    references: dict[str, list[Any]] | None = None


def layout_of(run: Run, checks: Sequence[Offenders], diffs: Sequence[DifferingRows]) -> Layout:
    table = run.table
    compared = [field for diff in diffs for field in diff.differences.fields]
    shown = [*(name for check in checks for name in check.shown), *(field.name for field in compared)]
    names = [*run.key_columns, *shown, *run.source_columns]
    as_text = {
        name for check in checks for name, values in check.shown.items() if values.column.kind is Kind.TEXT
    }
    as_text |= {field.name for field in compared if not _holds_integers(field.pair.other.column)}
    whole = {
        name: _holds_integers(table.column(name)) and name not in table.fields.masked | as_text
        for name in names
    }
    values = dict.fromkeys(field.name for field in compared if not field.is_key)
    return Layout(whole, bool(table.relation.location), list(values), has_changes=bool(diffs))


def _holds_integers(column: Column) -> bool:
    sound = not (column.stored or column.unreadable or re.search("(?i)huge|ubig|unsigned", column.type_name))
    return column.kind is Kind.INTEGER and sound


def stream_batches(run: Run, checks: Sequence[Offenders], diffs: Sequence[DifferingRows]) -> Generator[Batch]:
    for check in checks:
        run.progress(f"Exporting {check.violations:,} anomalies of {check.name}")
        reader = RecordReader([check], cut=False)
        statement = check.table.scan.select(aliased(reader.outputs, "c"), check.condition)
        for rows in check.table.session.stream(statement):
            columns = {name: reader.column(values, rows) for name, values in check.shown.items()}
            messages = reader.messages(check, rows, columns, reader.fields_at_fault(check, rows))
            yield Batch(check.name, messages, columns, reader.locations(rows))
    for diff in diffs:
        run.progress(f"Exporting {diff.finding.violations:,} anomalies of {diff.name}")
        fields = diff.differences.fields
        for found in diff.stream():
            ours = [each.key | each.here for each in found]
            yield Batch(
                diff.name,
                list(map(diff.message, found)),
                {field.name: [row.get(field.name) for row in ours] for field in fields},
                {},
                [each.change for each in found],
                {
                    field.name: [each.there.get(field.name) for each in found]
                    for field in fields
                    if not field.is_key
                },
            )
