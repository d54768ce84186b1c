"""Conditions that know their shape, which lets the planner tune a statement."""

from collections.abc import Sequence
from typing import Literal

from airflow_dq_provider.core.sql.value import Sql, joined, sql

Operator = Literal["<", "<=", ">=", ">"]
OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}

NEVER, ALWAYS = Sql("1 = 0"), Sql("1 = 1")


class Comparison(Sql):
    """A test of one value against a constant, which statistics and indexes can answer."""

    subject: Sql
    operator: str
    constant: Sql


class UserSql(Sql):
    """What the user wrote, in brackets and with its parameters filled in."""


class AnyOf(Sql):
    terms: list[Sql]


class AllOf(Sql):
    parts: list[Sql]


def compare(subject: Sql, operator: str, constant: Sql) -> Sql:
    condition = Comparison.of(joined([subject, Sql(operator), constant], " "))
    condition.subject, condition.operator, condition.constant = subject, operator, constant
    return condition


def parts_of(condition: Sql) -> list[Sql]:
    """The conditions that must all hold for this one to."""
    if isinstance(condition, AllOf):
        return [each for part in condition.parts for each in parts_of(part)]
    return [] if condition is ALWAYS else [condition]


def terms_of(condition: Sql) -> list[Sql]:
    return condition.terms if isinstance(condition, AnyOf) else [condition]


def any_of(*conditions: Sql | None) -> Sql:
    terms = list(dict.fromkeys(term for each in conditions if each for term in terms_of(each)))
    if len(terms) <= 1:
        return terms[0] if terms else NEVER
    either = AnyOf.of(_balanced(" OR ", terms))
    either.terms = terms
    return either


def all_of(*conditions: Sql | None) -> Sql:
    parts = list(dict.fromkeys(each for each in conditions if each and each is not ALWAYS))
    if len(parts) <= 1:
        return parts[0] if parts else ALWAYS
    every = AllOf.of(_balanced(" AND ", parts))
    every.parts = parts
    return every


def is_not(condition: Sql | None) -> Sql | None:
    return sql("NOT ({})", condition) if condition else None


def when(condition: Sql, value: Sql) -> Sql:
    """The value where the condition holds, and NULL elsewhere."""
    return value if condition is ALWAYS else sql("CASE WHEN {} THEN {} END", condition, value)


def flag(condition: Sql) -> Sql:
    return sql("CASE WHEN {} THEN 1 ELSE 0 END", condition)


def coalesce(*values: Sql) -> Sql:
    return values[0] if len(values) == 1 else sql("COALESCE({})", joined(values))


def subject_of(condition: Sql) -> Sql | None:
    """The one value that the condition compares with constants, if it does no more than that."""
    subjects = {term.subject if isinstance(term, Comparison) else None for term in terms_of(condition)}
    return subjects.pop() if len(subjects) == 1 else None


def _balanced(word: str, terms: Sequence[Sql]) -> Sql:
    # Engines limit the depth of an expression, and a long chain is as deep as it is long.
    if len(terms) > 32:
        terms = [_balanced(word, terms[: len(terms) // 2]), _balanced(word, terms[len(terms) // 2 :])]
    return terms[0] if len(terms) == 1 else sql("({})", joined(terms, word))
