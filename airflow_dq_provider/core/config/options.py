"""The arguments that are given once for a run, as opposed to once for each check."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from os import PathLike
from reprlib import repr as brief
from typing import Annotated, Any, Literal, TypedDict

from pydantic import AfterValidator, Field

from airflow_dq_provider.core.basics.spans import read_span
from airflow_dq_provider.core.basics.templates import refuse_template
from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.basics.times import read_moment
from airflow_dq_provider.core.config.arguments import (
    Arguments,
    Moment,
    Name,
    Names,
    SqlText,
    Zone,
    plain_text,
    read_by,
    read_scalar,
)
from airflow_dq_provider.core.sql.fragments import verify_fragment

EXPORT_SUFFIXES = (".parquet", ".csv", ".jsonl", ".ndjson")


class Cast(Arguments):
    """A computed field that reads another column as a time or a number."""

    field: Name
    type: Literal["timestamp", "date", "number"] = "timestamp"
    format: Annotated[str, read_by(TimeFormat, json=str)] | None = None
    timezone: Zone | None = None
    timezone_field: Name | None = None
    unit: Literal["s", "ms", "us", "ns"] | None = None

    def verify(self) -> None:
        given = {name for name in ("format", "timezone", "timezone_field", "unit") if getattr(self, name)}
        allowed = {"number": set(), "date": {"format", "timezone"}}.get(self.type, given)
        if extra := sorted(given - allowed):
            raise ValueError(f"a {self.type} takes no {extra[0]}")
        if self.unit and len(given) > 1:
            raise ValueError("an epoch number is already an instant, so unit takes no format or time zone")
        if self.timezone and self.timezone_field:
            raise ValueError("give timezone or timezone_field, not both")
        if self.type == "date" and self.format and TimeFormat(self.format).has_time:
            raise ValueError("the format has a time of day, so the type must be 'timestamp'")


def _read_computed_field(definition: object) -> None:
    if isinstance(definition, Mapping):
        Cast(**{str(key): value for key, value in definition.items()})
    elif isinstance(definition, str):
        verify_fragment(plain_text(definition))
    else:
        raise ValueError(f"{brief(definition)} is neither a SQL expression nor a cast")


def _read_parameter(value: object) -> None:
    values = value if isinstance(value, list | tuple) else [value]
    if not values:
        raise ValueError("an empty list cannot be written in SQL")
    for each in values:
        read_scalar(each)
        if isinstance(each, str):
            refuse_template(each)


def _read_window(value: object) -> None:
    if isinstance(value, list | tuple) and len(value) == 2:
        for end in value:
            read_moment(end)
    elif isinstance(value, str) and "/" in value:
        raise ValueError(f"{brief(value)} is not a duration; give a start and an end as a pair: [start, end]")
    elif not read_span(value):
        raise ValueError("a window of zero length holds no rows")


def _verify_export_path(path: object) -> object:
    if not str(path).lower().endswith(EXPORT_SUFFIXES):
        raise ValueError(f"the file's name must end in one of {', '.join(EXPORT_SUFFIXES)}")
    return path


ExportPath = Annotated[Any, AfterValidator(_verify_export_path)]


class Options(Arguments):
    table: Name | None = None
    query: SqlText | None = None
    filter: SqlText | None = None
    parameters: Mapping[str, Annotated[Any, read_by(_read_parameter, json=Any)]] | None = None
    timezone: Zone = "UTC"
    now: Moment | None = None
    computed_fields: Mapping[Name, Annotated[Any, read_by(_read_computed_field, json=Any)]] | None = None
    key_columns: Names | None = None
    source_columns: Names | None = None
    masked_fields: Names | None = None
    max_record_anomalies: Annotated[int, Field(ge=0)] = 100
    file_options: Mapping[str, Any] | None = None
    anomalies_path: ExportPath | None = None
    window_field: Name | None = None
    window: Annotated[Any, read_by(_read_window, json=Any)] | None = None

    def verify(self) -> None:
        if self.table is not None and self.query is not None:
            raise ValueError("give table or query, not both")
        if self.window is not None and self.window_field is None:
            raise ValueError("window needs window_field, the column that says when a row belongs")


class OptionArguments(TypedDict, total=False):
    """``Options`` as keyword arguments, for type checkers."""

    table: str | None
    query: str | None
    filter: str | None
    parameters: Mapping[str, str | float | Decimal | date | Sequence[Any] | None] | None
    timezone: str
    now: datetime | date | str | None
    computed_fields: Mapping[str, str | Mapping[str, str]] | None
    key_columns: Sequence[str] | None
    source_columns: Sequence[str] | None
    masked_fields: Sequence[str] | None
    max_record_anomalies: int
    file_options: Mapping[str, Any] | None
    anomalies_path: str | PathLike[str] | Any
    window_field: str | None
    window: tuple[datetime | date | str, datetime | date | str] | timedelta | str | None
