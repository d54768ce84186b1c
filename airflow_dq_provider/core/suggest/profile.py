"""Measuring a table inside its engine: a look at its first rows, one scan for counts and one for labels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.patterns import UUID_PATTERN
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.running.planner import Planner
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import flag, is_not
from airflow_dq_provider.core.sql.value import MAX, MIN, Sql, Template, aliased, joined, output_names, sql
from airflow_dq_provider.core.suggest.hunches import sounds
from airflow_dq_provider.core.table.measures import Measure
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values.base import whole_text

SAMPLE_ROWS = 2000
MAX_LABELS = 20
_MAX_LABEL_LENGTH = 40
_COLUMNS_PER_STATEMENT = 100
# The first that fits is taken, so the narrower come first.
TEXT_FORMS: Mapping[str, Mapping[str, str]] = {
    "dates": {"rule": "isType", "type": "date"},
    "timestamps": {"rule": "isType", "type": "timestamp"},
    "numbers": {"rule": "isType", "type": "number"},
    "UUIDs": {"rule": "matchesPattern", "pattern": UUID_PATTERN},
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
    table, planner = run.table, Planner(run.progress)
    # A DAG would render a name that looks like a template.
    names = [name for name in table.fields.names if name.isprintable() and not is_deferred(name)]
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
        for position, label, count in run.session.fetch(_labels_query(table, batch)):
            batch[int(position)].labels[str(whole_text(label))] = int(count)
    columns = [column for column in table.relation.columns if column.name in names]
    return Profile(table.relation.name, rows, columns, run.key_columns, fields)


def _measures(table: Table, column: Column) -> list[Measure]:
    values = table.values(column)
    measures: list[Measure] = [table.count(values.is_present)]
    if column.kind in NUMBER_KINDS:
        readable = is_not(values.unreadable)
        measures += [table.aggregate(end, values.sql, readable) for end in (MIN, MAX)]
    return measures


def _look_at_sample(table: Table, texts: Sequence[FieldProfile]) -> Iterator[FieldProfile]:
    """Note each field's form, and yield those with few values. Only counts leave the engine."""
    dialect = table.dialect
    each_row: list[Sql] = []
    functions: list[Template] = []
    for each in texts:
        each_row.append(_label(dialect, table.text(each.column).key))
        each_row += [
            flag(_violation(table, {**form, "field": each.column.name})) for form in TEXT_FORMS.values()
        ]
        functions += [Template("COUNT(DISTINCT {0})"), *(MAX for _ in TEXT_FORMS)]
    totals = [
        function(name) for function, name in zip(functions, output_names(len(each_row), "s"), strict=True)
    ]
    sample = dialect.subquery(table.select(aliased(each_row, "s"), limit=SAMPLE_ROWS))
    [row] = table.scan.session.fetch(dialect.select(aliased(totals, "m"), sample))
    answers = iter(row)
    for each in texts:
        distinct = next(answers)
        fitting = [form for form in TEXT_FORMS if not next(answers)]
        if distinct and fitting:
            each.form = fitting[0]
        elif distinct <= MAX_LABELS:
            yield each


def _violation(table: Table, given: Mapping[str, Any]) -> Sql:
    check = build_check(given)
    assert isinstance(check, RowCheck)
    return check.test(table).condition


def _label(dialect: Dialect, text: Sql) -> Sql:
    return dialect.exact_text(sql("SUBSTR({}, 1, {})", text, _MAX_LABEL_LENGTH))


def _labels_query(table: Table, fields: Sequence[FieldProfile]) -> Sql:
    """The columns stacked into one, so that one scan groups them all. One with many values gives none."""
    dialect, keys = table.dialect, [table.text(each.column).key for each in fields]
    places = joined((sql("SELECT {} AS place", place) for place in range(len(keys))), " UNION ALL ")
    cases = joined((sql("WHEN {} THEN {}", *each) for each in enumerate(output_names(len(keys), "k"))), " ")
    label = _label(dialect, sql("CASE place {} END", cases))
    texts = dialect.subquery(table.select(aliased(keys, "k")))
    stacked = sql(
        "SELECT place, {} AS label FROM {} CROSS JOIN {}",
        label,
        texts,
        dialect.subquery(places, Sql("places")),
    )
    counted = sql(
        "SELECT place, label, COUNT(*) AS uses, COUNT(*) OVER (PARTITION BY place) AS labels"
        " FROM {} WHERE label IS NOT NULL GROUP BY place, label",
        dialect.subquery(stacked),
    )
    return sql("SELECT place, label, uses FROM {} WHERE labels <= {}", dialect.subquery(counted), MAX_LABELS)


def _batches(fields: Sequence[FieldProfile]) -> Iterator[Sequence[FieldProfile]]:
    for start in range(0, len(fields), _COLUMNS_PER_STATEMENT):
        yield fields[start : start + _COLUMNS_PER_STATEMENT]
