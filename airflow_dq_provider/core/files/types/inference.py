"""Choosing each column's type from the values that have been seen in it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import TypeVar

from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.types.base import BOOLEAN_WORDS, Ambiguous, Blank, Boolean, ColumnType
from airflow_dq_provider.core.files.types.numbers import Number, is_zero_led, mark_votes, marks_of
from airflow_dq_provider.core.files.types.times import (
    DAY_FIRST,
    DIGITS_TO_ZERO,
    MONTH_FIRST,
    Time,
    format_of,
    in_order,
    order_votes,
    pattern_of,
    tidy,
    usual_offsets,
)

T = TypeVar("T")
Values = Counter[str]
NULL_MARKERS = ("", "NA", "N/A", "#N/A", "<NA>", "NULL", "NONE", "NIL", "NAT", "\\N")
"""What stands for a missing value, in any case, except in a column of text."""
_day_and_month = re.compile(r"\D*\d\d?[-/.] ?\d\d?[-/.]").match
_NUMBERS = ("number", "integer", "float")
_TIMES = ("date", "timestamp")
_ISO_FORMATS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d")


def infer_types(
    seen: Mapping[str, Values], options: FileOptions, *, semicolons: bool, strict: bool
) -> dict[str, ColumnType]:
    """``strict`` refuses options that name a column which is not there."""
    named = _by_column(options.types, seen, strict)
    formats = (
        dict.fromkeys(seen, options.date_format)
        if isinstance(options.date_format, str)
        else _by_column(options.date_format, seen, strict)
    )
    present = {name: _condensed(_without_markers(values, options)) for name, values in seen.items()}
    families: dict[str, str] = {}
    for name, values in present.items():
        if (
            name in formats
            and isinstance(options.date_format, str)
            and not _is_mostly_in(values, formats[name])
        ):
            del formats[name]
        families[name] = named.get(name) or ("date" if name in formats else _family(values))

    numbers = {name: mark_votes(present[name]) for name in seen if families[name] in _NUMBERS}
    times = {name: order_votes(present[name]) for name in seen if families[name] in _TIMES}
    # A column that does not show its own convention follows the rest of the file.
    file_mark = _winner(sum(numbers.values(), Values()))
    file_order = _winner(sum(times.values(), Values()))
    types: dict[str, ColumnType] = {}
    for name, values in present.items():
        if name in numbers:
            shown = max(numbers[name], key=numbers[name].__getitem__, default=None)
            types[name] = _number(values, options.decimal or shown, file_mark, named.get(name), semicolons)
        elif name in formats and name in times:
            types[name] = Time([formats[name]], is_given=True, as_timestamp=families[name] == "timestamp")
        elif name in times:
            order = _winner(times[name]) if times[name] else file_order
            types[name] = _time(values, order, options.day_first, families[name] == "timestamp")
        else:
            types[name] = {"boolean": Boolean, "blank": Blank}.get(families[name], ColumnType)()
    return types


def _by_column(given: Mapping[str, T] | None, names: Mapping[str, Values], strict: bool) -> dict[str, T]:
    found = {}
    for wanted, value in (given or {}).items():
        if name := find_name(wanted, names) or find_name(wanted.replace("_", " "), names):
            found[name] = value
        elif strict:
            raise ConfigurationError(
                f"file_options: there is no column '{wanted}'{suggest_names(wanted, names)}"
            )
    return found


def _without_markers(values: Values, options: FileOptions) -> Values:
    def is_missing(text: str) -> bool:
        if options.null_values is None:
            return text.strip(" ").upper() in NULL_MARKERS
        return text in options.null_values or not text.strip(" ")

    return Counter({text: count for text, count in values.items() if not is_missing(text)})


def _condensed(values: Values) -> Values:
    """The least and the greatest value of each shape, which say all that the others would."""
    by_shape = defaultdict(list)
    for text in values:
        day_and_month = _day_and_month(text)
        by_shape[text.translate(DIGITS_TO_ZERO), day_and_month and day_and_month[0]].append(text)
    condensed: Values = Counter()
    for texts in by_shape.values():
        count = sum(map(values.__getitem__, texts))
        condensed[min(texts)] += count - count // 2
        condensed[max(texts)] += count // 2
    return condensed


def _count(values: Values, test: Callable[[str], object]) -> int:
    return sum(count for text, count in values.items() if test(text))


def _is_mostly_in(values: Values, format: str) -> bool:
    fits = re.compile(pattern_of([format])).fullmatch
    return 2 * _count(values, lambda text: fits(text.upper()) or fits(tidy(text))) > values.total()


def _family(values: Values) -> str:
    if not values:
        return "blank"
    if 2 * _count(values, format_of) >= values.total():
        return "date"
    tests: dict[str, Callable[[str], object]] = {
        "boolean": lambda text: text.strip().lower() in BOOLEAN_WORDS,
        "number": lambda text: marks_of(text) or text.upper() == "NAN",
    }
    for family, test in tests.items():
        if 2 * (fitting := _count(values, test)) >= values.total():
            # Codes such as 007, or 12 among A3 and B7, are text. A few stray words are bad values.
            strays = sum(not test(text) for text in values)
            is_plain = strays <= 1 or 10 * fitting >= 9 * values.total()
            return family if is_plain and not any(map(is_zero_led, values)) else "text"
    return "text"


def _winner(votes: Values) -> str | None:
    """A few typing errors do not outvote the rest, but a real mixture has no winner."""
    return next((each for each, count in votes.items() if 4 * count >= 3 * votes.total()), None)


def _number(
    values: Values, mark: str | None, file_mark: str | None, forced: str | None, semicolons: bool
) -> ColumnType:
    # Where commas part the fields, a point is a decimal point.
    doubtful = "[.,]" if semicolons else ","
    example = next((text for text in values if re.search(doubtful, text) and marks_of(text)), None)
    if example and not (mark or file_mark):
        return Ambiguous(
            f"has numbers such as '{example}', which are ambiguous: the mark may part decimals or thousands."
            " Give the decimal mark, as in file_options={'decimal': ','}"
        )
    shown = bool(mark) or any(re.search("[.,]", text) and marks_of(text) for text in values)
    return Number.holding(values, mark or file_mark or ".", certain=shown, forced=forced)


def _time(values: Values, order: str | None, day_first: bool | None, as_timestamp: bool) -> ColumnType:
    counts: Values = Counter()
    for text, count in values.items():
        if format := format_of(text):
            counts[format] += count
    unordered = [format for format in counts if "%?" in format]
    if day_first is not None:
        order = DAY_FIRST if day_first else MONTH_FIRST
    elif unordered and (order is None or any("-%y" in format for format in unordered)):
        # 25-04-03 may even begin with its year.
        example = next(text for text in values if format_of(text) == unordered[0])
        return Ambiguous(
            f"has dates such as '{example}', in which day and month are ambiguous."
            f" Give the format, as in file_options={{'date_format': '{in_order(unordered[0], DAY_FIRST)}'}}"
        )
    formats = [in_order(format, order or DAY_FIRST) for format, _ in counts.most_common()]
    # Writers leave out a fraction that is zero, and May is as short as it is long.
    formats += [each.replace("%S", "%S.%f") for each in formats if "%f" not in each]
    formats += [each.replace(".%f", "") for each in formats]
    formats += [each.replace(*swap) for each in formats for swap in (("%b", "%B"), ("%B", "%b"))]
    return Time(
        list(dict.fromkeys(formats)) or _ISO_FORMATS[not as_timestamp :],
        is_order_inferred=bool(unordered) and day_first is None,
        offsets=usual_offsets(values),
        as_timestamp=as_timestamp,
    )
