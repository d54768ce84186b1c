"""The columns that ``key=value`` folders add, and their types."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.files.options import FileOptions

OPTIONS = ("types", "date_format", "null_values")
"""The ``file_options`` that apply to keys, whatever the format of the files."""

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_NULLS_OUTSIDE_TEXT = ("", "null", "None", "nan", "NaT")
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = rf"{_DAY}[T ]\d\d(:\d\d(:\d\d(\.\d{{1,6}})?)?)?"


@dataclass(frozen=True)
class KeyType:
    name: str
    """DuckDB's."""
    parse: Callable[[str], object]
    """Raises ``ValueError`` for a text of another type. DuckDB reads the ``str`` of what it gives."""


def _spelt(name: str, pattern: str, parse: Callable[[str], object]) -> KeyType:
    fits = re.compile(pattern, re.ASCII).fullmatch

    def parse_if_it_fits(text: str) -> object:
        if not fits(text):
            raise ValueError
        return parse(text)

    return KeyType(name, parse_if_it_fits)


_TEXT = KeyType("VARCHAR", str)
_DATE = _spelt("DATE", _DAY, date.fromisoformat)
_WALL_CLOCK = _spelt("TIMESTAMP", _TIME, datetime.fromisoformat)
_INSTANT = _spelt("TIMESTAMP WITH TIME ZONE", rf"{_TIME}(Z|[+-]\d\d(:?\d\d)?)", datetime.fromisoformat)
_BOOLEAN = _spelt("BOOLEAN", "(?i)true|false", str.lower)
# A month or an hour may be padded. A longer number with a leading zero is a code.
_INFERRED = [_DATE, _spelt("BIGINT", r"\d\d?|-?[1-9]\d{0,17}", int), _WALL_CLOCK, _INSTANT, _BOOLEAN]
_DECLARED = {
    "text": [_TEXT],
    "integer": [_spelt("BIGINT", r"[+-]?\d{1,18}", int)],
    "number": [_spelt("DECIMAL(38,18)", r"[+-]?\d{1,20}(\.\d{1,18})?", Decimal)],
    "float": [KeyType("DOUBLE", float)],
    "boolean": [_BOOLEAN],
    "date": [_DATE],
    "timestamp": [_spelt("TIMESTAMP", f"{_TIME}|{_DAY}", datetime.fromisoformat), _INSTANT],
}


class Key:
    """A key has a type only if all its values have it, and no two of them become the same."""

    def __init__(self, name: str, values: Collection[str], options: FileOptions) -> None:
        self.name = name
        self._nulls = {*_NULLS, *(options.null_values or ())}
        declared = _declared(name, options)
        self._is_declared = declared is not None
        present = {value for value in values if value not in self._nulls and value not in _NULLS_OUTSIDE_TEXT}
        formats = [_formatted(options.date_format)] if isinstance(options.date_format, str) else []
        candidates = ((each, _parsed(each, present)) for each in declared or [*formats, *_INFERRED])
        fallback: tuple[KeyType, dict[str, object]] = (declared[0] if declared else _TEXT, {})
        self.type, self._parsed = next((each for each in candidates if each[1]), fallback)

    def text(self, value: str) -> str | None:
        """As stored."""
        is_null = value in self._nulls or (self.type is not _TEXT and value in _NULLS_OUTSIDE_TEXT)
        return None if is_null else value

    def typed(self, value: str) -> str | None:
        """As DuckDB can cast it. None too for a value that is not of the type that the user named."""
        if value in self._parsed:
            return str(self._parsed[value])
        try:
            return None if self.text(value) is None else str(self.type.parse(value))
        except ValueError:
            if self._is_declared:
                return None
            raise CheckError(
                f"The partition {self.name}={value} is not a {self.type.name}, as those in the run's filter"
                " and window are. Name the key's type in file_options, under types"
            ) from None


def _parsed(type: KeyType, values: Collection[str]) -> dict[str, object]:
    """Nothing, unless the type holds all the values and keeps them apart."""
    try:
        parsed = {value: type.parse(value) for value in values}
    except ValueError:
        return {}
    return parsed if len(set(parsed.values())) == len(parsed) else {}


def _declared(key: str, options: FileOptions) -> list[KeyType] | None:
    formats = options.date_format if isinstance(options.date_format, Mapping) else {}
    if format := _for_key(key, formats):
        return [_formatted(format)]
    return _DECLARED.get(_for_key(key, options.types or {}))


def _for_key(key: str, by_name: Mapping[str, str]) -> str:
    return next((each for name, each in by_name.items() if name.lower() == key.lower()), "")


def _formatted(format: str) -> KeyType:
    if "%z" in format:
        return KeyType(_INSTANT.name, lambda text: datetime.strptime(text, format))
    if TimeFormat(format).has_time:
        return KeyType(_WALL_CLOCK.name, lambda text: datetime.strptime(text, format))
    return KeyType(_DATE.name, lambda text: datetime.strptime(text, format).date())


def without_keys(options: FileOptions, keys: Collection[str]) -> FileOptions:
    """What is left to say about the files themselves."""
    folded = {key.lower() for key in keys}
    by_column = {option: getattr(options, option) for option in ("types", "date_format")}
    left = {
        option: {name: each for name, each in given.items() if name.lower() not in folded} or None
        for option, given in by_column.items()
        if isinstance(given, Mapping)
    }
    return options.model_copy(update=left)
