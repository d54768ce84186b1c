"""The outcome of a run, and the summary that goes to XCom."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

SUMMARY_VERSION = 1
MAX_SUMMARY_BYTES = 256 * 1024
Status = Literal["passed", "empty", "warned", "failed", "error"]
STATUSES: Sequence[Status] = ("passed", "empty", "warned", "failed", "error")
"""From best to worst."""

# Records keep this much even where thousands of checks fill the summary by themselves.
_LEAST_RECORD_BYTES = 64 * 1024
_ROOM_FOR_THE_RUN = 2048


@dataclass
class CheckResult:
    name: str
    rule: str
    fields: list[str]
    status: Status
    severity: str
    evaluated: int | None
    violations: int | None
    coverage: float
    filter: str | None
    shape_anomaly: dict[str, str] | None
    record_anomalies: list[dict[str, Any]]
    records_truncated: bool
    error: str | None
    observed: Any
    baseline: Any
    note: str | None
    groups: dict[str, Any] | None
    sql: str | None
    assignee: str | None
    tags: list[str]
    description: str | None
    metadata: dict[str, Any]


@dataclass
class Report:
    source: str
    engine: str
    evaluated_at: str
    timezone: str
    duration_seconds: float
    window: dict[str, str] | None
    key_columns: list[str]
    anomalies_path: str | None
    checks: list[CheckResult]

    @property
    def status(self) -> Status:
        return max((check.status for check in self.checks), key=STATUSES.index)

    @property
    def passed(self) -> bool:
        """No check failed, and every check could run."""
        return self.status not in ("failed", "error")

    def to_dict(self) -> dict[str, Any]:
        """The summary: strict JSON, with records dropped evenly until it fits."""
        checks = [{**vars(check), "record_anomalies": []} for check in self.checks]
        summary = {"version": SUMMARY_VERSION, "status": self.status, **vars(self), "checks": checks}
        room = max(MAX_SUMMARY_BYTES - _ROOM_FOR_THE_RUN - len(json.dumps(summary)), _LEAST_RECORD_BYTES)
        waiting = list(zip(self.checks, checks, strict=True))
        for rank in count():
            waiting = [
                (check, kept)
                for check, kept in waiting
                if len(kept["record_anomalies"]) == rank < len(check.record_anomalies)
            ]
            if not waiting:
                break
            for check, kept in waiting:
                size = len(json.dumps(check.record_anomalies[rank])) + len(", ")
                if size <= room:
                    room -= size
                    kept["record_anomalies"].append(check.record_anomalies[rank])
                else:
                    kept["records_truncated"] = True
        return summary

    def to_html(self) -> str:
        """The Source Records view, as one self-contained page."""
        from airflow_dq_provider.core.results.html.render import render_page

        return render_page(self.to_dict())
