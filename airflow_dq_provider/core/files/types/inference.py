"""Choosing each column's type. It has one only if that reads every value; otherwise it is text."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.basics.times import is_iso
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.types.base import (
    Boolean,
    Context,
    Conversion,
    ConversionError,
    Example,
    NoReadingError,
)
from airflow_dq_provider.core.files.types.numbers import Number, infer_number, looks_like_code, marks_of
from airflow_dq_provider.core.files.types.times import fits, format_of, infer_time
from airflow_dq_provider.core.sql.columns import Family

T = TypeVar("T")
NULL_WORDS = ("NA", "N/A", "#N/A", "<NA>", "NULL", "NONE", "NIL", "NAT", "\\N")
"""What stands for a missing value, in any case, in a column of mostly numbers, times or booleans."""
_DECLARED_FAMILIES: dict[str, Family] = {
    "text": "text",
    "boolean": "boolean",
    **dict.fromkeys(["number", "integer", "float"], "number"),
    **dict.fromkeys(["date", "timestamp"], "time"),
}
_UNREADABLE = {
    "time": "holds no value that can be read as a time. Give its format, as in"
    " file_options={{'date_format': {{'{name}': '%d.%m.%Y %H:%M'}}}}",
    "number": "holds no value that can be read as a number. Take it out of the text in computed_fields",
    "boolean": "holds neither true nor false. Leave it out of types in file_options",
}


@dataclass(frozen=True)
class ColumnTyping:
    """What the examples say of one column."""

    conversion: Conversion | None = None
    nulls: frozenset[str] = frozenset()
    """The texts that stand for NULL."""
    is_declared: bool = False
    is_blank: bool = False
    is_native: bool = False
    """Whether the file itself gives every value its type."""
    ambiguity: str | None = None
    """Why it is text, where all its values are numbers or dates."""
    null_ambiguity: str | None = None
    is_self_evident: bool = True
    """Whether it holds for further values too, if only they convert and none is a new word for NULL."""

    @property
    def has_decimal_commas(self) -> bool:
        return isinstance(self.conversion, Number) and self.conversion.mark == ","

    @property
    def is_open(self) -> bool:
        """Whether it is text that a rule may still read as numbers or times, in the file's own spellings."""
        return not (self.conversion or self.is_blank or (self.is_declared and not self.ambiguity))


class Inference:
    """All that it concludes follows from the examples, whatever their order."""

    def __init__(
        self,
        examples: Mapping[str, Sequence[Example]],
        options: FileOptions,
        *,
        semicolons: bool,
        several_files: bool,
        has_strings: bool,
        unconvertible: Collection[str],
    ) -> None:
        """With ``has_strings``, as in JSON, a value that is not native is text by its own type.

        ``unconvertible`` names the columns with a value that only looks right, such as 30 February.
        """
        self._examples = examples
        self._options = options
        self._layout = semicolons, several_files
        self._has_strings = has_strings
        self._unconvertible = unconvertible
        self._formats = dict(_by_column(options.date_format, examples))
        self._declared = dict.fromkeys(self._formats, "date") | dict(_by_column(options.types, examples))
        self._values = {
            name: [each for each in found if not self._may_be_null(each)] for name, found in examples.items()
        }
        self._families = {name: _count(found, self._own_family_of) for name, found in self._values.items()}
        typed = [name for name in examples if self._values[name] and self._has_nulls(name)]
        self._null_words = {each.text for name in typed for each in self._possible_nulls(name)}

    def typing(self, name: str) -> ColumnTyping:
        possible = {each.text for each in self._possible_nulls(name)}
        given = frozenset(self._options.null_values or ())
        words = {text for text in possible if text.strip()} - given
        family, is_declared = self._sole_family(name), name in self._declared
        if family is None:
            return ColumnTyping(nulls=given | possible, is_blank=True)
        ambiguity = None
        if family != "text":
            try:
                conversion = self.conversion(name, family)
            except ConversionError as error:
                ambiguity = str(error)
            else:
                return ColumnTyping(
                    conversion,
                    given | possible,
                    is_declared,
                    is_native=all(each.is_native for each in self._values[name]) and not is_declared,
                    is_self_evident=conversion.is_self_evident,
                )
        is_evident = is_declared or not words
        if self._has_nulls(name):
            return ColumnTyping(
                nulls=given | words, ambiguity=ambiguity, is_self_evident=is_evident and not ambiguity
            )
        doubtful = [] if is_declared else sorted(words & self._null_words)
        return ColumnTyping(
            nulls=given,
            is_declared=is_declared,
            null_ambiguity=_null_ambiguity(name, doubtful[0]) if doubtful else None,
            is_self_evident=is_evident,
        )

    def conversion(self, name: str, family: Family) -> Conversion:
        """How to read those of a column's values that are of the family. Raises ``ConversionError``."""
        values, options = self._values[name], self._options
        format = self._formats.get(name)
        if isinstance(options.date_format, str) and any(map(self._has_usual_format, values)):
            format = options.date_format
        if values and not any(self._is_readable(each, family, format) for each in values):
            raise NoReadingError(_UNREADABLE[family].format(name=name))
        nearby = partial(self._nearby, name, family)
        context = Context(options, self._declared.get(name), *self._layout, nearby)
        if family == "boolean":
            return Boolean()
        return infer_number(values, context) if family == "number" else infer_time(values, format, context)

    def values_in(self, name: str) -> Sequence[Example]:
        return self._values[name]

    def likeliest_family(self, name: str) -> Family:
        """What a column's text would be read as, if it had to be put in order."""
        found = _count(self._values[name], self._family_of)
        return "number" if found["number"] > found["time"] else "time" if found["time"] else "text"

    def sorts_as_text(self, name: str) -> bool:
        """Whether it holds no number or time that text would put in the wrong place."""
        if self._has_strings:
            return all(is_iso(each.text) or self._family_of(each) == "text" for each in self._values[name])
        return not (self._families[name]["number"] or self._families[name]["time"])

    def _is_readable(self, example: Example, family: Family, format: str | None) -> bool:
        if family == "time" and format:
            return bool(fits(example.text, format) or (example.is_native and format_of(example.text)))
        return bool(marks_of(example.text)) if family == "number" else self._family_of(example) == family

    def _family_of(self, example: Example) -> Family:
        if self._has_usual_format(example) or format_of(example.text):
            return "time"
        if example.text.strip(" ").lower() in Boolean.WORDS:
            return "boolean"
        return "number" if marks_of(example.text) else "text"

    def _has_usual_format(self, example: Example) -> bool:
        format = self._options.date_format
        return isinstance(format, str) and not example.is_native and bool(fits(example.text, format))

    def _own_family_of(self, example: Example) -> Family:
        """A string stays text, and so does what looks like a code."""
        family = self._family_of(example)
        is_code = family == "number" and looks_like_code(example.text)
        is_string = self._has_strings and not example.is_native and not self._has_usual_format(example)
        return "text" if is_code or is_string else family

    def _sole_family(self, name: str) -> Family | None:
        if name in self._declared:
            return _DECLARED_FAMILIES[self._declared[name]]
        families = self._families[name]
        return "text" if len(families) > 1 or name in self._unconvertible else next(iter(families), None)

    def _nearby(self, name: str, family: Family, file: int) -> Iterator[Example]:
        for other, values in self._values.items():
            if other != name and self._sole_family(other) == family:
                yield from (each for each in values if each.file == file)

    def _may_be_null(self, example: Example) -> bool:
        text, given = example.text, self._options.null_values
        if given is not None and text in given:
            return True
        is_word = given is None and text.strip(" ").upper() in NULL_WORDS
        return not self._has_strings and (is_word or not text.strip(" "))

    def _possible_nulls(self, name: str) -> Iterator[Example]:
        return filter(self._may_be_null, self._examples[name])

    def _has_nulls(self, name: str) -> bool:
        """Whether words such as NA stand for NULL in it."""
        if name in self._declared:
            return self._declared[name] != "text"
        return 2 * self._families[name]["text"] <= self._families[name].total()


def _count(examples: Iterable[Example], family_of: Callable[[Example], Family]) -> Counter[Family]:
    found: Counter[Family] = Counter()
    for each in examples:
        found[family_of(each)] += each.rows
    return found


def _null_ambiguity(name: str, word: str) -> str:
    return (
        f"holds '{word}', which is ambiguous: it stands for NULL in other columns. Give"
        f" file_options={{'null_values': ['{word}']}}, or {{'types': {{'{name}': 'text'}}}} if it is text"
    )


def _find(wanted: str, names: Collection[str]) -> str | None:
    return find_name(wanted, names) or find_name(wanted.replace("_", " "), names)


def _by_column(given: Mapping[str, T] | str | None, names: Collection[str]) -> Iterator[tuple[str, T]]:
    for wanted, value in given.items() if isinstance(given, Mapping) else ():
        if name := _find(wanted, names):
            yield name, value


def verify_named_columns(options: FileOptions, names: Collection[str]) -> None:
    for given in (options.types, options.date_format):
        for wanted in given if isinstance(given, Mapping) else ():
            if not _find(wanted, names):
                raise ConfigurationError(
                    f"file_options: there is no column '{wanted}'{suggest_names(wanted, names)}"
                )
