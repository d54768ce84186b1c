"""Dates and times as people write them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.files.types.base import (
    DUCKDB,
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
from airflow_dq_provider.core.sql.conditions import all_of, any_of, when
from airflow_dq_provider.core.sql.value import Sql, joined, sql
from airflow_dq_provider.core.table.casts import rewrite_to_iso

WEEKDAY = "(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*"
MONTH = "(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)[A-Z]*"
_tidy = Rewrite(
    [
        ("[ \t\u00a0\u202f]+", " "),
        (f"^ ?({WEEKDAY},? )?| $", ""),
        ("([0-9])(ST|ND|RD|TH)", r"\1"),
        ("SEPT([^E])", r"SEP\1"),
        ("(:[0-9]{2})[.,]([0-9]{1,6})[0-9]*", r"\1.\2"),
        (" ?(Z|UTC|GMT)$", "+00"),
    ]
)
# A question mark stands for a number whose place does not say what it is.
_DATES = {
    "[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}": "Ymd",
    "[0-9]{1,2}(?:[-/.]|[.] )[0-9]{1,2}(?:[-/.]|[.] )[0-9]{4}": "??Y",
    "[0-9]{2}[-/][0-9]{1,2}[-/][0-9]{2}": "???",
    # 1.2.10 is more likely a version.
    "[0-9][-/][0-9]{1,2}[-/][0-9]{2}|[0-9]{2}[.][0-9]{2}[.][0-9]{2}": "??Y",
    f"{MONTH}[.]?[ -][0-9]{{1,2}},?[ -][0-9]{{4}}": "bdY",
    f"[0-9]{{1,2}}[.]?[ /-]?{MONTH}[.,]?[ /-]?(?:[0-9]{{4}}|[0-9]{{2}})": "dbY",
    f"[0-9]{{4}}[ /-]{MONTH}[ /-][0-9]{{1,2}}": "Ybd",
}
_TIME = (
    "(?:(T|,? | AT )[0-9]{1,2}:[0-9]{2}(:[0-9]{2}(?:[.][0-9]+)?)?( ?[AP]M)?( ?[+-][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_match_time = re.compile(f"(?:{'|'.join(f'({date})' for date in _DATES)}){_TIME}").fullmatch
_DAY_FIRST, _MONTH_FIRST, _YEAR_FIRST = _ORDERS = ("dmy", "mdy", "ymd")
_GREATEST = {"d": 31, "m": 12}
_is_iso = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d(:?\d\d)?)?)?", re.ASCII
).fullmatch
_has_nanoseconds = re.compile("[.][0-9]{7}").search
_DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)


def format_of(text: str) -> str | None:
    """The format of a value, with ``%?`` for the numbers whose order it does not show."""
    return _format_of_shape(text.translate(_DIGITS_TO_ZERO))


@lru_cache(1024)
def _format_of_shape(shape: str) -> str | None:
    if not (found := _match_time(_tidy(shape))):
        return None
    *dates, gap, seconds, half_day, offset = found.groups("")
    date, order = next(each for each in zip(dates, _DATES.values(), strict=True) if each[0])
    letters = iter(order)

    def directive(piece: re.Match[str]) -> str:
        letter = next(letters)
        return "%" + {("Y", 2): "y", ("b", 3): "b"}.get((letter, len(piece[0])), letter.replace("b", "B"))

    clock = f"{gap}{'%I' if half_day else '%H'}:%M" if gap else ""
    seconds = re.sub("[.]0+", ".%f", seconds).replace(":00", ":%S")
    ending = re.sub("[AP]M", "%p", half_day) + re.sub("[+-].*", "%z", offset)
    return re.sub("[0-9]+|[A-Z]+", directive, date) + clock + seconds + ending


def fits(text: str, format: str) -> re.Match[str] | None:
    pattern = _pattern([format])
    return re.fullmatch(pattern, text.upper()) or re.fullmatch(pattern, _tidy(text))


def _pattern(formats: Iterable[str]) -> str:
    return "|".join(TimeFormat(format).pattern for format in formats)


@dataclass(frozen=True)
class Time(Conversion):
    formats: Sequence[str]
    iso_shapes: Sequence[tuple[str, str]]
    """A LIKE pattern and the format for each ISO 8601 spelling, which a cast reads much faster."""
    is_given: bool
    """Whether the user chose the format, so that only a native value may have another."""
    needs_tidying: bool
    as_timestamp: bool
    last_year: int | None
    is_self_evident: bool = True

    @cached_property
    def _kinds(self) -> dict[str, Kind]:
        formats = [*self.formats, *(format for _, format in self.iso_shapes)]
        has_time = self.as_timestamp or any(TimeFormat(each).has_time for each in formats)
        without_offset = Kind.WALL_CLOCK if has_time else Kind.DATE
        return {each: Kind.INSTANT if "%z" in each else without_offset for each in formats}

    @property
    def kinds(self) -> Sequence[Kind]:
        return sorted(set(self._kinds.values()), key=lambda kind: kind is not Kind.INSTANT)

    def read(self, cell: Cell, kind: Kind) -> Sql:
        text, values = cell.text, []
        if shapes := [shape for shape, format in self.iso_shapes if self._kinds[format] is kind]:
            # Unguarded, a cast takes 'epoch', and drops a time or an offset without a word.
            is_iso = any_of(*(sql("{} LIKE {}", text, DUCKDB.literal(shape)) for shape in shapes))
            values.append(when(all_of(is_iso, cell.is_native if self.is_given else None), _cast(text, kind)))
        spellings = [text, _tidy.sql(text)] if self.needs_tidying else [text]
        for format in self.formats:
            if self._kinds[format] is kind:
                values += [self._in_century(_parse(each, format, kind), format) for each in spellings]
        return first_of(text, values)

    def _in_century(self, value: Sql, format: str) -> Sql:
        if self.last_year is None or "%y" not in format:
            return value
        moved = sql("{0} + TO_YEARS(100 * FLOOR(({1} - YEAR({0})) / 100)::INTEGER)", value, self.last_year)
        return _cast(moved, self._kinds[format])


def _cast(value: Sql, kind: Kind) -> Sql:
    return sql("TRY_CAST({} AS {})", value, Sql(kind.value))


def _parse(text: Sql, format: str, kind: Kind) -> Sql:
    if kind is Kind.INSTANT:
        # With a zone set, DuckDB's STRPTIME may add that zone's summer time to the value's own offset.
        return _cast(rewrite_to_iso(DUCKDB, text, TimeFormat(format)), kind)
    # Unguarded, it reads 'epoch' and 'infinity', and a year of any length.
    parsed = sql("TRY_STRPTIME({})", joined([text, DUCKDB.literal(format)]))
    return when(spells(text, f"(?i){_pattern([format])}"), _cast(parsed, kind))


def infer_time(examples: Sequence[Example], given_format: str | None, context: Context) -> Time:
    options, is_self_evident = context.options, True
    if given_format:
        formats = [given_format]
        times = [each for each in examples if fits(each.text, given_format)]
        standard = [each for each in examples if each.is_native]
    else:
        standard = times = [each for each in examples if format_of(each.text)]
        order = _order(times, context)
        found = [format_of(each.text) or "" for each in times if not _is_iso(each.text)]
        formats = sorted({_in_order(each, order) for each in found}) if times else ["%Y-%m-%d"]
        if options.day_first is None and any("%?" in each for each in found):
            is_self_evident = len(_orders_of(times)) == 1 and not context.several_files
    if options.last_year is None and (short := [each for each in formats if "%y" in each]):
        _verify_century(times, short)
        is_self_evident = False
    as_written = re.compile(_pattern(formats)).fullmatch
    others = [each.text for each in times if not _is_iso(each.text)]
    return Time(
        formats,
        _iso_shapes(each.text for each in standard),
        is_given=bool(given_format),
        needs_tidying=any(not as_written(text.upper()) or _has_nanoseconds(text) for text in others),
        as_timestamp=context.declared == "timestamp",
        last_year=options.last_year,
        is_self_evident=is_self_evident,
    )


def _iso_shapes(texts: Iterable[str]) -> list[tuple[str, str]]:
    shapes = {re.sub("[0-9]", "0", text) for text in filter(_is_iso, texts)}
    # Writers leave out the zeros at the end of a fraction.
    fractions = ["", *(f".{'0' * digits}" for digits in range(1, 10))]
    shapes |= {re.sub("[.]0+", fraction, shape) for shape in shapes for fraction in fractions}
    return [(shape.replace("0", "_"), format_of(shape) or "") for shape in sorted(shapes, reverse=True)]


def _orders_of(examples: Iterable[Example]) -> set[str]:
    """The orders of day, month and year in which all the values are dates, of those that are in any."""
    return set(_ORDERS).intersection(*filter(None, (_orders_of_one(each.text) for each in examples)))


def _orders_of_one(text: str) -> set[str]:
    if not (unknown := (format_of(text) or "").count("%?")):
        return set()
    numbers = list(map(int, re.findall("[0-9]+", text)[:unknown]))
    return {
        order
        for order in (_ORDERS if unknown == 3 else (_DAY_FIRST, _MONTH_FIRST))
        if all(
            part == "y" or 1 <= each <= _GREATEST[part] for part, each in zip(order, numbers, strict=False)
        )
    }


def _order(times: Sequence[Example], context: Context) -> str:
    """Each file must show its own order, and all must show the same."""
    unordered = [each for each in times if _orders_of_one(each.text)]
    if context.options.day_first is not None or not unordered:
        return _MONTH_FIRST if context.options.day_first is False else _DAY_FIRST
    shown = set()
    for file in {each.file for each in unordered}:
        own = _orders_of(each for each in unordered if each.file == file)
        possible = own & _orders_of(context.nearby(file)) if len(own) > 1 else own
        shown.add(possible.pop() if len(possible) == 1 else None)
    if len(shown) > 1 or not (order := shown.pop()):
        example = max(unordered, key=lambda each: (len(_orders_of_one(each.text)), each.text)).text
        format = _in_order(format_of(example) or "", min(_orders_of_one(example)))
        raise ConversionError(
            f"has dates such as '{example}', in which the order of day, month and year is ambiguous. Give"
            f" day_first or the format, as in file_options={{'date_format': '{format}'}}"
        )
    return order


def _in_order(format: str, order: str) -> str:
    for part in order.replace("y", "") if format.count("%?") == 2 else order:
        format = format.replace("%?", f"%{part}", 1)
    return format


def _verify_century(times: Iterable[Example], formats: Sequence[str]) -> None:
    """``strptime`` takes 68 for 2068 and 69 for 1969. Few dates lie that far ahead, and many births back."""
    this_year = datetime.now(UTC).year
    for each in sorted(times):
        for format in formats:
            group = re.findall("%([^%])", format).index("y") + 1
            if (found := fits(each.text, format)) and this_year + 10 < 2000 + int(found[group]) <= 2068:
                raise ConversionError(
                    f"has dates such as '{each.text}', whose century is ambiguous. Give the last year that"
                    f" two digits may stand for, as in file_options={{'last_year': {this_year}}}"
                )
