"""The window of a run, on Airflow's own timetables."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import airflow.sdk
import pendulum
import pytest
from airflow.sdk import DAG, Asset
from airflow.timetables.events import EventsTimetable
from airflow.timetables.interval import CronDataIntervalTimetable
from airflow.timetables.trigger import CronTriggerTimetable, MultipleCronTriggerTimetable

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.operators.ticks import Schedule
from airflow_dq_provider.operators.window import with_run_window

BERLIN = "Europe/Berlin"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def window(schedule, time, run=(), **options):
    """That of a run at this time with an interval of no length, unless `run` says otherwise."""
    facts = dict.fromkeys(["run_after", "logical_date", "data_interval_start", "data_interval_end"], at(time))
    timetable = DAG("any", schedule=schedule).timetable
    run = SimpleNamespace(**facts | dict(run))
    ends = with_run_window({"window_field": "at", **options}, run, timetable)["window"]
    return [f"{end:%Y-%m-%d %H:%M}" for end in ends]


UNDATED = dict.fromkeys(["logical_date", "data_interval_start", "data_interval_end"])


@pytest.mark.parametrize(
    ("schedule", "time", "start"),
    [
        ("@daily", "2025-03-02 00:00", "2025-03-01 00:00"),
        ("@monthly", "2025-03-01 00:00", "2025-02-01 00:00"),
        ("*/5 * * * *", "2025-03-01 00:00", "2025-02-28 23:55"),
        ("0 6 * * 1-5", "2025-03-03 06:00", "2025-02-28 06:00"),
        (timedelta(hours=6), "2025-03-02 01:07", "2025-03-01 19:07"),
        (CronTriggerTimetable("@daily", timezone=BERLIN), "2025-10-26 23:00", "2025-10-25 22:00"),
        (
            MultipleCronTriggerTimetable("0 6 * * *", "30 9 * * *", timezone="UTC"),
            "2025-03-02 06:00",
            "2025-03-01 09:30",
        ),
        (
            EventsTimetable([pendulum.datetime(2025, 1, 7), pendulum.datetime(2025, 3, 2)]),
            "2025-03-02 00:00",
            "2025-01-07 00:00",
        ),
    ],
)
def test_a_window_runs_from_the_previous_tick_to_this_one(schedule, time, start):
    assert window(schedule, time) == [start, time]


@pytest.mark.parametrize("cron", ["30 2 * * *", "0 * * * *"])
@pytest.mark.parametrize("first", ["2025-03-29 12:00", "2025-10-25 12:00"])
def test_windows_leave_no_gap_when_the_clocks_change(cron, first):
    timetable = CronTriggerTimetable(cron, timezone=BERLIN)
    ticks = [timetable._get_next(pendulum.instance(at(first)))]
    for _ in range(16):
        ticks.append(timetable._get_next(ticks[-1]))
    assert [Schedule(timetable).last_period(tick) for tick in ticks[1:]] == list(pairwise(ticks))


@pytest.mark.parametrize("schedule", ["@daily", CronDataIntervalTimetable("@daily", timezone="UTC")])
def test_a_run_by_hand_takes_the_last_whole_period(schedule):
    assert window(schedule, "2025-03-02 14:10", UNDATED) == ["2025-03-01 00:00", "2025-03-02 00:00"]


def test_a_data_interval_is_the_window():
    run = {"data_interval_start": at("2025-03-01 12:00")}
    assert window("@daily", "2025-03-02 00:00", run) == ["2025-03-01 12:00", "2025-03-02 00:00"]


@pytest.mark.parametrize("schedule", [None, "@once", [Asset("orders")]])
def test_only_a_run_with_no_schedule_needs_a_length(schedule):
    with pytest.raises(ConfigurationError, match="no schedule in time"):
        window(schedule, "2025-03-02 00:00")
    assert window(schedule, "2025-03-02 00:00", window="6h") == ["2025-03-01 18:00", "2025-03-02 00:00"]


def test_a_length_in_days_follows_the_calendar_and_leaves_the_clock_alone():
    run = SimpleNamespace(data_interval_end=at("2025-10-26 23:00"))
    options = {"window_field": "at", "window": "1d", "timezone": BERLIN}
    given = with_run_window(options, run, DAG("any").timetable)
    assert given == options | {"window": (at("2025-10-25 22:00"), at("2025-10-26 23:00"))}


@pytest.mark.parametrize(
    ("key", "start", "end"),
    [
        ("2025-03-01", "2025-03-01 00:00", "2025-03-02 00:00"),
        ("2025-03-01T06", "2025-03-01 06:00", "2025-03-01 07:00"),
        ("2025-03-03 (W10)", "2025-03-03 00:00", "2025-03-10 00:00"),
        ("2025-02", "2025-02-01 00:00", "2025-03-01 00:00"),
        ("2025-Q2", "2025-04-01 00:00", "2025-07-01 00:00"),
        ("2024", "2024-01-01 00:00", "2025-01-01 00:00"),
    ],
)
def test_a_partitions_key_gives_its_window(key, start, end):
    assert window(None, "2026-01-01 00:00", {"partition_key": key}) == [start, end]


def test_a_key_that_does_not_show_its_length_needs_one():
    run = {"partition_key": "2025-03-01T00:00:00"}
    with pytest.raises(ConfigurationError, match="how long"):
        window(None, "2026-01-01 00:00", run)
    assert window(None, "2026-01-01 00:00", run, window="1d") == ["2025-03-01 00:00", "2025-03-02 00:00"]


def test_a_partition_that_is_no_time_leaves_the_window_to_the_schedule():
    assert window("@daily", "2025-03-02 00:00", {"partition_key": "emea"})[0] == "2025-03-01 00:00"


if hasattr(airflow.sdk, "CronPartitionTimetable"):  # Airflow 3.1 has no partitions.

    @pytest.mark.parametrize("options", [{}, {"window": "1d"}])
    @pytest.mark.parametrize("date", [None, at("2025-02-28 23:00")])
    def test_reprocessing_a_partition_checks_its_own_day(options, date):
        schedule = airflow.sdk.CronPartitionTimetable("0 0 * * *", timezone=BERLIN)
        run = UNDATED | {"partition_key": "2025-03-01T00:00:00", "partition_date": date}
        assert window(schedule, "2026-01-01 09:00", run, **options) == [
            "2025-02-28 23:00",
            "2025-03-01 23:00",
        ]

    def test_a_mapper_writes_its_keys_in_its_own_zone():
        mapper = airflow.sdk.StartOfDayMapper(timezone=BERLIN)
        schedule = airflow.sdk.PartitionedAssetTimetable(
            assets=Asset("orders"), default_partition_mapper=mapper
        )
        run = UNDATED | {"partition_key": "2025-10-26"}
        assert window(schedule, "2026-01-01 09:00", run) == ["2025-10-25 22:00", "2025-10-26 23:00"]
