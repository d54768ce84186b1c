"""The summary of a run: its types, its one reader, and the JSON that goes to XCom."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, TypeAdapter, ValidationError

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.parts import Groups, Muted, Range, RecordAnomaly, ShapeAnomaly, Window

SUMMARY_VERSION = 1
MAX_SUMMARY_BYTES = 256 * 1024
Status = Literal["passed", "empty", "warned", "failed", "error"]
STATUSES: Sequence[Status] = ("passed", "empty", "warned", "failed", "error")
"""From best to worst."""

# Records keep this much even where thousands of checks fill the summary by themselves.
_LEAST_RECORD_BYTES = 64 * 1024


class SummaryError(ConfigurationError):
    """What was given as a summary is none, or is of a later version."""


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
    unjudged: bool = False
    """It passed only because it has too little past to compare with."""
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
        return "; ".join(text for text in (self.message, self.note) if text)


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
class Report:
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
    size_limited: bool = False
    """Records were dropped to keep the summary small."""
    error: str | None = None
    store_error: str | None = None
    """Why the results store did not take this run."""

    @classmethod
    def from_dict(cls, summary: object) -> "Report":
        """Read what ``to_dict`` gave, in this release or an earlier one. Absent keys get their defaults."""
        if not isinstance(summary, dict) or "checks" not in summary:
            raise SummaryError("This is not a summary of data quality checks")
        if summary.get("version", SUMMARY_VERSION) != SUMMARY_VERSION:
            raise SummaryError(f"This release cannot read a summary of version {summary['version']!r:.20}")
        try:
            report = _reader().validate_python(summary)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise SummaryError(f"The summary is damaged at {place}: {first['msg']}") from None
        if not (report.checks or report.error):
            raise SummaryError("The summary has no checks")
        return report

    @classmethod
    def broken(
        cls, source: str, error: str, *, run: RunInfo | None = None, series: str | None = None
    ) -> Self:
        now = format_instant(datetime.now(UTC))
        return cls(source=source, evaluated_at=now, run=run, series=series, error=error)

    @property
    def status(self) -> Status:
        return max((check.status for check in self.checks), key=STATUSES.index, default="error")

    @property
    def passed(self) -> bool:
        """No check failed, and every check could run."""
        return self.status not in ("failed", "error")

    def __bool__(self) -> bool:
        """So that ``assert evaluate(...)`` means what it seems to."""
        return self.passed

    @property
    def time(self) -> datetime:
        """The run's place in its series."""
        if self.run:
            return datetime.fromisoformat(self.run.time)
        return datetime.fromisoformat(self.window["end"] if self.window else self.evaluated_at)

    def check(self, name: str) -> CheckResult | None:
        return next((check for check in self.checks if check.name == name), None)

    def to_dict(self) -> dict[str, Any]:
        """The summary: strict JSON, with records dropped evenly until it fits."""
        checks = [{**vars(check), "record_anomalies": []} for check in self.checks]
        summary = {"version": SUMMARY_VERSION, "status": self.status, **vars(self), "checks": checks}
        if self.run:
            summary["run"] = asdict(self.run)
        else:
            del summary["run"]
        room = max(MAX_SUMMARY_BYTES - len(json.dumps(summary)), _LEAST_RECORD_BYTES)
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
                    kept["records_truncated"] = summary["size_limited"] = True
        return summary

    def to_html(self) -> str:
        """The Source Records view, as one self-contained page."""
        from airflow_dq_provider.core.results.html.render import render_page

        return render_page(self.to_dict())


@cache
def _reader() -> TypeAdapter[Report]:
    return TypeAdapter(Report)
