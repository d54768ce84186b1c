"""One try of a task instance, and the record that it leaves in XCom and in the results store."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import redact

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.series import address_of, task_series, undated
from airflow_dq_provider.history import (
    BROKEN_KEY,
    ERROR_KEY,
    SUMMARY_KEY,
    TaskXComs,
    leave_bookmark,
    own_map_index,
    place_in_order,
)
from airflow_dq_provider.memory import Memory
from airflow_dq_provider.operators.mapping import instance_key

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

log = logging.getLogger(__name__)


class TaskRun:
    """:param operator: Its `conn_id`, `table`, `query`, `path` and `filter` are read, rendered or not."""

    def __init__(self, operator: Any, context: Context, identities: Sequence[Identity]) -> None:
        self._operator = operator
        self._context = context
        task, index = context["ti"], own_map_index(context)
        self.series = task_series(
            task.dag_id, task.task_id, instance_key(context, index) if index >= 0 else None
        )
        self.memory = Memory(TaskXComs(context, task.task_id, index), self.series, identities, self._is_own)

    @cached_property
    def info(self) -> RunInfo:
        task, conn_id = self._context["ti"], self._operator.conn_id
        time, run_id = place_in_order(self._context)
        return RunInfo(
            dag_id=task.dag_id,
            task_id=task.task_id,
            map_index=own_map_index(self._context),
            run_id=run_id,
            time=format_instant(time),
            try_number=task.try_number,
            label=self._label(),
            conn_id=conn_id if isinstance(conn_id, str) else None,
        )

    def show(self, report: Report) -> None:
        """Put a summary in XCom that is not yet the task's last word."""
        self._context["ti"].xcom_push(SUMMARY_KEY, report.to_dict())

    def conclude(self, report: Report) -> None:
        """Make the report this run's result, which later runs compare with."""
        self.memory.record(report)
        key = BROKEN_KEY if report.error else SUMMARY_KEY
        self._context["ti"].xcom_push(key, report.to_dict())
        leave_bookmark(self._context, self.info, self.series, key)

    def break_off(self, error: BaseException) -> None:
        """Record a run that ended without a verdict."""
        is_explained = isinstance(error, DataQualityError) or type(error).__module__.startswith("airflow")
        cause = self.explain(str(error) if is_explained else f"{type(error).__name__}: {error}")
        report = Report.broken(self._source(), cause, run=self.info, series=self.series)
        self.conclude(replace(report, address=address_of(self._operator.path)))

    def explain(self, cause: str) -> str:
        """Leave in XCom why the task failed, since a DAG callback is given no exception."""
        cause = str(redact(cause)) or "The task was stopped."
        self._context["ti"].xcom_push(ERROR_KEY, cause)
        return cause

    def _source(self) -> str:
        operator = self._operator
        return "query" if operator.query else str(operator.table or address_of(operator.path) or "")

    def _label(self) -> str | None:
        """Airflow renders it only once the task has ended."""
        template = self._context.get("map_index_template")
        if template is None or own_map_index(self._context) < 0:
            return None
        try:
            return str(redact(str(self._operator.render_template(template, self._context))))
        except DataQualityError as error:
            log.warning("The summary has no label. %s", error)
            return None

    def _is_own(self, report: Report) -> bool:
        """Whether the summary is of this source and filter, as far as release 0.1.0 recorded them."""
        operator = self._operator
        own_filter = undated(operator.filter or "")
        if not all(own_filter in undated(check.filter or "") for check in report.checks):
            return False
        if operator.query:
            return True
        if operator.table:
            then, now = (_name_parts(name) for name in (report.source, operator.table))
            return all(one == other for one, other in zip(reversed(then), reversed(now), strict=False))
        return undated(str(address_of(report.source))) == undated(str(address_of(operator.path)))


def _name_parts(table: str) -> list[str]:
    return [part.strip('"`') for part in undated(table).casefold().split(".")]
