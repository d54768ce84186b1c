"""Asking object storage for many things at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from airflow_dq_provider.core.files.locations import Location

T = TypeVar("T")
R = TypeVar("R")
_AT_ONCE = 16


def map_requests(location: Location, request: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """``map``, in threads where the location is remote and each call is mostly waiting."""
    if location.file_system is None or len(items) < 2:
        return [request(item) for item in items]
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return list(pool.map(request, items))
