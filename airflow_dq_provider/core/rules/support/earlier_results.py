"""What a check measured in its earlier runs, for the whole table or group by group."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import tee
from typing import Any

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.config.arguments import attempt
from airflow_dq_provider.core.rules.support.bounds import Verdict, VerdictKind
from airflow_dq_provider.core.table.past import Point

GroupKey = str
"""A group's values as a JSON list, which is the same before and after it has been stored."""
WHOLE_TABLE: GroupKey = "[]"


def group_key(values: Iterable[object]) -> GroupKey:
    return json.dumps(list(values))


@dataclass(frozen=True)
class EarlierResult:
    time: datetime
    figure: Decimal | None
    kind: VerdictKind
    last_seen: datetime
    """When the group last had rows."""


class EarlierResults:
    """Reads no more runs than it is asked about, and each only once.

    :param by: today's ``group_by``. Runs that were grouped by other columns measured something else.
    """

    def __init__(self, points: Iterable[Point], by: Sequence[str]) -> None:
        alike = (_by_group(point, by) for point in points if set(point.group_by) == set(by))
        self._runs: Iterator[Mapping[GroupKey, EarlierResult]] = filter(None, alike)

    def of(self, key: GroupKey) -> Iterator[EarlierResult]:
        """Newest first, back to the run in which the group first appeared."""
        for run in self._from_the_newest():
            if key not in run:
                return
            yield run[key]

    def latest(self) -> Mapping[GroupKey, EarlierResult]:
        return next(self._from_the_newest(), {})

    def _from_the_newest(self) -> Iterator[Mapping[GroupKey, EarlierResult]]:
        self._runs, runs = tee(self._runs)
        return runs


def to_remember(key: GroupKey, verdict: Verdict, last_seen: datetime | None) -> dict[str, Any]:
    """One entry of a summary's ``groups.figures``. Only a group with no rows has ``last_seen``."""
    entry = {"key": json.loads(key), "observed": verdict.facts()["observed"], "verdict": verdict.kind}
    return entry if last_seen is None else entry | {"last_seen": format_instant(last_seen)}


def _by_group(point: Point, by: Sequence[str]) -> dict[GroupKey, EarlierResult]:
    if point.figures:
        places = [point.group_by.index(column) for column in by]
        return {
            group_key(entry["key"][place] for place in places): _of_group(point.time, entry)
            for entry in point.figures
        }
    figure = attempt(read_number, point.observed)
    if figure is None or point.status not in ("passed", "warned", "failed"):
        return {}
    kind: VerdictKind = "failed"
    if point.status == "passed":
        kind = "unjudged" if point.baseline is None else "passed"
    return {WHOLE_TABLE: EarlierResult(point.time, figure, kind, point.time)}


def _of_group(time: datetime, entry: Mapping[str, Any]) -> EarlierResult:
    last_seen = datetime.fromisoformat(entry["last_seen"]) if "last_seen" in entry else time
    return EarlierResult(time, attempt(read_number, entry["observed"]), entry["verdict"], last_seen)
