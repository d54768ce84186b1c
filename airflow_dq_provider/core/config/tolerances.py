"""How far apart two values may be and still count as equal."""

from datetime import timedelta
from decimal import Decimal
from typing import Annotated

from airflow_dq_provider.core.basics.numbers import WIDE, format_number, read_number
from airflow_dq_provider.core.basics.spans import format_duration, read_duration
from airflow_dq_provider.core.config.arguments import attempt, read_by


def _read_amount(value: object) -> Decimal:
    amount = read_number(str(value).removesuffix("%"))
    if amount < 0:
        raise ValueError(value)
    return amount


_AMOUNT = "a number of zero or more, or a percentage such as '5%'"
NumberTolerance = Annotated[float | Decimal | str, read_by(_read_amount, json=float | str, expected=_AMOUNT)]
Tolerance = Annotated[
    float | Decimal | timedelta | str,
    read_by(_read_amount, read_duration, json=float | str, expected=f"a duration such as '2h', {_AMOUNT}"),
]


class Margin:
    """A tolerance that has been read. Zero is both an amount and a duration."""

    def __init__(self, tolerance: object) -> None:
        self.amount = attempt(_read_amount, tolerance)
        self.duration = attempt(read_duration, tolerance)
        self.is_relative = str(tolerance).endswith("%")
        if not self:
            self.amount, self.duration = Decimal(), timedelta()

    def __bool__(self) -> bool:
        return bool(self.amount or self.duration)

    def __str__(self) -> str:
        if self.duration:
            return f" (tolerance {format_duration(self.duration)})"
        return f" (tolerance {format_number(self.amount)}{'%' * self.is_relative})" if self.amount else ""

    def around(self, value: Decimal) -> Decimal:
        amount = self.amount or Decimal()
        return WIDE.multiply(value.copy_abs(), amount).scaleb(-2, WIDE) if self.is_relative else amount
