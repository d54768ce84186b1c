"""Lengths of time. As in SQL's own comparisons, a day is 24 hours and a month is 30 days."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from airflow_dq_provider.core.basics.lengths import format_length, read_length
from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.sql.conditions import OPPOSITE, Operator, any_of, compare
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.values.base import Cell, Values


class Durations(Values):
    @property
    def key(self) -> Sql:
        """In microseconds."""
        return self.dialect.duration_micros(self.sql)

    def where(self, operator: Operator, bound: timedelta) -> Sql:
        if spelling := self.dialect.duration_literal:
            return compare(self.sql, operator, spelling(bound // MICROSECOND))
        return compare(self.key, operator, self.literal(bound))

    def fails(self, operator: Operator, bound: timedelta) -> Sql:
        return self.where(OPPOSITE[operator], bound)

    def among(self, values: Sequence[object]) -> Sql:
        """Text that we cannot read may be the engine's own spelling, such as ``1 mon``."""
        texts = [each for each in values if isinstance(each, str) and attempt(read_length, each) is None]
        as_printed = self.dialect.exact_text(self.dialect.as_text(self.sql))
        lengths = [each for each in values if each not in texts]
        return any_of(
            super().among(lengths) if lengths else None,
            sql("{} IN {}", as_printed, self.dialect.literal(texts)) if texts else None,
        )

    def literal(self, value: object) -> Sql:
        try:
            return self.dialect.literal(read_length(value) // MICROSECOND)
        except ValueError:
            raise self.mismatch(value, "give a duration such as '90m'") from None

    def cell(self, *, cut: bool) -> Cell:
        return Cell((self.key,), _render)


def _render(micros: Any) -> str | None:
    try:
        return None if micros is None else format_length(int(micros) * MICROSECOND)
    except OverflowError:
        return f"{micros} microseconds"
