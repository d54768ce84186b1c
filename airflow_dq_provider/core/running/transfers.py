"""Streaming the rows of statements, as Arrow, into temporary tables of the embedded DuckDB."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from threading import Event, Lock
from time import monotonic
from typing import Any

import pyarrow as pa

from airflow_dq_provider.core.engines.duckdb.session import DuckDBSession
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.table.measures import Measure, Transfer

_ARROW_ROWS = 100_000
_SECONDS_BETWEEN_NEWS = 5
_BATCH = "_dq_batch"


class Transfers:
    """Each server works on its statements while the other does."""

    def __init__(self, transfers: Sequence[Transfer], progress: Callable[[str], object]) -> None:
        self._progress = progress
        self._by_session: dict[Session, list[Transfer]] = defaultdict(list)
        for transfer in transfers:
            self._by_session[transfer.scan.session].append(transfer)
        self._answers: dict[Measure, Any] = {}
        self._writing = Lock()
        self._is_lost = Event()

    def run(self) -> dict[Measure, Any]:
        """The number of rows that each has moved, or the ``CheckError`` that it met."""
        servers = [session for session in self._by_session if session.any_thread]
        # An embedded database may be the source of one transfer and the target of another, so those go first.
        for session in self._by_session.keys() - set(servers):
            self._take_from(session)
        with ThreadPoolExecutor(len(servers) or 1) as pool:
            working = {pool.submit(self._take_from, session): session for session in servers}
            try:
                for finished in wait(working, return_when=FIRST_EXCEPTION).done:
                    finished.result()
            finally:
                self._is_lost.set()
                while busy := wait(working, timeout=0.1).not_done:
                    for session in map(working.__getitem__, busy):
                        session.quietly(session.interrupt)
        return self._answers

    def _take_from(self, session: Session) -> None:
        for transfer in self._by_session[session]:
            try:
                self._answers[transfer] = self._move(transfer)
            except CheckError as error:
                self._answers[transfer] = error

    def _move(self, transfer: Transfer) -> int:
        place, source, moved = transfer.into, transfer.scan.relation.name, 0
        columns = ", ".join(f"{name} VARCHAR" for name in transfer.columns)
        with self._writing:
            self._progress(f"Reading {source}")
            place.execute(f"CREATE OR REPLACE TEMPORARY TABLE {transfer.name} ({columns})")
            if transfer.scan.session is place:
                return int(place.fetch(f"INSERT INTO {transfer.name} {transfer.sql}")[0][0])
        told_at = monotonic()
        with closing(_batches(transfer)) as batches:  # type: ignore[type-var]
            for batch in batches:
                if self._is_lost.is_set():
                    raise CheckError("The other side was lost")
                moved += batch.num_rows
                with self._writing, place.guarded():
                    place.connection.register(_BATCH, batch)
                    place.connection.execute(f"INSERT INTO {transfer.name} FROM {_BATCH}")
                    place.connection.unregister(_BATCH)
                    if monotonic() - told_at > _SECONDS_BETWEEN_NEWS:
                        self._progress(f"Reading {source}: {moved:,} rows so far")
                        told_at = monotonic()
        return moved


def _batches(transfer: Transfer) -> Iterator[Any]:
    session = transfer.scan.session
    if isinstance(session, DuckDBSession):
        with session.guarded(transfer.sql):
            for batch in session.connection.sql(transfer.sql).to_arrow_reader(_ARROW_ROWS):
                yield pa.table(
                    [column.cast(pa.large_string()) for column in batch.columns], list(transfer.columns)
                )
        return
    with closing(session.stream(transfer.sql)) as batches:  # type: ignore[type-var]
        for rows in batches:
            yield pa.table([_texts(column) for column in zip(*rows, strict=True)], list(transfer.columns))


def _texts(column: Sequence[Any]) -> Any:
    try:
        return pa.array(column, pa.large_string())
    except (pa.ArrowException, UnicodeError):
        raise CheckError("A value is not valid Unicode text") from None
