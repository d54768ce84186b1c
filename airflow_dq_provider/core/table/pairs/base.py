"""Two fields that have been read as one kind of value."""

from typing import Literal, NamedTuple

from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.conditions import OPPOSITE, Operator, all_of, any_of
from airflow_dq_provider.core.sql.value import NULL, Sql, sql
from airflow_dq_provider.core.table.values import Values

Comparator = Operator | Literal["="]
FAILS: dict[Comparator, Sql] = {"=": Sql("<>"), **{holds: Sql(fails) for holds, fails in OPPOSITE.items()}}


class Verdict(NamedTuple):
    fails: Sql
    """NULL where either side is NULL or could not be read."""
    undecided: Sql | None = None
    """True for a row that the engine has too few digits to judge."""


class Pair:
    """Values that are equal or not, and have no order."""

    def __init__(self, one: Values, other: Values) -> None:
        self.one, self.other = one, other
        self.dialect = one.dialect

    @property
    def keys(self) -> list[tuple[Sql, Sql]]:
        """SQL for each side, all of which is equal where the values are. The first is NULL for NULL."""
        return [(self.one.key, self.other.key)]

    @property
    def grouping_keys(self) -> list[tuple[Sql, Sql]]:
        """``keys``, and what tells apart the values that could not be read."""
        one, other, nothing = self.one.unread, self.other.unread, self.dialect.as_text(NULL)
        return [*self.keys, (one or nothing, other or nothing)] if one or other else self.keys

    def judge(self, relation: Comparator, margin: Margin) -> Verdict:
        if margin or relation != "=":
            raise self.cannot_take("that tolerance" if margin else "an order")
        return Verdict(any_of(*(sql("{} <> {}", *sides) for sides in self.keys)))

    def violation(self, verdict: Verdict) -> Sql:
        """True where both values are there, and one is unreadable or they fail."""
        one, other = self.one, self.other
        if not (one.unreadable or other.unreadable):
            return verdict.fails
        unreadable = all_of(any_of(one.unreadable, other.unreadable), one.is_present, other.is_present)
        return any_of(verdict.fails, unreadable)

    def cannot_take(self, what: str) -> CheckError:
        return CheckError(
            f"The field '{self.one.name}' is of type {self.one.column.type_name}, which cannot take {what}"
        )
