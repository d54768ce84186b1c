"""Numbers as people write them, each column in the narrowest type that changes none of its values."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from airflow_dq_provider.core.files.types.base import (
    Cell,
    Context,
    Conversion,
    ConversionError,
    Example,
    Rewrite,
    first_of,
    spells,
)
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.conditions import NEVER, coalesce, when
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.values.digits import parsed_number

_BLANK = "[ \t\u00a0\u202f]"
_CURRENCY = "[$€£¥₹]"
_EXPONENT = "([eE][+-]?[0-9]{1,3})?"
_NOT_FINITE = "(?i:inf|infinity|nan)"


class Width(NamedTuple):
    kind: Kind
    name: str
    pattern: str
    """The plain spellings that the type holds unchanged."""


def _whole(digits: int) -> str:
    return f"(0|[1-9][0-9]{{0,{digits - 1}}})"


def _decimal(scale: int) -> Width:
    pattern = f"[+-]?({_whole(38 - scale)}([.][0-9]{{0,{scale}}})?|[.][0-9]{{1,{scale}}})"
    return Width(Kind.DECIMAL, f"DECIMAL(38,{scale})", pattern)


_PRINTED_FLOAT = "0|0?[.]0*[0-9]{1,17}|" + "|".join(
    f"[1-9][0-9]{{{whole}}}([.][0-9]{{0,{16 - whole}}})?" for whole in range(15)
)
_ANY_FLOAT = Width(Kind.FLOAT, "DOUBLE", f"[+-]?(([0-9]+[.]?[0-9]*|[.][0-9]+){_EXPONENT}|{_NOT_FINITE})")
# This is how pandas writes a column of integers that has gaps.
_WHOLE_FLOAT = _decimal(6)._replace(pattern=f"-?{_whole(32)}[.]0")
# Floats come before the long decimals, whose products would overflow in a filter.
_WIDTHS = (
    Width(Kind.INTEGER, "BIGINT", f"[+-]?{_whole(18)}"),
    Width(Kind.INTEGER, "HUGEINT", f"[+-]?{_whole(38)}"),
    _WHOLE_FLOAT,
    _decimal(6),
    Width(Kind.FLOAT, "DOUBLE", f"[+-]?(({_PRINTED_FLOAT}){_EXPONENT}|{_NOT_FINITE})"),
    *map(_decimal, (12, 18, 24, 30, 37)),
    _ANY_FLOAT,
)
_DECLARED = {
    "integer": Width(Kind.INTEGER, "HUGEINT", "[+-]?[0-9]{1,38}([.]0*)?"),
    "float": Width(Kind.FLOAT, "DOUBLE", _ANY_FLOAT.pattern),
}


def _spelling(mark: str, group: str, *more_wholes: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}([ '\u2019\u00a0\u202f{group}][0-9]{{3}})+"
    digits = f"(({'|'.join(['[0-9]+', grouped, *more_wholes])})([{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}"
    money = f"({_CURRENCY}{_BLANK}?)?{digits}({_BLANK}?{_CURRENCY})?"
    signed = f"[+\u2212-]?({money}|{_NOT_FINITE})|{_CURRENCY}{_BLANK}?-{digits}|[(]{money}[)]|{digits}-"
    return f"{_BLANK}*({signed}){_BLANK}*"


def _to_plain(mark: str) -> Rewrite:
    noise = f"[^-0-9A-Z{mark}]"
    return Rewrite(
        [("[(\u2212]", "-"), (noise, ""), (",", "."), ("^(.+)-$", r"-\1"), ("^(-?)0+([0-9])", r"\1\2")]
    )


# By the mark that stands before the decimals.
_SPELLINGS = {".": _spelling(".", ",", "[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"), ",": _spelling(",", ".")}
_TO_PLAIN = {mark: _to_plain(mark) for mark in _SPELLINGS}
_is_whole = re.compile("-?[1-9][0-9]*").fullmatch
_SWAP_MARKS = str.maketrans(",.", ".,")
looks_like_code = re.compile(r"\s*([+-]?0[0-9]+|[0-9]+([.][0-9]+){3})\s*").fullmatch
"""007 and 192.168.100.200 can be read as numbers, but seldom are."""


@lru_cache(4096)
def marks_of(text: str) -> tuple[str, ...]:
    """The decimal marks under which the text is a number."""
    return tuple(mark for mark, spelling in _SPELLINGS.items() if re.fullmatch(spelling, text))


@dataclass(frozen=True)
class Number(Conversion):
    width: Width
    mark: str
    is_plain: bool
    """Whether no value has more than a sign, digits and the mark."""
    is_self_evident: bool = True

    @property
    def kinds(self) -> Sequence[Kind]:
        return [self.width.kind]

    @property
    def type_name(self) -> str:
        return self.width.name

    def read(self, cell: Cell, kind: Kind) -> Sql:
        text = cell.text
        value = self._cast(text if self.mark == "." else sql("TRANSLATE({}, ',.', '.,')", text))
        if not self.is_plain:
            plain = _TO_PLAIN[self.mark].sql(text)
            value = first_of(text, [value, when(spells(text, _SPELLINGS[self.mark]), self._cast(plain))])
        if cell.is_native is None or self.mark == ".":
            return value
        return sql("CASE WHEN {} THEN {} ELSE {} END", cell.is_native, self._cast(text), value)

    def _cast(self, plain: Sql) -> Sql:
        # DuckDB's casts round, and take 0x1F and 1_0, so a pattern goes first.
        return when(spells(plain, self.width.pattern), sql("TRY_CAST({} AS {})", plain, Sql(self.width.name)))

    def exact(self, cell: Cell, value: Sql) -> Sql:
        if self.width is not _ANY_FLOAT:
            return value
        plain = _TO_PLAIN[self.mark].sql(cell.text)
        return parsed_number(value, coalesce(when(cell.is_native or NEVER, cell.text), plain))

    def key(self, text: Sql, value: Sql) -> Sql:
        if self.width is _WHOLE_FLOAT and self.is_plain:
            return when(sql("{} IS NOT NULL", value), sql("LEFT({}, -2)", text))
        return text


def infer_number(examples: Iterable[Example], context: Context) -> Number:
    numbers = [each for each in examples if marks_of(each.text)]
    written = [each for each in numbers if not each.is_native]
    mark = context.options.decimal or _mark(written, context)
    readable = {each.text for each in written if mark in marks_of(each.text)}
    native = [each.text for each in numbers if each.is_native]
    plain = [*native, *(each if _is_whole(each) else _TO_PLAIN[mark](each) for each in readable)]

    def holds(width: Width, texts: Iterable[str]) -> bool:
        return all(map(re.compile(width.pattern).fullmatch, texts))

    width = _DECLARED.get(context.declared or "") or next(each for each in _WIDTHS if holds(each, plain))
    is_plain = holds(width, readable if mark == "." else (each.translate(_SWAP_MARKS) for each in readable))
    needs_no_mark = bool(context.options.decimal) or width.kind is Kind.INTEGER
    # The 1.234 of another file need not follow the mark of this one.
    is_mark_per_file = context.several_files and (mark == "," or context.semicolons)
    shows_mark = bool(_votes(written)) or not any(map(_is_twofold, written))
    return Number(
        width, mark, is_plain, is_plain and (needs_no_mark or (shows_mark and not is_mark_per_file))
    )


def _votes(examples: Iterable[Example]) -> Counter[str]:
    """How many values are numbers under the one mark alone."""
    votes: Counter[str] = Counter()
    for each in examples:
        if len(marks := marks_of(each.text)) == 1 and not each.is_native and not looks_like_code(each.text):
            votes[marks[0]] += each.rows
    return votes


def _is_twofold(example: Example) -> bool:
    return len(marks_of(example.text)) == 2 and bool(re.search("[.,]", example.text))


def _mark(numbers: Sequence[Example], context: Context) -> str:
    """Each file that has a value such as 1,234 must show what it means, and all must mean the same."""
    votes = _votes(numbers)
    if not (twofold := list(filter(_is_twofold, numbers))):
        return "," if votes[","] > votes["."] else "."
    marks = set(votes) | {
        _mark_in_file([each for each in numbers if each.file == file], context)
        for file in {each.file for each in twofold}
    }
    if len(marks) > 1 or not (mark := marks.pop()):
        raise ConversionError(
            f"has numbers such as '{min(twofold).text}', which are ambiguous: the mark may part decimals or"
            " thousands. Give the decimal mark, as in file_options={'decimal': ','}"
        )
    return mark


def _mark_in_file(numbers: Sequence[Example], context: Context) -> str | None:
    twofold, semicolons = list(filter(_is_twofold, numbers)), context.semicolons
    votes = _votes(numbers) or _votes(context.nearby(numbers[0].file))
    # Where no semicolons part the fields, a point is a decimal point until something says otherwise.
    usual = [] if semicolons or any("," in each.text for each in twofold) else ["."]
    if len(marks := list(votes or usual)) != 1:
        return None
    [mark] = marks
    as_thousands = sum(each.rows for each in twofold if mark not in each.text)
    shows_grouping = any(len(re.findall("[.,]", each.text)) > 1 for each in numbers if _votes([each]))
    if not as_thousands or shows_grouping or (mark == "." and not semicolons):
        return mark
    # One mistyped 2,5 must not make every 1.125 a thousand times larger.
    return mark if semicolons and votes.total() >= as_thousands else None
