"""The health of each table, from the latest run of every task that checks it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from airflow_dq_provider.core.results.store.views import CheckState, Incident, Mark, Result, Series

if TYPE_CHECKING:
    from airflow_dq_provider.ui.dags import DagOutline
    from airflow_dq_provider.ui.timelines import Timeline

WORST_FIRST = ("error", "failed", "overdue", "warned", "unchecked", "empty", "passed")
STRIP_LENGTH = 30


def worst(statuses: Iterable[str]) -> str:
    return min(statuses, key=WORST_FIRST.index)


@dataclass(frozen=True)
class TaskHealth:
    """One task that checks a table, or one item of a mapped task."""

    timeline: Timeline
    recent: Sequence[Mark] = ()
    checks: Sequence[CheckState | Result] = ()
    """From the latest run that reached a verdict."""
    incidents: Sequence[Incident] = ()
    """Those that are open."""
    dag: DagOutline | None = None
    missed_run: datetime | None = None
    """When the run was due that has not checked the table."""

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        stored: Series | None = None,
        incidents: Sequence[Incident] = (),
        dag: DagOutline | None = None,
        missed_run: datetime | None = None,
    ) -> TaskHealth:
        """What the store has of the series, brought up to date by the timeline's runs."""
        marks = {mark.run_id: mark for mark in stored.recent} if stored else {}
        checks: Sequence[CheckState | Result] = stored.checks if stored else []
        for run in timeline.runs:
            marks[run.run_id] = Mark(run.run_id, run.map_index, run.time, run.status)
            checks = run.results or checks
        return cls(timeline, list(marks.values()), checks, incidents, dag, missed_run)

    @property
    def status(self) -> str:
        status = self.timeline.latest.status
        return worst([status, "overdue"]) if self.missed_run else status

    @property
    def table_key(self) -> tuple[str | None, ...]:
        run = self.timeline.latest
        place = run.conn_id or run.address
        # Every query goes by the same name.
        return (place, run.source) if place and run.source != "query" else (run.series,)

    @property
    def trouble(self) -> list[CheckState | Result]:
        """The checks that did not pass in the latest run, worst first."""
        if self.timeline.latest.error:
            return []
        checks = [check for check in self.checks if check.status != "passed"]
        return sorted(checks, key=lambda check: WORST_FIRST.index(check.status))


@dataclass(frozen=True)
class TableHealth:
    tasks: Sequence[TaskHealth]
    """Worst first."""

    @property
    def series(self) -> list[str]:
        return [task.timeline.latest.series for task in self.tasks]

    @property
    def id(self) -> str:
        """Any of its series finds a table, and stays the same while a templated path changes."""
        return min(self.series)

    @property
    def name(self) -> str:
        timeline = self.tasks[0].timeline
        source = timeline.latest.source
        return f"query of {timeline.task}" if source == "query" else source or timeline.task

    @property
    def connection(self) -> str | None:
        """The connection's id, or the name of the database's file."""
        run = self.tasks[0].timeline.latest
        file = (run.address or "").rpartition("/")[2]
        return run.conn_id or (None if self.name.endswith(file) else file)

    @property
    def status(self) -> str:
        return self.tasks[0].status

    @property
    def is_overdue(self) -> bool:
        return any(task.missed_run for task in self.tasks)

    @property
    def checked_at(self) -> datetime | None:
        return max((task.timeline.checked_at for task in self.tasks if task.recent), default=None)

    @property
    def dag_ids(self) -> list[str]:
        return _distinct(task.timeline.dag_id for task in self.tasks)

    @cached_property
    def checks(self) -> list[CheckState | Result]:
        return [check for task in self.tasks for check in task.checks]

    @cached_property
    def incidents(self) -> list[Incident]:
        """Those that are open, oldest first."""
        return sorted(
            (each for task in self.tasks for each in task.incidents), key=lambda each: each.opened_at
        )

    @cached_property
    def assignees(self) -> list[str]:
        """Whoever has something to mend comes first."""
        trouble = [check for task in self.tasks for check in task.trouble]
        return _distinct(each.assignee for group in (self.incidents, trouble, self.checks) for each in group)

    @property
    def dag_owners(self) -> list[str]:
        return _distinct(task.dag.owners for task in self.tasks if task.dag)

    @cached_property
    def tags(self) -> list[str]:
        return _distinct(tag for check in self.checks for tag in check.tags)

    @property
    def strip(self) -> list[Mark]:
        """Each recent run of a DAG with the worst that its tasks found, oldest first."""
        marks: dict[tuple[str, str | None], Mark] = {}
        for task in self.tasks:
            for mark in task.recent:
                other = marks.setdefault((task.timeline.dag_id, mark.run_id), mark)
                if other.status != worst([other.status, mark.status]):
                    marks[task.timeline.dag_id, mark.run_id] = mark
        return sorted(marks.values(), key=lambda mark: mark.time)[-STRIP_LENGTH:]

    def has_status(self, status: str) -> bool:
        return self.is_overdue if status == "overdue" else self.status == status

    def mentions(self, search: str) -> bool:
        """Whether each word is in one of its names."""
        names = [self.name, self.connection or "", *self.dag_ids, *self.assignees, *self.tags]
        names += [task.timeline.task for task in self.tasks] + [check.name for check in self.checks]
        names += self.dag_owners
        text = "\n".join(names).casefold()
        return all(word in text for word in search.casefold().split())


@dataclass(frozen=True)
class TableFilter:
    """The health page's search and menus. An empty one lets every table through."""

    q: str = ""
    status: str = ""
    assignee: str = ""
    tag: str = ""
    dag: str = ""

    def admits(self, table: TableHealth) -> bool:
        return (
            (not self.status or table.has_status(self.status))
            and (not self.assignee or self.assignee in table.assignees)
            and (not self.tag or self.tag in table.tags)
            and (not self.dag or self.dag in table.dag_ids)
            and (not self.q or table.mentions(self.q))
        )


def by_table(tasks: Iterable[TaskHealth]) -> list[TableHealth]:
    """Worst first, and then those whose trouble is oldest."""
    groups = defaultdict(list)
    for task in sorted(tasks, key=lambda task: WORST_FIRST.index(task.status)):
        groups[task.table_key].append(task)
    return sorted(map(TableHealth, groups.values()), key=_urgency)


def _urgency(table: TableHealth) -> tuple[int, float, str]:
    since = table.incidents[0].opened_at.timestamp() if table.incidents else float("inf")
    return WORST_FIRST.index(table.status), since, table.name


def _distinct(names: Iterable[str | None]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name]
