"""Summaries of a daily task, to put into a store."""

from datetime import UTC, datetime, timedelta

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.results.report import CheckResult, Report, RunInfo

SERIES = "shop/check"


def day(number):
    return datetime(2025, 3, 1, tzinfo=UTC) + timedelta(days=number - 1)


def check(status, name="rowCount", **others):
    anomaly = {"message": f"{name} is off"} if status in ("failed", "warned") else None
    return CheckResult(name=name, rule="rowCount", status=status, shape_anomaly=anomaly, **others)


def run(number, *checks, dag_id="shop", task_id="check", try_number=1, window_of=None, **others):
    """The run of that day. A bare status stands for a check, and with no checks the run broke."""
    time, covered = format_instant(day(number)), window_of or number
    window = {"field": "at", "start": format_instant(day(covered - 1)), "end": format_instant(day(covered))}
    given = {
        "source": "orders",
        "engine": "sqlite",
        "evaluated_at": time,
        "window": window if checks else None,
        "checks": [check(each, observed=5, baseline=9) if isinstance(each, str) else each for each in checks],
        "error": None if checks else "Could not connect",
        "series": f"{dag_id}/{task_id}",
        "run": RunInfo(
            dag_id=dag_id, task_id=task_id, run_id=f"day{number}", time=time, try_number=try_number
        ),
    }
    return Report(**{**given, **others})


def record_days(store, *statuses, **others):
    for number, status in enumerate(statuses, 1):
        store.record(run(number, status, **others))


def stretches(store):
    """Each incident, oldest first, as the days that it lists and the day that resolved it."""
    found = sorted(store.incidents(open_only=False, details=True), key=lambda each: each.opened_at)
    return [
        ([failure.time.day for failure in each.failures], each.resolved_at and each.resolved_at.day)
        for each in found
    ]
