"""Reads how tasks ended from a callback's context."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import redact

from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.series import task_series
from airflow_dq_provider.exceptions import VerdictError
from airflow_dq_provider.history import BROKEN_KEY, ERROR_KEY, SUMMARY_KEY, own_map_index
from airflow_dq_provider.ui.link import SourceRecordsLink, base_url, task_tab_path

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

FAILED_STATES = ("failed", "up_for_retry")

Summary = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """How one task instance ended. `error` is a failure that its summary does not explain."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    report: Report | None = None
    error: str | None = None
    was_cleared: bool = False
    """Whether any task of this DAG run was."""

    @property
    def label(self) -> str:
        if run := self._run:
            return run.task
        return self.task_id if self.map_index < 0 else f"{self.task_id}[{self.map_index}]"

    @property
    def series(self) -> str:
        by_index = task_series(self.dag_id, self.task_id, None if self.map_index < 0 else str(self.map_index))
        return by_index if self.report is None else self.report.series or by_index

    @property
    def is_rerun(self) -> bool:
        return self.was_cleared and self._run is not None and self._run.try_number > 1

    @property
    def base_url(self) -> str:
        return base_url(fallback="http://localhost:8080")

    @property
    def url(self) -> str:
        return self.base_url + task_tab_path(self.dag_id, self.run_id, self.task_id, self.map_index)

    @property
    def _run(self) -> RunInfo | None:
        return None if self.report is None else self.report.run


def get_summary(context: Context, task_id: str | None = None, map_index: int = -1) -> Summary | None:
    """The summary of the callback's own task, or of the one named. None where the task pushed none."""
    if task_id is None and is_dag_callback(context):
        task_ids = _checking_tasks(context)
        if len(task_ids) != 1:
            raise ValueError(
                f"This DAG has {len(task_ids)} data quality tasks: pass task_id, or call get_summaries()."
            )
        task_id = task_ids[0]
    elif task_id is None:
        task_id, map_index = context["ti"].task_id, own_map_index(context)
    summary: Summary | None = _pull(context, SUMMARY_KEY, task_id, map_index)
    return summary


def get_summaries(context: Context) -> list[Summary]:
    """Every summary of this DAG run, mapped tasks included. Each names its task under `run`."""
    return [summary for task_id in _checking_tasks(context) for summary in _summaries_of(context, task_id)]


def is_dag_callback(context: Context) -> bool:
    """A DAG callback is given a reason. Its `ti`, if it has one, is just the last task to run."""
    return "reason" in context


def read_outcomes(context: Context) -> list[Outcome]:
    """The callback's own task or, for a DAG callback, every task that runs checks."""
    if is_dag_callback(context):
        return [outcome for task_id in _checking_tasks(context) for outcome in _read_task(context, task_id)]
    ti, exception = context["ti"], context.get("exception")
    failure = None
    if exception:
        failure = exception if isinstance(exception, str) else f"{type(exception).__name__}: {exception}"
    elif ti.state in FAILED_STATES:
        failure = "The task failed; its log has the cause."
    index = own_map_index(context)
    try:
        if isinstance(exception, VerdictError):
            summary: Summary | None = exception.summary
        else:
            broken = _pull(context, BROKEN_KEY, ti.task_id, index) if failure else None
            summary = broken or get_summary(context)
        report = Report.from_dict(summary) if summary else None
    except Exception as error:
        report, failure = None, failure or _unreadable(error)
    return [_outcome(context, ti.task_id, index, report, failure)]


def _read_task(context: Context, task_id: str) -> Iterator[Outcome]:
    try:
        found = map(Report.from_dict, _summaries_of(context, task_id))
        reports = {report.run.map_index: report for report in found if report.run}
        failures = _failures(context, task_id, has_summary=bool(reports))
        for index in failures:
            if broken := _pull(context, BROKEN_KEY, task_id, index):
                reports[index] = Report.from_dict(broken)
    except Exception as error:
        reports, failures = {}, {-1: _unreadable(error)}
    for index in sorted({*reports, *failures}):
        yield _outcome(context, task_id, index, reports.get(index), failures.get(index))


def _failures(context: Context, task_id: str, *, has_summary: bool) -> dict[int, str]:
    """Why each instance of a task failed, by map index."""
    dag_id, run_id = context["dag"].dag_id, context["run_id"]
    try:
        states = context["ti"].get_task_states(dag_id, task_ids=[task_id], run_ids=[run_id])[run_id]
    except Exception:
        # Early releases of Airflow 3 do not give DAG callbacks the states of tasks.
        log.warning("Could not read the state of %s", task_id, exc_info=True)
        states = {} if has_summary or context["reason"] == "success" else {task_id: "failed"}
    failures = {}
    for name, state in states.items():
        suffix = re.fullmatch(r"_(\d+)", name.removeprefix(task_id))
        index = int(suffix[1]) if suffix else -1
        if state == "upstream_failed":
            failures[index] = "The checks did not run, because an upstream task failed."
        elif state in FAILED_STATES:
            error = _pull(context, ERROR_KEY, task_id, index)
            failures[index] = error or "The task failed or never ran; see its log."
    return failures


def _outcome(
    context: Context, task_id: str, map_index: int, report: Report | None, failure: str | None
) -> Outcome:
    is_explained = report is not None and bool(report.checks) and not report.passed
    error = str(redact(failure)) if failure and not is_explained else None
    was_cleared = bool(getattr(context.get("dag_run"), "clear_number", 0))
    return Outcome(context["dag"].dag_id, context["run_id"], task_id, map_index, report, error, was_cleared)


def _unreadable(error: Exception) -> str:
    log.exception("Could not read a summary")
    return f"The task's summary could not be read from XCom ({type(error).__name__})."


def _checking_tasks(context: Context) -> list[str]:
    return [
        task.task_id
        for task in context["dag"].tasks
        if any(isinstance(link, SourceRecordsLink) for link in task.operator_extra_links)
    ]


def _summaries_of(context: Context, task_id: str) -> list[Summary]:
    return [summary for summary in context["ti"].xcom_pull(task_ids=[task_id], key=SUMMARY_KEY) if summary]


def _pull(context: Context, key: str, task_id: str, map_index: int) -> Any:
    return context["ti"].xcom_pull(task_ids=task_id, key=key, map_indexes=map_index)
