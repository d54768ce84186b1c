"""Which checks a profile suggests. None holds a bound that time or growth alone would break."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import floor
from typing import Any

from airflow_dq_provider.core.basics.numbers import format_percent
from airflow_dq_provider.core.checks.suites.writing import Proposal
from airflow_dq_provider.core.rules.schema import TYPE_FAMILIES
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, Kind
from airflow_dq_provider.core.suggest.hunches import are_lasting_labels, has_a_floor, sounds, words_of
from airflow_dq_provider.core.suggest.profile import TEXT_FORMS, FieldProfile, Profile

_MOSTLY_PRESENT = Fraction(9, 10)
_ROWS_PER_LABEL = 20
# "number" in place of integer or float, because a file's next load may bring the first fraction.
_FAMILIES = ("number", "text", "boolean", "date", "timestamp")
# A column called "day" may be a counter, so it must have reached its natural end to be taken for one.
_CYCLES = {"month": (1, 12), "quarter": (1, 4), "day": (1, 31), "hour": (0, 23), "minute": (0, 59)}
_DEGREES = {"lat": 90, "latitude": 90, "lon": 180, "lng": 180, "longitude": 180}


def propose(profile: Profile, keys: Sequence[Proposal]) -> list[Proposal]:
    columns = {column.name: _family(column) for column in profile.columns}
    proposals = [
        Proposal(
            {"rule": "expectedSchema", "allow_other_fields": True, "columns": columns}
            if columns
            else {"rule": "fieldCount", "min": 1},
            "A column may be added, but none may go or change its type.",
        ),
        Proposal({"rule": "rowCount", "min": 1}),
        *keys,
    ]
    for each in profile.fields:
        for proposal in _for_field(each, profile.rows) if each.present else ():
            proposal.check = {"rule": proposal.check["rule"], "field": each.column.name} | proposal.check
            proposals.append(proposal)
    return proposals


def tolerating(bad: int, rows: int) -> dict[str, Any]:
    """The arguments with which a check warns at over twice today's share of bad rows."""
    return {"coverage": max(floor(100 * (1 - 2 * Fraction(bad, rows)) - 1), 0) / 100, "severity": "warn"}


def _family(column: Column) -> str | None:
    return next((family for family in _FAMILIES if column.kind in TYPE_FAMILIES[family]), None)


def _for_field(field: FieldProfile, rows: int) -> Iterator[Proposal]:
    yield from _presence(field.present, rows)
    yield from _numbers(field)
    if field.form:
        yield Proposal(dict(TEXT_FORMS[field.form]), f"The text holds {field.form}.")
    elif field.column.kind is Kind.TEXT:
        yield from _text(field)
    if field.column.kind in TIME_KINDS or field.form in ("dates", "timestamps"):
        yield from _times(field.column.name)


def _presence(present: int, rows: int) -> Iterator[Proposal]:
    share = Fraction(present, rows)
    if share == 1:
        yield Proposal({"rule": "notNull"})
    elif share >= _MOSTLY_PRESENT:
        reason = f"{format_percent(rows - present, rows)} are NULL."
        yield Proposal({"rule": "notNull", **tolerating(rows - present, rows)}, reason)


def _numbers(field: FieldProfile) -> Iterator[Proposal]:
    if field.least is None or field.greatest is None:
        return
    words = words_of(field.column.name) or [""]
    if degrees := _DEGREES.get(words[-1]):
        yield Proposal({"rule": "between", "min": -degrees, "max": degrees})
    elif (cycle := _CYCLES.get(words[-1])) and field.least >= cycle[0] and field.greatest == cycle[1]:
        yield Proposal({"rule": "between", "min": cycle[0], "max": cycle[1]})
    elif field.least >= 0 and has_a_floor(field.column.name, touches_zero=field.least == 0):
        yield Proposal({"rule": "notNegative"})


def _text(field: FieldProfile) -> Iterator[Proposal]:
    labels = field.labels
    # A value seen only once is the sign that there are more to come.
    is_closed = (
        len(labels) > 1 and min(labels.values()) > 1 and field.present >= _ROWS_PER_LABEL * len(labels)
    )
    if is_closed and are_lasting_labels(labels):
        check = {"rule": "expectedValues", "values": sorted(labels), "severity": "warn"}
        yield Proposal(check, "A new value may be legitimate, so this only warns.")
    else:
        yield Proposal({"rule": "notEmpty"})


def _times(name: str) -> Iterator[Proposal]:
    if sounds("planned", name):
        return
    yield Proposal({"rule": "notFuture", "tolerance": "5m"})
    if sounds("stamp", name):
        yield Proposal({"rule": "afterDateTime", "cutoff": "1971-01-01"}, "Catches a zero read as a time.")
    if not sounds("private", name):
        reason = "If the table is loaded on a schedule, set max_age and switch this on."
        yield Proposal({"rule": "freshness", "max_age": "1d"}, reason, switched_off=True)
