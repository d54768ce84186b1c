"""Saying what a long run is doing, and stopping it when asked."""

import signal
import sys
from collections.abc import Callable
from threading import Event, Thread
from time import monotonic
from typing import TypeVar

from airflow_dq_provider.core import Cancellation
from airflow_dq_provider.core.results.text_report import printable

T = TypeVar("T")
QUIET_SECONDS = 2.0
_LOG_AT_MOST_SECONDS, _LOG_AT_LEAST_SECONDS = 5, 30
_CLEAR_LINE = "\r\x1b[K"


def watched(work: Callable[[Cancellation, Callable[[str], None]], T]) -> T:
    """Do the work with progress on stderr. Ctrl-C and SIGTERM cancel its query, then end the command."""
    cancellation, ticker = Cancellation(), _Ticker()
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    ticker.start()
    try:
        return cancellation.run(lambda: work(cancellation, ticker.tell))
    finally:
        ticker.stop()
        signal.signal(signal.SIGTERM, earlier)


class _Ticker(Thread):
    """A terminal gets one line that is redrawn. A log gets a line now and then, sooner if there is news."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self._step = "Opening the source"
        self._finished = Event()

    def tell(self, step: str) -> None:
        self._step = printable(step)

    def stop(self) -> None:
        self._finished.set()
        self.join()

    def run(self) -> None:
        started, redraws = monotonic(), sys.stderr.isatty()
        if self._finished.wait(QUIET_SECONDS):
            return
        logged = None
        while not self._finished.is_set():
            step, seconds = self._step, int(monotonic() - started)
            if redraws:
                print(f"{_CLEAR_LINE}{step} ({seconds}s)", end="", file=sys.stderr, flush=True)
            elif (news := (step, seconds // _LOG_AT_LEAST_SECONDS)) != logged:
                print(f"{step} ({seconds}s)", file=sys.stderr, flush=True)
                logged = news
            self._finished.wait(0.5 if redraws else _LOG_AT_MOST_SECONDS)
        if redraws:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
