"""Writing a statement over one relation, with just the subqueries and joins that its pieces need."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.conditions import ALWAYS, all_of, parts_of
from airflow_dq_provider.core.sql.value import (
    STATEMENT_MARKS,
    Derived,
    Join,
    Mark,
    Need,
    Presumed,
    Sql,
    Stored,
    all_needs,
    depth_of,
    joined,
    name_for,
    output_names,
    sql,
)

_MOST_NESTED = 6  # SQLite's parser gives up at about a dozen, so a long chain goes into WITH in parts.


@dataclass(frozen=True)
class Scan:
    """A computed field, shared expression or join enters a statement only if a piece of it needs that.

    So one that is broken, or slow, costs nothing to the checks that do not use it.
    """

    session: Session
    relation: Relation
    where: Sql = ALWAYS
    """The run's filter and window, which every statement has."""

    @property
    def dialect(self) -> Dialect:
        return self.session.dialect

    @property
    def every_column(self) -> Sql:
        return Sql(f"{self.relation.alias}.*", frozenset({Mark.EVERY_COLUMN}))

    def select(
        self,
        outputs: Sequence[Sql],
        where: Sql | None = None,
        *,
        group_by: Sequence[Sql] = (),
        having: Sql | None = None,
        limit: int | None = None,
        distinct: bool = False,
    ) -> Sql:
        conditions = parts_of(all_of(self.where, where))
        needs = all_needs([*outputs, *conditions, *group_by, *filter(None, [having])])
        source, conditions = self._source(needs, conditions)
        if self.every_column in outputs and (carried := self._pseudo_columns(needs)):
            # Only BigQuery has them, and it refuses their names in a result.
            shown = sql("{} EXCEPT ({})", self.every_column, joined(each.name for each in carried))
            outputs = [shown if each == self.every_column else each for each in outputs]
        joins = sorted(need.clause for need in needs if isinstance(need, Join))
        statement = self.dialect.select(
            outputs,
            joined([source, *joins], " "),
            all_of(*conditions),
            group_by=group_by,
            having=having,
            limit=limit,
            distinct=distinct,
        )
        lasting = (need for need in statement.needs if need in STATEMENT_MARKS or isinstance(need, Presumed))
        return statement.needing(lasting)

    def _source(self, needs: set[Need], conditions: list[Sql]) -> tuple[Sql, list[Sql]]:
        """What follows FROM, and the conditions that it leaves to the caller."""
        stored = {need.name for need in needs if isinstance(need, Stored)}
        if needs_all := bool(needs & {Mark.EVERY_COLUMN, Mark.UNKNOWN}):
            stored.update(column.name for column in self.relation.columns if not column.error)
        by_depth: dict[int, list[Derived]] = defaultdict(list)
        for need in needs:
            if isinstance(need, Derived):
                by_depth[need.depth].append(need)
        ranks = [each.among for derived in by_depth.values() for each in derived if each.among is not None]
        last = [each for each in conditions if any(each not in among for among in ranks)]
        conditions = [each for each in conditions if each not in last]
        source = self.relation.source(frozenset(stored), conditions)
        dialect, alias = self.dialect, self.relation.alias
        kept = [dialect.quote(name) for name in sorted(stored)]
        named: list[Sql] = []
        for depth, derived in sorted(by_depth.items()):
            derived.sort(key=lambda each: each.name)
            # A condition goes as far down as it can, where it uses indexes and spares rows the work above.
            inside = [each for each in conditions if depth_of(each) < depth and not _joins(each)]
            conditions = [each for each in conditions if each not in inside]
            added = [*self._pseudo_columns(needs), *derived] if depth == 1 else derived
            query = self._layer(source, added, all_of(*inside), None if needs_all else kept)
            kept += [each.name for each in derived]
            if depth % _MOST_NESTED:
                source = dialect.subquery(query, alias)
            else:
                named.append(sql("{} AS ({})", name_for(query), query))
                source = dialect.table_alias(name_for(query), alias)
        if named:
            source = dialect.subquery(sql("WITH {} SELECT * FROM {}", joined(named), source), alias)
        return source, conditions + last

    def _pseudo_columns(self, needs: set[Need]) -> list[Derived]:
        """Those that the first subquery, if there is one, must hand on by name."""
        if self.relation.source_has_pseudo_columns or not any(isinstance(need, Derived) for need in needs):
            return []
        needed = [column for column in self.relation.pseudo_columns if Stored(column.name) in needs]
        return [Derived(self.dialect.quote(column.name), column.sql) for column in needed]

    def _layer(self, source: Sql, derived: Sequence[Derived], where: Sql, kept: Sequence[Sql] | None) -> Sql:
        """A query that adds columns. ``kept`` are those of its own that are needed, or None for all."""
        dialect, alias = self.dialect, self.relation.alias
        needs_fence = any(each.is_vast or (each.is_costly and dialect.copies_expressions) for each in derived)
        fence = dialect.fence if needs_fence else None
        if fence and dialect.fence_copies_all and kept is not None:
            outputs = [sql("{}.{}", alias, name) for name in kept]
        else:
            outputs = [self.every_column]
        outputs += [sql("{} AS {}", each.expression, each.name) for each in derived]
        query = dialect.select(outputs, source, where)
        return fence(query).marked(Mark.FENCED) if fence else query


def look_up(dialect: Dialect, keys: Sequence[Sql], query: Sql, *, nulls_match: bool) -> Sql:
    """A value that is NULL unless the row's keys are among the query's rows.

    Those must be distinct, and have their outputs ``aliased`` with the letter k.
    """
    alias = name_for(joined([query, *keys]))
    names = [sql("{}_{}", alias, position) for position in range(len(keys))]
    outputs = [sql("{} AS {}", *pair) for pair in zip(output_names(len(keys), "k"), names, strict=True)]
    # A test of the key itself is what optimisers recognise as an anti-join.
    found = names[0]
    if nulls_match:
        found = sql("{}_found", alias)
        outputs.append(sql("1 AS {}", found))
    pairs = [(dialect.sought(key), sql("{}.{}", alias, name)) for key, name in zip(keys, names, strict=True)]
    on = all_of(*(dialect.same(*pair) if nulls_match else sql("{} = {}", *pair) for pair in pairs))
    others = dialect.subquery(dialect.select(outputs, dialect.subquery(query)), alias)
    return sql("{}.{}", alias, found).needing([Join(sql("LEFT JOIN {} ON {}", others, on)), Mark.JOINED])


def _joins(condition: Sql) -> bool:
    return any(isinstance(need, Join) for need in condition.needs)
