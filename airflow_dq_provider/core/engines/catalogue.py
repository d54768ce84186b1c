"""What an engine knows of a table without reading it, which can spare a scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import MAX, MIN, Sql, sql

NEWEST_SHARE = 50
"""One part in so many counts as a table's newest rows."""


@dataclass(frozen=True)
class Guarantees:
    """Only what the engine enforces on every row: no foreign key, unenforced key or estimate."""

    not_null: frozenset[str] = frozenset()
    unique: Sequence[frozenset[str]] = ()
    """The columns of each key that no two rows share, unless they have a NULL in it."""


@dataclass(frozen=True)
class Catalogue:
    """This one knows nothing. The relations that it is asked about have a ``path``."""

    dialect: Dialect
    fetch: Callable[[str], Sequence[Sequence[Any]]]

    def guarantees(self, table: Relation) -> Guarantees:
        return Guarantees()

    def newest_rows(self, table: Relation) -> Sql | None:
        """A condition, never NULL, that finds the last rows of a large table without reading the others."""
        return None

    def _top_of(self, table: Relation, key: Sql) -> Sql | None:
        """``newest_rows`` for a table that is stored in the order of an integer."""
        ends = (self.dialect.select([function(key)], table.sql) for function in (MIN, MAX))
        [(least, greatest)] = self.fetch(f"SELECT {', '.join(f'({end})' for end in ends)}")
        if least is None or greatest - least < 100_000:
            return None
        return sql("{} >= {}", key, self.dialect.literal(greatest - (greatest - least) // NEWEST_SHARE))
