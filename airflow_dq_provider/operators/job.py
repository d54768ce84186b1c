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

_TYPE = "__dq_type__"
_READERS: dict[str, Callable[[Any], object]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "timedelta": lambda seconds: timedelta(seconds=seconds),
    "decimal": Decimal,
}


@dataclass(frozen=True)
class CheckJob:
    """Rendered arguments. `options` are the per-run options of `evaluate`."""

    conn_id: Any
    hook_params: dict[str, Any] | None
    path: Any
    checks: list[dict[str, Any]]
    options: dict[str, Any]

    def run(
        self,
        cancellation: core.Cancellation,
        past: Past | None = None,
        identities: Sequence[Identity] | None = None,
        run: RunInfo | None = None,
    ) -> Report:
        """Open the source and evaluate the checks."""
        source = (
            connector_for(self.conn_id, self.hook_params)
            if self.path is None
            else storage_path(self.path, self.conn_id)
        )
        options = dict(self.options)
        if "anomalies_path" in options:
            options["anomalies_path"] = storage_path(options["anomalies_path"])
        request = Request(self.checks, options, identities, redact)

        def locate(reference: Reference) -> object:
            is_own = reference.conn_id == self.conn_id and not (
                self.path or reference.path or self.hook_params
            )
            return source if is_own else reference_source(reference)

        past = past or SummaryPast.of((), ())
        return request.evaluate(source, past, run=run, cancellation=cancellation, connections=locate)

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
