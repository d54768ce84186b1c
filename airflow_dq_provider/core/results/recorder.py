"""A series of runs in the results store, which may be down. An outage hides no verdict, and makes no pass."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from airflow_dq_provider.core.results.past import KnownCheck, Mute, Past, TimeFilter
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.results.store.errors import StoreError
from airflow_dq_provider.core.table.past import AcceptedRuns, Point

if TYPE_CHECKING:
    from airflow_dq_provider.core.results.store import ResultsStore

T = TypeVar("T")

log = logging.getLogger(__name__)


class Recorder:
    """Reads the past from the store, and writes runs to it. Once the store has failed, it is left alone.

    :param open_store: gives the store, the same one each time, or None where there is none.
    :param fallback: the past for when there is no store, or it is down.
    """

    def __init__(self, open_store: Callable[[], ResultsStore | None], series: str, fallback: Past) -> None:
        self._open_store = open_store
        self._series = series
        self._fallback = fallback
        self.outage: str | None = None
        """Why the store failed."""

    def ask(self, question: Callable[[ResultsStore], T]) -> T | None:
        """None where there is no store to answer."""
        try:
            store = None if self.outage else self._open_store()
            return None if store is None else question(store)
        except StoreError as error:
            self.outage = str(error)
            log.error("Going on without the results store. %s", error)
            return None

    def record(self, report: Report) -> None:
        """Store the run, or note in it why that could not be done."""
        if self.outage:
            _withhold_unfounded_passes(report, self.outage)
        self.ask(lambda store: store.record(report))
        report.store_error = self.outage

    def take_in(self, reports: Iterable[Report]) -> None:
        """Store earlier runs that the store may have missed."""

        def take_in_all(store: ResultsStore) -> None:
            for report in reports:
                store.take_in(replace(report, series=self._series))

        self.ask(take_in_all)

    def known_checks(self) -> Sequence[KnownCheck]:
        return self._read(lambda past: past.known_checks())

    def former_checks(self) -> Sequence[KnownCheck]:
        return self._read(lambda past: past.former_checks())

    def accepted(self, name: str, time: datetime) -> AcceptedRuns | None:
        return self._read(lambda past: past.accepted(name, time))

    def mutes(self) -> Mapping[str, Mute]:
        return self._read(lambda past: past.mutes())

    def times(self, before: datetime) -> Iterator[datetime]:
        return self._stream(lambda past: past.times(before), time_of=lambda time: time)

    def points(
        self, name: str, before: datetime, since: datetime | None = None, wanted: TimeFilter | None = None
    ) -> Iterator[Point]:
        return self._stream(lambda past: past.points(name, before, since, wanted), lambda point: point.time)

    def _read(self, read: Callable[[Past], T]) -> T:
        answer = self.ask(lambda store: [read(store.past(self._series))])
        return answer[0] if answer else read(self._fallback)

    def _stream(self, read: Callable[[Past], Iterable[T]], time_of: Callable[[T], datetime]) -> Iterator[T]:
        """The store's items, newest first. If it fails on the way, the fallback gives the older ones."""
        reached = None
        stored = self.ask(lambda store: iter(read(store.past(self._series))))
        while stored is not None and (item := self.ask(lambda _: next(stored, None))) is not None:
            reached = time_of(item)
            yield item
        if stored is None or self.outage:
            yield from (each for each in read(self._fallback) if reached is None or time_of(each) < reached)


def _withhold_unfounded_passes(report: Report, outage: str) -> None:
    """A check that found no past may well have one in the store."""
    for check in report.checks:
        if check.unjudged and check.status == "passed":
            check.status, check.note = "error", None
            check.error = f"The check compares with earlier runs, which could not be read. {outage}"
