"""The one table that says how two types compare: between fields, and in references, sets and diffs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import any_of, coalesce, when
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.pairs.base import Comparator, Pair
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.texts import CodePair, OrderedTextPair, keyed_alike
from airflow_dq_provider.core.table.pairs.times import DurationPair, TimePair
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Uuids, Values

__all__ = ["Comparator", "Pair", "among", "copy_pair_of", "key_pair_of", "ordered_pair_of", "pair_of"]

NUMBER, TIME, DURATION = TypeFamily.NUMBER, TypeFamily.TIME, TypeFamily.DURATION
TEXT, UUIDS = TypeFamily.TEXT, TypeFamily.UUID

PAIRS: dict[frozenset[TypeFamily], tuple[Callable[[Table, Column], Values], Callable[[Any, Any], Pair]]] = {
    **{frozenset({family}): (Table.values, Pair) for family in TypeFamily},
    frozenset({NUMBER}): (Table.numbers, NumberPair),
    frozenset({NUMBER, TEXT}): (Table.numbers, NumberPair),
    frozenset({TIME}): (Table.times, TimePair),
    frozenset({TIME, TEXT}): (Table.times, TimePair),
    frozenset({DURATION}): (Table.values, DurationPair),
    frozenset({UUIDS, TEXT}): (lambda table, column: Uuids(table.dialect, column), Pair),
}
"""What both sides are read as, and what compares them. Any other pair is an error."""

_CONSTANTS = {int: NUMBER, float: NUMBER, Decimal: NUMBER, date: TIME, UUID: UUIDS}


def pair_of(here: Table, one: Column, there: Table, other: Column) -> Pair:
    families = {here.dialect.family(one), there.dialect.family(other)}
    if frozenset(families) not in PAIRS and Kind.TEXT in (one.kind, other.kind):
        # SQLite and MariaDB keep JSON as text, and all engines can give a UUID as text.
        sides = ((here, one), (there, other))
        families = {TEXT if each.kind is Kind.TEXT else table.dialect.family(each) for table, each in sides}
        if families == {TEXT}:
            return Pair(here.text(one), there.text(other))
    if frozenset(families) not in PAIRS:
        raise CheckError(
            f"The field '{one.name}' is of type {one.type_name} and '{other.name}' of type {other.type_name},"
            " so they cannot be compared"
        )
    view, pair = PAIRS[frozenset(families)]
    return pair(view(here, one), view(there, other))


def ordered_pair_of(table: Table, one: Column, other: Column) -> Pair:
    """For an order or a tolerance, which text has only as the times or numbers that it spells."""
    if one.kind is other.kind is Kind.TEXT:
        one, other = one.read_as(None), other.read_as(None)
    if one.kind is other.kind is Kind.TEXT:
        return OrderedTextPair(table, one, other)
    return pair_of(table, one, table, other)


def key_pair_of(here: Table, one: Column, there: Table, other: Column) -> Pair:
    """Keys that a file holds as text match other text as that text, whatever numbers they look like."""
    if not _are_codes(one, other):
        return pair_of(here, one, there, other)
    one, other = keyed_alike(here, one, other), keyed_alike(there, other, one)
    return CodePair(here.values(one), there.values(other))


def copy_pair_of(here: Table, one: Column, there: Table, other: Column) -> Pair:
    """For a copy and its original. Where either is text, a file's ``1234`` is no copy of ``01234``."""
    if not (_are_codes(one, other) and Kind.TEXT in (one.kind, other.kind)):
        return pair_of(here, one, there, other)

    def as_written(table: Table, column: Column, partner: Column) -> Values:
        key = keyed_alike(table, column, partner).text_key
        return table.values(replace(table.text(column).column, text_key=key))

    return CodePair(as_written(here, one, other), as_written(there, other, one))


def _are_codes(one: Column, other: Column) -> bool:
    are_text = all(each.kind is Kind.TEXT or each.text_key for each in (one, other))
    return are_text and bool(one.text_key or other.text_key) and not {one.kind, other.kind} & TIME_KINDS


def among(table: Table, column: Column, constants: Sequence[object]) -> Sql:
    """Whether the value is one of these, or NULL for NULL. Text is read as what it is set against."""
    values = table.values(column)
    if table.dialect.family(column) is not TEXT:
        return values.among(constants)
    by_family: dict[TypeFamily, list[object]] = defaultdict(list)
    for constant in constants:
        by_family[family_of_constant(constant)].append(constant)
    if set(by_family) == {TEXT}:
        return values.among(constants)
    views = {family: PAIRS[frozenset({family, TEXT})][0] for family in by_family}
    found = any_of(*(view(table, column).among(by_family[family]) for family, view in views.items()))
    return coalesce(found, when(values.is_present, Sql("FALSE")))


def family_of_constant(constant: object) -> TypeFamily:
    fitting = (family for kind, family in _CONSTANTS.items() if isinstance(constant, kind))
    return TEXT if isinstance(constant, bool) else next(fitting, TEXT)
