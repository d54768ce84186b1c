from datetime import datetime, timedelta

import pendulum
import pytest
from airflow.timetables.interval import CronDataIntervalTimetable, DeltaDataIntervalTimetable
from airflow.timetables.simple import NullTimetable, OnceTimetable
from airflow.timetables.trigger import CronTriggerTimetable

from airflow_dq_provider.ui.dags import DagOutline

DAILY = CronTriggerTimetable("0 0 * * *", timezone="UTC")
WEEKDAYS = CronDataIntervalTimetable("0 6 * * 1-5", timezone="Europe/Berlin")


def in_march(day_and_time):
    """The 6th is a Friday."""
    return day_and_time and datetime.fromisoformat(f"2026-03-{day_and_time}Z")


@pytest.mark.parametrize(
    ("timetable", "checked", "now", "missed"),
    [
        (DAILY, "02T00:20", "03T11:00", None),
        (DAILY, "02T00:20", "03T12:01", "03T00:00"),
        (WEEKDAYS, "06T05:10", "09T04:00", None),
        (WEEKDAYS, "06T05:10", "09T18:00", "09T05:00"),
        (CronTriggerTimetable("0 * * * *", timezone="UTC"), "02T08:02", "02T09:31", "02T09:00"),
        (CronTriggerTimetable("* * * * *", timezone="UTC"), "02T08:02", "02T08:10", None),
        (DeltaDataIntervalTimetable(timedelta(hours=6)), "02T08:00", "02T17:01", "02T14:00"),
        (NullTimetable(), "01T00:00", "31T00:00", None),
        (OnceTimetable(), "01T00:00", "31T00:00", None),
    ],
)
def test_a_run_is_missed_half_an_interval_after_it_was_due(timetable, checked, now, missed):
    dag = DagOutline(frozenset(), {}, timetable, end_date=None)
    assert dag.missed_run(in_march(checked), in_march(now)) == in_march(missed)


def test_nothing_is_due_after_the_dags_end():
    dag = DagOutline(frozenset(), {}, DAILY, end_date=pendulum.datetime(2026, 3, 2))
    assert dag.missed_run(in_march("02T00:20"), in_march("31T00:00")) is None
