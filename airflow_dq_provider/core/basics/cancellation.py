"""Stopping a run, and with it the query that the database is working on."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Thread
from time import monotonic, sleep
from typing import TypeVar

from airflow_dq_provider.core.errors import CancelledError

T = TypeVar("T")
_PATIENCE_SECONDS = 10


class Cancellation:
    """Pass one to ``evaluate``, and call ``cancel`` from any thread or signal handler."""

    def __init__(self) -> None:
        self._requested = False
        self._interrupts: list[Callable[[], None]] = []

    def cancel(self) -> None:
        self._requested = True
        for interrupt in tuple(self._interrupts):
            # The connection may be closing at this very moment, which serves just as well.
            with suppress(Exception):
                interrupt()

    def raise_if_requested(self) -> None:
        if self._requested:
            raise CancelledError("The run was cancelled before it had a verdict") from None

    @contextmanager
    def watching(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Run a query inside, so that ``cancel`` can interrupt it. Several may run at once."""
        self._interrupts.append(interrupt)
        try:
            self.raise_if_requested()
            yield
        except Exception:
            self.raise_if_requested()
            raise
        finally:
            self._interrupts.remove(interrupt)

    def run(self, work: Callable[[], T]) -> T:
        """Do the work on another thread, and cancel it if this one is timed out or interrupted.

        Python runs signal handlers on the main thread only, and not while a driver blocks there.
        """
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=copy_context().run, args=(attempt,), daemon=True).start()
        try:
            # A request that came just before a query started has interrupted nothing, so it is repeated.
            while not wait([outcome], timeout=0.25).done:
                if self._requested:
                    self.cancel()
        finally:
            deadline = monotonic() + _PATIENCE_SECONDS
            while not outcome.done() and monotonic() < deadline:
                self.cancel()
                sleep(0.1)
        return outcome.result()
