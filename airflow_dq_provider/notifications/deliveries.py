"""What each route was last told of each check. Trouble here must never cost an alert.

The record is kept beside the task, and in the results store too, so that it outlives either's outage.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from airflow_dq_provider.core.results.series import short_digest
from airflow_dq_provider.memory import Memory
from airflow_dq_provider.notifications.outcomes import is_dag_callback
from airflow_dq_provider.notifications.trouble import Trouble

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """The last word on one check to one route."""

    run_time: datetime
    trouble: Trouble | None
    """What the route believes is wrong. None once it has been told of the recovery, or before it is told."""
    undelivered: str | None = None
    """The message of a later anomaly, which did not get through."""
    is_muted: bool = False
    written_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class Deliveries:
    """Those of one series."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._xcom_key = f"dq_alerts_{short_digest(memory.series)}"
        self._uses_variable = is_dag_callback(memory.xcoms.context) or memory.xcoms.is_in_loop
        self._last: dict[str, Delivery] = {}
        self._changed: dict[str, Delivery] = {}
        self.is_stored = False
        """Whether the results store answered. Without it, clearing a task wipes what that run has told."""
        with best_effort("read what was last delivered"):
            if (stored := memory.past.ask(lambda store: store.deliveries(memory.series))) is not None:
                self._merge(stored)
                self.is_stored = True
        with best_effort("read what was last delivered"):
            if self._uses_variable:
                self._merge(memory.load_variable("alerts") or {})
            else:
                for of_one_run in memory.xcoms.pull_from_all_runs(self._xcom_key):
                    self._merge(of_one_run)

    def last(self, route: str, check: str) -> Delivery | None:
        return self._last.get(f"{route}:{check}")

    def note(self, route: str, check: str, delivery: Delivery) -> None:
        self._changed[f"{route}:{check}"] = delivery

    def save(self) -> None:
        """Only what changed is written, so that runs side by side do not undo one another."""
        if not self._changed:
            return
        memory, changed = self._memory, _codec().dump_python(self._changed, mode="json")
        with best_effort("record what was delivered"):
            memory.past.ask(lambda store: store.save_deliveries(memory.series, changed))
        with best_effort("record what was delivered"):
            if self._uses_variable:
                memory.save_variable(
                    "alerts", {**(memory.load_variable("alerts") or {}), **changed}, "Alerts"
                )
            else:
                by_other_notifiers = memory.xcoms.pull(self._xcom_key) or {}
                memory.xcoms.context["ti"].xcom_push(self._xcom_key, {**by_other_notifiers, **changed})

    def _merge(self, written: Mapping[str, Any]) -> None:
        for key, delivery in _codec().validate_python(written).items():
            if key not in self._last or delivery.written_at > self._last[key].written_at:
                self._last[key] = delivery


@contextmanager
def best_effort(action: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.warning("Could not %s, so an alert may be repeated", action, exc_info=True)


@cache
def _codec() -> TypeAdapter[dict[str, Delivery]]:
    return TypeAdapter(dict[str, Delivery])
