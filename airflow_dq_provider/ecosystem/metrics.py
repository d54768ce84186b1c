"""Violation counts and durations, through whichever metrics backend Airflow has."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import timedelta

from airflow.providers.common.compat.sdk import Stats

from airflow_dq_provider.core.results.report import STATUSES, Report


def emit_metrics(report: Report, dag_id: str, task_id: str, map_index: int | None) -> None:
    """Send the run's duration, its checks by status, and each check's counts."""
    task = {"dag_id": dag_id, "task_id": task_id}
    if map_index is not None and map_index >= 0:
        task["map_index"] = str(map_index)

    _emit(Stats.timing, "dq.duration", timedelta(seconds=report.duration_seconds), task)
    by_status = Counter(check.status for check in report.checks)
    for status in STATUSES:  # Zeros too: a gauge keeps its last value.
        _emit(Stats.gauge, "dq.checks", by_status[status], {**task, "status": status})
    for check in report.checks:
        for name, count in (("dq.evaluated", check.evaluated), ("dq.violations", check.violations)):
            if count is not None:
                _emit(Stats.gauge, name, count, {**task, "check": check.name})


def _emit(send: Callable[..., None], name: str, value: object, labels: Mapping[str, str]) -> None:
    """Send a metric twice, as Airflow does its own: with tags, and with a long name for plain StatsD."""
    tags = {key: re.sub(r"[^A-Za-z0-9_-]", "_", label) for key, label in labels.items()}
    send(name, value, tags=tags)
    send(".".join([name, *tags.values()]), value)
