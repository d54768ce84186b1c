"""How a task instance stands, as far as Airflow's own database tells."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.results.store.views import Run

ENDED_STATES = ("success", "failed", "upstream_failed")
InstanceKey = tuple[str, str, str, int]


class Instance(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    map_index: int
    """Inside a loop, the iteration."""
    state: str | None
    try_number: int
    ended_at: datetime | None
    time: datetime
    """The run's place in order: its logical date, where it has one."""
    run_has_ended: bool

    @property
    def key(self) -> InstanceKey:
        return self.dag_id, self.task_id, self.run_id, self.map_index

    def is_in(self, run: Run) -> bool:
        """Whether the stored run is of this try. One whose upstream failed keeps the number of the last."""
        return self.state in ("success", "failed") and (run.try_number or 0) >= self.try_number


@dataclass
class Pushed:
    """What an instance has left in XCom."""

    summary: Report | None = None
    broken_run: Report | None = None
    error: str | None = None
    waiting_for: str | None = None
    unreadable: str | None = None


@dataclass(frozen=True)
class Outcome:
    status: str
    """A check's status, or `waiting` or `unchecked`."""
    report: Report | None = None
    remark: str | None = None
    """What the report does not say, or why there is none."""


def outcome_of(instance: Instance, pushed: Pushed) -> Outcome:
    """XCom can outlast a clear or a sensor's look, so the instance's state decides what it means."""
    if instance.state == "upstream_failed":
        return Outcome("error", remark="A task upstream failed, so the checks did not run.")
    if instance.state in ("success", "failed", "up_for_retry"):
        return _outcome_of_try(instance, pushed)
    if instance.state in ("skipped", "removed"):
        return Outcome("unchecked", remark=f"The task was {instance.state}. {pushed.error or ''}".strip())
    if pushed.waiting_for or instance.state in ("up_for_reschedule", "deferred"):
        remark = f"The sensor will look again. {pushed.waiting_for or ''}".strip()
        return Outcome("waiting", pushed.summary, remark)
    if instance.state == "running":
        return Outcome("waiting", remark="The checks are running.")
    return Outcome("waiting", remark="The task has not started yet.")


def _outcome_of_try(instance: Instance, pushed: Pushed) -> Outcome:
    remark = "Airflow will try the task again." if instance.state == "up_for_retry" else None
    if pushed.broken_run is not None:
        return Outcome("error", pushed.broken_run, remark)
    if pushed.summary is not None:
        # With a summary, an error is what came after the verdict, such as a sensor's time-out.
        return Outcome(pushed.summary.status, pushed.summary, remark or pushed.error)
    if cause := pushed.error or pushed.unreadable:
        return Outcome("error", remark=cause)
    if instance.state == "success":
        return Outcome("unchecked", remark="The task is marked as a success, but it left no summary.")
    return Outcome("error", remark="The task failed before its checks gave a result. Its log has the cause.")
