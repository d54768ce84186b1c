"""Rules about which values occur, and how often."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.config.arguments import Name, Scalars
from airflow_dq_provider.core.rules.base import Check, FieldCheck, FieldsCheck
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.sql.conditions import any_of, is_not, when
from airflow_dq_provider.core.sql.value import ROW_COUNT, SUM, Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.scan import look_up
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Times, Values
from airflow_dq_provider.core.table.values.base import as_message_text

_FEW_VALUES = 20
_IS_REPEATED = Sql("COUNT(*) > 1")


class ExpectedValues(FieldCheck):
    """Each value is one of ``values``."""

    rule = "expectedValues"

    values: Scalars

    def test(self, table: Table) -> RowTest:
        field = table.values(self.field)
        # NULL passes anyway, and in the list it would make the comparison unknown for every other value.
        allowed = [value for value in self.values if value is not None]
        outside = is_not(field.among(allowed)) if allowed else field.is_present
        shown = listed([as_message_text(value) for value in self.values])
        return RowTest([field], any_of(outside, field.unreadable), f"not one of {shown}")


class RequiredValues(Check):
    """Each of ``values`` occurs at least once."""

    rule = "requiredValues"
    fails_when_empty = True

    field: Name
    values: Annotated[Scalars, Field(max_length=5000)]

    def examine(self, table: Table) -> Examination:
        field = table.values(self.field)
        wanted = list(dict.fromkeys(self.values))
        if len(wanted) <= _FEW_VALUES or isinstance(field, Times) or field.column.text_key:
            rows, *found = yield [table.count(), *(table.count(_equals(field, value)) for value in wanted)]
        else:
            rows, positions = yield [table.count(), _positions_found(table, field, wanted)]
            found = list(map({position for (position,) in positions}.__contains__, range(len(wanted))))
        missing = [as_message_text(value) for value, seen in zip(wanted, found, strict=True) if not seen]
        finding = Finding(fields=[field.name], observed=len(wanted) - len(missing), empty=not rows)
        if missing:
            share = f"{len(missing)} of {len(wanted)} required values"
            finding.anomaly = f"{about(finding.fields)}, {share} are missing: {listed(missing)}"
        return finding


def _equals(field: Values, value: object) -> Sql:
    return field.is_null if value is None else field.among([value])


def _positions_found(table: Table, field: Values, wanted: Sequence[object]) -> Query:
    """A counter for each of many values would be slow. This tries them once on each distinct value."""
    matching = any_of(field.among([value for value in wanted if value is not None]), field.is_null)
    distinct = table.select(aliased([field.key], "k"), matching, group_by=[field.key])
    value = table.values(replace(field.column, sql=output_names(1, "k")[0], stored=None, unreadable=None))
    cases = joined(
        (sql("WHEN {} THEN {}", _equals(value, each), index) for index, each in enumerate(wanted)), " "
    )
    return table.query(table.dialect.select([sql("CASE {} END", cases)], table.dialect.subquery(distinct)))


class Unique(FieldsCheck):
    """No value, or combination of ``fields``, occurs twice. Every row of a repeat counts, NULLs too."""

    rule = "unique"

    def test(self, table: Table) -> RowTest:
        fields = [table.values(name) for name in self.field_names]
        groups = [table.values(name) for name in self.group_by]
        keys = [table.dialect.join_key(key) for values in groups + fields for key in values.keys]
        keys = list(dict.fromkeys(keys))
        repeats = table.select(aliased(keys, "k"), group_by=keys, having=_IS_REPEATED)
        violation = sql("{} IS NOT NULL", look_up(table.dialect, keys, repeats, nulls_match=True))
        # Where a scan is costly, this one counts all the rows too.
        counts_all = table.relation.costly
        count = _count_repeats(table, keys, counts_all=counts_all)
        return RowTest(fields, violation, "not unique", count=count, counts_all=counts_all, joins=True)


def _count_repeats(table: Table, keys: Sequence[Sql], *, counts_all: bool) -> Query:
    sizes = table.select(
        aliased([ROW_COUNT], "n"), group_by=keys, having=None if counts_all else _IS_REPEATED
    )
    [size] = output_names(1, "n")
    repeated = SUM(when(sql("{} > 1", size), size))
    outputs = [repeated, SUM(size)] if counts_all else [repeated]
    return table.query(table.dialect.select(outputs, table.dialect.subquery(sizes)))
