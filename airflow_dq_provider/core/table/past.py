"""What a rule may ask about its own earlier runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol


@dataclass(frozen=True)
class Point:
    """What the check's result was in one earlier run. The values are as its summary holds them."""

    time: datetime
    """The run's place in order: its logical date, or else when it was evaluated."""
    status: str
    observed: object
    baseline: object
    figures: Sequence[Mapping[str, Any]] = ()
    """With ``group_by``, the summary's ``groups.figures``."""
    group_by: Sequence[str] = ()
    """The columns whose values are the keys of those figures."""
    on_holiday: bool = False


@dataclass(frozen=True)
class AcceptedRuns:
    """The times of the first and the last run of an incident that a person has accepted as a new level."""

    first: datetime
    last: datetime


class Past(Protocol):
    """One check's past, up to the present run."""

    @property
    def time(self) -> datetime | None:
        """The present run's place in order. None without a scheduler, where it is the run's ``now``."""

    @property
    def accepted(self) -> AcceptedRuns | None:
        """The latest that had begun by the present run."""

    def times(self) -> Iterable[datetime]:
        """When the earlier runs were, newest first, read on demand."""

    def points(
        self, since: datetime | None = None, wanted: Callable[[datetime], bool] | None = None
    ) -> Iterable[Point]:
        """One for each earlier run from ``since`` on, whatever its status, newest first, read on demand.

        :param wanted: is asked about each run's time, newest first, so that other runs need not be read.
        """


class NoPast:
    """That of a table which is no check's own view."""

    time = accepted = None

    def times(self) -> Iterable[datetime]:
        return ()

    def points(self, since: datetime | None = None, wanted: object = None) -> Iterable[Point]:
        return ()
