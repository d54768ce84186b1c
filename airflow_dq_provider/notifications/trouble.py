"""A check's trouble in brief, enough to tell later whether there is anything new to say."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.results.series import short_digest

# Trouble has grown markedly if it has doubled, unless it is still within the noise of a few rows.
GROWTH = 2
LEAST_MORE_ROWS = 10
LEAST_MORE_SHARE = 0.1
# A share above a half cannot double.
MUCH_MORE_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class Trouble:
    """It holds digests and counts, and nothing from the data."""

    kind: str
    """A digest of what makes it other trouble: the status, the error, the owners, and what is wrong."""
    violations: int
    share: float
    distance: float
    """How far the observed figure is outside its range."""
    failed_groups: int
    named_groups: list[str]

    @classmethod
    def of(cls, check: CheckResult) -> Trouble:
        distance, violations = _distance(check), check.violations or 0
        has_data = bool(
            check.evaluated or check.observed is not None or (check.groups and check.groups["total"])
        )
        kind = [check.status, check.error, check.assignee, check.tags, has_data, distance > 0]
        return cls(
            kind=short_digest(json.dumps(kind)),
            violations=violations,
            share=violations / check.evaluated if check.evaluated else 0,
            distance=abs(distance),
            failed_groups=check.groups["failed"] if check.groups else 0,
            named_groups=sorted(group_digest(group["key"]) for group in check.groups["worst"])
            if check.groups
            else [],
        )

    def compared_with(self, told: Trouble) -> Literal["new", "worse", "continuing"]:
        if self.kind != told.kind or self._has_other_groups(told):
            return "new"
        return "worse" if self._has_grown(told) else "continuing"

    def _has_other_groups(self, told: Trouble) -> bool:
        """One stalled source must not hide the next. Only the worst are named, and their order may change."""
        unnamed = told.failed_groups - len(told.named_groups)
        strangers = set(self.named_groups) - set(told.named_groups)
        return self.failed_groups > told.failed_groups or len(strangers) > unnamed

    def _has_grown(self, told: Trouble) -> bool:
        return (
            self.violations >= max(told.violations * GROWTH, told.violations + LEAST_MORE_ROWS)
            or self.share >= max(told.share * GROWTH, told.share + LEAST_MORE_SHARE)
            or self.share >= told.share + MUCH_MORE_SHARE
            or self.distance >= told.distance * GROWTH > 0
        )


def group_digest(key: Mapping[str, Any]) -> str:
    return short_digest(json.dumps(key, sort_keys=True))


def _distance(check: CheckResult) -> float:
    """Negative below the range, positive above it, and zero where there is no figure or no range."""
    if check.expected is None or (observed := attempt(read_number, check.observed)) is None:
        return 0
    low, high = (attempt(read_number, end) for end in (check.expected["min"], check.expected["max"]))
    if low is not None and observed < low:
        return float(observed - low)
    return float(observed - high) if high is not None and observed > high else 0
