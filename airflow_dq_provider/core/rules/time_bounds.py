"""Rules that hold each time to a boundary."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import read_duration
from airflow_dq_provider.core.basics.times import format_instant, read_instant, read_moment
from airflow_dq_provider.core.config.arguments import Duration, Moment
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import FieldCheck
from airflow_dq_provider.core.rules.support.findings import Examination, RowTest
from airflow_dq_provider.core.sql.conditions import all_of
from airflow_dq_provider.core.table.table import Table

_LONGEST_SCAN = timedelta(hours=6)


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

    def examine(self, table: Table) -> Examination:
        """With no snapshot a row can land after the clock was read, which does not put it in the future."""
        read_clock = table.clock.read_again
        if read_clock is None:
            return (yield from super().examine(table))
        first_read = table.now
        while True:
            seen, test = self.view_and_test(table)
            soon = seen.times(self.field).where(
                "<=", table.now, read_duration(self.tolerance) + _LONGEST_SCAN
            )
            # The first two are asked for again below, and so come from this same scan.
            *_, in_doubt = yield [
                seen.count(),
                seen.count(test.condition),
                seen.count(all_of(test.condition, soon)),
            ]
            if not in_doubt or (ended := read_clock()) <= table.now:
                return (yield from super().examine(table))
            # Try again, against an instant that the next scan should end before.
            table = replace(table, clock=replace(table.clock, now=ended + 2 * (ended - first_read)))


def cutoff_in(zone: ZoneInfo, cutoff: object) -> tuple[datetime, str]:
    """The cutoff's instant, and how messages print it."""
    try:
        instant = read_instant(cutoff, zone)
    except OverflowError:
        raise CheckError(f"In {zone.key}, {read_moment(cutoff)} starts before the year 1") from None
    return instant, format_instant(instant)
