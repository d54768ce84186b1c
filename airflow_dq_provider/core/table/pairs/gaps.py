"""Whether two numbers are further apart than a tolerance allows.

Doubles decide all but the close calls, and those are worked out in decimals.
"""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import all_of, any_of, coalesce, is_not, when
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.pairs.base import Comparator, Verdict
from airflow_dq_provider.core.table.values import Numbers
from airflow_dq_provider.core.table.values.digits import LARGEST_DOUBLE, significant_digits
from airflow_dq_provider.core.table.values.floats import Floats, MixedNumbers

_DOUBLE_ERROR, _SINGLE_ERROR = Sql("4e-16"), Sql("2e-7")


@dataclass(frozen=True)
class Gap:
    one: Numbers
    relation: Comparator
    other: Numbers
    amount: Decimal
    is_percent: bool
    """Of the other value."""

    @property
    def dialect(self) -> Dialect:
        return self.one.dialect

    def judge(self, plainly: Sql) -> Verdict:
        """``plainly`` is the verdict with no tolerance. That is of no help to an infinity."""
        one, other, dialect = self.one, self.other, self.dialect
        if exactly := self._in_own_types():
            if not (dialect.decimals_hold_nan and Kind.DECIMAL in (one.column.kind, other.column.kind)):
                return Verdict(exactly)
            decimals = (side.sql for side in (one, other) if side.column.kind is Kind.DECIMAL)
            endless = any_of(*(sql("ABS({0}) - ABS({0}) <> 0", each) for each in decimals))
            return Verdict(sql("CASE WHEN {} THEN {} ELSE {} END", endless, plainly, exactly))
        are_floats = isinstance(one, Floats) and isinstance(other, Floats)
        if are_floats and one.column.kind is other.column.kind:
            left, right = dialect.as_double(one.sql), dialect.as_double(other.sql)
            error = _SINGLE_ERROR if one.column.kind is Kind.SINGLE else _DOUBLE_ERROR
        else:
            left, right, error = one.as_doubles().nearest, other.as_doubles().nearest, _DOUBLE_ERROR
        finite = all_of(*(sql("ABS({}) <= {}", side, LARGEST_DOUBLE) for side in (left, right)))
        excess, slack = self._excess(left, right), self._rough_slack(right)
        # The last term keeps the product from an underflow, which PostgreSQL takes for an error.
        noise = sql("{} * (ABS({}) + {} + 1e-290)", error, right, slack)
        if are_floats:
            within = self._between_floats(excess, slack, noise)
        else:
            within = self._between_others(excess, slack, noise)
        fails = sql("CASE WHEN {} THEN {} ELSE {} END", finite, within, plainly)
        if type(one) is type(other) is MixedNumbers:
            fails = self._unless_well_within(fails)
        if are_floats or dialect.max_digits is None:
            return Verdict(fails)
        sound = all_of(finite, is_not(one.unreadable), is_not(other.unreadable))
        return Verdict(fails, when(sound, sql("({}) IS NULL", within)))

    def _excess(self, left: Sql, right: Sql) -> Sql:
        """How far the values are on the wrong side of the relation."""
        spelling = {"=": "ABS({0} - {1})", "<": "({0} - {1})", ">": "({1} - {0})"}[self.relation[0]]
        return sql(spelling, left, right)

    def _exceeds(self, excess: Sql, slack: Sql) -> Sql:
        return sql("{} > {}" if "=" in self.relation else "{} >= {}", excess, slack)

    # In doubles

    def _rough_slack(self, right: Sql) -> Sql:
        if self.is_percent:
            return sql("(ABS({}) * {})", right, self.dialect.number_literal(self.amount / 100, Kind.FLOAT))
        return self.dialect.number_literal(self.amount, Kind.FLOAT)

    def _unless_well_within(self, fails: Sql) -> Sql:
        """Spares most rows of SQLite's all the rest."""
        left, right = self.dialect.as_double(self.one.sql), self.other.sql
        slack = self._rough_slack(self.dialect.as_double(right))
        is_within = sql("{} * 2 < {} AND {} BETWEEN -1e15 AND 1e15", self._excess(left, right), slack, right)
        return sql("CASE WHEN {} THEN FALSE ELSE {} END", is_within, fails)

    def _between_floats(self, excess: Sql, slack: Sql, noise: Sql) -> Sql:
        """1.1 - 1.0 is a hair over 0.1. A gap may be off by the floats' own error, up to half the slack."""
        if "=" in self.relation:
            return sql("({0} > {1} + {2} OR {0} > {1} * 15e-1)", excess, slack, noise)
        return sql("({0} >= {1} - {2} AND {0} >= {1} * 5e-1)", excess, slack, noise)

    def _between_others(self, excess: Sql, slack: Sql, noise: Sql) -> Sql:
        close_call = self._in_decimals()
        sides = (self.one, self.other)
        if any(isinstance(side, Floats | MixedNumbers) and side.is_float for side in sides):
            on_the_line = self.dialect.literal("=" not in self.relation)
            close_call = sql(
                "CASE WHEN {} * 100 < {} THEN {} ELSE {} END", noise, slack, on_the_line, close_call
            )
        clear = sql("ABS({} - {}) > 2 * {}", excess, slack, noise)
        return sql("CASE WHEN {} THEN {} > {} ELSE {} END", clear, excess, slack, close_call)

    # In decimals

    @property
    def _ratio(self) -> Fraction:
        return Fraction(self.amount) / 100

    @property
    def _scale(self) -> int:
        return 0 if self.is_percent else max(0, -int(self.amount.as_tuple().exponent))

    @property
    def _room(self) -> int:
        """How many digits the operands may have, so that no step needs more than the engine has."""
        factor = max(self._ratio.numerator, self._ratio.denominator)
        return (self.dialect.max_digits or 0) - 1 - (len(str(factor)) + 1 if self.is_percent else 0)

    def _in_own_types(self) -> Sql | None:
        one, other, dialect = self.one, self.other, self.dialect
        if not type(one) is type(other) is Numbers:
            return None
        if dialect.max_digits is None:
            return self._exactly(dialect.as_decimal(one.sql), dialect.as_decimal(other.sql))
        if not (one.size and other.size):
            return None
        scale = max(one.size[1], other.size[1], self._scale)
        if max(one.size[0], other.size[0], self._whole_digits) + scale > self._room:
            return None
        return self._exactly(*(dialect.as_decimal(side.sql, self._room, scale) for side in (one, other)))

    @property
    def _whole_digits(self) -> int:
        return 0 if self.is_percent else max(0, self.amount.adjusted() + 1)

    def _in_decimals(self) -> Sql:
        """NULL where no decimal of the engine's holds both values."""
        dialect = self.dialect
        sides = [side.as_doubles() for side in (self.one, self.other)]
        if dialect.compare_gap:
            arguments = map(dialect.literal, (self.relation[0], str(self.amount), self.is_percent))
            sign = dialect.compare_gap(*(side.printed for side in sides), *arguments)
            return self._exceeds(sign, Sql("0")).listed_as(self._exactly(self.one.sql, self.other.sql))
        if dialect.max_digits is None:
            return self._exactly(*(dialect.as_decimal(side.printed) for side in sides))
        attempts = []
        for scale in dict.fromkeys(max(each, self._scale) for each in (self._room // 2, 2)):
            if self._whole_digits + scale <= self._room:
                held = [dialect.parse_decimal(side.printed, self._room, scale) for side in sides]
                kept = (significant_digits(dialect, dialect.as_text(each)) for each in held)
                fit = (sql("{} = {}", each, side.digits) for each, side in zip(kept, sides, strict=True))
                attempts.append(when(all_of(*fit), self._exactly(*held)))
        # Equal values have no gap, however long they are.
        one, other = sides
        same = sql("{} = {} AND {} = {}", one.nearest, other.nearest, one.digits, other.digits)
        return coalesce(*attempts, when(same, Sql("FALSE")))

    def _exactly(self, left: Sql, right: Sql) -> Sql:
        excess = self._excess(left, right)
        if not self.is_percent:
            return self._exceeds(excess, self._constant(self.amount))
        times, share = (self._constant(Decimal(each)) for each in reversed(self._ratio.as_integer_ratio()))
        return self._exceeds(sql("{} * {}", excess, times), sql("ABS({}) * {}", right, share))

    def _constant(self, number: Decimal) -> Sql:
        """With no more digits than it needs, which leaves the rest to the operands."""
        scale = max(0, -int(number.as_tuple().exponent))
        digits = max(1, max(0, number.adjusted() + 1) + scale)
        return self.dialect.as_decimal(self.dialect.number_literal(number), digits, scale)
