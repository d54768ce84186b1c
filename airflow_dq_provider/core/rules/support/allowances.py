"""How many bad rows are let through."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Allowance:
    """A share of the rows or a count, never both."""

    share: Fraction = Fraction(0)
    count: int = 0

    def is_exceeded(self, bad: int, rows: int) -> bool:
        return bad > self.count and bad > rows * self.share
