"""Numbers as people write them, each column in the narrowest type that changes none of its values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from airflow_dq_provider.core.files.types.base import ColumnType, Rewrite, spells
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import all_of, any_of

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.session import Session as Engine

MARKS = (".", ",")
"""What may stand before the decimals."""
_BLANK = "[ \t\u00a0\u202f]"
_GROUP = "[ '\u2019\u00a0\u202f{other}]"
_CURRENCY = "[$€£¥₹]"
_EXPONENT = "([eE][+-]?[0-9]{1,3})?"
_WHOLE = "(0|[1-9][0-9]{{0,{0}}})"
_ZERO_LED = "0[0-9]+"


class Width(NamedTuple):
    kind: Kind
    name: str
    pattern: str
    """The plain spellings that the type holds unchanged."""


def _decimal(scale: int) -> Width:
    pattern = f"[+-]?({_WHOLE.format(37 - scale)}([.][0-9]{{0,{scale}}})?|[.][0-9]{{1,{scale}}})"
    return Width(Kind.DECIMAL, f"DECIMAL(38,{scale})", pattern)


_PRINTED_FLOAT = "|".join(
    [
        "0",
        "0?[.]0*[0-9]{1,17}",
        *(f"[1-9][0-9]{{{whole}}}([.][0-9]{{0,{16 - whole}}})?" for whole in range(15)),
    ]
)
_ANY_FLOAT = Width(Kind.FLOAT, "DOUBLE", f"[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+){_EXPONENT}|INF|INFINITY)")
# Floats come before the long decimals, whose products would overflow in a filter.
_WIDTHS = (
    Width(Kind.INTEGER, "BIGINT", f"[+-]?{_WHOLE.format(17)}"),
    Width(Kind.INTEGER, "HUGEINT", f"[+-]?{_WHOLE.format(37)}"),
    _decimal(6),
    Width(Kind.FLOAT, "DOUBLE", f"[+-]?(({_PRINTED_FLOAT}){_EXPONENT}|INF|INFINITY)"),
    *map(_decimal, (12, 18, 24, 30, 37)),
    _ANY_FLOAT,
)
_FORCED = {"integer": Width(Kind.INTEGER, "HUGEINT", "[+-]?0*[0-9]{1,38}"), "float": _ANY_FLOAT}


def _spelling(mark: str) -> str:
    group = _GROUP.format(other="," if mark == "." else ".")
    lakhs = "[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+{f'|{lakhs}' if mark == '.' else ''})"
    digits = f"({whole}([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    money = f"({_CURRENCY}{_BLANK}?)?{digits}({_BLANK}?{_CURRENCY})?"
    signed = f"[+\u2212-]?({money}|(?i:inf|infinity))|{_CURRENCY}{_BLANK}?-{digits}|[(]{money}[)]|{digits}-"
    return f"{_BLANK}*({signed}){_BLANK}*"


def _to_plain(mark: str) -> Rewrite:
    noise = f"[^-0-9A-Z{mark}]"
    return Rewrite(
        [("[(\u2212]", "-"), (noise, ""), (",", "."), ("^(.+)-$", r"-\1"), ("^(-?)0+([0-9])", r"\1\2")]
    )


_SPELLINGS = {mark: _spelling(mark) for mark in MARKS}
_TO_PLAIN = {mark: _to_plain(mark) for mark in MARKS}
_is_simple = re.compile("-?[0-9]+").fullmatch
is_zero_led = re.compile(_ZERO_LED).fullmatch


def marks_of(text: str) -> tuple[str, ...]:
    """The decimal marks under which the text is a number."""
    return (
        MARKS if _is_simple(text) else tuple(mark for mark in MARKS if re.fullmatch(_SPELLINGS[mark], text))
    )


@dataclass(frozen=True)
class Number(ColumnType):
    width: Width
    mark: str
    is_mark_certain: bool
    keeps_zeros: bool
    """Whether a value such as 007 would make it a column of text."""

    @classmethod
    def holding(cls, values: Iterable[str], mark: str, *, certain: bool, forced: str | None) -> Number:
        spellings = [each for each in values if mark in marks_of(each)]

        def holds(width: Width) -> bool:
            fits = re.compile(width.pattern).fullmatch
            return all((mark == "." and fits(each)) or fits(_TO_PLAIN[mark](each)) for each in spellings)

        return cls(_FORCED.get(forced or "") or next(filter(holds, _WIDTHS)), mark, certain, not forced)

    @property
    def kinds(self) -> Sequence[Kind]:
        return [self.width.kind]

    @property
    def name(self) -> str:
        return self.width.name

    def read(self, engine: Engine, text: str, kind: Kind) -> str:
        # DuckDB's casts round, and take 0x1F and 1_0, so a pattern goes first.
        def cast(plain: str) -> str:
            return (
                f"CASE WHEN {spells(engine, plain, self.width.pattern)} THEN CAST({plain} AS {self.name}) END"
            )

        tidied = cast(_TO_PLAIN[self.mark].sql(engine, text))
        readable = all_of(
            spells(engine, text, _SPELLINGS[self.mark]),
            f"NOT {spells(engine, text, _ZERO_LED)}" * self.keeps_zeros,
            # Until a value has shown which mark is the decimal one, 1,234 cannot be read.
            f"NOT {spells(engine, text, '.*[.,].*')}" * (not self.is_mark_certain),
        )
        return f"COALESCE({cast(self._with_point(text))}, CASE WHEN {readable} THEN {tidied} END)"

    def read_usual(self, engine: Engine, text: str, kind: Kind) -> str | None:
        if kind is not Kind.DECIMAL or not self.is_mark_certain:
            return None
        # Two characters after the mark leave no room for digits that would be rounded away.
        is_money = f"STRLEN({text}) - INSTR({text}, '{self.mark}') <= 2"
        return f"CASE WHEN {is_money} THEN TRY_CAST({self._with_point(text)} AS {self.name}) END"

    def _with_point(self, text: str) -> str:
        return text if self.mark == "." or self.kind is Kind.INTEGER else f"TRANSLATE({text}, ',.', '.,')"

    def is_unforeseen(self, engine: Engine, text: str) -> str:
        marks = [self.mark] if self.is_mark_certain else MARKS
        return any_of(*(spells(engine, text, _SPELLINGS[mark]) for mark in marks))


def mark_votes(values: Counter[str]) -> Counter[str]:
    """How many values are numbers under the one mark alone."""
    votes: Counter[str] = Counter()
    for text, count in values.items():
        if len(marks := marks_of(text)) == 1:
            votes[marks[0]] += count
    return votes
