"""A condition as ranges of values, which a table's statistics can be held against."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.files.parquet.fields import INSTANT, Field
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.conditions import AllOf, AnyOf, Comparison, parts_of
from airflow_dq_provider.core.sql.value import NULL, Sql

Bound = int | str
"""A time is in microseconds since 1970, and a date in days."""


@dataclass(frozen=True)
class Between:
    """Both ends are included, so that rounding a constant to the column's type loses no row."""

    field: Field
    low: Bound | None
    high: Bound | None


@dataclass(frozen=True)
class IsNull:
    field: Field


@dataclass(frozen=True)
class Every:
    """With no parts, it says nothing."""

    parts: tuple[Ranges, ...] = ()


@dataclass(frozen=True)
class Either:
    parts: tuple[Ranges, ...]


Ranges = Between | IsNull | Every | Either
ANYTHING = Every()

_MAX_TERMS = 100
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
# Floats are left out, since statistics leave out NaN, and decimals, since some writers round theirs.
_BOUNDS: dict[str, tuple[str, tuple[str, ...]]] = {
    **dict.fromkeys(_INTEGERS, ("{0}", (*_INTEGERS, "DECIMAL"))),
    "DATE": ("{0} - DATE '1970-01-01'", ("DATE", "TIMESTAMP")),
    "TIMESTAMP": ("EPOCH_US({0})", ("DATE", "TIMESTAMP")),
    INSTANT: ("EPOCH_US({0})", ("DATE", "TIMESTAMP", INSTANT)),
    "VARCHAR": ("{0}", ()),
}
"""By a column's type: how a value becomes a bound, and what, besides text, keeps its order when cast."""


class RangeFinder:
    def __init__(self, workspace: Workspace, fields: Mapping[Sql, Field]) -> None:
        """``fields`` is by the SQL of each column."""
        self._workspace, self._fields = workspace, fields
        self._bounds: dict[tuple[str, Sql], Bound | None] = {}

    def ranges(self, condition: Sql) -> Ranges:
        """Ranges that hold every row that meets the condition."""
        if isinstance(condition, AllOf):
            return Every(tuple(each for each in map(self.ranges, parts_of(condition)) if each != ANYTHING))
        if isinstance(condition, AnyOf) and len(condition.terms) <= _MAX_TERMS:
            parts = tuple(map(self.ranges, condition.terms))
            return ANYTHING if ANYTHING in parts else Either(parts)
        if isinstance(condition, Comparison) and (field := self._fields.get(condition.subject)):
            return self._range(field, condition.operator, condition.constant)
        return ANYTHING

    def _range(self, field: Field, operator: str, constant: Sql) -> Ranges:
        if field.type not in _BOUNDS:
            return ANYTHING
        if (operator, constant) == ("IS", NULL):
            return IsNull(field)
        if (
            operator not in ("<", "<=", "=", ">=", ">")
            or (bound := self._bound(field.type, constant)) is None
        ):
            return ANYTHING
        return Between(field, None if "<" in operator else bound, None if ">" in operator else bound)

    def _bound(self, type: str, constant: Sql) -> Bound | None:
        if (type, constant) not in self._bounds:
            template, comparable = _BOUNDS[type]
            value = template.format(f"TRY_CAST({constant} AS {type})")
            try:
                [(given, bound)] = self._workspace.fetch(f"SELECT TYPEOF({constant}), {value}")
            except CheckError:  # It is no constant, or its statement will say what is wrong with it.
                given, bound = "", None
            keeps_order = given.partition("(")[0] in ("VARCHAR", *comparable)
            self._bounds[type, constant] = bound if keeps_order else None
        return self._bounds[type, constant]
