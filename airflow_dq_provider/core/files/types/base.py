"""What a column of text can be read as, and the SQL that reads it so."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, all_of

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.session import Session as Engine

BOOLEAN_WORDS = ("true", "false")


@dataclass(frozen=True)
class Rewrite:
    """Steps that replace patterns. They give the same text in Python, for a sample, and in SQL."""

    steps: Sequence[tuple[str, str]]

    def __call__(self, text: str) -> str:
        text = text.upper()
        for pattern, replacement in self.steps:
            text = re.sub(pattern, replacement, text)
        return text

    def sql(self, engine: Engine, text: str) -> str:
        text = f"UPPER({text})"
        for pattern, replacement in self.steps:
            text = engine.dialect.replace_matches(text, pattern, replacement)
        return text


def spells(engine: Engine, text: str, pattern: str) -> str:
    return f"REGEXP_FULL_MATCH({text}, {engine.dialect.literal(pattern)})"


class ColumnType:
    """Text, which stays as it is."""

    @property
    def kinds(self) -> Sequence[Kind]:
        """What the text is converted to. Times with and without an offset are converted apart."""
        return ()

    @property
    def kind(self) -> Kind:
        return self.kinds[0] if self.kinds else Kind.TEXT

    @property
    def name(self) -> str:
        return "VARCHAR" if self.kind is Kind.TEXT else self.kind.value.upper()

    def read(self, engine: Engine, text: str, kind: Kind) -> str:
        """SQL that gives the value, or NULL."""
        raise NotImplementedError

    def read_usual(self, engine: Engine, text: str, kind: Kind) -> str | None:
        """A quicker ``read`` for the usual spelling, which gives NULL for any other."""
        return None

    def is_unforeseen(self, engine: Engine, text: str) -> str:
        """For a value that cannot be read: whether it shows that the sample gave the wrong type."""
        return NEVER

    def is_telling(self, engine: Engine, text: str) -> str:
        """Whether a value is worth counting when the whole file is surveyed."""
        unforeseen = self.is_unforeseen(engine, text)
        unread = (f"{self.read(engine, text, kind)} IS NULL" for kind in self.kinds)
        return NEVER if unforeseen == NEVER else f"CASE WHEN {all_of(*unread)} THEN {unforeseen} END"


class Blank(ColumnType):
    """A column in which no value has been seen. It compares with anything."""

    @property
    def kinds(self) -> Sequence[Kind]:
        return [Kind.TEXT]

    def read(self, engine: Engine, text: str, kind: Kind) -> str:
        return "NULL::VARCHAR"

    def is_unforeseen(self, engine: Engine, text: str) -> str:
        return f"{text} IS NOT NULL"


@dataclass(frozen=True)
class Ambiguous(ColumnType):
    """Text with two readings. Only a check that needs one of them is refused."""

    problem: str

    def is_telling(self, engine: Engine, text: str) -> str:
        return f"{text} IS NOT NULL"


class Boolean(ColumnType):
    @property
    def kinds(self) -> Sequence[Kind]:
        return [Kind.BOOLEAN]

    def read(self, engine: Engine, text: str, kind: Kind) -> str:
        return f"CASE LOWER(TRIM({text})) WHEN 'true' THEN TRUE WHEN 'false' THEN FALSE END"
