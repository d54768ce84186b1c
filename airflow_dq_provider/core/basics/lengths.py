"""The values of a column of durations. Unlike a span, one can be negative."""

import re
from datetime import timedelta

from airflow_dq_provider.core.basics.spans import format_duration, read_duration


def read_length(value: object) -> timedelta:
    """A duration, with a minus sign or not. It may also be spelt as SQL does: ``1 day 02:30:00``."""
    if isinstance(value, timedelta):
        return value
    if not isinstance(value, str):
        return read_duration(value)
    short = re.sub(r"\b(\d+):(\d\d):(\d\d(\.\d+)?)$", r"\1h \2m \3s", value.removeprefix("-"))
    length = read_duration(re.sub(r"\b(week|day|hour|minute|second)s?\b", lambda unit: unit[0][0], short))
    return -length if value.startswith("-") else length


def format_length(length: timedelta) -> str:
    return f"-{format_duration(length)}" if length < timedelta() else format_duration(length)
