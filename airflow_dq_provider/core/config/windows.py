"""The span of time whose rows a run checks. Its days, weeks and months are those of the calendar."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import Span, read_span
from airflow_dq_provider.core.basics.times import format_instant, read_instant
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError


@dataclass(frozen=True)
class Window:
    """From ``start``, included, to ``end``, excluded."""

    field: str
    start: datetime
    end: datetime
    zone: ZoneInfo

    def __str__(self) -> str:
        return f"{self.field} from {format_instant(self.start)} to {format_instant(self.end)}"

    def to_dict(self) -> dict[str, str]:
        return {"field": self.field, "start": format_instant(self.start), "end": format_instant(self.end)}

    def earlier(self, count: int) -> list["Window"]:
        """So many windows of the same length, back from this one's start."""
        span = Span.between(self.start, self.end, self.zone)
        edges = [self.start, *(span.before(self.start, self.zone, times) for times in range(1, count + 1))]
        return [replace(self, start=start, end=end) for end, start in pairwise(edges)]


def window_of(options: Options, now: Callable[[], datetime]) -> Window | None:
    """A window that is given by its length ends at ``now``, unless the options fix the clock."""
    if options.window_field is None:
        return None
    if options.window is None:
        raise ConfigurationError("window_field needs window: a start and an end, or a duration")
    zone = ZoneInfo(options.timezone)
    try:
        if isinstance(options.window, list | tuple):
            start, end = (read_instant(each, zone) for each in options.window)
        else:
            end = now() if options.now is None else read_instant(options.now, zone)
            start = read_span(options.window).before(end, zone)
    except OverflowError:
        raise ConfigurationError("now or window reaches outside the years 1 to 9999") from None
    window = Window(options.window_field, start, end, zone)
    if start >= end:
        raise ConfigurationError(f"The window, {window}, has no length")
    return window
