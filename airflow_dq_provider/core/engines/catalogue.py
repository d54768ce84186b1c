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
class ForeignKey:
    columns: Sequence[str]
    parent: Sequence[str]
    """The name, in parts, of the table that it refers to."""
    parent_columns: Sequence[str]


@dataclass(frozen=True)
class Catalogue:
    """This one knows nothing. The relations that it is asked about have a ``path``."""

    dialect: Dialect
    fetch: Callable[[str], Sequence[Sequence[Any]]]

    def guarantees(self, table: Relation) -> Guarantees:
        return Guarantees()

    def unique_keys(self, table: Relation) -> Sequence[frozenset[str]]:
        """Those that are declared, whether or not they prove anything."""
        return self.guarantees(table).unique

    def foreign_keys(self, table: Relation) -> list[ForeignKey]:
        parts: dict[object, list[Sequence[str]]] = {}
        for key, *part in self._foreign_key_columns(table):
            parts.setdefault(key, []).append(part)
        return [
            ForeignKey([each[0] for each in rows], rows[0][1:3], [each[3] for each in rows])
            for rows in parts.values()
        ]

    def _foreign_key_columns(self, table: Relation) -> Sequence[Sequence[Any]]:
        """A row for each column: what tells its key from others, its name, and the schema, table and
        column that it refers to."""
        return []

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
