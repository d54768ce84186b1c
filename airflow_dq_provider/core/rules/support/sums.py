"""Sums, averages and extremes: exact for all but floats, whose noise is rounded away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from airflow_dq_provider.core.basics.numbers import WIDE
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, is_not
from airflow_dq_provider.core.sql.value import MAX, MIN, SUM, Sql, Template, sql
from airflow_dq_provider.core.table.measures import Aggregate, Count
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Numbers
from airflow_dq_provider.core.table.values.digits import SURE_DIGITS
from airflow_dq_provider.core.table.values.numbers import SpeltNumbers

_SURE_DIGITS_OF_A_SINGLE = 6
_FITS_A_DECIMAL = "[+-]?[0-9]{1,22}([.][0-9]{0,9})?"
_MAGNITUDE = Template("SUM(ABS({0}))")


@dataclass(frozen=True)
class _Share:
    """Some of a column's values, or a part of each, in a form that the engine can add up."""

    value: Sql
    where: Sql | None
    sum: Template
    is_float: bool = False
    weight: int = 1


class NumberFigure:
    """What to ask the engine for ``function``, and how to read its answers."""

    def __init__(self, table: Table, numbers: Numbers, function: str) -> None:
        self._numbers, self._function = numbers, function
        self._adds = function in ("sum", "avg")
        self._shares = _shares(numbers, adds=self._adds)
        self.parts: list[Count | Aggregate] = [
            table.count(numbers.unreadable or NEVER),
            table.count(numbers.is_present),
        ]
        # A NaN need not be kept out: it ends in no figure anyway.
        readable = is_not(numbers.column.unreadable)
        for share in self._shares:
            templates = [{"min": MIN, "max": MAX}.get(function, share.sum)]
            if self._adds and share.is_float:
                templates.append(_MAGNITUDE)
            where = all_of(readable, share.where)
            self.parts += [table.aggregate(template, share.value, where) for template in templates]

    def read(self, bad: int, count: int, *answers: Any) -> Decimal | str | None:
        if bad:
            return f"{bad} of its values are not numbers"
        if not count:
            return None
        figures = list(self._figures(answers))
        if not figures:
            raise CheckError(f"The sum of the field '{self._numbers.name}' has too many digits for its type")
        if not self._adds:
            figures = [min(figures) if self._function == "min" else max(figures)]
        if not all(figure.is_finite() for figure in figures):
            return "it is not a finite number"
        total = reduce(WIDE.add, figures)
        return self._average(total, count) if self._function == "avg" else total

    def _figures(self, answers: Sequence[Any]) -> Iterator[Decimal]:
        rest = iter(answers)
        for share in self._shares:
            answer = next(rest)
            magnitude = next(rest) if self._adds and share.is_float else None
            if answer is None:
                continue
            figure = Decimal(str(answer if self._adds else self._numbers.render(answer)))
            if magnitude and figure.is_finite():
                # Digits past these are the floats' own error: 0.1 + 0.2 - 0.3 is zero.
                sure = _SURE_DIGITS_OF_A_SINGLE if self._numbers.column.kind is Kind.SINGLE else SURE_DIGITS
                last_digit = Decimal(str(magnitude)).adjusted() + 1 - sure
                figure = figure.quantize(Decimal(1).scaleb(last_digit), context=WIDE)
            yield WIDE.multiply(figure, share.weight)

    def _average(self, total: Decimal, count: int) -> Decimal:
        """Exact where the division ends. Else it has as many digits as the sum, and at least fifteen."""
        exact = WIDE.divide(total, count)
        if len(exact.as_tuple().digits) < WIDE.prec // 2 and not all(each.is_float for each in self._shares):
            return exact
        digits = len(total.normalize(WIDE).as_tuple().digits)
        return Context(prec=max(SURE_DIGITS, digits)).divide(total, count)


def _shares(numbers: Numbers, *, adds: bool) -> list[_Share]:
    dialect, value = numbers.dialect, numbers.sql
    if dialect.mixes_numbers and adds and not dialect.holds_only_floats(numbers.column):
        if not numbers.is_float:
            return _halves(value, None)
        is_real = sql("TYPEOF({}) = 'real'", value)
        return [*_halves(value, is_not(is_real)), _Share(value, is_real, dialect.float_sum, is_float=True)]
    if isinstance(numbers, SpeltNumbers) and not dialect.mixes_numbers:
        fits = dialect.spells(numbers.printed, _FITS_A_DECIMAL)
        return [
            _Share(dialect.parse_decimal(numbers.printed, 38, 9), fits, dialect.decimal_sum),
            _Share(value, is_not(fits), dialect.float_sum, is_float=True),
        ]
    if numbers.is_float:
        return [_Share(value, None, dialect.float_sum, is_float=True)]
    is_whole_type = numbers.column.kind is Kind.INTEGER
    return [_Share(value, None, dialect.integer_sum if is_whole_type else dialect.decimal_sum)]


def _halves(integer: Sql, where: Sql | None) -> list[_Share]:
    """SQLite raises where a sum outgrows 64 bits, so the upper and lower 32 are added apart."""
    upper = sql("CAST({} AS INTEGER) / {}", integer, 2**32)
    lower = sql("{} - {} * {}", integer, upper, 2**32)
    return [_Share(upper, where, SUM, weight=2**32), _Share(lower, where, SUM)]
