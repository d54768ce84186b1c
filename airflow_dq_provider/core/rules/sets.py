"""Rules about which values occur."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.config.arguments import Members, Name
from airflow_dq_provider.core.rules.base import Check, FieldCheck
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.sql.conditions import any_of, is_not
from airflow_dq_provider.core.sql.value import Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.pairs import among
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Numbers, Texts, Values
from airflow_dq_provider.core.table.values.base import as_message_text
from airflow_dq_provider.core.table.values.numbers import SpeltNumbers

_FEW_VALUES = 20


class ExpectedValues(FieldCheck):
    """Each value is one of ``values``."""

    rule = "expectedValues"

    values: Members

    def test(self, table: Table) -> RowTest:
        field = table.values(self.field)
        # NULL passes anyway, and in the list it would make the comparison unknown for every other value.
        allowed = [value for value in self.values if value is not None]
        outside = is_not(among(table, field.column, allowed)) if allowed else field.is_present
        shown = listed([as_message_text(value) for value in self.values])
        return RowTest([field], any_of(outside, field.unreadable), f"not one of {shown}")


class RequiredValues(Check):
    """Each of ``values`` occurs at least once."""

    rule = "requiredValues"
    fails_when_empty = True

    field: Name
    values: Annotated[Members, Field(max_length=5000)]

    def examine(self, table: Table) -> Examination:
        field = table.values(self.field)
        wanted = list(dict.fromkeys(self.values))
        if len(wanted) > _FEW_VALUES and _has_plain_key(field, wanted):
            rows, found = yield from _find_many(table, field, wanted)
        else:
            counts = (table.count(_equals(table, field, value)) for value in wanted)
            rows, *found = yield [table.count(), *counts]
        missing = [as_message_text(value) for value, seen in zip(wanted, found, strict=True) if not seen]
        finding = Finding(fields=[field.name], observed=len(wanted) - len(missing), empty=not rows)
        if missing:
            share = f"{len(missing)} of {len(wanted)} required values"
            finding.anomaly = f"{about(finding.fields)}, {share} are missing: {listed(missing)}"
        return finding


def _equals(table: Table, field: Values, value: object) -> Sql:
    return field.is_null if value is None else among(table, field.column, [value])


def _has_plain_key(field: Values, wanted: Sequence[object]) -> bool:
    """Whether the field's key, as a column of its own, compares with these as the field does."""
    if isinstance(field, Texts):
        return all(isinstance(value, str | None) for value in wanted)
    return isinstance(field, Numbers) and not isinstance(field, SpeltNumbers) and not field.column.text_key


def _find_many(table: Table, field: Values, wanted: Sequence[object]) -> Measuring[tuple[int, list[bool]]]:
    """A counter for each of many values would be slow. This tries them once on each distinct value."""
    matching = any_of(field.among([value for value in wanted if value is not None]), field.is_null)
    distinct = table.select(aliased([field.key], "k"), matching, group_by=[field.key])
    value = table.values(replace(field.column, sql=output_names(1, "k")[0], stored=None, unreadable=None))
    tests = [_equals(table, value, each) for each in wanted]
    different = list(dict.fromkeys(tests))
    cases = joined((sql("WHEN {} THEN {}", test, index) for index, test in enumerate(different)), " ")
    query = table.dialect.select([sql("CASE {} END", cases)], table.dialect.subquery(distinct))
    rows, positions = yield [table.count(), table.query(query)]
    met = {different[position] for (position,) in positions if position is not None}
    return rows, [test in met for test in tests]
