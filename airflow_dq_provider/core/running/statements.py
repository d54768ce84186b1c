"""The statements that take several measures at once, and how their rows become answers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat
from operator import itemgetter
from typing import Any, Generic, TypeVar

from airflow_dq_provider.core.engines.session import Row
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.conditions import all_of, any_of, coalesce, flag
from airflow_dq_provider.core.sql.value import MIN, ROW_COUNT, Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.measures import (
    WORST_GROUPS,
    Count,
    Expression,
    Figure,
    Measure,
    Query,
    Ranked,
    RankedGroup,
    Ranking,
    answer_of,
    output_of,
)
from airflow_dq_provider.core.table.scan import Scan

M = TypeVar("M", bound=Measure)


@dataclass(frozen=True)
class Statement(ABC, Generic[M]):
    """Its measures are all of one scan."""

    measures: Sequence[M]

    @property
    def scan(self) -> Scan:
        return self.measures[0].scan

    @property
    @abstractmethod
    def sql(self) -> Sql: ...

    @abstractmethod
    def run(self) -> Sequence[Any]:
        """The answer to each measure."""


class SharedScan(Statement[Figure]):
    """What all the measures ask of a row goes into WHERE, where it prunes partitions and uses indexes."""

    @property
    def sql(self) -> Sql:
        scopes = [measure.scope for measure in self.measures]
        wheres = [measure.where for measure in self.measures]
        one_scope, one_where = len(set(scopes)) == 1, len(set(wheres)) == 1
        outputs = [
            output_of(each, None if one_scope else each.scope, None if one_where else each.where)
            for each in self.measures
        ]
        relation = self.scan.relation
        narrow = one_where or relation.prunes or relation.counts_rows_apart
        return self.scan.select(
            aliased(outputs, "m"), all_of(_either(scopes), _either(wheres) if narrow else None)
        )

    def run(self) -> Sequence[Any]:
        row = self.scan.session.fetch_measures(self.sql, len(self.measures))
        return list(map(answer_of, self.measures, row))


class SharedExpressions(Statement[Expression]):
    """The user's expressions of aggregates, all within one scope."""

    @property
    def sql(self) -> Sql:
        # The count makes the engine refuse an expression that aggregates nothing.
        outputs = [*(measure.sql for measure in self.measures), ROW_COUNT]
        return self.scan.select(aliased(outputs, "m"), self.measures[0].scope, limit=2)

    def run(self) -> Sequence[Any]:
        rows = self.scan.session.fetch(self.sql)
        if len(rows) != 1:
            raise CheckError("the expression must give one number, and gives a set of rows")
        return rows[0][:-1]


class SharedGrouping(Statement[Ranking]):
    """Rankings with the same keys. One pass works out all the figures, and each ranks in its own way."""

    @cached_property
    def _figures(self) -> list[Figure]:
        """A ranking knows only the groups that have a row within its scope, so that count comes first."""
        wanted = ([Count(self.scan, each.scope), *each.figures] for each in self.measures)
        return list(dict.fromkeys(figure for figures in wanted for figure in figures))

    @property
    def sql(self) -> Sql:
        dialect, first = self.scan.dialect, self.measures[0]
        scopes = [measure.scope for measure in self.measures]
        one_scope = len(set(scopes)) == 1
        figures = []
        for figure in self._figures:
            output = output_of(figure, None if one_scope else figure.scope, figure.where)
            # Some engines' COUNT_IF gives NULL where it was given nothing else.
            figures.append(coalesce(output, Sql("0")) if isinstance(figure, Count) else output)
        # An output that is no key itself is the same throughout its group, so MIN only picks it.
        shown = [each if each in first.keys else MIN(each) for each in first.shown]
        groups = self.scan.select(
            aliased(figures, "m") + aliased(shown, "k"), _either(scopes), group_by=first.keys
        )

        figure_names, key_names = output_names(len(figures), "m"), output_names(len(shown), "k")
        name_of = dict(zip(self._figures, figure_names, strict=True))
        ranks, totals = [], []
        for measure in self.measures:
            names = [name_of[figure] for figure in measure.figures]
            exists = sql("{} > 0", name_of[Count(self.scan, measure.scope)])
            fails = flag(all_of(exists, measure.fails(*names)))
            by_key = [each for name in key_names for each in (flag(sql("{} IS NULL", name)), name)]
            order = joined([sql("{} DESC", fails), measure.worst_first(*names), *by_key])
            ranks.append(sql("ROW_NUMBER() OVER (ORDER BY {})", order))
            totals += [
                sql("SUM({}) OVER ()", each) for each in (flag(exists), fails, *names[: measure.summed])
            ]
        outputs = [*aliased(ranks, "r"), *key_names, *figure_names, *aliased(totals, "t")]
        ranked = dialect.subquery(dialect.select(outputs, dialect.subquery(groups)))
        among_worst = (sql("{} <= {}", rank, WORST_GROUPS) for rank in output_names(len(ranks), "r"))
        return dialect.select([Sql("*")], ranked, any_of(*among_worst))

    def run(self) -> Sequence[Any]:
        rows = self.scan.session.fetch(self.sql)
        keys_at = len(self.measures)
        figures_at = keys_at + len(self.measures[0].shown)
        totals = map(int, rows[0][figures_at + len(self._figures) :]) if rows else repeat(0)

        def group(measure: Ranking, row: Row) -> RankedGroup:
            figures = [
                answer_of(each, row[figures_at + self._figures.index(each)]) for each in measure.figures
            ]
            return RankedGroup(row[keys_at:figures_at], figures)

        answers = []
        for position, measure in enumerate(self.measures):
            total, failed, *sums = islice(totals, 2 + measure.summed)
            worst = sorted(rows, key=itemgetter(position))[: min(failed, WORST_GROUPS)]
            answers.append(Ranked(total, failed, sums, [group(measure, row) for row in worst]))
        return answers


class OwnStatement(Statement[Query]):
    @property
    def sql(self) -> Sql:
        return self.measures[0].sql

    def run(self) -> Sequence[Any]:
        return [self.scan.session.fetch(self.sql)]


def _either(conditions: Sequence[Sql | None]) -> Sql | None:
    """What a row must meet to matter to any measure. One with no condition needs every row."""
    return any_of(*conditions) if all(conditions) else None
