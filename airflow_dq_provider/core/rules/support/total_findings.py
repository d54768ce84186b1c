"""Turning the verdicts on a figure into a finding: for the whole table, or for its groups."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from airflow_dq_provider.core.rules.support.bounds import Verdict
from airflow_dq_provider.core.rules.support.earlier_results import GroupKey, to_remember
from airflow_dq_provider.core.rules.support.findings import Finding, about
from airflow_dq_provider.core.rules.support.groups import Groups
from airflow_dq_provider.core.table.measures import WORST_GROUPS

MAX_REMEMBERED = 1_000
"""How many groups' figures a summary holds for later runs."""


@dataclass(frozen=True)
class GroupVerdict:
    verdict: Verdict
    last_seen: datetime | None = None
    """Of a group with no rows: when it last had some."""

    def describe(self) -> str:
        return self.verdict.describe() if self.last_seen is None else "no rows"


def table_finding(fields: Sequence[str], subject: str, verdict: Verdict) -> Finding:
    finding = Finding(fields=fields, note=verdict.note, unjudged=verdict.unjudged, **verdict.facts())
    finding.on_holiday = verdict.on_holiday
    if verdict.complaint:
        verb = "cannot be worked out:" if verdict.figure is None else "is"
        finding.anomaly = f"{about(fields)}, {subject} {verb} {verdict.describe()}"
        finding.empty = verdict.lacks_values
    return finding


def groups_finding(
    fields: Sequence[str],
    subject: str,
    by: list[str],
    groups: Mapping[GroupKey, GroupVerdict],
    *,
    remember: bool,
) -> Finding:
    """:param remember: whether later runs need every group's figure, and not only those that failed."""
    failed = [key for key in sorted(groups) if groups[key].verdict.complaint]
    failed.sort(key=lambda key: (groups[key].last_seen is not None, groups[key].verdict.excess), reverse=True)
    worst = failed[:WORST_GROUPS]
    keys = [dict(zip(by, json.loads(key), strict=True)) for key in worst]
    ranked = Groups(by, len(groups), len(failed), [], [(key, ()) for key in keys])

    finding = Finding(fields=fields, note=_note(groups))
    finding.unjudged = bool(groups) and all(group.verdict.unjudged for group in groups.values())
    finding.on_holiday = not failed and any(group.verdict.on_holiday for group in groups.values())
    finding.groups = ranked.to_dict([groups[key].verdict.facts() for key in worst])
    remembered = sorted(groups) if remember else failed[:MAX_REMEMBERED]
    finding.groups["figures"] = [
        to_remember(key, groups[key].verdict, groups[key].last_seen) for key in remembered
    ]
    if failed:
        details = [groups[key].describe() for key in worst]
        finding.anomaly = f"{about(fields)}, {ranked.describe(f'are out of range for {subject}', details)}"
    elif not groups:
        finding.mark_empty()
    return finding


def _note(groups: Mapping[GroupKey, GroupVerdict]) -> str | None:
    notes = Counter(group.verdict.note for group in groups.values() if group.verdict.note)
    return (
        "; ".join(f"{note} ({count} of {len(groups)} groups)" for note, count in notes.most_common()) or None
    )
