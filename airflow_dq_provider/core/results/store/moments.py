"""A time that a person gives either outright or as a distance from now."""

from contextlib import suppress
from datetime import datetime
from reprlib import repr as brief
from typing import Literal
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import read_duration
from airflow_dq_provider.core.basics.times import read_instant
from airflow_dq_provider.core.config.arguments import attempt


def time_from_now(value: object, now: datetime, *, direction: Literal[1, -1]) -> datetime:
    """A date or a time with no offset is in UTC."""
    with suppress(ValueError):
        return read_instant(value, ZoneInfo("UTC"))
    with suppress(ValueError, OverflowError):
        return now + direction * read_duration(value)
    raise ValueError(f"{brief(value)} is not a time such as '2025-12-01T06:00Z' or a duration such as '3d'")


def is_duration(value: object) -> bool:
    return attempt(read_duration, value) is not None
