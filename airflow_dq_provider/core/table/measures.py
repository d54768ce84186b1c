"""What a rule can ask the engine for. Equal measures are taken once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Count:
    """How many rows within ``scope``, a check's own filter, meet ``where``."""

    scope: str | None
    where: str | None = None


@dataclass(frozen=True)
class Aggregate:
    """An aggregate that can share a scan. ``template`` has ``{0}`` in the place of its argument."""

    scope: str | None
    template: str
    argument: str
    where: str | None = None
    indexable: bool = False
    """Whether an index can answer it without a scan, as with the maximum of a bare column."""


@dataclass(frozen=True)
class Query:
    """A statement of its own. Its answer is the list of its rows."""

    sql: str


Measure = Count | Aggregate | Query
