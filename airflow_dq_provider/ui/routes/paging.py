"""Long lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query

from airflow_dq_provider.ui.health import TaskHealth
from airflow_dq_provider.ui.results import Results

TASKS_ON_A_PAGE = 25

PageNumber = Annotated[int, Query(alias="page", ge=1)]
RunCount = Annotated[int, Query(ge=1, le=200)]
T = TypeVar("T")


@dataclass(frozen=True)
class Paged(Generic[T]):
    shown: Sequence[T]
    number: int
    last_number: int


def paged(whole: Sequence[T], number: int, size: int) -> Paged[T]:
    last_number = max(ceil(len(whole) / size), 1)
    number = min(number, last_number)
    return Paged(whole[(number - 1) * size : number * size], number, last_number)


def plotted(tasks: Sequence[TaskHealth], results: Results, number: int, runs: int) -> dict[str, Any]:
    """What a template needs to plot one page of these tasks."""
    part = paged(tasks, number, TASKS_ON_A_PAGE)
    timelines = results.history([task.timeline.latest for task in part.shown], runs)
    return {"tasks": part, "timelines": timelines, "runs": runs, "results": results}
