"""A piece of SQL, and what a statement must provide before it can hold that piece.

SQL is written and never read back. Whatever a later step must know about a piece travels with it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from hashlib import blake2s
from typing import Self


class Sql(str):
    """Compose it with ``sql``, ``joined`` or a ``Template``, which keep its needs.

    It is a ``str`` because custom rules paste it into strings of their own. What comes of that is no
    ``Sql``, so the type checker keeps it out of our own statements.
    """

    needs: frozenset[Need]
    listed: str | None
    """How it is written for a person to run, where that differs."""

    def __new__(cls, text: str, needs: frozenset[Need] = frozenset(), listed: str | None = None) -> Self:
        piece = super().__new__(cls, text)
        piece.needs, piece.listed = needs, listed
        return piece

    @classmethod
    def of(cls, piece: Sql) -> Self:
        """The same piece, as one that knows more about itself."""
        return cls(piece, piece.needs, piece.listed)

    def needing(self, needs: Iterable[Need]) -> Sql:
        return Sql(self, frozenset(needs), self.listed)

    def marked(self, mark: Mark) -> Sql:
        return self.needing(self.needs | {mark})

    def listed_as(self, other: Sql) -> Sql:
        """The same piece, with another spelling for a person to run."""
        return Sql(self, other.needs, other.listed or other)


class ColumnName(Sql):
    """A column and no more, so that it costs nothing to repeat."""


class ExactText(Sql):
    """Text that compares byte for byte."""


@dataclass(frozen=True)
class Stored:
    """A column that the relation itself provides."""

    name: str


@dataclass(frozen=True)
class Derived:
    """A column that a subquery around the relation works out."""

    name: Sql
    expression: Sql = field(compare=False)
    is_costly: bool = field(default=False, compare=False)
    """Whether to keep an optimiser that likes to from copying the expression to each place of use."""
    is_vast: bool = field(default=False, compare=False)
    """Whether no optimiser may copy it, since with all that it is built from it would fill the memory."""
    among: frozenset[Sql] | None = field(default=None, compare=False)
    """For one that numbers rows: the only conditions by which rows may be dropped before it is worked out."""

    @cached_property
    def depth(self) -> int:
        return 1 + depth_of(self.expression)


@dataclass(frozen=True)
class Join:
    clause: Sql


@dataclass(frozen=True)
class Presumed:
    """A stored column that a statement reads by a provisional type. It stays with the whole statement."""

    name: str


class Mark(Enum):
    EVERY_COLUMN = auto()
    UNKNOWN = auto()
    """It holds a custom rule's plain string, whose needs were lost."""
    FENCED = auto()
    """It holds a subquery that the optimiser may not merge."""
    JOINED = auto()
    """It holds a join of ours, which must not be worked out pair by pair."""
    SESSION_ONLY = auto()
    """It runs only in our own session, so it cannot be listed for a person to run."""
    SEES_ZONE = auto()
    """Its meaning may depend on the session's time zone."""


Need = Stored | Derived | Join | Presumed | Mark
STATEMENT_MARKS = frozenset({Mark.FENCED, Mark.JOINED, Mark.SESSION_ONLY, Mark.SEES_ZONE})
"""What still holds of a whole statement, once all its other needs are met."""

NULL, ROW_COUNT = Sql("NULL"), Sql("COUNT(*)")


def sql(template: str, *parts: Sql | int) -> Sql:
    """The template, which is always our own text, with each ``{}`` or ``{0}`` filled."""
    listed = _listed(parts)
    return Sql(template.format(*parts), _needs(parts), template.format(*listed) if listed else None)


def joined(parts: Iterable[Sql], separator: str = ", ") -> Sql:
    pieces = list(parts)
    listed = _listed(pieces)
    return Sql(separator.join(pieces), _needs(pieces), separator.join(listed) if listed else None)


def _needs(parts: Sequence[Sql | int]) -> frozenset[Need]:
    pieces = (part for part in parts if not isinstance(part, int))
    return frozenset().union(*(each.needs if isinstance(each, Sql) else [Mark.UNKNOWN] for each in pieces))


def _listed(parts: Sequence[Sql | int]) -> list[str] | None:
    others = [getattr(part, "listed", None) for part in parts]
    return [other or str(part) for other, part in zip(others, parts, strict=True)] if any(others) else None


@dataclass(frozen=True)
class Template:
    """A spelling with ``{0}``, ``{1}`` and so on in the place of its operands."""

    text: str
    gives: type[Sql] = Sql
    mark: Mark | None = None

    def __call__(self, *parts: Sql | int) -> Sql:
        if self.text == "{0}" and isinstance(parts[0], self.gives):
            return parts[0]
        piece = sql(self.text, *parts)
        if self.mark:
            piece = piece.marked(self.mark)
        return piece if self.gives is Sql else self.gives.of(piece)

    def around(self, inner: Template) -> Template:
        return Template(self.text.replace("{0}", inner.text), self.gives, self.mark or inner.mark)


AS_IT_IS = Template("{0}")
MIN, MAX, SUM = Template("MIN({0})"), Template("MAX({0})"), Template("SUM({0})")


def name_for(piece: Sql) -> Sql:
    """A name that comes from the text, so that equal pieces share it and no user's column has it."""
    return Sql(f"_dq_{blake2s(piece.encode(), digest_size=6).hexdigest()}")


def shared(expression: Sql) -> Sql:
    """A name for a costly expression, which is then worked out once for each row."""
    if isinstance(expression, ColumnName):
        return expression
    name = name_for(expression)
    return ColumnName(name, frozenset({Derived(name, expression, is_costly=True)}))


def depth_of(piece: Sql) -> int:
    """How many subqueries must stand between the relation and this piece."""
    return max((need.depth for need in piece.needs if isinstance(need, Derived)), default=0)


def all_needs(pieces: Iterable[Sql]) -> set[Need]:
    """What the pieces need, and what that needs in turn."""
    found: set[Need] = set()
    waiting = list(pieces)
    while waiting:
        for need in waiting.pop().needs - found:
            found.add(need)
            if isinstance(need, Derived):
                waiting.append(need.expression)
            elif isinstance(need, Join):
                waiting.append(need.clause)
    return found


def output_names(count: int, letter: str) -> list[Sql]:
    return [Sql(f"_dq_{letter}{index}") for index in range(count)]


def aliased(expressions: Sequence[Sql], letter: str) -> list[Sql]:
    """Each expression under the name that ``output_names`` gives it."""
    names = output_names(len(expressions), letter)
    return [sql("{} AS {}", expression, name) for expression, name in zip(expressions, names, strict=True)]
