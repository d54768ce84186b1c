"""A column seen as times, numbers or text: how to compare it, and how to show it."""

from airflow_dq_provider.core.table.values.base import MASK, Cell, Values
from airflow_dq_provider.core.table.values.durations import Durations
from airflow_dq_provider.core.table.values.numbers import Numbers
from airflow_dq_provider.core.table.values.others import Booleans, Documents, Texts, Uuids
from airflow_dq_provider.core.table.values.times import Times
from airflow_dq_provider.core.table.values.views import (
    as_numbers,
    as_text,
    as_times,
    as_values,
    text_as_number,
)

__all__ = [
    "MASK",
    "Booleans",
    "Cell",
    "Documents",
    "Durations",
    "Numbers",
    "Texts",
    "Times",
    "Uuids",
    "Values",
    "as_numbers",
    "as_text",
    "as_times",
    "as_values",
    "text_as_number",
]
