"""One evaluation, as plain data that a worker or the triggerer can run."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from airflow.providers.common.compat.sdk import redact

from airflow_dq_provider import core
from airflow_dq_provider.connections import connector_for, reference_source, storage_path
from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.results.past import Past, SummaryPast
from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.running.request import Request
from airflow_dq_provider.core.table.sources import Reference

WRITTEN_PATHS = ("anomalies_path", "valid_path", "rejected_path")
_TYPE = "__dq_type__"
_READERS: dict[str, Callable[[Any], object]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
    "decimal": Decimal,
}


@dataclass(frozen=True)
class CheckJob:
    """Rendered arguments. `options` are the per-run options of `evaluate`, or of `split`."""

    conn_id: Any
    hook_params: dict[str, Any] | None
    path: Any
    checks: list[dict[str, Any]]
    options: dict[str, Any]
    frame: Any = None

    def run(
        self,
        cancellation: core.Cancellation,
        past: Past | None = None,
        identities: Sequence[Identity] | None = None,
        run: RunInfo | None = None,
    ) -> Report:
        """Open the source and evaluate the checks."""
        checks, options = list(map(_with_storage_paths, self.checks)), _with_storage_paths(self.options)
        if "max_rejected" in options:
            from airflow_dq_provider.core.running.splitting.request import SplitRequest  # It imports DuckDB.

            request: Request = SplitRequest(checks, options, identities, redact, run.run_id if run else None)
        else:
            request = Request(checks, options, identities, redact)
        source = self._source(writes=request.writes_tables)

        def locate(reference: Reference) -> object:
            is_own = reference.conn_id == self.conn_id and not (
                self.path or reference.path or self.hook_params or self.frame is not None
            )
            return source if is_own else reference_source(reference)

        past = past or SummaryPast.of((), ())
        return request.evaluate(source, past, run=run, cancellation=cancellation, connections=locate)

    def _source(self, *, writes: bool) -> object:
        if self.frame is not None:
            return self.frame
        if self.path is None:
            return connector_for(self.conn_id, self.hook_params, writes=writes)
        return storage_path(self.path, self.conn_id)

    def without_export(self) -> CheckJob:
        options = {name: value for name, value in self.options.items() if name != "anomalies_path"}
        return replace(self, options=options)

    def for_polling(self) -> str:
        """The job, less the file that it writes, as text for `from_text`.

        Airflow 3.1 would hand the triggerer dates and decimals as plain text, and naive times as UTC.
        """
        conn_id = getattr(self.path, "conn_id", None) or self.conn_id
        return json.dumps({**vars(self.without_export()), "conn_id": conn_id}, default=_write_typed)

    @classmethod
    def from_text(cls, text: str) -> CheckJob:
        given = json.loads(text, object_hook=_read_typed)
        given.pop("history", None)  # A sensor may have been deferred by release 0.1.0.
        return cls(**given)


def _with_storage_paths(arguments: dict[str, Any]) -> dict[str, Any]:
    paths = (name for name in (*WRITTEN_PATHS, "known_violations_path") if arguments.get(name) is not None)
    return arguments | {name: storage_path(arguments[name]) for name in paths}


def _write_typed(value: object) -> object:
    match value:
        case date():
            return {_TYPE: "datetime" if isinstance(value, datetime) else "date", "value": value.isoformat()}
        case timedelta():
            return {_TYPE: "timedelta", "value": value.total_seconds()}
        case Decimal():
            return {_TYPE: "decimal", "value": str(value)}
        case set() | frozenset():
            return list(value)
    return str(value)


def _read_typed(value: dict[str, Any]) -> object:
    return _READERS[value[_TYPE]](value["value"]) if _TYPE in value else value
