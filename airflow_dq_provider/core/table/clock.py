"""The two instants that a run measures from."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Clock:
    now: datetime
    """Where the future begins: the real clock, unless the user has fixed it."""
    as_of: datetime
    """What ages are measured from. With a window it is the window's end, so a rerun gives the same age."""
    read_again: Callable[[], datetime] | None = None
    """Reads the real clock, where a statement may see rows that landed after ``now`` was read."""
