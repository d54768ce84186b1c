"""Summaries in XCom: this run's goes in, earlier runs' come out.

A task cannot list its DAG's runs, and `get_previous_dagrun` knows only those with a logical date. So each
summary has a small bookmark beside it. One request brings every bookmark, and only the summaries that are
wanted are then read.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.series import short_digest

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

SUMMARY_KEY = "dq_summary"
BROKEN_KEY = "dq_broken_run"
"""The summary of a run that ended without a verdict."""
ERROR_KEY = "dq_error"
"""Why it did, as text."""
WAITING_KEY = "dq_waiting"
"""What a sensor is waiting for."""

END_OF_TIME = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Bookmark:
    """Where a run's summary is. Release 0.1.0 wrote only the run's id and time."""

    run_id: str
    time: datetime
    map_index: int
    key: str = SUMMARY_KEY
    try_number: int | None = None
    series: str | None = None

    @property
    def place(self) -> tuple[datetime, str]:
        return self.time, self.run_id


@dataclass
class TaskXComs:
    """The XComs of one task instance, and of the same instance in the DAG's other runs."""

    context: Context
    task_id: str
    map_index: int

    def pull(self, key: str, run_id: str | None = None, map_index: int | None = None) -> Any:
        index = self.map_index if map_index is None else map_index
        return self.context["ti"].xcom_pull(task_ids=self.task_id, key=key, run_id=run_id, map_indexes=index)

    def pull_from_all_instances(self, key: str, run_id: str | None = None) -> list[Any]:
        return _as_list(self.context["ti"].xcom_pull(task_ids=[self.task_id], key=key, run_id=run_id))

    def pull_from_all_runs(self, key: str) -> list[Any]:
        if self.is_in_loop:
            return []
        pull = self.context["ti"].xcom_pull
        return _as_list(
            pull(task_ids=self.task_id, key=key, run_id=self._last_run_id, include_prior_dates=True)
        )

    def read(self, bookmark: Bookmark) -> Report | None:
        summary = self.pull(bookmark.key, bookmark.run_id, bookmark.map_index)
        return None if summary is None else Report.from_dict(summary)

    def bookmarks(self, series: str | None) -> list[Bookmark]:
        """One for each other run, newest first. With no series, a mapped instance is known by its index."""
        found = self._bookmarks_under(_index_key(self.map_index))
        if series and self.map_index >= 0:
            # Every run of release 0.1.0 had a first instance, whether or not it had this one.
            by_index = found + (self._bookmarks_under(_index_key(0)) if self.map_index else [])
            found = [mark for mark in by_index if mark.series is None]
            found += self._bookmarks_under(_series_key(series))
        this_run = self.context["dag_run"].run_id
        others = {mark.run_id: mark for mark in found if mark.run_id != this_run}
        return sorted(others.values(), key=lambda mark: mark.place, reverse=True)

    @property
    def is_in_loop(self) -> bool:
        """Airflow lets no other run read the XComs of a task group that loops."""
        return self.context.get("loop") is not None

    def _bookmarks_under(self, key: str) -> list[Bookmark]:
        return [
            Bookmark(**{"map_index": self.map_index, **mark, "time": datetime.fromisoformat(mark["time"])})
            for mark in self.pull_from_all_runs(key)
        ]

    @cached_property
    def _last_run_id(self) -> str | None:
        """The newest run, if that is later. XCom looks only backwards, so a backfill looks from there."""
        task = self.context["ti"]
        if not hasattr(task, "get_previous_ti"):  # New in Airflow 3.2.
            return None
        last = task.get_previous_ti(logical_date=END_OF_TIME, map_index=min(own_map_index(self.context), 0))
        is_later = last and last.logical_date and last.logical_date > place_in_order(self.context)[0]
        return last.run_id if last and is_later else None


def leave_bookmark(context: Context, run: RunInfo, series: str, key: str) -> None:
    """Let other runs find the summary that is under `key`."""
    of_run = {name: getattr(run, name) for name in ("run_id", "time", "map_index", "try_number")}
    bookmark = {**of_run, "key": key, "series": series}
    context["ti"].xcom_push(_index_key(run.map_index), bookmark)
    if run.map_index >= 0:
        context["ti"].xcom_push(_series_key(series), bookmark)


def earlier_summaries(
    context: Context, task_id: str | None = None, map_index: int | None = None
) -> Iterator[dict[str, Any]]:
    """A task's summaries from the runs before this one, newest first, each read only when it is asked for.

    Runs are ordered by their logical date or, where they have none, by `run_after`.

    :param task_id: Another task of this DAG, as a DAG callback needs. By default the context's own.
    :param map_index: Which instance of a mapped task in this run, or -1. By default the context's own.
    """
    index = own_map_index(context) if map_index is None else map_index
    xcoms = TaskXComs(context, task_id or context["ti"].task_id, index)
    this_run = xcoms.pull(_index_key(index)) if index >= 0 else None
    for mark in xcoms.bookmarks(this_run and this_run.get("series")):
        is_wanted = mark.key == SUMMARY_KEY and mark.place < place_in_order(context)
        if is_wanted and (summary := xcoms.pull(SUMMARY_KEY, mark.run_id, mark.map_index)):
            yield summary


def place_in_order(context: Context) -> tuple[datetime, str]:
    run = context["dag_run"]
    return run.logical_date or run.run_after, run.run_id


def own_map_index(context: Context) -> int:
    index = context["ti"].map_index
    return -1 if index is None else index


def _as_list(found: Any) -> list[Any]:
    """Airflow unwraps a list of one, and gives None for what is absent."""
    return [each for each in (found if isinstance(found, list) else [found]) if each]


def _index_key(map_index: int) -> str:
    # Airflow answers for all map indexes at once, so only a key of its own keeps an instance's request small.
    return "dq_run" if map_index < 0 else f"dq_run_{map_index}"


def _series_key(series: str) -> str:
    return f"dq_run_of_{short_digest(series)}"
