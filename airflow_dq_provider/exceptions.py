"""What a data quality task raises. Airflow does not retry an `AirflowFailException`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from airflow.providers.common.compat.sdk import AirflowException, AirflowFailException

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report


class VerdictError(AirflowException):
    """The checks ran and did not pass. `summary` is the one that went to XCom."""

    def __init__(self, message: str, summary: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.summary = summary or {}


class ShapeAnomalyError(VerdictError):
    """A check of severity `fail` found a Shape Anomaly."""


class FinalShapeAnomalyError(ShapeAnomalyError, AirflowFailException):
    """A Shape Anomaly that is not retried, since the same rows would fail again."""


class CheckNotRunError(VerdictError, AirflowFailException):
    """A check could not run on this table: a missing column, say, or a bad filter."""


class ArgumentError(ConfigurationError, AirflowFailException):
    """An argument turned out to be wrong once the task ran."""


@contextmanager
def bad_arguments_are_final() -> Iterator[None]:
    """Keep Airflow from retrying what only a change to the DAG can mend."""
    try:
        yield
    except ConfigurationError as error:
        raise ArgumentError(str(error)) from None


def raise_for_errors(report: Report) -> None:
    """Raise a `CheckNotRunError` if any check could not run."""
    if errors := [f"{check.name}: {check.error}" for check in report.checks if check.status == "error"]:
        raise CheckNotRunError(_first_few(errors), report.to_dict())


def raise_for_anomalies(report: Report, *, retry: bool) -> None:
    """Raise a `ShapeAnomalyError` if any check failed."""
    if messages := [str(check.message) for check in report.checks if check.status == "failed"]:
        raise (ShapeAnomalyError if retry else FinalShapeAnomalyError)(_first_few(messages), report.to_dict())


def _first_few(lines: list[str], limit: int = 10) -> str:
    more = [f"... and {len(lines) - limit} more"] if len(lines) > limit else []
    return "\n".join(lines[:limit] + more)
