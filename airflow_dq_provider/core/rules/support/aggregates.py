"""Taking one figure from a table, without the noise that floating point adds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.support.sums import NumberFigure
from airflow_dq_provider.core.sql.bare_columns import bare_columns
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.quotients import divides, with_long_quotients
from airflow_dq_provider.core.sql.value import ROW_COUNT, Sql, Template, aliased
from airflow_dq_provider.core.table.measures import Aggregate, Count, Expression, Measuring, Query
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Values

Function = Literal["sum", "avg", "min", "max", "count", "distinct"]
Outcome = Decimal | str | None
"""The number, None where there were no values, or the reason why there can be none."""

_EXPRESSION_DIGITS = 12
_COUNT_DISTINCT = Template("COUNT(DISTINCT {0})")


@dataclass(frozen=True)
class Formula:
    """What a figure is worked out from, and how. The same serves the whole table and each group of it."""

    parts: Sequence[Count | Aggregate | Expression]
    read: Callable[..., Outcome]
    """Given the answer to each part."""
    shortcut: Query | None = None
    """A faster way to the whole table's figure, which is then a count."""

    def take(self) -> Measuring[Outcome]:
        if self.shortcut:
            [[[count]]] = yield [self.shortcut]
            return Decimal(count)
        return self.read(*(yield self.parts))


def row_count(table: Table) -> Formula:
    return Formula([table.count()], Decimal)


def of_field(table: Table, field: str, function: Function) -> Formula:
    if function == "count":
        return Formula([table.count(table.values(field).is_present)], Decimal)
    if function == "distinct":
        return _distinct_count(table, table.values(field))
    numbers = table.numbers(field)
    table.refuse_masked([numbers.name])
    figure = NumberFigure(table, numbers, function)
    return Formula(figure.parts, figure.read)


def of_expression(table: Table, expression: str, group_by: Sequence[str] = ()) -> Formula:
    def read(figure: object) -> Outcome:
        if figure is not None and not isinstance(figure, int | float | Decimal):
            raise CheckError(
                f"The expression {expression} must give a number, and gives a {type(figure).__name__}"
            )
        # The engine added these floats in whatever order it liked.
        return _finite(f"{figure:.{_EXPRESSION_DIGITS}g}" if isinstance(figure, float) else figure)

    table.refuse_masked(table.fields.read_by(expression))
    if table.dialect.allows_bare_columns:
        _refuse_bare_columns(table, expression, group_by)
    return Formula([Expression(table.scan, table.scope, table.fields.expression(expression))], read)


class Reckoned(NamedTuple):
    figure: Outcome
    error: Decimal
    """How far rounding may have moved it."""


class ComparableFigure:
    """An expression's figure that is to be set against another, which may be rounded in another place."""

    def __init__(self, table: Table, expression: str) -> None:
        self._formula = of_expression(table, expression)
        fragment = Fragment(expression, table.dialect.syntax)
        self._divides = divides(fragment)
        [self.part] = self._formula.parts
        if self._divides and table.dialect.has_short_quotients:
            [self.part] = of_expression(table, with_long_quotients(fragment)).parts

    def read(self, answer: object) -> Reckoned:
        figure = self._formula.read(answer)
        if not (isinstance(figure, Decimal) and figure):
            return Reckoned(figure, Decimal())
        error = Decimal(5).scaleb(figure.adjusted() - _EXPRESSION_DIGITS)
        if isinstance(answer, float):
            return Reckoned(figure, error)
        if self._divides and isinstance(answer, Decimal):
            # A figure with fewer digits than a float's has ended, or the expression itself rounds it.
            last_place = int(answer.as_tuple().exponent)
            return Reckoned(figure, min(error, Decimal(5).scaleb(last_place - 1)))
        return Reckoned(figure, Decimal())


def _refuse_bare_columns(table: Table, expression: str, group_by: Sequence[str]) -> None:
    keys = set(map(table.fields.find, group_by))
    for name in map(table.fields.find, bare_columns(expression, table.dialect.syntax)):
        if name and name not in keys:
            raise CheckError(
                f"In the expression {expression}, the field '{name}' must be inside an aggregate, such as SUM"
            )


def _distinct_count(table: Table, values: Values) -> Formula:
    parts = [table.aggregate(_COUNT_DISTINCT, key, values.is_present) for key in values.sole_keys]
    distinct = table.select(aliased([Sql("1")], "m"), values.is_present, group_by=values.keys)
    shortcut = table.query(table.dialect.select([ROW_COUNT], table.dialect.subquery(distinct)))
    return Formula(parts, lambda *counts: Decimal(sum(counts)), shortcut)


def _finite(figure: object) -> Decimal | str | None:
    if figure is None:
        return None
    number = attempt(read_number, figure)
    return "it is not a finite number" if number is None else number
