"""Rules that hold each value between two bounds."""

from __future__ import annotations

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.lengths import read_length
from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.basics.times import read_instant, read_moment
from airflow_dq_provider.core.config.arguments import Bound, Moment, attempt
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldCheck, verify_order
from airflow_dq_provider.core.rules.number_bounds import format_bound, read_bounds
from airflow_dq_provider.core.rules.support.findings import RowTest
from airflow_dq_provider.core.rules.time_bounds import cutoff_in
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, Kind
from airflow_dq_provider.core.sql.conditions import any_of
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Durations, Numbers, Times


class Between(FieldCheck):
    """Each value lies between ``min`` and ``max``. Times may not equal a bound, and other values may."""

    rule = "between"

    min: Bound
    max: Bound
    inclusive_min: bool | None = None
    inclusive_max: bool | None = None

    def verify(self) -> None:
        if is_deferred([self.min, self.max]):
            return
        if self._bounds_read_as(read_number):
            verify_order(self.min, self.max, read_number, closed=all(self._closed(default=True)))
        elif self._bounds_read_as(read_length):
            verify_order(self.min, self.max, read_length, closed=all(self._closed(default=True)))
        elif not self._bounds_read_as(read_moment):
            raise ValueError("min and max must both be durations, both be numbers or both be times")
        elif isinstance(read_moment(self.min), datetime) == isinstance(read_moment(self.max), datetime):
            # The order of a bare date and an instant depends on the zone, so it waits for the run.
            self._verify_times(ZoneInfo("UTC"))

    def test(self, table: Table) -> RowTest:
        kind = table.column(self.field).kind
        numeric = self._bounds_read_as(read_number) or self._bounds_read_as(read_length)
        if numeric and self._bounds_read_as(read_moment):  # 20250101 is both, so the column decides.
            numeric = kind in NUMBER_KINDS or kind is Kind.TEXT
        values: Numbers | Durations | Times
        bounds: list[tuple[Any, str]]
        if numeric:
            values, amounts = read_bounds(table, self.field, self.min, self.max)
            bounds = [(amount, format_bound(amount)) for amount in amounts]
        else:
            values = table.times(self.field)
            bounds = [cutoff_in(table.zone, bound) for bound in (self.min, self.max)]
            try:
                self._verify_times(table.zone)
            except ValueError as error:
                raise CheckError(f"In {table.zone.key}, {error}") from None
        (low, low_shown), (high, high_shown) = bounds
        low_closed, high_closed = self._closed(default=numeric)
        violation = any_of(
            values.where("<" if low_closed else "<=", low), values.fails("<=" if high_closed else "<", high)
        )
        ends = {
            (True, True): "both included",
            (False, False): "both excluded",
            (True, False): "upper bound excluded",
            (False, True): "lower bound excluded",
        }[low_closed, high_closed]
        return RowTest([values], violation, f"not between {low_shown} and {high_shown} ({ends})")

    def _bounds_read_as(self, read: Any) -> bool:
        return attempt(read, self.min) is not None and attempt(read, self.max) is not None

    def _closed(self, *, default: bool) -> tuple[bool, bool]:
        return (
            default if self.inclusive_min is None else bool(self.inclusive_min),
            default if self.inclusive_max is None else bool(self.inclusive_max),
        )

    def _verify_times(self, zone: ZoneInfo) -> None:
        closed = all(self._closed(default=False))
        verify_order(self.min, self.max, lambda bound: read_instant(bound, zone), closed=closed)


class BetweenTimes(Between):
    """Each time lies between ``min`` and ``max``, and may equal either."""

    rule = "betweenTimes"

    min: Moment
    max: Moment
    inclusive_min: bool | None = True
    inclusive_max: bool | None = True
