from datetime import UTC, date, datetime, timedelta
from itertools import count, pairwise
from zoneinfo import ZoneInfo

import pytest

from airflow_dq_provider.core.config.windows import Window
from airflow_dq_provider.core.rules.support.seasons import Period, earlier_runs, earlier_windows

BERLIN = ZoneInfo("Europe/Berlin")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).astimezone(UTC)


def window(start, end):
    return Window("at", at(start), at(end), BERLIN)


@pytest.mark.parametrize(
    ("judged", "cycle", "age", "earlier"),
    [
        (("2025-03-31", "2025-04-01"), 7, 1, ("2025-03-30", "2025-03-31")),
        (("2025-03-30", "2025-03-31"), 7, 7, ("2025-03-23", "2025-03-24")),
        (("2025-10-26", "2025-10-27"), 7, 56, ("2025-08-31", "2025-09-01")),
        (("2025-04-01T09", "2025-04-01T10"), 7, 7, ("2025-03-25T09", "2025-03-25T10")),
        (("2025-04-04", "2025-04-07"), 1, 1, ("2025-03-28", "2025-03-31")),
        (("2025-03-24", "2025-03-31"), 1, 2, ("2025-03-10", "2025-03-17")),
        (("2025-04-01", "2025-04-11"), 1, 1, ("2025-03-18", "2025-03-28")),
        (("2025-03-01", "2025-04-01"), 1, 1, ("2025-02-01", "2025-03-01")),
        (("2025-04-01", "2025-07-01"), 1, 2, ("2024-10-01", "2025-01-01")),
    ],
)
def test_earlier_windows_keep_to_the_calendar_and_never_overlap(judged, cycle, age, earlier):
    windows, found = earlier_windows(window(*judged))
    assert (found, windows[age]) == (cycle, window(*earlier))
    assert all(older.end <= newer.start for newer, older in pairwise([window(*judged), *windows.values()]))


def test_of_hourly_runs_only_those_at_the_same_hour_are_wanted():
    now = at("2025-04-01T09")
    runs, cycle = earlier_runs(now, (now - timedelta(hours=hours) for hours in count(1)), BERLIN)
    assert ([each.astimezone(BERLIN).hour for each in runs.values()], cycle) == ([9] * 56, 7)


def test_daily_runs_need_not_be_punctual():
    times = [at("2025-04-09T11:40"), at("2025-04-08T05:02"), at("2025-04-06T07:15")]
    runs, _ = earlier_runs(at("2025-04-10T06:30"), times, BERLIN)
    assert runs == dict(zip((1, 2, 4), times, strict=True))


def test_monthly_runs_have_no_weekdays():
    runs, cycle = earlier_runs(
        at("2025-12-01"), [at(f"2025-{month:02}-01") for month in range(11, 0, -1)], BERLIN
    )
    assert (cycle, runs[8]) == (1, at("2025-04-01"))


@pytest.mark.parametrize(
    ("start", "end", "touches"),
    [
        ("2025-12-25", "2025-12-26", True),
        ("2025-12-24", "2025-12-25", False),
        ("2025-12-24T06", "2025-12-25T06", True),
        ("2025-12-25T00:30", "2025-12-25T00:30", True),
        ("2025-12-22", "2025-12-29", False),
    ],
)
def test_a_holiday_is_a_local_day_and_excuses_no_whole_week(start, end, touches):
    assert Period(at(start), at(end)).touches({date(2025, 12, 25)}, BERLIN) is touches
