"""What SQLite lacks, as Python functions that it calls for each row."""

import json
import math
import re
import sqlite3
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from functools import cache
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN, WIDE
from airflow_dq_provider.core.basics.times import EPOCH, MICROSECOND, from_micros, is_iso
from airflow_dq_provider.core.basics.zones import offset_at


def register_functions(connection: sqlite3.Connection) -> None:
    """Add the functions that the checks' SQL calls."""
    try:
        connection.execute("SELECT dq_micros(NULL, NULL)")
    except sqlite3.OperationalError:
        connection.create_function("dq_micros", 2, _micros, deterministic=True)
        connection.create_function("dq_instant", 2, _instant, deterministic=True)
        connection.create_function("dq_wall_text", 2, _wall_text, deterministic=True)
        connection.create_function("dq_search", 2, _search, deterministic=True)
        connection.create_function("dq_replace", 3, _replace, deterministic=True)
        connection.create_function("dq_replace_words", 2, _replace_words, deterministic=True)
        connection.create_function("dq_number", 1, _number, deterministic=True)
        connection.create_function("dq_print", 1, repr, deterministic=True)
        connection.create_function("dq_as_printed", 1, _as_printed, deterministic=True)
        connection.create_function("dq_compare_gap", 5, _compare_gap, deterministic=True)
        connection.create_function("dq_json", 1, _json, deterministic=True)
        connection.create_aggregate("dq_sum", 1, _ExactSum)  # type: ignore[arg-type]


_WALL_EPOCH = EPOCH.replace(tzinfo=None)


def _micros(text: object, zone: str | None) -> int | None:
    if not isinstance(text, str) or not is_iso(text):
        return None
    moment = datetime.fromisoformat(text)
    if moment.tzinfo:
        return (moment - EPOCH) // MICROSECOND
    offset = None if zone is None else ZoneInfo(zone).utcoffset(moment)
    return None if offset is None else (moment - _WALL_EPOCH - offset) // MICROSECOND


def _instant(wall: int | None, zone: str) -> int | None:
    return None if wall is None else wall - offset_at(wall, ZoneInfo(zone))


def _wall_text(micros: int | None, zone: str) -> str | None:
    try:
        return (
            None
            if micros is None
            else str(from_micros(micros).astimezone(ZoneInfo(zone)).replace(tzinfo=None))
        )
    except OverflowError:
        return None


_decoded = cache(json.loads)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # As in the other engines, word boundaries are ASCII and case folding is not.
    return re.compile(re.sub(r"\\.", lambda found: r"(?a:\b)" if found[0] == r"\b" else found[0], pattern))


def _search(text: str | None, pattern: str) -> bool | None:
    return None if text is None else _compiled(pattern).search(text) is not None


def _replace(text: str | None, pattern: str, replacement: str) -> str | None:
    return None if text is None else _compiled(pattern).sub(replacement, text)


def _replace_words(text: str | None, words: str) -> str | None:
    for word, replacement in _decoded(words).items():
        text = text and text.replace(word, replacement)
    return text


_is_number = re.compile(NUMBER_PATTERN).fullmatch


def _number(text: str | None) -> float | None:
    return float(text) if text and _is_number(text) else None


def _as_printed(large: float) -> float:
    """The integer that the float prints as, if SQLite can hold it."""
    return int(Decimal(repr(large))) if abs(large) < 2**63 else large


def _compare_gap(one: str, other: str, relation: str, amount: str, is_percent: bool) -> int | None:
    try:
        gap = Fraction(one) - Fraction(other)
    except (TypeError, ValueError):
        return None
    slack = Fraction(amount) * (abs(Fraction(other)) / 100 if is_percent else 1)
    excess = {"=": abs(gap), "<": gap, ">": -gap}[relation]
    return (excess > slack) - (excess < slack)


def _json(text: str | None) -> str | None:
    """One spelling for all documents that say the same. Text that is no JSON is taken for a string."""

    def number(digits: str) -> Decimal:
        return WIDE.plus(Decimal(digits)).normalize(WIDE)

    def by_key(pairs: list[tuple[str, object]]) -> dict[str, object]:
        return dict(sorted(dict(pairs).items()))

    if text is None:
        return None
    try:
        return repr(json.loads(text, parse_int=number, parse_float=number, object_pairs_hook=by_key))
    except (ValueError, ArithmeticError, RecursionError):
        return repr(text)


class _ExactSum:
    def __init__(self) -> None:
        self._terms: list[float] = []

    def step(self, value: float | None) -> None:
        if value is not None:
            self._terms.append(value)
        if len(self._terms) > 10_000:
            total = math.fsum(self._terms)
            self._terms = [total, math.fsum([*self._terms, -total])]

    def finalize(self) -> float | None:
        return math.fsum(self._terms) if self._terms else None
