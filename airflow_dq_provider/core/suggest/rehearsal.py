"""Trying proposals on each day of a table's past, so that none of them cries wolf.

A check that no row breaks passes on every window. That leaves those that tolerate some rows, and the volume.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from math import floor
from statistics import median

from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.checks.suites.writing import Proposal
from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.rules.distribution import MAX_SLOTS, count_slots
from airflow_dq_provider.core.rules.support.intervals import Intervals
from airflow_dq_provider.core.rules.support.learning import WEEK, Learner, Sensitivity
from airflow_dq_provider.core.rules.support.seasons import CYCLES
from airflow_dq_provider.core.running.planner import Planner
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import TIME_KINDS
from airflow_dq_provider.core.suggest.hunches import sounds
from airflow_dq_provider.core.suggest.profile import Profile
from airflow_dq_provider.core.table.table import Table

MAX_ALARMS = 0.03
"""The share of past days on which any of a table's checks may have raised an alarm."""
_LEAST_DAYS, _MOST_DAYS = 4 * WEEK, 365
_LEAST_DAILY_ROWS = 10
_RARE = 0.01
_MARGIN = 1.25
_LEAST_COVERAGE = 0.25

Day = Sequence[int]
"""Its rows, and then how many of them break each tolerant check."""


def time_fields(profile: Profile, given: str | None) -> list[str]:
    """Those that could say when a row belongs, the likeliest first."""
    names = [
        each.column.name
        for each in profile.fields
        if (each.column.kind in TIME_KINDS or each.form in ("dates", "timestamps"))
        and each.present == profile.rows > 0
        and not any(sounds(kind, each.column.name) for kind in ("planned", "private"))
    ]
    names.sort(key=lambda name: (sounds("rewritten", name), not sounds("stamp", name)))
    return [given] if given else names[:3]


def rehearse(
    run: Run, fields: Sequence[str], proposals: list[Proposal], *, learns_volume: bool
) -> str | None:
    """Fit the proposals to the days of the first field that has rows on nearly all, and return that field."""
    tolerant = [proposal for proposal in proposals if "coverage" in proposal.check]
    if not (tolerant or learns_volume):
        return None
    run.progress("Trying the proposals on past days")
    for field in fields:
        days = _days(run.table.unwindowed(), field, tolerant)
        rows = [day[0] for day in days]
        if (
            len(days) >= _LEAST_DAYS
            and median(rows) >= _LEAST_DAILY_ROWS
            and rows.count(0) <= _RARE * len(days)
        ):
            _fit(proposals, tolerant, days, learns_volume=learns_volume)
            return field
    return None


def _fit(
    proposals: list[Proposal], tolerant: Sequence[Proposal], days: Sequence[Day], *, learns_volume: bool
) -> None:
    rows = [day[0] for day in days]
    shares = [[day[at] / (day[0] or 1) for day in days] for at in range(1, len(tolerant) + 1)]
    empty = {at for at, count in enumerate(rows) if not count}
    attempts: list[tuple[float, Sensitivity | None]] = [(_RARE, None), (0, None)]
    if learns_volume:
        attempts = [(_RARE, "medium"), (0, "medium"), (0, "low"), *attempts]
    for rare, sensitivity in attempts:
        coverages = [_coverage(each, rare) for each in shares]
        alarms = [_alarms(*each) for each in zip(shares, coverages, strict=True)]
        surprises = _surprises(rows, sensitivity) if sensitivity else set()
        if len(empty.union(surprises, *alarms)) <= MAX_ALARMS * len(days):
            break
    for proposal, coverage, alarmed in zip(tolerant, coverages, alarms, strict=True):
        if coverage < _LEAST_COVERAGE:
            proposals.remove(proposal)
        else:
            proposal.check["coverage"] = min(coverage, proposal.check["coverage"])
            proposal.reason += f" {_record(alarmed, days, at_most=True)}"
    if sensitivity:
        check = {"rule": "rowCount", "limits": "learned", "sensitivity": sensitivity, "severity": "warn"}
        proposals.insert(1, Proposal(check, _record(surprises, days, at_most=False)))


def _coverage(shares: Sequence[float], rare: float) -> float:
    """With some room beyond the worst day, leaving out the rarest."""
    worst = sorted(shares, reverse=True)[floor(rare * len(shares))]
    return floor(100 * (1 - _MARGIN * worst) - 1) / 100


def _alarms(shares: Sequence[float], coverage: float) -> set[int]:
    return {at for at, share in enumerate(shares) if 1 - share < coverage}


def _surprises(rows: Sequence[int], sensitivity: Sensitivity) -> set[int]:
    learner = Learner(WEEK, sensitivity, counts=True)
    found = set()
    for at, count in enumerate(rows):
        forecast = learner.forecast(dict(enumerate(rows[:at][::-1][: CYCLES * WEEK], 1)))
        if forecast and not forecast.low <= count <= forecast.high:
            found.add(at)
    return found


def _record(alarms: set[int], days: Sequence[Day], *, at_most: bool) -> str:
    count = f"at most {len(alarms)}" if alarms and at_most else str(len(alarms) or "none")
    return f"It would have warned on {count} of {len(days)} past days."


def _days(table: Table, field: str, tolerant: Sequence[Proposal]) -> list[Day]:
    """One scan counts them all. The first and the last day may be partial, so they are left out."""
    checks = [build_check(proposal.check) for proposal in tolerant]
    conditions = [check.view_and_test(table)[1].condition for check in checks if isinstance(check, RowCheck)]
    times, intervals, planner = table.times(field), Intervals("day", table.zone), Planner(lambda _: None)
    planner.take([query := count_slots(table, times, intervals, conditions)])
    slots = planner.answers[query]
    if isinstance(slots, Exception) or len(slots) > MAX_SLOTS:
        return []
    width = len(conditions) + 1
    counts: dict[date, list[int]] = defaultdict(lambda: [0] * width)
    for slot in slots:
        if (instant := times.first_instant(slot[width:])) and instant <= table.now:
            day = instant.astimezone(table.zone).date()
            counts[day] = [total + int(more) for total, more in zip(counts[day], slot[:width], strict=True)]
    if not counts:
        return []
    last = max(counts)
    span = min((last - min(counts)).days - 1, _MOST_DAYS)
    return [counts[last - timedelta(age)] for age in range(span, 0, -1)]
