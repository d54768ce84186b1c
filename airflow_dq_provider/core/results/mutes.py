"""A muted check still runs, but what it finds is only a warning, and nobody is told."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import format_instant, read_instant
from airflow_dq_provider.core.results.past import Mute
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.rules import Check


def apply_mutes(report: Report, checks: Sequence[Check], stored: Mapping[str, Mute]) -> None:
    """A mute ends by the real clock. By the run's own time, a backfill would be muted for ever."""
    now, zone = datetime.now(UTC), ZoneInfo(report.timezone)
    for result, check in zip(report.checks, checks, strict=True):
        mutes = [stored[result.name]] if result.name in stored else []
        if check.muted_until is not None:
            mutes.append(Mute(read_instant(check.muted_until, zone), "set by muted_until"))
        mute = max(mutes, key=lambda each: each.until, default=None)
        if mute and mute.until > now and result.status in ("failed", "warned"):
            until = format_instant(mute.until)
            result.status = "warned"
            result.muted = {"until": until, "reason": mute.reason}
            result.note = "; ".join(filter(None, (result.note, f"Muted until {until} ({mute.reason})")))
