"""What ``split`` gives back."""

from dataclasses import dataclass, field
from typing import Any

from airflow_dq_provider.core.errors import NotPublishedError
from airflow_dq_provider.core.results.report import Report


@dataclass(frozen=True)
class Split:
    report: Report
    _parts: tuple[Any, Any] | None = field(repr=False)

    @property
    def valid(self) -> Any:
        """A data frame of the source's kind, or the path or table that took the rows."""
        return self._published()[0]

    @property
    def rejected(self) -> Any:
        """The same for the other rows, with ``dq_failed_checks`` and ``dq_run_id``."""
        return self._published()[1]

    def __bool__(self) -> bool:
        return self._parts is not None

    def _published(self) -> tuple[Any, Any]:
        if self._parts is None:
            worst = next(check for check in self.report.checks if check.status == self.report.status)
            raise NotPublishedError(f"No rows were published. {worst.name}: {worst.message}")
        return self._parts
