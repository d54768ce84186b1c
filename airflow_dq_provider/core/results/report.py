"""The summary's one reader, and the JSON that goes to XCom."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import count
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.summary import (
    MAX_SUMMARY_BYTES,
    STATUSES,
    CheckResult,
    RunInfo,
    Status,
    Summary,
)

__all__ = ["MAX_SUMMARY_BYTES", "STATUSES", "CheckResult", "Report", "RunInfo", "Status", "SummaryError"]

SUMMARY_VERSION = 1

# Records keep this much even where thousands of checks fill the summary by themselves.
_LEAST_RECORD_BYTES = 64 * 1024


class SummaryError(ConfigurationError):
    """What was given as a summary is none, or is of a later version."""


@dataclass(kw_only=True)
class Report(Summary):
    """A summary, with what follows from it and the forms that it takes."""

    @classmethod
    def from_dict(cls, summary: object) -> "Report":
        """Read what ``to_dict`` gave, in this release or an earlier one. Absent keys get their defaults."""
        if not isinstance(summary, dict) or "checks" not in summary:
            raise SummaryError("This is not a summary of data quality checks")
        if summary.get("version", SUMMARY_VERSION) != SUMMARY_VERSION:
            raise SummaryError(f"This release cannot read a summary of version {summary['version']!r:.20}")
        try:
            report = _reader().validate_python(summary)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise SummaryError(f"The summary is damaged at {place}: {first['msg']}") from None
        if not (report.checks or report.error):
            raise SummaryError("The summary has no checks")
        return report

    @classmethod
    def broken(
        cls, source: str, error: str, *, run: RunInfo | None = None, series: str | None = None
    ) -> Self:
        now = format_instant(datetime.now(UTC))
        return cls(source=source, evaluated_at=now, run=run, series=series, error=error)

    @property
    def status(self) -> Status:
        return max((check.status for check in self.checks), key=STATUSES.index, default="error")

    @property
    def passed(self) -> bool:
        """No check failed, and every check could run."""
        return self.status not in ("failed", "error")

    def __bool__(self) -> bool:
        """So that ``assert evaluate(...)`` means what it seems to."""
        return self.passed

    @property
    def time(self) -> datetime:
        """The run's place in its series."""
        if self.run:
            return datetime.fromisoformat(self.run.time)
        return datetime.fromisoformat(self.window["end"] if self.window else self.evaluated_at)

    @property
    def split_remark(self) -> str | None:
        if not (split := self.split):
            return None
        counts = (
            ""
            if split["valid"] is None
            else f"{split['valid']:,} valid and {split['rejected']:,} rejected rows. "
        )
        if not split["published"]:
            return f"{counts}Nothing was published."
        return (
            f"{counts}They are in {split['valid_to']} and {split['rejected_to']}."
            if split["valid_to"]
            else counts.strip()
        )

    def check(self, name: str) -> CheckResult | None:
        return next((check for check in self.checks if check.name == name), None)

    def to_dict(self) -> dict[str, Any]:
        """The summary: strict JSON, with records dropped evenly until it fits."""
        checks = [{**vars(check), "record_anomalies": []} for check in self.checks]
        summary = {"version": SUMMARY_VERSION, "status": self.status, **vars(self), "checks": checks}
        if self.run:
            summary["run"] = asdict(self.run)
        else:
            del summary["run"]
        room = max(MAX_SUMMARY_BYTES - len(json.dumps(summary)), _LEAST_RECORD_BYTES)
        waiting = list(zip(self.checks, checks, strict=True))
        for rank in count():
            waiting = [
                (check, kept)
                for check, kept in waiting
                if len(kept["record_anomalies"]) == rank < len(check.record_anomalies)
            ]
            if not waiting:
                break
            for check, kept in waiting:
                size = len(json.dumps(check.record_anomalies[rank])) + len(", ")
                if size <= room:
                    room -= size
                    kept["record_anomalies"].append(check.record_anomalies[rank])
                else:
                    kept["records_truncated"] = summary["size_limited"] = True
        return summary

    def to_html(self) -> str:
        """The Source Records view, as one self-contained page."""
        from airflow_dq_provider.core.results.html.render import render_page

        return render_page(Report.from_dict(self.to_dict()))


@cache
def _reader() -> TypeAdapter[Report]:
    return TypeAdapter(Report)
