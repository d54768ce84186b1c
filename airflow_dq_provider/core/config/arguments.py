"""Validated arguments: the base of checks and options, and the types that they share.

Values are kept as the user gave them, so they stay plain data that Airflow can render and serialise.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime, timedelta
from decimal import Decimal
from reprlib import repr as brief
from typing import Annotated, Any, ClassVar, TypeVar
from uuid import UUID

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
)

from airflow_dq_provider.core.basics.lengths import read_length
from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.spans import read_duration
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.basics.times import read_moment
from airflow_dq_provider.core.basics.zones import read_zone
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.fragments import verify_fragment

T = TypeVar("T")
_rendered = ContextVar("rendered", default=False)


@contextmanager
def final_values() -> Iterator[None]:
    """Inside, nothing more will be rendered, so what looks like a template is validated as it stands."""
    token = _rendered.set(True)
    try:
        yield
    finally:
        _rendered.reset(token)


class Arguments(BaseModel):
    """Validates each argument at once, except those that Airflow has yet to fill in."""

    model_config: ClassVar[ConfigDict] = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def __init__(self, /, **arguments: Any) -> None:
        try:
            super().__init__(**arguments)
            self.verify()
        except ValueError as error:
            raise ConfigurationError(f"{self.label()}{self._explain(error)}") from None

    @field_validator("*", mode="wrap")
    @classmethod
    def _keep_deferred(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        return value if not _rendered.get() and is_deferred(value) else validate(value)

    @classmethod
    def label(cls) -> str:
        """What an error message starts with."""
        return ""

    def verify(self) -> None:
        """Raise ``ValueError`` where the arguments contradict one another."""

    @classmethod
    def _explain(cls, error: ValueError) -> str:
        if not isinstance(error, ValidationError):
            return str(error)
        # A misspelt argument is also a missing one, and the misspelling is the better clue.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        name = str(first["loc"][0])
        match first["type"]:
            case "extra_forbidden":
                return f"there is no argument {brief(name)}{suggest_names(name, cls.model_fields)}"
            case "missing":
                return f"{name} is required"
            case "value_error":
                return f"{name}: {first['ctx']['error']}"
        return f"{name}: {first['msg'][0].lower()}{first['msg'][1:]}, not {brief(first['input'])}"


def read_by(*readers: Callable[[Any], object], json: Any, expected: str | None = None) -> PlainValidator:
    """Accept a value, unchanged, if one of the readers does."""

    def validate(value: object) -> object:
        for read in readers:
            try:
                read(value)
            except ValueError:
                if expected is None:
                    raise
            else:
                return value
        raise ValueError(f"{brief(value)} is not {expected}")

    return PlainValidator(validate, json_schema_input_type=json)


def attempt(read: Callable[[Any], T], value: object) -> T | None:
    try:
        return read(value)
    except ValueError:
        return None


def plain_text(value: str) -> str:
    if "\0" in value or (not value.isascii() and value.encode(errors="replace").decode() != value):
        raise ValueError(f"{brief(value)} holds a NUL or a broken character, which SQL cannot carry")
    return value


def read_scalar(value: object) -> object:
    """A value that can be written as a SQL literal."""
    if isinstance(value, str):
        return plain_text(value)
    if isinstance(value, date):
        return read_moment(value)
    if isinstance(value, bool | UUID | None):
        return value
    if isinstance(value, int | float | Decimal):
        return read_number(value)
    raise ValueError(f"{brief(value)} is not text, a number, a boolean or a time")


def _read_member(value: object) -> object:
    return value if isinstance(value, timedelta) else read_scalar(value)


def _as_list(value: object) -> object:
    if isinstance(value, set | frozenset):
        # Sorted, because the order of a set would make a new DAG version at every parse.
        return sorted(value, key=repr)
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else value


def _read_coverage(value: object) -> None:
    if not 0 <= read_number(value) <= 1:
        raise ValueError(f"{brief(value)} is not a fraction from 0 to 1 (write 99.5% as 0.995)")


AS_LIST = BeforeValidator(_as_list)
Name = Annotated[str, Field(min_length=1, max_length=1000), AfterValidator(plain_text)]
Names = Annotated[Sequence[Name], AS_LIST]
SqlText = Annotated[str, AfterValidator(plain_text), AfterValidator(verify_fragment)]
Moment = Annotated[datetime | date | str, read_by(read_moment, json=str)]
Duration = Annotated[timedelta | str | int, read_by(read_duration, json=str | int)]
Zone = Annotated[str, read_by(read_zone, json=str)]
Number = Annotated[float | Decimal | str, read_by(read_number, json=float | str)]
Coverage = Annotated[float | Decimal | str, read_by(_read_coverage, json=float | str)]
Amount = Annotated[
    float | Decimal | timedelta | str,
    read_by(read_number, read_length, json=float | str, expected="a finite number or a duration"),
]
Bound = Annotated[
    float | Decimal | timedelta | datetime | date | str,
    read_by(
        read_number,
        read_length,
        read_moment,
        json=float | str,
        expected="a number, a duration, a date or an ISO 8601 time",
    ),
]
Member = Annotated[Any, read_by(_read_member, json=str | float | bool | None)]
Members = Annotated[Sequence[Member], Field(min_length=1, max_length=100_000), AS_LIST]
Metadata = Mapping[str, Any]
