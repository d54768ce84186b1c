"""How an engine spells numbers."""

from abc import abstractmethod

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN
from airflow_dq_provider.core.engines.spelling.text import TextSpelling
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, Kind
from airflow_dq_provider.core.sql.conditions import when
from airflow_dq_provider.core.sql.value import SUM, Sql, Template, joined, sql


class NumberSpelling(TextSpelling):
    integer_sum = decimal_sum = SUM
    as_integer = Template("CAST({0} AS BIGINT)")
    as_small_integer = Template("CAST({0} AS INTEGER)")
    as_double = Template("CAST({0} AS DOUBLE)")
    as_single = Template("CAST({0} AS REAL)")
    max_digits: int | None = 38
    """Of a decimal. None where there is no limit."""
    as_decimal = Template("CAST({0} AS DECIMAL({1}, {2}))")
    parse_decimal = Template("TRY_CAST({0} AS DECIMAL({1}, {2}))")
    """It may round, or give NULL, but never raises."""
    mixes_numbers = False
    """Whether any column can hold both integers and floats."""
    compare_gap: Template | None = None
    """For an engine with no decimals: the sign of a gap less its tolerance. See ``Gap``."""
    divide_whole = Template("({0} / {1})")
    """Integer division, of a number that is known to leave no remainder."""
    modulo = Template("({0} % {1})")
    is_nan: Template | None = Template("ISNAN({0})")
    decimals_hold_nan = False
    nan_is_greatest = False
    """Whether ``x > limit`` can be trusted to find NaN."""
    parse_double = Template("TRY_CAST({0} AS DOUBLE)")
    """The nearest one."""
    print_double: Template | None = None
    """In scientific form with ``{1}`` decimals, where a cast does not always give the fewest digits."""
    parsed_number_kind = Kind.FLOAT

    @property
    @abstractmethod
    def float_sum(self) -> Template:
        """A sum whose rounding errors do not pile up."""

    def print_number(self, number: Sql, kind: Kind) -> Sql:
        """All the digits of an exact number, and the fewest that name a double."""
        if kind is not Kind.FLOAT or self.print_double is None:
            return self.as_text(number)
        *short, longest = (self.print_double(number, decimals) for decimals in (14, 15, 16))
        cases = [sql("WHEN {} = {} THEN {}", self.parse_double(text), number, text) for text in short]
        # Rounded up, the largest double could not be read back.
        return sql(
            "CASE WHEN ABS({0}) > 1e308 THEN {1} {2} ELSE {1} END", number, longest, joined(cases, " ")
        )

    def holds_only_floats(self, column: Column) -> bool:
        return column.kind in FLOAT_KINDS

    def large_float_as_printed(self, number: Sql) -> Sql:
        """Where the engine ``mixes_numbers``: a float past 2**53 as the integer that it prints as."""
        return number

    def as_wide_number(self, integer: Sql) -> Sql:
        return self.as_decimal(integer, 38, 0)

    def round_down(self, integer: Sql, step: int) -> Sql:
        return sql(
            "({} - {})", integer, self.modulo(sql("({} + {})", self.modulo(integer, step), step), step)
        )

    def parse_number(self, text: Sql) -> Sql:
        """As ``parsed_number_kind``."""
        return self.parse_double(text)

    def read_number(self, text: Sql) -> Sql:
        """The number that a text spells, or NULL."""
        return when(self.spells(text, NUMBER_PATTERN), self.parse_number(text))
