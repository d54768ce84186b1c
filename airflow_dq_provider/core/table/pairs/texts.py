"""Text against text, where it is not simply compared byte for byte."""

from dataclasses import replace

from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import all_of, coalesce
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.pairs.base import Comparator, Pair, Verdict
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.times import TimePair
from airflow_dq_provider.core.table.table import Table


class OrderedTextPair(Pair):
    """Each row is compared as the times or the numbers that it spells, and fails if it spells neither."""

    def __init__(self, table: Table, one: Column, other: Column) -> None:
        super().__init__(table.values(one), table.values(other))
        self._table = table

    def judge(self, relation: Comparator, margin: Margin) -> Verdict:
        columns = (self.one.column, self.other.column)
        pairs: list[Pair] = []
        if margin.duration is not None:
            pairs.append(TimePair(*map(self._table.times, columns)))
        if margin.amount is not None:
            pairs.append(NumberPair(*map(self._table.numbers, columns)))
        verdicts = [pair.judge(relation, margin) for pair in pairs]
        fails = coalesce(*(each.fails for each in verdicts), Sql("TRUE"))
        return Verdict(all_of(self.one.is_present, self.other.is_present, fails), verdicts[-1].undecided)


class CodePair(Pair):
    """A file's column that only looks like numbers, against text."""

    @property
    def keys(self) -> list[tuple[Sql, Sql]]:
        left, right = (side.column.text_key or side.key for side in (self.one, self.other))
        return [(left, right)]

    @property
    def grouping_keys(self) -> list[tuple[Sql, Sql]]:
        return self.keys


def keyed_alike(table: Table, column: Column, partner: Column) -> Column:
    """Where the partner's keys have lost the ``.0`` that all its numbers end in, these lose theirs too."""
    if _drops_point_zero(column) or not _drops_point_zero(partner):
        return column
    dialect = table.dialect
    text = dialect.exact_text(column.text_key or column.sql)
    whole = sql("SUBSTR({}, 1, {} - 2)", text, dialect.length(text))
    return replace(column, text_key=sql("CASE WHEN {0} LIKE '%.0' THEN {1} ELSE {0} END", text, whole))


def _drops_point_zero(column: Column) -> bool:
    return column.text_key not in (None, column.stored)
