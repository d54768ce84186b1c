"""Polls a source from the triggerer."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from airflow_dq_provider import core
from airflow_dq_provider.core.errors import DataQualityError, SourceNotFoundError
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.results.series import short_digest
from airflow_dq_provider.operators.job import CheckJob
from airflow_dq_provider.sensors.readiness import find_obstacle


def figures_of(check: CheckResult) -> str:
    """A digest of all that a check measured."""
    groups = check.groups.get("figures", ()) if check.groups else ()
    return short_digest(
        repr([check.observed, *sorted(repr([each["key"], each["observed"]]) for each in groups)])
    )


async def _in_thread(work: Callable[[], object]) -> object:
    """Run blocking work that may look up a connection.

    All triggers share one channel for such requests. On Airflow 3.1 the triggerer dies if one is made from a
    thread that is not asgiref's, or is cancelled before its answer has been read.
    """
    return await asyncio.shield(sync_to_async(work, thread_sensitive=False)())


class DataQualityTrigger(BaseTrigger):
    """Fires once the sensor should look again: the checks pass, they cannot run, or time is up.

    The event carries no verdict. The worker always has the last word, and writes the summary.

    :param job: What `CheckJob.for_polling` gives.
    :param poke_interval: Seconds between two evaluations.
    :param deadline: When to give up, in seconds since the epoch.
    :param rejected: The triggerer has no past to compare with. For each check, this holds the `figures_of`
        that the worker found wrong, if it did, and any others are reason to look again.
    """

    def __init__(
        self, job: str, poke_interval: float, deadline: float, rejected: Sequence[str | None] = ()
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.job = job
        self.poke_interval = poke_interval
        self.deadline = deadline
        self.rejected = list(rejected)

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {name: getattr(self, name) for name in ("job", "poke_interval", "deadline", "rejected")}
        return f"{__name__}.{type(self).__name__}", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        cancellation = core.Cancellation()
        polling = asyncio.create_task(self._poll(cancellation))
        try:
            done, _ = await asyncio.wait([polling], timeout=self.deadline - time.time())
            if done:
                polling.result()
        finally:
            polling.cancel()
            await _in_thread(cancellation.cancel)
        yield TriggerEvent({"timed_out": not done})  # type: ignore[no-untyped-call]

    async def _poll(self, cancellation: core.Cancellation) -> None:
        while True:
            await asyncio.sleep(self.poke_interval)
            if await _in_thread(lambda: self._should_wake(cancellation)):
                return

    def _should_wake(self, cancellation: core.Cancellation) -> bool:
        job = CheckJob.from_text(self.job)
        try:
            report = job.run(cancellation)
            if report.status == "error":
                return True
            pairs = zip(report.checks, self.rejected, strict=False)
            if any(check.unjudged and figures_of(check) == rejected for check, rejected in pairs):
                return False
            return find_obstacle(report, job, cancellation) is None
        except SourceNotFoundError:
            return False
        except DataQualityError as error:
            self.log.warning("Handing back to a worker: %s", error)
            return True
