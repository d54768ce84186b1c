"""The callback that turns summaries into alerts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

from airflow.providers.common.compat.sdk import BaseNotifier

from airflow_dq_provider.history import TaskXComs
from airflow_dq_provider.memory import Memory
from airflow_dq_provider.notifications.deliveries import Deliveries
from airflow_dq_provider.notifications.news import News, Task, news_of, task_error
from airflow_dq_provider.notifications.outcomes import Outcome, read_outcomes
from airflow_dq_provider.notifications.routing import Route, Router

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context


class AnomalyNotifier(BaseNotifier):
    """Sends each anomaly to its owners, as a failure or success callback of a task or a DAG.

    A route is an Airflow notifier, a function of the context, or a list of them. It is called at most
    once a callback, with an `Alert` in the context as `dq_alert`.

    :param default: Gets what matches no other route or could not be sent there, and tasks that broke.
    :param by_assignee: Routes by a check's `assignee`.
    :param by_tag: Routes by a check's `tags`. An anomaly goes to every route that it matches.
    :param changes_only: Leave out anomalies that the route has been told of, unless they have grown markedly.
    :param include_rows: How many offending rows of each check leave Airflow in the alert.
    """

    def __init__(
        self,
        *,
        default: Route,
        by_assignee: Mapping[str, Route] | None = None,
        by_tag: Mapping[str, Route] | None = None,
        changes_only: bool = False,
        include_rows: int = 0,
    ) -> None:
        super().__init__()
        if type(include_rows) is not int or include_rows < 0:
            raise ValueError(f"include_rows is a number of rows, 0 or more, not {include_rows!r}.")
        self.router = Router(default, by_assignee or {}, by_tag or {})
        self.changes_only = changes_only
        self.include_rows = include_rows

    def notify(self, context: Context) -> None:
        with ExitStack() as cleanup:
            news = [
                each for outcome in read_outcomes(context) for each in self._news(context, outcome, cleanup)
            ]
            self.router.deliver(news, context)

    def _news(self, context: Context, outcome: Outcome, cleanup: ExitStack) -> Iterator[News]:
        if outcome.error:
            yield task_error(outcome, outcome.error)
        if (report := outcome.report) is None or not report.checks:
            return
        xcoms = TaskXComs(context, outcome.task_id, outcome.map_index)
        memory = cleanup.enter_context(Memory(xcoms, outcome.series))
        deliveries = Deliveries(memory)
        cleanup.callback(deliveries.save)
        task = Task(outcome, report, memory, deliveries, self.include_rows, self.changes_only)
        yield from news_of(task)
