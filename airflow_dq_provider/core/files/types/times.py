"""Dates and times as people write them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.basics.times import ISO_AWARE
from airflow_dq_provider.core.files.types.base import ColumnType, Rewrite, spells
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import all_of, any_of
from airflow_dq_provider.core.table.casts import rewrite_to_iso

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.session import Session as Engine

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_ISO = "%Y-%m-%d"
tidy = Rewrite(
    [
        ("[ \t\u00a0\u202f]+", " "),
        (r"^ ?((MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?| $", ""),
        ("([0-9])(ST|ND|RD|TH)", r"\1"),
        ("SEPT([^E])", r"SEP\1"),
        ("(:[0-9]{2})[.,]([0-9]{1,6})[0-9]*", r"\1.\2"),
        (" ?(Z|UTC|GMT)$", "+00"),
    ]
)
_MONTH = "(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*"
_DATES = {
    "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}": "Ymd",
    "[0-9]{1,2}(?:[-/.]|[.] )[0-9]{1,2}(?:[-/.]|[.] )[0-9]{4}": "??Y",
    # 1.2.10 is more likely a version.
    "[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}[.][0-9]{2}[.][0-9]{2}": "??Y",
    f"{_MONTH}[.]?[ -][0-9]{{1,2}},?[ -][0-9]{{4}}": "bdY",
    f"[0-9]{{1,2}}[.]?[ /-]?{_MONTH}[.,]?[ /-]?(?:[0-9]{{4}}|[0-9]{{2}})": "dbY",
    f"[0-9]{{4}}[ /-]{_MONTH}[ /-][0-9]{{1,2}}": "Ybd",
}
_TIME = (
    "(?:(T|,? | AT )[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(?:[.][0-9]+)?)?( ?[AP]M)?( ?[+-][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_ANY_TIME = f"(?:{'|'.join(f'({date})' for date in _DATES)}){_TIME}"
_match_time = re.compile(_ANY_TIME).fullmatch
_iso_offset = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:[\d.]+(Z|[+-]\d\d(:?\d\d)?)", re.ASCII).fullmatch
DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def format_of(text: str) -> str | None:
    """The format of a value, with ``%?`` for a day and a month whose order it does not show."""
    return _format_of_shape(text.translate(DIGITS_TO_ZERO)) if len(text) < 80 else None


@lru_cache(1024)
def _format_of_shape(shape: str) -> str | None:
    if not (found := _match_time(tidy(shape))):
        return None
    *dates, gap, seconds, half_day, offset = found.groups()
    date, order = next(each for each in zip(dates, _DATES.values(), strict=True) if each[0])
    letters = iter(order)

    def directive(piece: re.Match[str]) -> str:
        letter = next(letters)
        return "%" + {("Y", 2): "y", ("b", 3): "b"}.get((letter, len(piece[0])), letter.replace("b", "B"))

    format = re.sub("[0-9]+|[A-Z]+", directive, date)
    if gap:
        format += f"{gap}{'%I' if half_day else '%H'}:%M"
        format += ":%S" * bool(seconds) + ".%f" * ("." in (seconds or ""))
        format += re.sub("[AP]M", "%p", half_day or "") + re.sub("[+-].*", "%z", offset or "")
    return format


def order_votes(values: Counter[str]) -> Counter[str]:
    """How many values are dates in the one order alone."""
    votes: Counter[str] = Counter()
    for text, count in values.items():
        if "%?" in (format_of(text) or ""):
            first, second = map(int, re.findall("[0-9]+", text)[:2])
            if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
                votes[DAY_FIRST if first > second else MONTH_FIRST] += count
    return votes


def in_order(format: str, order: str) -> str:
    first, second = ("%d", "%m") if order == DAY_FIRST else ("%m", "%d")
    return format.replace("%?", first, 1).replace("%?", second, 1)


def pattern_of(formats: Sequence[str]) -> str:
    return "|".join(TimeFormat(format).pattern for format in formats)


def usual_offsets(values: Iterable[str]) -> list[str]:
    """The commonest endings of ISO 8601 times."""
    offsets = Counter(found[1] for found in map(_iso_offset, values) if found)
    return [offset for offset, _ in offsets.most_common(3)]


def _ends_in_offset(text: str, offset: str) -> str:
    # A bare date ends in -05 too.
    return f"SUFFIX({text}, '{offset}')" + f" AND STRLEN({text}) > 19" * offset.startswith("-")


def _parse(engine: Engine, text: str, formats: Sequence[str], guard: str | None = None) -> str:
    # Unguarded, DuckDB reads 'epoch' and 'infinity', and a year of any length.
    guard = guard or spells(engine, text, f"(?i){pattern_of(formats)}")
    return f"CASE WHEN {guard} THEN TRY_STRPTIME({text}, [{', '.join(map(engine.dialect.literal, formats))}]) END"


@dataclass(frozen=True)
class Time(ColumnType):
    formats: Sequence[str]
    is_given: bool = False
    """Whether the user chose the format, so that no value can change it."""
    is_order_inferred: bool = False
    offsets: Sequence[str] = ()
    as_timestamp: bool = False

    @cached_property
    def _by_kind(self) -> dict[Kind, list[str]]:
        timed = self.as_timestamp or any(TimeFormat(each).has_time for each in self.formats)
        by_kind: dict[Kind, list[str]] = {}
        # %Y would take the 25 of a short year for the year 25.
        for format in sorted(self.formats, key=lambda each: "%Y" in each):
            kind = Kind.INSTANT if "%z" in format else Kind.WALL_CLOCK if timed else Kind.DATE
            by_kind.setdefault(kind, []).append(format)
        return by_kind

    @property
    def kinds(self) -> Sequence[Kind]:
        return sorted(self._by_kind, key=lambda kind: kind is not Kind.INSTANT)

    def read(self, engine: Engine, text: str, kind: Kind) -> str:
        formats, tidied = self._by_kind[kind], tidy.sql(engine, text)
        if kind is not Kind.INSTANT:
            either = ", ".join(_parse(engine, each, formats) for each in (text, tidied))
            return f"CAST(COALESCE({either}) AS {kind.value})"
        # With a zone set, DuckDB's STRPTIME may add that zone's summer time to the value's own offset.
        iso = [rewrite_to_iso(engine.dialect, tidied, TimeFormat(format)) for format in formats]
        if not self.is_given:
            iso.insert(0, f"CASE WHEN {spells(engine, text, ISO_AWARE)} THEN {text} END")
        return f"TRY_CAST(COALESCE({', '.join(iso)}) AS TIMESTAMPTZ)"

    def read_usual(self, engine: Engine, text: str, kind: Kind) -> str | None:
        formats, year_first = self._by_kind[kind], f"INSTR({text}, '-') = 5"
        if not all(format.startswith(_ISO) for format in formats):
            return None
        if kind is Kind.WALL_CLOCK:  # A cast would drop an offset without a word.
            return _parse(engine, text, formats, year_first)
        endings = (_ends_in_offset(text, offset) for offset in self.offsets)
        is_usual = f"STRLEN({text}) = 10" if kind is Kind.DATE else any_of(*endings)
        return f"CASE WHEN {year_first} AND {is_usual} THEN TRY_CAST({text} AS {kind.value}) END"

    def is_unforeseen(self, engine: Engine, text: str) -> str:
        if self.is_given:
            return super().is_unforeseen(engine, text)
        tidied = tidy.sql(engine, text)
        # In a known format it is a date that does not exist, unless day and month are the other way round.
        known = f"NOT {spells(engine, tidied, pattern_of(self.formats))}" * (not self.is_order_inferred)
        return all_of(spells(engine, tidied, _ANY_TIME), known)

    def is_telling(self, engine: Engine, text: str) -> str:
        # Every date votes on the order, the readable ones too.
        return f"{text} IS NOT NULL" if self.is_order_inferred else super().is_telling(engine, text)
