"""What is news to a route: each result is compared with what that route was last told."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import islice

from airflow_dq_provider.core.results.report import CheckResult, Report
from airflow_dq_provider.core.table.past import Point
from airflow_dq_provider.history import END_OF_TIME
from airflow_dq_provider.memory import Memory
from airflow_dq_provider.notifications.anomalies import Anomaly, Change
from airflow_dq_provider.notifications.deliveries import Deliveries, Delivery, best_effort
from airflow_dq_provider.notifications.outcomes import Outcome
from airflow_dq_provider.notifications.trouble import Trouble, group_digest
from airflow_dq_provider.ui.link import incident_path

MAX_LOOK_BACK = 10
_LONGEST_KEPT_MESSAGE = 400


@dataclass(frozen=True)
class TaskNews:
    """News of a task as a whole, which is always sent."""

    anomaly: Anomaly
    check = None

    def for_route(self, route: str, *, is_owner: bool) -> Anomaly:
        return self.anomaly

    def settle(self, route: str, sent: Anomaly | None, *, is_delivered: bool) -> None:
        pass


@dataclass
class Task:
    """What the checks of one task instance share."""

    outcome: Outcome
    report: Report
    memory: Memory
    deliveries: Deliveries
    max_rows: int
    changes_only: bool

    @property
    def is_in_doubt(self) -> bool:
        return self.outcome.is_rerun and not self.deliveries.is_stored

    @cached_property
    def incidents(self) -> dict[str, int]:
        return self.memory.past.ask(lambda store: store.incident_ids(self.memory.series)) or {}


@dataclass
class CheckNews:
    task: Task
    check: CheckResult

    def for_route(self, route: str, *, is_owner: bool) -> Anomaly | None:
        """What to send it, if anything.

        :param is_owner: Whether the check is the route's, or could not be sent to its owners.
        """
        last = self.task.deliveries.last(route, self.check.name)
        if self.check.status == "passed":
            return self._recovery(last, is_owner=is_owner)
        if not (is_owner and self.check.is_anomalous) or self.check.muted:
            return None
        change, is_known = self._change(last)
        return None if is_known and self.task.changes_only else self._anomaly(change, str(self.check.message))

    def settle(self, route: str, sent: Anomaly | None, *, is_delivered: bool) -> None:
        """Note what the route knows now. A recovery that did not get through stays due."""
        last = self.task.deliveries.last(route, self.check.name)
        if (delivery := self._delivery(last, sent, is_delivered=is_delivered)) is not None:
            self.task.deliveries.note(route, self.check.name, delivery)

    @property
    def has_recovered(self) -> bool:
        return self._recovery(None, is_owner=True) is not None

    def _delivery(
        self, last: Delivery | None, sent: Anomaly | None, *, is_delivered: bool
    ) -> Delivery | None:
        told, time = last.trouble if last else None, self.task.report.time
        if self.check.muted:
            return None if last and last.is_muted else Delivery(run_time=time, trouble=told, is_muted=True)
        if sent and sent.is_over:
            if is_delivered:
                return Delivery(run_time=time, trouble=None)
            return None if last else Delivery(run_time=time, trouble=Trouble.of(self.check))
        if sent and not is_delivered:
            return Delivery(run_time=time, trouble=told, undelivered=sent.message[:_LONGEST_KEPT_MESSAGE])
        if not self.check.is_anomalous:
            return None
        trouble = Trouble.of(self.check)
        if not self._change(last)[1]:
            return Delivery(run_time=time, trouble=trouble) if sent else None
        if told and trouble.failed_groups < told.failed_groups:  # A group that fails again is news again.
            fewer = replace(told, failed_groups=trouble.failed_groups, named_groups=trouble.named_groups)
            return Delivery(run_time=time, trouble=fewer)
        return None

    def _change(self, last: Delivery | None) -> tuple[Change, bool]:
        """How the trouble differs from what the route was told, and whether the route knows it already."""
        if last is None or last.is_muted or last.undelivered or self.task.is_in_doubt:
            is_same = self._previous is not None and self._previous.status == self.check.status
            return "continuing" if is_same else "new", False
        # A notifier that is only a failure callback never hears of the pass in between.
        if last.trouble is None or self._verdict_since(last) == "passed":
            return "new", False
        change = Trouble.of(self.check).compared_with(last.trouble)
        return change, change == "continuing"

    def _recovery(self, last: Delivery | None, *, is_owner: bool) -> Anomaly | None:
        # A holiday takes back only what was told of that very run, before the day was listed.
        if self.check.on_holiday and not (last and last.run_time == self.task.report.time):
            return None
        is_due = last is not None and (last.trouble is not None or last.undelivered is not None)
        if not is_due and is_owner and not (last and last.is_muted):
            # The anomaly was told by another notifier, or before deliveries were recorded.
            is_due = self._verdict_since(last) not in (None, "passed")
        if not is_due or self._fails_in_a_later_run():
            return None
        if self._has_forgotten(last.trouble if last else None):
            return self._anomaly("forgotten", f"The check no longer fails. {self.check.note}")
        message = "The check passes again."
        if last and last.undelivered:
            message += f" This could not be sent at the time: {last.undelivered}"
        return self._anomaly("recovered", message)

    def _has_forgotten(self, told: Trouble | None) -> bool:
        """Whether a group that failed may merely have ceased to be expected."""
        forgotten = self.check.groups.get("forgotten") if self.check.groups else None
        if not forgotten or told is None or told.failed_groups > len(told.named_groups):
            return bool(forgotten)
        return any(group_digest(key) in told.named_groups for key in forgotten)

    def _verdict_since(self, last: Delivery | None) -> str | None:
        """The check's status in its previous run, unless that run is older than the last delivery."""
        previous = self._previous
        return previous.status if previous and (last is None or previous.time > last.run_time) else None

    def _fails_in_a_later_run(self) -> bool:
        """In a backfill, runs end in any order, and the last word must be the latest run's."""
        latest = self._last_verdict(END_OF_TIME, since=self.task.report.time)
        return latest is not None and latest.time > self.task.report.time and latest.status != "passed"

    @cached_property
    def _previous(self) -> Point | None:
        return self._last_verdict(self.task.report.time)

    def _last_verdict(self, before: datetime, since: datetime | None = None) -> Point | None:
        """A run with no rows, or on a holiday, says nothing either way."""
        with best_effort("read earlier results"):
            points = islice(self.task.memory.past.points(self.check.name, before, since), MAX_LOOK_BACK)
            return next((point for point in points if point.status != "empty" and not point.on_holiday), None)
        return None

    def _anomaly(self, change: Change, message: str) -> Anomaly:
        task, check = self.task, self.check
        incident = None if check.status == "error" else task.incidents.get(check.name)
        return Anomaly(
            task=task.outcome.label,
            url=task.outcome.url,
            status=check.status,
            change=change,
            message=message,
            source=task.report.source,
            check=check.name,
            description=check.description,
            assignee=check.assignee,
            tags=tuple(check.tags),
            records=tuple(check.record_anomalies[: task.max_rows]) if check.is_anomalous else (),
            incident=incident,
            incident_url=None if incident is None else task.outcome.base_url + incident_path(incident),
        )


News = TaskNews | CheckNews


def task_error(outcome: Outcome, error: str) -> TaskNews:
    return TaskNews(Anomaly(task=outcome.label, url=outcome.url, status="error", change="new", message=error))


def news_of(task: Task) -> Iterator[News]:
    checks = [CheckNews(task, check) for check in task.report.checks]
    yield from checks
    is_clean_rerun = task.is_in_doubt and task.report.status == "passed" and not task.outcome.error
    if task.changes_only and is_clean_rerun and not any(news.has_recovered for news in checks):
        message = "The task was cleared and now passes. Any earlier alert for this run no longer holds."
        label, url = task.outcome.label, task.outcome.url
        yield TaskNews(Anomaly(task=label, url=url, status="passed", change="recovered", message=message))
