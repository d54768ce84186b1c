"""What the readings of numbers, times and booleans have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from airflow_dq_provider.core.engines.duckdb.dialect import DuckDBDialect
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import coalesce, when
from airflow_dq_provider.core.sql.value import Sql, sql

DUCKDB = DuckDBDialect()


class Example(NamedTuple):
    """A value that stands for all of its shape, in one column of one file."""

    text: str
    rows: int
    file: int
    is_native: bool
    """Whether the file gives it a type, as it does a JSON number. Then it is spelled in the standard way."""


class Cell(NamedTuple):
    text: Sql
    is_native: Sql | None = None


class Context(NamedTuple):
    """What bears on a column's reading besides its own values."""

    options: FileOptions
    declared: str | None
    semicolons: bool
    several_files: bool
    nearby: Callable[[int], Iterable[Example]]
    """The values of a file's other columns of the same family."""


class ConversionError(Exception):
    """The values have two readings, or none. The message goes on from "The field 'x'"."""


class NoReadingError(ConversionError):
    """Not one of the values is of the family."""


@dataclass(frozen=True)
class Rewrite:
    """Steps that replace patterns. They give the same text in Python, for an example, and in SQL."""

    steps: Sequence[tuple[str, str]]

    def __call__(self, text: str) -> str:
        text = text.upper()
        for pattern, replacement in self.steps:
            text = re.sub(pattern, replacement, text)
        return text

    def sql(self, text: Sql) -> Sql:
        text = sql("UPPER({})", text)
        for pattern, replacement in self.steps:
            text = DUCKDB.replace_matches(text, pattern, replacement)
        return text


def spells(text: Sql, pattern: str) -> Sql:
    return sql("REGEXP_FULL_MATCH({}, {})", text, DUCKDB.literal(pattern))


def first_of(text: Sql, values: Sequence[Sql]) -> Sql:
    """The first of the text's readings that is not NULL."""
    # Outside a CASE, DuckDB would work out the common parts of the slow ones for every row.
    return values[0] if len(values) == 1 else when(sql("{} IS NOT NULL", text), coalesce(*values))


class Conversion(ABC):
    """One way to read a column's text."""

    is_self_evident = True
    """Whether any further values that it can read would lead to this same conversion."""

    @property
    @abstractmethod
    def kinds(self) -> Sequence[Kind]:
        """What the text becomes. Times with and without an offset are converted apart."""

    @property
    def type_name(self) -> str:
        return self.kinds[0].value.upper()

    @abstractmethod
    def read(self, cell: Cell, kind: Kind) -> Sql:
        """The value, or NULL."""

    def exact(self, cell: Cell, value: Sql) -> Sql:
        """The value as rules take it."""
        return value

    def key(self, text: Sql, value: Sql) -> Sql:
        """Text that differs wherever the stored text does."""
        return text


class Boolean(Conversion):
    WORDS = ("true", "false")

    @property
    def kinds(self) -> Sequence[Kind]:
        return [Kind.BOOLEAN]

    def read(self, cell: Cell, kind: Kind) -> Sql:
        return sql("CASE LOWER(TRIM({})) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END", cell.text)
