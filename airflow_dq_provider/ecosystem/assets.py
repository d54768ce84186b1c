"""The verdict in outlet asset events."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import Asset

from airflow_dq_provider.core.results.report import Report

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context


def annotate_outlets(report: Report, outlets: Iterable[object], context: Context) -> None:
    """Add `data_quality` to each outlet's event: statuses and counts, and no value from the data."""
    verdict: dict[str, Any] = {
        "status": report.status,
        "source": report.source,
        "evaluated_at": report.evaluated_at,
        "checks": [
            {key: getattr(check, key) for key in ("name", "status", "evaluated", "violations")}
            for check in report.checks
        ],
    }
    for outlet in outlets:
        if isinstance(outlet, Asset):
            context["outlet_events"][outlet].extra["data_quality"] = verdict
