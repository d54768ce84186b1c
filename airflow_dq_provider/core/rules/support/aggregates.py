"""Taking one figure from a table, without the noise that floating point adds."""

from __future__ import annotations

from decimal import Context, Decimal
from typing import Literal

from airflow_dq_provider.core.basics.numbers import WIDE, read_number
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, is_not
from airflow_dq_provider.core.sql.value import MAX, MIN, ROW_COUNT, SUM, Sql, Template, aliased
from airflow_dq_provider.core.table.measures import Expression, Measuring
from airflow_dq_provider.core.table.table import Table

Function = Literal["sum", "avg", "min", "max", "count", "distinct"]
Outcome = Decimal | str | None
"""The number, None where there were no values, or the reason why there can be none."""

_SURE_DIGITS = {Kind.FLOAT: 15, Kind.SINGLE: 6}
_EXPRESSION_DIGITS = 12


def aggregate_field(table: Table, field: str, function: Function) -> Measuring[Outcome]:
    if function in ("count", "distinct"):
        values = table.values(field)
        if function == "count":
            [count] = yield [table.count(values.is_present)]
            return Decimal(count)
        distinct = table.select(aliased([Sql("1")], "m"), values.is_present, group_by=values.keys)
        [[[count]]] = yield [table.query(table.dialect.select([ROW_COUNT], table.dialect.subquery(distinct)))]
        return Decimal(count)

    numbers = table.numbers(field)
    table.refuse_masked([numbers.name])
    readable = is_not(numbers.column.unreadable)  # A NaN need not be kept out: it ends in no figure anyway.
    template = {"min": MIN, "max": MAX}.get(function, SUM)
    sums_floats = numbers.is_float and function in ("sum", "avg")
    if sums_floats:
        template = table.dialect.float_sum
    elif numbers.column.kind is Kind.INTEGER and function in ("sum", "avg"):
        template = table.dialect.integer_sum
    bad, count, figure, *magnitude = yield [
        table.count(numbers.unreadable or NEVER),
        table.count(numbers.is_present),
        table.aggregate(template, numbers.sql, readable),
        *([table.aggregate(Template("SUM(ABS({0}))"), numbers.sql, readable)] if sums_floats else []),
    ]
    if bad:
        return f"{bad} of its values are not numbers"
    exact = _finite(figure if sums_floats else numbers.render(figure))
    if not isinstance(exact, Decimal):
        return exact
    if sums_floats and magnitude[0]:
        # Digits past these are the floats' own error: 0.1 + 0.2 - 0.3 is zero.
        last_digit = read_number(magnitude[0]).adjusted() + 1 - _SURE_DIGITS[numbers.column.kind]
        exact = exact.quantize(Decimal(1).scaleb(last_digit), context=WIDE)
    return Context(prec=15).divide(exact, count) if function == "avg" else exact


def aggregate_expression(table: Table, expression: str) -> Measuring[Outcome]:
    table.refuse_masked(table.fields.read_by(expression))
    [figure] = yield [Expression(table.scan, table.scope, table.fields.expression(expression))]
    if figure is not None and not isinstance(figure, int | float | Decimal):
        raise CheckError(
            f"The expression {expression} must give a number, and gives a {type(figure).__name__}"
        )
    # The engine added these floats in whatever order it liked.
    return _finite(f"{figure:.{_EXPRESSION_DIGITS}g}" if isinstance(figure, float) else figure)


def _finite(figure: object) -> Decimal | str | None:
    if figure is None:
        return None
    number = attempt(read_number, figure)
    return "it is not a finite number" if number is None else number
