"""Measuring a table inside its engine: a look at its first rows, one scan for counts and one for labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.running.planner import Planner
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import aliased, flag, is_not
from airflow_dq_provider.core.suggest.hunches import sounds
from airflow_dq_provider.core.table.measures import Measure
from airflow_dq_provider.core.table.values.base import whole_text

if TYPE_CHECKING:
    from airflow_dq_provider.core.running.run import Run
    from airflow_dq_provider.core.table.table import Table

SAMPLE_ROWS = 2000
MAX_LABELS = 20
_MAX_LABEL_LENGTH = 40
_COLUMNS_PER_STATEMENT = 100
_HEX = "[0-9a-fA-F]"
# The first that fits is taken, so the narrower come first.
TEXT_FORMS: Mapping[str, Mapping[str, str]] = {
    "dates": {"rule": "isType", "type": "date"},
    "timestamps": {"rule": "isType", "type": "timestamp"},
    "numbers": {"rule": "isType", "type": "number"},
    "UUIDs": {"rule": "matchesPattern", "pattern": f"^{_HEX}{{8}}(-{_HEX}{{4}}){{3}}-{_HEX}{{12}}$"},
    "URLs": {"rule": "containsUrl"},
    "email addresses": {"rule": "containsEmail"},
}


@dataclass
class FieldProfile:
    column: Column
    present: int = 0
    least: Decimal | None = None
    greatest: Decimal | None = None
    form: str | None = None
    """Which of ``TEXT_FORMS`` the first rows have."""
    labels: dict[str, int] = field(default_factory=dict)
    """Each text and how often it occurs, where there are few."""


@dataclass
class Profile:
    name: str
    rows: int
    columns: Sequence[Column]
    key: Sequence[str]
    fields: Sequence[FieldProfile]


def profile_table(run: Run, *, list_values: bool) -> Profile:
    table, planner = run.table, Planner(run)
    # A DAG would render a name that looks like a template.
    names = [name for name in table.field_names if name.isprintable() and not is_deferred(name)]
    fields = [FieldProfile(table.column(name)) for name in names]
    run.progress("Looking at the first rows")
    texts = [each for each in fields if each.column.kind is Kind.TEXT]
    few_valued = [each for batch in _batches(texts) for each in _look_at_sample(table, batch)]

    wanted = [(each, _measures(table, each.column)) for each in fields]
    planner.take([table.count(), *(measure for _, measures in wanted for measure in measures)])
    rows = planner.answers[table.count()]
    if isinstance(rows, CheckError):
        raise CheckError(f"{table.relation.name} cannot be profiled: {rows}")
    for each, measures in wanted:
        present, *ends = (planner.answers[measure] for measure in measures)
        each.present = present if isinstance(present, int) else 0
        each.least, each.greatest = [attempt(read_number, end) for end in ends] or (None, None)

    shareable = [
        each
        for each in few_valued
        if list_values and not any(sounds(kind, each.column.name) for kind in ("private", "moving"))
    ]
    for batch in _batches(shareable):
        run.progress("Listing the values of columns that have few")
        for position, label, count in run.fetch(_labels_query(table, batch)):
            batch[int(position)].labels[str(whole_text(label))] = int(count)
    columns = [column for column in table.relation.columns if column.name in names]
    return Profile(table.relation.name, rows, columns, run.key_columns, fields)


def _measures(table: Table, column: Column) -> list[Measure]:
    values = table.values(column)
    measures: list[Measure] = [table.count(values.is_present)]
    if column.kind in NUMBER_KINDS:
        readable = is_not(values.unreadable)
        measures += [table.aggregate(end, values.sql, readable) for end in ("MIN({0})", "MAX({0})")]
    return measures


def _look_at_sample(table: Table, texts: Sequence[FieldProfile]) -> Iterator[FieldProfile]:
    """Note each field's form, and yield those with few values. Only counts leave the engine."""
    each_row: list[str] = []
    totals: list[str] = []
    for each in texts:
        text = table.text(each.column)
        totals += [f"COUNT(DISTINCT s{len(each_row)})"]
        each_row.append(table.engine.exact_text.format(f"SUBSTR({text.key}, 1, {_MAX_LABEL_LENGTH})"))
        for form in TEXT_FORMS.values():
            totals.append(f"MAX(s{len(each_row)})")
            each_row.append(flag(_violation(table, {**form, "field": text.name})))
    sample = table.select(aliased(each_row, "s"), tail=f"LIMIT {SAMPLE_ROWS}")
    [row] = table.run.fetch(f"SELECT {', '.join(aliased(totals, 'm'))} FROM ({sample}) AS first_rows")
    answers = iter(row)
    for each in texts:
        distinct = next(answers)
        fitting = [form for form in TEXT_FORMS if not next(answers)]
        if distinct and fitting:
            each.form = fitting[0]
        elif distinct <= MAX_LABELS:
            yield each


def _violation(table: Table, given: Mapping[str, Any]) -> str:
    check = build_check(given)
    assert isinstance(check, RowCheck)
    return check.test(table).condition


def _labels_query(table: Table, fields: Sequence[FieldProfile]) -> str:
    """The columns stacked into one, so that one scan groups them all. One with many values gives none."""
    keys = [table.text(each.column).key for each in fields]
    places = " UNION ALL ".join(f"SELECT {place} AS place" for place in range(len(keys)))
    cases = " ".join(f"WHEN {place} THEN k{place}" for place in range(len(keys)))
    label = table.engine.exact_text.format(f"SUBSTR(CASE place {cases} END, 1, {_MAX_LABEL_LENGTH})")
    stacked = (
        f"SELECT place, {label} AS label"
        f" FROM ({table.select(aliased(keys, 'k'))}) AS texts CROSS JOIN ({places}) AS places"
    )
    counted = (
        "SELECT place, label, COUNT(*) AS uses, COUNT(*) OVER (PARTITION BY place) AS labels"
        f" FROM ({stacked}) AS stacked WHERE label IS NOT NULL GROUP BY place, label"
    )
    return f"SELECT place, label, uses FROM ({counted}) AS counted WHERE labels <= {MAX_LABELS}"


def _batches(fields: Sequence[FieldProfile]) -> Iterator[Sequence[FieldProfile]]:
    for start in range(0, len(fields), _COLUMNS_PER_STATEMENT):
        yield fields[start : start + _COLUMNS_PER_STATEMENT]
