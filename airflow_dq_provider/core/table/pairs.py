"""Comparing two columns, which need not be of one type."""

from __future__ import annotations

from decimal import Decimal
from typing import Literal

from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.basics.zones import is_fixed
from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, TIME_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import OPPOSITE, Operator, all_of, any_of
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Numbers, Times, Values

Comparator = Operator | Literal["="]
# 1.1 - 1.0 is a hair over 0.1 in floats. A gap is allowed to be off by what the floats themselves are.
_FLOAT_ERROR = {Kind.FLOAT: "4e-16", Kind.SINGLE: "2e-7"}


def alike(here: Table, one: Column, there: Table, other: Column) -> tuple[Values, Values]:
    """Two columns seen as one kind. Text is read as the times or numbers that it is set against."""
    kinds = {one.kind, other.kind}
    if kinds & TIME_KINDS and kinds <= TIME_KINDS | {Kind.TEXT}:
        return here.times(one), there.times(other)
    if kinds & NUMBER_KINDS and kinds <= NUMBER_KINDS | {Kind.TEXT}:
        return here.numbers(one), there.numbers(other)
    if len(kinds) > 1:
        raise CheckError(
            f"The field '{one.name}' is of type {one.type_name} and '{other.name}' of type {other.type_name},"
            " so they cannot be compared"
        )
    return here.values(one), there.values(other)


def text_keys(one: Column, other: Column) -> tuple[Sql, Sql] | None:
    """Keys that are stored as text on both sides match as that text, whatever numbers it looks like."""
    left, right = (each.sql if each.kind is Kind.TEXT else each.text_key for each in (one, other))
    is_inferred = one.text_key or other.text_key
    return (
        (left, right) if left and right and is_inferred and not {one.kind, other.kind} & TIME_KINDS else None
    )


def keys_of(one: Values, other: Values) -> tuple[Sql, Sql]:
    """SQL for each side that is equal where the values are."""
    if isinstance(one, Times) and isinstance(other, Times) and not _on_one_clock(one, other):
        return one.micros, other.micros
    if isinstance(one, Numbers) and isinstance(other, Numbers):
        return one.dialect.number_against(one.column, other.column), one.dialect.number_against(
            other.column, one.column
        )
    return one.key, other.key


def violation_between(one: Values, relation: Comparator, other: Values, margin: Margin) -> Sql:
    """True where both values are there, and one is unreadable or they do not stand in the relation."""
    unreadable = any_of(one.unreadable, other.unreadable) if one.unreadable or other.unreadable else None
    both_there = all_of(unreadable, one.is_present, other.is_present) if unreadable else None
    return any_of(fails_between(one, relation, other, margin), both_there)


def fails_between(one: Values, relation: Comparator, other: Values, margin: Margin) -> Sql:
    """Whether the relation fails, or NULL where either side is NULL or could not be read."""
    left, right = keys_of(one, other)
    if isinstance(one, Times) and isinstance(other, Times) and margin.duration is not None:
        # Wall clocks do not run evenly, so away from a fixed zone even their order needs the instants.
        uneven = one.readings[0].kind is Kind.WALL_CLOCK and not is_fixed(one.zone)
        if margin or uneven:
            left, right = one.micros, other.micros
        slack = one.dialect.literal(margin.duration // MICROSECOND)
    elif isinstance(one, Numbers) and isinstance(other, Numbers) and margin.amount is not None:
        slack = _numeric_slack(one, relation, other, margin.amount, margin.is_relative)
        if margin and one.column.kind is other.column.kind is Kind.INTEGER:
            right = one.dialect.as_wide_number(right)
    elif margin or relation != "=":
        wanted = "that tolerance" if margin else "an order"
        raise CheckError(
            f"The field '{one.name}' is of type {one.column.type_name}, which cannot take {wanted}"
        )
    if relation == "=":
        return (
            sql("({0} < {1} - {2} OR {0} > {1} + {2})", left, right, slack)
            if margin
            else sql("{} <> {}", left, right)
        )
    fails = sql("{} {} {}", left, Sql(OPPOSITE[relation]), right)
    return sql("{} - {}" if relation[0] == ">" else "{} + {}", fails, slack) if margin else fails


def _numeric_slack(
    one: Numbers, relation: Comparator, other: Numbers, amount: Decimal, relative: bool
) -> Sql:
    literal = one.dialect.number_literal
    slack = sql("ABS({}) * {}", other.sql, literal(amount.scaleb(-2))) if relative else literal(amount)
    if errors := [_FLOAT_ERROR[side.column.kind] for side in (one, other) if side.is_float]:
        sign = Sql("+" if "=" in relation else "-")
        slack = sql("{0} {1} {2} * (ABS({3}) + {0})", slack, sign, Sql(max(errors, key=float)), other.sql)
    return sql("({})", slack)


def _on_one_clock(one: Times, other: Times) -> bool:
    clocks = {(reading.kind, reading.zone) for reading in (*one.readings, *other.readings)}
    return len(clocks) == 1
