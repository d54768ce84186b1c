"""The rule that no value occurs twice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from airflow_dq_provider.core.config.arguments import Names
from airflow_dq_provider.core.rules.base import FieldsCheck
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.sql.columns import Kind, Use
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, flag, parts_of, when
from airflow_dq_provider.core.sql.value import (
    ROW_COUNT,
    SUM,
    ColumnName,
    Derived,
    Sql,
    aliased,
    joined,
    name_for,
    output_names,
    sql,
)
from airflow_dq_provider.core.table.measures import Query
from airflow_dq_provider.core.table.scan import look_up
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Numbers, Values

_IS_REPEATED = Sql("COUNT(*) > 1")


class Unique(FieldsCheck):
    """No value, or combination of ``fields``, occurs twice. Every row of a repeat counts.

    With ``keep``, the first or last of them by ``order_by`` passes.
    NULL is a value like any other, unless ``nulls`` is ``ignore``: then a row with one in any field passes.
    """

    rule = "unique"

    nulls: Literal["count", "ignore"] = "count"
    keep: Literal["first", "last"] | None = None
    order_by: Names = ()

    def verify(self) -> None:
        super().verify()
        if (self.keep is None) != (not self.order_by):
            raise ValueError("keep and order_by go together")

    def test(self, table: Table) -> RowTest:
        fields = [table.values(name) for name in self.field_names]
        groups = [table.values(name) for name in self.group_by]
        never_null = fields if self.nulls == "ignore" else []
        if _holds_a_key(table, groups + fields, never_null):
            return RowTest(fields, NEVER, "not unique", proof="UNIQUE")
        keys = [table.dialect.join_key(key) for values in groups + fields for key in values.keys]
        keys = list(dict.fromkeys(keys))
        compared = all_of(*(values.is_present for values in never_null))
        # Where a scan is costly, this one counts all the rows too.
        counts_all = table.relation.costly and not never_null
        count = _count_repeats(table, keys, compared, kept=int(bool(self.keep)), counts_all=counts_all)
        if self.keep:
            violation = all_of(compared, sql("{} > 1", self._rank(table, keys)))
        else:
            repeats = table.select(aliased(keys, "k"), compared, group_by=keys, having=_IS_REPEATED)
            violation = sql("{} IS NOT NULL", look_up(table.dialect, keys, repeats, nulls_match=True))
        return RowTest(fields, violation, "not unique", count=count, counts_all=counts_all, joins=True)

    def _rank(self, table: Table, keys: Sequence[Sql]) -> Sql:
        """Each row's place among its copies. One with no value to order by comes after the others."""
        fields = [table.values(table.column(name).used_for(Use.ORDER)) for name in self.order_by]
        fields += map(table.values, table.relation.key)
        sorted_by = [each.sql if isinstance(each, Numbers) else each.key for each in fields]
        direction = "{} DESC" if self.keep == "last" else "{}"
        order = [each for key in sorted_by for each in (flag(sql("{} IS NULL", key)), sql(direction, key))]
        order += (sql(direction, each) for each in table.relation.location or ())
        # A statement may hold more rows than this check is about, and those are numbered apart.
        among = parts_of(all_of(table.scan.where, table.scope))
        partition = [*keys, flag(all_of(*among))] if among else keys
        rank = sql("ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {})", joined(partition), joined(order))
        return ColumnName(name_for(rank), frozenset({Derived(name_for(rank), rank, among=frozenset(among))}))


def _holds_a_key(table: Table, fields: Sequence[Values], never_null: Sequence[Values]) -> bool:
    """An index lets NULL repeat, and tells apart two spellings that a check reads as one value."""
    guarantees = table.fields.guarantees
    as_stored = {each.name for each in fields if not each.is_converted and each.column.kind is not Kind.OTHER}
    present = {*guarantees.not_null, *(each.name for each in never_null)}
    return any(key <= as_stored & present for key in guarantees.unique)


def _count_repeats(table: Table, keys: Sequence[Sql], compared: Sql, *, kept: int, counts_all: bool) -> Query:
    having = None if counts_all else _IS_REPEATED
    sizes = table.select(aliased([ROW_COUNT], "n"), compared, group_by=keys, having=having)
    [size] = output_names(1, "n")
    repeated = SUM(when(sql("{} > 1", size), sql("{} - {}", size, kept)))
    outputs = [repeated, SUM(size)] if counts_all else [repeated]
    return table.query(table.dialect.select(outputs, table.dialect.subquery(sizes)))
