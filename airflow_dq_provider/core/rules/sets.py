"""Rules about which values occur, and how often."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.config.arguments import Name, Scalars
from airflow_dq_provider.core.rules.base import Check, FieldCheck, FieldsCheck
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import aliased, any_of, is_not
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.values import Times, Values
from airflow_dq_provider.core.table.values.base import as_message_text

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table

_FEW_VALUES = 20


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
        if len(wanted) <= _FEW_VALUES or isinstance(field, Times):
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


def _equals(field: Values, value: object) -> str:
    return field.is_null if value is None else field.among([value])


def _positions_found(table: Table, field: Values, wanted: Sequence[object]) -> Query:
    """A counter for each of many values would be slow. This tries them once on each distinct value."""
    matching = any_of(field.among([value for value in wanted if value is not None]), field.is_null)
    distinct = table.select([f"{field.key} AS _dq_value"], matching, f"GROUP BY {field.key}")
    value = table.values(Column(field.name, field.column.kind, field.column.type_name, "_dq_value"))
    cases = " ".join(f"WHEN {_equals(value, each)} THEN {index}" for index, each in enumerate(wanted))
    return Query(f"SELECT CASE {cases} END FROM ({distinct}) AS found")


class Unique(FieldsCheck):
    """No value, or combination of ``fields``, occurs twice. Every row of a repeat counts, NULLs too."""

    rule = "unique"

    def test(self, table: Table) -> RowTest:
        fields = [table.values(name) for name in self.field_names]
        groups = [table.values(name) for name in self.group_by]
        keys = list(dict.fromkeys(key for values in groups + fields for key in values.keys))
        keys = list(map(table.engine.join_key, keys))
        grouped = f"GROUP BY {', '.join(keys)}"
        repeated = f"{grouped} HAVING COUNT(*) > 1"
        found = table.scan.join(table.select(aliased(keys, "_dq_key"), tail=repeated), keys, nulls_match=True)
        # Where a scan is costly, this one counts all the rows too.
        counts_all = table.relation.costly
        sizes = table.select(["COUNT(*) AS n"], tail=grouped if counts_all else repeated)
        count = Query(
            f"SELECT SUM(CASE WHEN n > 1 THEN n END){', SUM(n)' * counts_all} FROM ({sizes}) AS sizes"
        )
        return RowTest(
            fields, f"{found} IS NOT NULL", "not unique", count=count, counts_all=counts_all, joins=True
        )
