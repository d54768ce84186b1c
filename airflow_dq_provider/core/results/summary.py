"""What the summary of a run holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from airflow_dq_provider.core.results.parts import (
    Changes,
    Groups,
    KnownViolations,
    Muted,
    Range,
    RecordAnomaly,
    ShapeAnomaly,
    SplitCounts,
    Window,
)

MAX_SUMMARY_BYTES = 256 * 1024
Status = Literal["passed", "empty", "warned", "failed", "error"]
STATUSES: Sequence[Status] = ("passed", "empty", "warned", "failed", "error")
"""From best to worst."""


def _verify_instant(text: str) -> str:
    if datetime.fromisoformat(text).tzinfo is None:
        raise ValueError("the time has no offset")
    return text


Instant = Annotated[str, AfterValidator(_verify_instant)]


@dataclass(kw_only=True)
class CheckResult:
    name: str
    """The check's identity in its series of runs."""
    rule: str = ""
    fields: list[str] = field(default_factory=list)
    status: Status
    severity: str = "fail"
    evaluated: int | None = None
    violations: int | None = None
    coverage: float = 1.0
    filter: str | None = None
    shape_anomaly: ShapeAnomaly | None = None
    record_anomalies: list[RecordAnomaly] = field(default_factory=list)
    records_truncated: bool = False
    error: str | None = None
    observed: Any = None
    baseline: Any = None
    note: str | None = None
    groups: Groups | None = None
    sql: str | None = None
    assignee: str | None = None
    tags: list[str] = field(default_factory=list)
    description: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    expected: Range | None = None
    max_violations: int | None = None
    known_violations: KnownViolations | None = None
    proved_by: str | None = None
    """What the engine enforces that made it needless to look for bad rows."""
    unjudged: bool = False
    """It passed only because it has too little past to compare with."""
    on_holiday: bool = False
    """It was not judged, so its pass does not show that earlier trouble is over."""
    changes: Changes | None = None
    muted: Muted | None = None
    fingerprint: str | None = None
    definition: dict[str, Any] | None = None
    """The check as a check file would hold it, where it has violations and no ``sql`` that lists them."""

    @property
    def is_anomalous(self) -> bool:
        return self.status in ("warned", "failed", "error")

    @property
    def message(self) -> str | None:
        """Why the check could not run, or its Shape Anomaly."""
        return self.error or (self.shape_anomaly["message"] if self.shape_anomaly else None)

    @property
    def remarks(self) -> str:
        """All that the check has to say."""
        return "; ".join(text for text in (self.message, self.note, self.known_remark) if text)

    @property
    def known_remark(self) -> str | None:
        if not (known := self.known_violations):
            return None
        return f"Of the known violations, {known['excused']} are excused and {known['now_passing']} now pass"


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """The task instance that ran the checks."""

    dag_id: str
    task_id: str
    map_index: int = -1
    run_id: str
    time: Instant
    """What orders runs: the logical date, or ``run_after`` where there is none."""
    try_number: int = 1
    label: str | None = None
    """What ``map_index_template`` gives."""
    conn_id: str | None = None

    @property
    def task(self) -> str:
        """The task instance, as Airflow's pages call it."""
        return self.task_id if self.map_index < 0 else f"{self.task_id}[{self.label or self.map_index}]"


@dataclass(kw_only=True)
class Summary:
    """What one run found. A run that broke before its verdict has an ``error`` and no checks."""

    source: str = ""
    engine: str = ""
    evaluated_at: Instant
    timezone: str = "UTC"
    duration_seconds: float = 0
    window: Window | None = None
    key_columns: list[str] = field(default_factory=list)
    anomalies_path: str | None = None
    checks: list[CheckResult] = field(default_factory=list)
    run: RunInfo | None = None
    series: str | None = None
    """The same for all the runs that share a past."""
    address: str | None = None
    """The database's or the file's path or URL, without credentials."""
    parameters: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """The other arguments that chose the rows, as far as they were given."""
    split: SplitCounts | None = None
    """What became of the rows, in a run that sets bad ones aside."""
    size_limited: bool = False
    """Records were dropped to keep the summary small."""
    error: str | None = None
    store_error: str | None = None
    """Why the results store did not take this run."""
