"""Rules that hold each time to a boundary."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import format_instant, read_duration, read_instant, read_moment
from airflow_dq_provider.core.config.arguments import Duration, Moment
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldCheck
from airflow_dq_provider.core.rules.support.findings import RowTest

if TYPE_CHECKING:
    from airflow_dq_provider.core.table.table import Table


class AfterDateTime(FieldCheck):
    """Each value is later than ``cutoff``."""

    rule = "afterDateTime"

    cutoff: Moment
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        times = table.times(self.field)
        cutoff, shown = cutoff_in(table.zone, self.cutoff)
        violation = times.fails(">=" if self.inclusive else ">", cutoff)
        return RowTest([times], violation, f"not later than {shown}")


class BeforeDateTime(FieldCheck):
    """Each value is earlier than ``cutoff``. Below full coverage it gives no Record Anomalies."""

    rule = "beforeDateTime"
    records_below_full_coverage = False

    cutoff: Moment
    inclusive: bool = False

    def test(self, table: Table) -> RowTest:
        times = table.times(self.field)
        cutoff, shown = cutoff_in(table.zone, self.cutoff)
        violation = times.fails("<=" if self.inclusive else "<", cutoff)
        return RowTest([times], violation, f"not earlier than {shown}")


class NotFuture(FieldCheck):
    """No value is later than now, plus ``tolerance``."""

    rule = "notFuture"

    tolerance: Duration = 0

    def test(self, table: Table) -> RowTest:
        times = table.times(self.field)
        return RowTest([times], times.fails("<=", table.now, read_duration(self.tolerance)), "in the future")


def cutoff_in(zone: ZoneInfo, cutoff: object) -> tuple[datetime, str]:
    """The cutoff's instant, and how messages print it."""
    try:
        instant = read_instant(cutoff, zone)
    except OverflowError:
        raise CheckError(f"In {zone.key}, {read_moment(cutoff)} starts before the year 1") from None
    return instant, format_instant(instant)
