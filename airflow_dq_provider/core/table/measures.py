"""What a rule can ask the engine for. Equal measures are taken once."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.conditions import ALWAYS, all_of, when
from airflow_dq_provider.core.sql.value import AS_IT_IS, ROW_COUNT, Sql, Template
from airflow_dq_provider.core.table.scan import Scan

T = TypeVar("T")

WORST_GROUPS = 10


@dataclass(frozen=True)
class Count:
    """How many rows within ``scope``, a check's own filter, meet ``where``."""

    scan: Scan
    scope: Sql | None
    where: Sql | None = None


@dataclass(frozen=True)
class Aggregate:
    """An aggregate of the rows that a ``Count`` would count."""

    scan: Scan
    scope: Sql | None
    where: Sql | None
    function: Template
    argument: Sql
    finish: Template = AS_IT_IS
    """What is then done to the function's result."""
    indexable: bool = False
    """Whether an index can answer it without a scan, as with the maximum of a bare column."""


@dataclass(frozen=True)
class Expression:
    """The user's own expression of aggregates. Nothing can reach inside it, so its scope goes into WHERE."""

    scan: Scan
    scope: Sql | None
    sql: Sql


@dataclass(frozen=True, eq=False)
class Ranking:
    """Figures for each group. The engine judges and ranks the groups, so only the worst few come back."""

    scan: Scan
    scope: Sql | None
    keys: tuple[Sql, ...]
    shown: tuple[Sql, ...]
    """What to select of a group's key."""
    figures: Sequence[Count | Aggregate]
    fails: Callable[..., Sql]
    """Given what stands for each figure: whether a group fails."""
    worst_first: Callable[..., Sql]
    """Given the same: what follows ORDER BY."""
    summed: int = 0
    """How many of the figures, from the first, are also totalled over all groups."""


class RankedGroup(NamedTuple):
    shown: Sequence[Any]
    figures: Sequence[Any]


class Ranked(NamedTuple):
    """The answer to a ``Ranking``."""

    total: int
    failed: int
    sums: list[int]
    worst: list[RankedGroup]


@dataclass(frozen=True)
class Query:
    """A statement of its own. Its answer is the list of its rows."""

    scan: Scan
    sql: Sql


@dataclass(frozen=True)
class Transfer(Query):
    """A statement whose rows go into a temporary table of the embedded DuckDB. Its answer is their number."""

    into: Session
    name: Sql
    columns: tuple[Sql, ...]


Figure = Count | Aggregate
Measure = Count | Aggregate | Expression | Ranking | Query
Measuring = Generator[Sequence[Measure], Sequence[Any], T]
"""Yields the measures that it needs and is sent their answers, as often as it likes, and ends in a T."""


def output_of(figure: Figure, *conditions: Sql | None) -> Sql:
    """What to select for it, given what the statement's WHERE does not ask already."""
    condition = all_of(*conditions)
    if isinstance(figure, Aggregate):
        return figure.finish(figure.function(when(condition, figure.argument)))
    return ROW_COUNT if condition is ALWAYS else figure.scan.dialect.count_where(condition)


def answer_of(figure: Figure, value: Any) -> Any:
    return int(value or 0) if isinstance(figure, Count) else value
