"""SQL conditions. They are plain text, but some remember their shape, which lets the planner tune."""

from collections.abc import Sequence
from typing import Literal, Self

Operator = Literal["<", "<=", ">=", ">"]
OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}
NEVER, ALWAYS = "1 = 0", "1 = 1"


class Simple(str):
    """A test of one value against a constant, which statistics and indexes can answer."""

    subject: str

    def __new__(cls, subject: str, operator: str, literal: str) -> Self:
        condition = super().__new__(cls, f"{subject} {operator} {literal}")
        condition.subject = subject
        return condition


class AnyOf(str):
    terms: list[str]


class AllOf(str):
    parts: list[str]


def parts_of(condition: str) -> list[str]:
    """The conditions that must all hold for this one to."""
    if isinstance(condition, AllOf):
        return [each for part in condition.parts for each in parts_of(part)]
    return [] if condition == ALWAYS else [condition]


def terms_of(condition: str) -> list[str]:
    return condition.terms if isinstance(condition, AnyOf) else [condition]


def any_of(*conditions: str | None) -> str:
    terms = list(dict.fromkeys(term for each in conditions if each for term in terms_of(each)))
    if len(terms) <= 1:
        return terms[0] if terms else NEVER
    either = AnyOf(_balanced("OR", terms))
    either.terms = terms
    return either


def all_of(*conditions: str | None) -> str:
    parts = list(dict.fromkeys(filter(None, conditions)))
    if len(parts) <= 1:
        return parts[0] if parts else ALWAYS
    every = AllOf(_balanced("AND", parts))
    every.parts = parts
    return every


def is_not(condition: str | None) -> str | None:
    return f"NOT ({condition})" if condition else None


def flag(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


def aliased(expressions: Sequence[str], prefix: str) -> list[str]:
    return [f"{sql} AS {prefix}{index}" for index, sql in enumerate(expressions)]


def names_for(expressions: Sequence[str], prefix: str) -> list[str]:
    """The names that ``aliased`` gives."""
    return [f"{prefix}{index}" for index in range(len(expressions))]


def subject_of(condition: str) -> str | None:
    """The one value that the condition compares with constants, if it does no more than that."""
    subjects = {term.subject if isinstance(term, Simple) else None for term in terms_of(condition)}
    return subjects.pop() if len(subjects) == 1 else None


def _balanced(word: str, terms: list[str]) -> str:
    # Engines limit the depth of an expression, and a long chain is as deep as it is long.
    if len(terms) > 32:
        terms = [_balanced(word, terms[: len(terms) // 2]), _balanced(word, terms[len(terms) // 2 :])]
    return terms[0] if len(terms) == 1 else f"({f' {word} '.join(terms)})"
