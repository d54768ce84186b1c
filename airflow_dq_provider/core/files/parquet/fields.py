"""The shape of a Parquet file or of a table, as a tree of fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_dq_provider.core.basics.names import find_name

STRUCT, LIST, MAP = "STRUCT", "LIST", "MAP"
INSTANT = "TIMESTAMP WITH TIME ZONE"
INT96 = "INT96"
"""The old timestamp of Spark and Hive. It is an instant in UTC, which DuckDB reads as a wall-clock time."""
DURATIONS = {"s": "DURATION_S", "ms": "DURATION_MS", "us": "DURATION_US", "ns": "DURATION_NS"}
"""By Arrow's unit. Parquet has no such type, so DuckDB reads the bare count."""
NULL = '"NULL"'
"""The type that writers give to a column with no values."""


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    """DuckDB's name for it, or one of the constants above."""
    children: tuple[Field, ...] = ()
    """A struct's fields, a list's element, or a map's key and value."""
    id: int | None = None
    """The number by which a lake table knows it through every renaming."""
    stored_names: tuple[str, ...] = ()
    """What files that have no such numbers call it, if not ``name``."""
    default: str | None = None
    """As text: its value in the files that were written before it was added."""
    error: str | None = None
    """Why it cannot be read, if so."""

    @property
    def type_name(self) -> str:
        """The whole type, as DuckDB spells it."""
        inner = [child.type_name for child in self.children]
        if self.type == STRUCT:
            names = (child.name.replace('"', '""') for child in self.children)
            return "STRUCT({})".format(", ".join(map('"{}" {}'.format, names, inner)))
        if self.type == LIST:
            return f"{inner[0]}[]"
        return f"MAP({', '.join(inner)})" if self.type == MAP else self.type

    @property
    def any_error(self) -> str | None:
        return self.error or next(filter(None, (child.any_error for child in self.children)), None)

    def position_in(self, stored: Sequence[Field]) -> int | None:
        """Where a file keeps this field, among those at its level."""
        ids = [each.id for each in stored]
        if self.id is not None and any(id is not None for id in ids):
            return ids.index(self.id) if self.id in ids else None
        names = [each.name for each in stored]
        matches = (find_name(name, names) for name in self.stored_names or [self.name])
        return next((names.index(match) for match in matches if match is not None), None)
