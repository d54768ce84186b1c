"""What is kept of a summary. Offending rows, SQL and parameters are left out here."""

import json
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.times import to_micros
from airflow_dq_provider.core.results.report import CheckResult, Report

Row = Mapping[Any, Any]

_AIRFLOW_FIELDS = ("dag_id", "task_id", "run_id", "map_index", "label", "try_number", "conn_id")


def digest(*parts: str | int | None) -> str:
    """A key of one length, which no database's collation can confuse with another."""
    return sha256(json.dumps(parts).encode()).hexdigest()[:32]


def run_row(report: Report) -> dict[str, Any]:
    series_id, run_key = _keys(report)
    window: Row = report.window or {}
    return {
        "run_key": run_key,
        "series_id": series_id,
        "run_time": report.time,
        **{name: getattr(report.run, name, None) for name in _AIRFLOW_FIELDS},
        "source": report.source or None,
        "address": report.address,
        "engine": report.engine or None,
        "status": report.status,
        "error": report.error,
        "window_start": _instant(window.get("start")),
        "window_end": _instant(window.get("end")),
        "evaluated_at": _instant(report.evaluated_at),
        "duration_seconds": report.duration_seconds,
        "valid_rows": report.split["valid"] if report.split else None,
        "rejected_rows": report.split["rejected"] if report.split else None,
        "recorded_at": datetime.now(UTC),
    }


def result_rows(report: Report) -> list[dict[str, Any]]:
    series_id, run_key = _keys(report)
    shared = {"run_key": run_key, "run_time": report.time, "source": report.source}
    return [
        {**shared, "check_id": digest(series_id, check.name), "check_number": number, **_columns(check)}
        for number, check in enumerate(report.checks, 1)
    ]


def exact_figures(row: Row) -> dict[str, Any]:
    """``observed`` and ``baseline`` as the summary had them: their own columns hold only doubles."""
    return {"observed": None, "baseline": None, **(row["exact"] or {})}


def _keys(report: Report) -> tuple[str, str]:
    """Summaries of the first release name no series, and are told apart by their task or source."""
    if run := report.run:
        series_id = digest(report.series) if report.series else digest(run.dag_id, run.task_id, run.map_index)
        return series_id, digest(series_id, run.run_id)
    series_id = digest(report.series or report.source)
    window: Row = report.window or {}
    return series_id, digest(series_id, to_micros(report.time), window.get("start"))


def _columns(check: CheckResult) -> dict[str, Any]:
    expected: Row = check.expected or {}
    groups: Row = check.groups or {}
    figures = {"observed": check.observed, "baseline": check.baseline}
    return {
        "fingerprint": check.fingerprint,
        "check_name": check.name,
        "rule": check.rule,
        "status": check.status,
        "on_holiday": check.on_holiday,
        "check_filter": check.filter,
        "severity": check.severity,
        "evaluated": check.evaluated,
        "violations": check.violations,
        "coverage": check.coverage,
        "observed": _double(check.observed),
        "baseline": _double(check.baseline),
        "expected_min": _double(expected.get("min")),
        "expected_max": _double(expected.get("max")),
        "groups_total": groups.get("total"),
        "groups_failed": groups.get("failed"),
        "message": check.remarks or None,
        "assignee": check.assignee,
        "tags": check.tags,
        "muted_until": _instant(check.muted["until"]) if check.muted else None,
        "exact": {name: value for name, value in figures.items() if value is not None} or None,
        "group_figures": {"group_by": groups["by"], "figures": groups["figures"]}
        if groups.get("figures")
        else None,
    }


def _double(figure: object) -> float | None:
    """None for what is not a finite number, such as the newest time."""
    try:
        double = float(read_number(figure))
    except ValueError:
        return None
    return double if math.isfinite(double) else None


def _instant(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
