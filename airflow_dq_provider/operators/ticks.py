"""When a DAG's schedule comes round. Airflow's own timetable is asked, so the ticks are the scheduler's."""

from datetime import datetime, timedelta
from typing import Any

_SECOND = timedelta(seconds=1)
_REACHES = [timedelta(minutes=2**power) for power in range(23)]  # Up to eight years, for a 29 February.


class Schedule:
    def __init__(self, timetable: Any) -> None:
        if not hasattr(
            timetable, "next_dagrun_info"
        ):  # From Airflow 3.2 on, a DAG holds only its description.
            from airflow.serialization.encoders import coerce_to_core_timetable

            timetable = coerce_to_core_timetable(timetable)
        self.timetable = getattr(timetable, "timetable", timetable)  # The time of "asset or time".

    def last_period(self, time: datetime) -> tuple[datetime, datetime] | None:
        """The latest whole period that has ended by then, if the schedule has periods."""
        import pendulum

        if not self.timetable.periodic:
            return None
        instant = pendulum.instance(time).in_timezone("UTC")
        interval = self.timetable.infer_manual_data_interval(run_after=instant)
        if interval and interval.start < interval.end:
            return interval.start, interval.end
        if delta := getattr(self.timetable, "_delta", None):  # Such ticks count from the run before.
            return instant - delta, instant
        end = self._tick_before(instant.replace(microsecond=0) + _SECOND)
        start = end and self._tick_before(end)
        return (start, end) if start and end else None

    def tick_after(self, tick: datetime) -> datetime | None:
        return self._first_from(tick + _SECOND) if self.timetable.periodic else None

    def _tick_before(self, time: datetime) -> datetime | None:
        """A timetable only looks ahead, so this starts ever further back."""
        for reach in _REACHES:
            tick = self._first_from(time - reach)
            if tick and tick < time:
                # One that starts whenever it is asked has no ticks of its own.
                if self.tick_after(tick) == tick + _SECOND:
                    return None
                while (later := self.tick_after(tick)) and tick < later < time:
                    tick = later
                return tick
        return None

    def _first_from(self, time: datetime) -> datetime | None:
        import pendulum
        from airflow.timetables.base import TimeRestriction

        restriction = TimeRestriction(earliest=pendulum.instance(time), latest=None, catchup=True)
        run = self.timetable.next_dagrun_info(last_automated_data_interval=None, restriction=restriction)
        tick: datetime | None = run and run.run_after
        return tick
