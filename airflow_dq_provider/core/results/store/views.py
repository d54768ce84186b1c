"""What the store answers with. Every time is in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self, TypeVar

from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.results.store.rows import Row, exact_figures, result_rows, run_row

Resolution = Literal["passed", "accepted", "removed"]
View = TypeVar("View")


def from_row(view: type[View], row: Row, **given: Any) -> View:
    """Each field that is not given is taken from the column of its name."""
    return view(**{name: row[name] for name in view.__annotations__ if name not in given}, **given)


@dataclass(frozen=True)
class Result:
    """One check in one run."""

    check: str
    """The same in every run of the series, and in no other series."""
    name: str
    rule: str
    status: str
    severity: str
    evaluated: int | None
    violations: int | None
    coverage: float | None
    observed: Any
    baseline: Any
    expected_min: float | None
    expected_max: float | None
    groups_total: int | None
    groups_failed: int | None
    message: str | None
    assignee: str | None
    tags: list[str]
    incident_id: int | None

    @classmethod
    def from_row(cls, row: Row) -> Self:
        named = {"check": row["check_id"], "name": row["check_name"], "incident_id": row.get("incident_id")}
        return from_row(cls, row, **named, **exact_figures(row))

    @property
    def grouped(self) -> bool:
        return self.groups_total is not None


@dataclass(frozen=True)
class Run:
    """One that broke before a verdict has an ``error``, and no results."""

    series: str
    dag_id: str | None
    task_id: str | None
    run_id: str | None
    map_index: int | None
    label: str | None
    try_number: int | None
    time: datetime
    """Its place in order: the logical date, where there is one."""
    evaluated_at: datetime | None
    recorded_at: datetime
    source: str | None
    address: str | None
    conn_id: str | None
    engine: str | None
    status: str
    error: str | None
    window_start: datetime | None
    window_end: datetime | None
    results: list[Result] = field(default_factory=list)

    @classmethod
    def of(cls, report: Report) -> Self:
        """The run as the store would give it back, but with no incidents."""
        return cls.from_row(run_row(report), [Result.from_row(row) for row in result_rows(report)])

    @classmethod
    def from_row(cls, row: Row, results: list[Result]) -> Self:
        return from_row(cls, row, series=row["series_id"], time=row["run_time"], results=results)


class Mark(NamedTuple):
    """A run in a strip of recent ones."""

    run_id: str | None
    map_index: int | None
    time: datetime
    status: str


@dataclass(frozen=True)
class CheckState:
    id: str
    name: str
    rule: str
    status: str
    message: str | None
    assignee: str | None
    tags: list[str]
    muted_until: datetime | None
    """None once the mute has ended."""


@dataclass(frozen=True)
class Series:
    """One line of runs: those of a task or of one item of a mapped task or, outside Airflow, of a source."""

    id: str
    dag_id: str | None
    task_id: str | None
    source: str | None
    address: str | None
    conn_id: str | None
    latest: Run
    """Without its results."""
    recent: list[Mark]
    """Oldest first."""
    checks: list[CheckState]
    """From the latest run that reached a verdict, so that a broken run keeps its owners."""


@dataclass(frozen=True)
class Failure:
    """A run that failed, and whose window has not passed since."""

    run_id: str | None
    map_index: int | None
    time: datetime
    window_start: datetime | None
    window_end: datetime | None
    status: str


@dataclass(frozen=True)
class Action:
    action: str
    by: str
    at: datetime
    reason: str | None
    value: str | None
    """To whom it was assigned, or until when it was muted."""


@dataclass(frozen=True)
class Incident:
    """A stretch of runs in which a check failed or warned, with no pass between them."""

    id: int
    series: str
    dag_id: str | None
    task_id: str | None
    label: str | None
    source: str
    check: str
    check_name: str
    rule: str
    status: str
    """Of its latest failure, as is the message."""
    message: str | None
    opened_at: datetime
    last_failed_at: datetime
    resolved_at: datetime | None
    resolution: Resolution | None
    failed_runs: int
    assignee: str | None
    """To whom it was assigned, or else the check's own ``assignee``."""
    acknowledged_by: str | None
    acknowledged_at: datetime | None
    muted_until: datetime | None
    """None once the mute has ended."""
    can_accept: bool
    failures: list[Failure] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.resolved_at is None
