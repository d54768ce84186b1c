"""Telling apart numbers that no type of the engine holds side by side.

Rounding to a double keeps the order of numbers, so two that round to different doubles compare as those do.
Two that round to the same double are of one size, and their significant digits settle the rest.
"""

import math
import struct
import sys
from decimal import Decimal

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.value import Sql, joined, sql

SURE_DIGITS = 15
"""A number with no more digits than this is the shortest printed form of its double."""
GAPLESS = 2**53
"""Below this a double holds every integer."""
LARGEST_DOUBLE = Sql("1.7976931348623157e308")
_LARGEST_SINGLE = Sql("3.4028234663852886e38")
_ALL_BUT_SIGNIFICANT = "^[-+0.]+|[0.]*[eE].*$|[0.]+$|[.]"


class ParsedNumber(Sql):
    """The double nearest to a number that is held as text."""

    text: Sql


def parsed_number(nearest: Sql, text: Sql) -> Sql:
    """Marks a column's ``sql``, so that it compares by all the digits of ``text``."""
    parsed = ParsedNumber.of(nearest)
    parsed.text = text
    return parsed


def significant_digits(dialect: Dialect, text: Sql) -> Sql:
    """Of ``-0.0120e5``, that is ``12``."""
    return dialect.exact_text(dialect.replace_matches(text, _ALL_BUT_SIGNIFICANT, ""))


def digits_of(number: Decimal) -> str:
    return "".join(map(str, number.as_tuple().digits)).strip("0")


def is_less(nearest: Sql, digits: Sql, other_digits: Sql) -> Sql:
    """The order of two different numbers that round to the same double."""
    # 0.999... and 1.000... can share a double, and then the greater digits are the smaller number's.
    straddle = "({0} LIKE '9%' AND {1} LIKE '1%' OR {0} LIKE '1%' AND {1} LIKE '9%')"
    return sql(f"((({{0}} < {{1}}) <> {straddle}) = ({{2}} > 0))", digits, other_digits, nearest)


def single_as_printed(dialect: Dialect, single: Sql) -> Sql:
    """The double that a single-precision float's shortest form spells. No engine always prints that form."""
    wide = dialect.as_double(single)
    size = dialect.as_integer(sql("FLOOR(LOG10(ABS({})))", wide))
    cases = [sql("WHEN {0} = 0 OR NOT (ABS({0}) <= {1}) THEN {0}", wide, _LARGEST_SINGLE)]
    for length in (6, 7, 8):
        candidate = _rounded(dialect, wide, sql("({} - {})", size, length - 1))
        in_range = sql("LEAST(GREATEST({0}, -{1}), {1})", candidate, _LARGEST_SINGLE)
        cases.append(sql("WHEN {} = {} THEN {}", dialect.as_single(in_range), wide, candidate))
    return sql("CASE {} ELSE {} END", joined(cases, " "), _rounded(dialect, wide, sql("({} - 8)", size)))


def _rounded(dialect: Dialect, double: Sql, exponent: Sql) -> Sql:
    """To a multiple of that power of ten, and a half to the even one."""
    half = sql("{} * POWER(1e1, -{}) / 2", double, exponent)
    whole = dialect.as_integer(sql("FLOOR({0} + 25e-2) + CEIL({0} - 25e-2)", half))
    tail = dialect.concat(dialect.literal("e"), dialect.as_text(exponent))
    return dialect.parse_double(dialect.concat(dialect.as_text(whole), tail))


def nearest_double(number: Decimal) -> float:
    """The nearest that is finite."""
    return max(min(float(number), sys.float_info.max), -sys.float_info.max)


def nearest_single(number: float) -> float:
    try:
        single: float = struct.unpack("f", struct.pack("f", number))[0]
    except OverflowError:
        return math.copysign(math.inf, number)
    return single


def shortest_single(single: float) -> float:
    """The fewest digits that name this value, not those of its widening to a double."""
    candidates = (float(f"{single:.{length}g}") for length in range(1, 10))
    return next(each for each in candidates if nearest_single(each) == nearest_single(single))
