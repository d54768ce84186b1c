from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from airflow_dq_provider.core.rules import Freshness
from airflow_dq_provider.core.rules.support.calendars import latest_due_time


@pytest.mark.parametrize(
    ("now", "status"),
    [
        ("2025-06-08T12:00+02:00", "passed"),
        ("2025-06-09T05:59+02:00", "passed"),
        ("2025-06-09T06:01+02:00", "failed"),
    ],
)
def test_fridays_load_is_fresh_until_mondays_is_due(sqlite, now, status):
    table = sqlite.table({"ts": "wall"}, ["2025-06-06 05:00"])
    check = Freshness(field="ts", max_age="6h", expected_by="0 6 * * 1-5")
    assert sqlite.evaluate(table, [check], timezone="Europe/Berlin", now=now).status == status


@pytest.mark.parametrize(
    ("schedule", "holidays", "now", "due"),
    [
        ("0 6 * * *", [], "2025-06-09T04:00Z", "2025-06-09T04:00Z"),
        ("0 0 * * 1-5", ["2025-06-09"], "2025-06-09T12:00Z", "2025-06-05T22:00Z"),
        ("30 2 * * *", [], "2025-03-30T01:15Z", "2025-03-29T01:30Z"),
        ("30 2 * * *", [], "2025-03-30T01:30Z", "2025-03-30T01:30Z"),
        ("45 2 * * *", [], "2025-10-26T01:10Z", "2025-10-26T00:45Z"),
    ],
)
def test_due_times_around_holidays_and_clock_changes(schedule, holidays, now, due):
    found = latest_due_time(schedule, holidays, datetime.fromisoformat(now), ZoneInfo("Europe/Berlin"))
    assert found == datetime.fromisoformat(due)
