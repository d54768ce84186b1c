"""The statements that set two tables' rows against each other."""

from collections.abc import Sequence

from airflow_dq_provider.core.sql.value import SUM, Sql, Template, aliased, output_names, sql
from airflow_dq_provider.core.table.pairs import key_pair_of, pair_of
from airflow_dq_provider.core.table.table import Table

_HERE, _THERE = output_names(2, "n")


class Diff:
    """Grouping both sides together treats NULLs as equal and counts repeats, alike on every engine."""

    def __init__(
        self, table: Table, reference: Table, identifying: Sequence[str], compared: Sequence[str]
    ) -> None:
        self._dialect = dialect = table.dialect
        pairs: list[tuple[Sql, Sql]] = []
        self._identity: list[Sql] = []
        for name in dict.fromkeys([*identifying, *compared]):
            paired = key_pair_of if name in identifying else pair_of
            pairs += paired(table, table.column(name), reference, reference.column(name)).grouping_keys
            if name in identifying:
                self._identity = output_names(len(pairs), "k")
        ours, theirs = zip(*pairs, strict=True)
        here = table.select([*aliased(ours, "k"), *aliased([Sql("1"), Sql("0")], "s")])
        there = reference.select([*aliased(theirs, "k"), *aliased([Sql("0"), Sql("1")], "s")])
        keys = output_names(len(pairs), "k")
        counts = aliased([SUM(side) for side in output_names(2, "s")], "n")
        both_sides = dialect.subquery(sql("{} UNION ALL {}", here, there))
        self._versions = dialect.subquery(dialect.select([*keys, *counts], both_sides, group_by=keys))

    @property
    def listing(self) -> Sql:
        """Each version of a row that the one side has more often than the other."""
        return self._dialect.select([Sql("*")], self._versions, sql("{} <> {}", _HERE, _THERE))

    @property
    def totals(self) -> Sql:
        """One row: the rows here and there, those that only here and only there has, and the changed ones."""
        excess = Template("SUM(CASE WHEN {0} > {1} THEN {0} - {1} ELSE 0 END)")
        sums = [SUM(_HERE), SUM(_THERE), excess(_HERE, _THERE), excess(_THERE, _HERE)]
        by_identity = self._dialect.select(aliased(sums, "t"), self._versions, group_by=self._identity)
        names = output_names(len(sums), "t")
        changed = sql("CASE WHEN {0} < {1} THEN {0} ELSE {1} END", *names[2:]) if self._identity else Sql("0")
        return self._dialect.select(
            [SUM(each) for each in (*names, changed)], self._dialect.subquery(by_identity)
        )
