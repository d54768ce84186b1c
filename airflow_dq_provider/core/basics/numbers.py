"""Reading and printing numbers, exactly as the user wrote them."""

from decimal import ROUND_HALF_UP, Context, Decimal, InvalidOperation
from reprlib import repr as brief

NUMBER_PATTERN = "[+-]?([0-9]{1,100}([.][0-9]{0,100})?|[.][0-9]{1,100})([eE][+-]?[0-9]{1,2})?"
# Python's default of 28 digits would round what a DECIMAL(38) column holds.
WIDE = Context(prec=1000, rounding=ROUND_HALF_UP)


def read_number(value: object) -> Decimal:
    try:
        number = Decimal(str(value))
        if number.is_finite() and abs(number.adjusted()) <= 308 and len(str(number)) <= 320:
            return number
    except InvalidOperation:
        pass
    raise ValueError(f"{brief(value)} is not a finite number")


def format_number(number: Decimal) -> str:
    return f"{number.normalize(WIDE):f}" if number else "0"


def json_number(number: Decimal) -> int | float | str:
    """A JSON number where one can hold the value exactly, else its digits as text."""
    if number == number.to_integral_value():
        return int(number)
    return float(number) if Decimal(str(float(number))) == number else format_number(number)


def format_percent(part: int | Decimal, whole: int | Decimal) -> str:
    return f"{WIDE.divide(part * 100, whole).quantize(Decimal('0.001'), context=WIDE)}%"
