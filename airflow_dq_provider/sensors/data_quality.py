"""A sensor that waits until its checks pass."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import (
    AirflowSensorTimeout,
    AirflowSkipException,
    AirflowTaskTimeout,
    BaseSensorOperator,
    PokeReturnValue,
    conf,
    redact,
)

from airflow_dq_provider import ecosystem
from airflow_dq_provider.core.errors import SourceNotFoundError
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.exceptions import raise_for_errors
from airflow_dq_provider.history import WAITING_KEY
from airflow_dq_provider.operators import DataQualityOperator
from airflow_dq_provider.operators.job import CheckJob
from airflow_dq_provider.operators.task_run import TaskRun
from airflow_dq_provider.sensors.readiness import find_obstacle
from airflow_dq_provider.sensors.trigger import DataQualityTrigger, figures_of

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context


class DataQualitySensor(DataQualityOperator, BaseSensorOperator):
    """Wait until the checks pass. A table that is still missing or empty has not passed.

    It takes the arguments of `DataQualityOperator` and of any sensor. Each look replaces the summary in
    XCom, so after a time-out the last one is there. A check that cannot run fails the task at once.

    :param mode: `reschedule`, the default, frees the worker between looks; `poke` keeps it.
    :param deferrable: Wait in the triggerer, which must then be able to reach the source.
    """

    def __init__(
        self,
        *,
        mode: str = "reschedule",
        deferrable: bool = conf.getboolean("operators", "default_deferrable", fallback=False),
        **kwargs: Any,
    ) -> None:
        super().__init__(mode=mode, **kwargs)
        self.deferrable = deferrable
        self._last_look: Report | None = None
        self._waiting_for: str | None = None

    def execute(self, context: Context) -> Any:
        if self.deferrable:
            # Through `resume_execution`, which applies `soft_fail` to the first look as to the later ones.
            first_look = {"deadline": time.time() + self.timeout}
            return self.resume_execution("look_or_defer", first_look, context)
        try:
            return BaseSensorOperator.execute(self, context)
        except (AirflowSensorTimeout, AirflowSkipException, AirflowTaskTimeout) as error:
            if self._waiting_for is None:  # It came from inside a look, which has left its own record.
                raise
            time_out = self._give_up(context)
            raise (time_out if isinstance(error, AirflowSensorTimeout) else error) from None

    def poke(self, context: Context) -> PokeReturnValue:
        self._waiting_for = self._last_look = None
        with ExitStack() as cleanup:
            with self._recording_breaks(context):
                self._last_job = job = self._job(context)
                run = TaskRun(self, context, self._identities)
                cleanup.enter_context(run.memory)
                self._waiting_for = self._look(job, run)
            if (report := self._last_look) is not None and self._waiting_for is None:
                self._conclude(report, run, context)
                raise_for_errors(report)
                return PokeReturnValue(is_done=True, xcom_value=report.to_dict())
        if report is not None:
            run.show(report)
            self._log(report)
        context["ti"].xcom_push(WAITING_KEY, redact(self._waiting_for))
        self.log.info("Not ready: %s", self._waiting_for)
        return PokeReturnValue(is_done=False)

    def look_or_defer(self, context: Context, deadline: float, event: Any = None) -> Any:
        """Look once on the worker, and leave the waiting to the triggerer."""
        if not (look := self.poke(context)):
            if time.time() >= deadline or (event and event["timed_out"]):
                raise self._give_up(context)
            self.defer(
                trigger=self._trigger(deadline), method_name="look_or_defer", kwargs={"deadline": deadline}
            )
        return look.xcom_value

    def _look(self, job: CheckJob, run: TaskRun) -> str | None:
        """Run the checks, and say what there is still to wait for."""
        try:
            report = self._last_look = self._evaluate(job, run)
        except SourceNotFoundError as error:
            return str(error)
        if report.status == "error":
            return None
        return self._cancellation.run(lambda: find_obstacle(report, job, self._cancellation))

    def _trigger(self, deadline: float) -> DataQualityTrigger:
        job, rejected = self._last_job, []
        if self._last_look is not None:
            pairs = list(zip(job.checks, self._last_look.checks, strict=True))
            rejected = [figures_of(result) if result.status == "failed" else None for _, result in pairs]
            # The triggerer does not read the results store, so a mute goes along as an argument.
            checks = [
                {**check, "muted_until": result.muted["until"]} if result.muted else check
                for check, result in pairs
            ]
            job = replace(job, checks=checks)
        return DataQualityTrigger(job.for_polling(), self.poke_interval, deadline, rejected)

    def _give_up(self, context: Context) -> AirflowSensorTimeout:
        """The last look is the run's result if a check failed in it. Otherwise the run had no verdict."""
        error = AirflowSensorTimeout(
            f"The checks did not pass within {self.timeout:g} s. {self._waiting_for}"
        )
        run, report = TaskRun(self, context, self._identities), self._last_look
        with run.memory:
            if report is not None and report.status == "failed":
                run.conclude(report)
                run.explain(str(error))
            else:
                run.break_off(error)
        if report is not None:
            self._report = report
            ecosystem.publish(self, context, report)
        return error
