"""One small plot for each check of a timeline. Positions are percentages, from the top left corner."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from airflow_dq_provider.core.results.html import formats
from airflow_dq_provider.core.results.store.views import Result, Run
from airflow_dq_provider.ui.health import WORST_FIRST

_DATES_ON_THE_AXIS = 4
_ORDER = (*WORST_FIRST, "removed")


class Reading(NamedTuple):
    """The number that is plotted, and the limits on it. An open end is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Point:
    run: Run
    status: str
    label: str
    x: float
    y: float | None


@dataclass(frozen=True)
class Box:
    x: float
    width: float
    y: float = 0
    height: float = 100


@dataclass(frozen=True)
class Plot:
    name: str
    status: str
    quantity: str
    points: list[Point]
    slot: float
    """The width that each run has."""
    top: str
    bottom: str
    band: list[Box]
    incidents: list[tuple[int, Box]]
    dates: list[tuple[float, str]]

    @property
    def lines(self) -> list[list[Point]]:
        """The line breaks at a run that gave no number."""
        stretches = groupby(self.points, key=lambda point: point.y is not None)
        return [list(points) for has_numbers, points in stretches if has_numbers]


def plots_of(runs: Sequence[Run]) -> list[Plot]:
    """Worst first. `runs` come oldest first."""
    results: dict[str, dict[int, Result]] = {}
    for index, run in enumerate(runs):
        for result in run.results:
            results.setdefault(result.name, {})[index] = result
    plots = [_plot(name, by_index, runs) for name, by_index in results.items()]
    return sorted(plots, key=lambda plot: _ORDER.index(plot.status))


def _plot(name: str, results: dict[int, Result], runs: Sequence[Run]) -> Plot:
    slot = 100 / len(runs)
    quantity, unit, read = _quantity(list(results.values()))
    readings = {index: read(result, runs[index]) for index, result in results.items()}
    low, high = _scale(list(readings.values()), from_zero=read is not _observed)

    def height(value: float | None, open_end: float) -> float:
        return open_end if value is None else round(min(max(100 * (high - value) / (high - low), 0), 100), 2)

    # A run that broke counts against every check that the last verdict had.
    last_verdict = max(index for index, run in enumerate(runs) if run.results)
    is_removed = last_verdict not in results
    points = []
    for index, run in enumerate(runs):
        x = round(slot * (index + 0.5), 2)
        if result := results.get(index):
            value = readings[index].value
            y = None if value is None else height(value, 0)
            points.append(Point(run, result.status, figures(result) or result.message or "", x, y))
        elif not run.results and not (is_removed and index > max(results)):
            points.append(Point(run, run.status, run.error or "", x, None))

    band = []
    for index, reading in readings.items():
        if reading.low is not None or reading.high is not None:
            top, bottom = height(reading.high, 0), height(reading.low, 100)
            band.append(Box(slot * index, slot, top, bottom - top))

    has_numbers = any(point.y is not None for point in points)
    return Plot(
        name=name,
        status="removed" if is_removed else points[-1].status,
        quantity=quantity if has_numbers else "status only",
        points=points,
        slot=slot,
        top=formats.tick(high, high - low) + unit if has_numbers else "",
        bottom=formats.tick(low, high - low) + unit if has_numbers else "",
        band=band if has_numbers else [],
        incidents=_incidents(results, slot),
        dates=_dates(runs, slot),
    )


def _quantity(results: Sequence[Result]) -> tuple[str, str, Callable[[Result, Run], Reading]]:
    """Its name, its unit, and how it is read from a result."""
    if any(result.violations is not None for result in results):
        return "violation rate", "%", _violation_rate
    if any(result.grouped for result in results):
        return "groups that fail", "%", _share_of_groups
    if results[-1].rule == "freshness":
        return "hours since the newest row", "", _age
    return "observed", "", _observed


def _violation_rate(result: Result, run: Run) -> Reading:
    if not result.evaluated or result.violations is None:
        return Reading()
    rate = 100 * result.violations / result.evaluated
    # With groups, the coverage bounds each group's rate and not the overall one.
    if result.grouped or result.coverage in (None, 1):
        return Reading(rate)
    return Reading(rate, high=round(100 - 100 * (result.coverage or 0), 10))


def _share_of_groups(result: Result, run: Run) -> Reading:
    return Reading(100 * (result.groups_failed or 0) / result.groups_total if result.groups_total else None)


def _age(result: Result, run: Run) -> Reading:
    with suppress(TypeError, ValueError):  # No time was observed, or a date, which has no hour.
        newest = datetime.fromisoformat(result.observed)
        return Reading(((run.evaluated_at or run.time) - newest) / timedelta(hours=1))
    return Reading()


def _observed(result: Result, run: Run) -> Reading:
    return Reading(*map(_number, (result.observed, result.expected_min, result.expected_max)))


def _number(value: object) -> float | None:
    """A summary holds as text the numbers that JSON cannot hold exactly."""
    with suppress(ValueError):
        if isinstance(value, int | float | str) and abs(number := float(value)) < 1e300:
            return number
    return None


def _scale(readings: Sequence[Reading], *, from_zero: bool) -> tuple[float, float]:
    """Holds every value, and each limit that is near enough not to flatten them."""
    values = [reading.value for reading in readings if reading.value is not None]
    limits = [limit for reading in readings for limit in (reading.low, reading.high) if limit is not None]
    reach = 5 * max(map(abs, values), default=0)
    values += [limit for limit in limits if abs(limit) <= reach or not reach]
    if from_zero or len(set(values)) < 2:
        values.append(0)
    return (min(values), max(values)) if any(values) else (0, 1)


def figures(result: Result) -> str:
    """What the check counted or observed, in a few words."""
    if result.evaluated and result.violations is not None:
        rate = formats.rate(result.violations, result.evaluated)
        return f"{rate} ({result.violations:,} of {result.evaluated:,})"
    if result.groups_total:
        return f"{result.groups_failed or 0:,} of {formats.count(result.groups_total, 'group')}"
    if result.observed is None:
        return ""
    if result.expected_min is None and result.expected_max is None:
        return formats.measure(result.observed)
    expected = formats.limits(result.expected_min, result.expected_max)
    return f"{formats.measure(result.observed)}, expected {expected}"


def _incidents(results: dict[int, Result], slot: float) -> list[tuple[int, Box]]:
    """Each reaches from its first failure to its last."""
    failures: dict[int, list[int]] = {}
    for index, result in results.items():
        if result.incident_id is not None and result.status in ("failed", "warned"):
            failures.setdefault(result.incident_id, []).append(index)
    return [(incident, Box(slot * at[0], slot * (at[-1] - at[0] + 1))) for incident, at in failures.items()]


def _dates(runs: Sequence[Run], slot: float) -> list[tuple[float, str]]:
    """The first run, the last, and some between them."""
    span = runs[-1].time - runs[0].time
    if span > timedelta(days=300):
        spelling = "%Y-%m-%d"
    elif span >= timedelta(days=_DATES_ON_THE_AXIS):
        spelling = "%d %b"
    else:
        spelling = "%d %b %H:%M"
    gaps = _DATES_ON_THE_AXIS - 1 if spelling == "%d %b" else 2
    indexes = sorted({round(step * (len(runs) - 1) / gaps) for step in range(gaps + 1)})
    return [(round(slot * (at + 0.5), 2), runs[at].time.astimezone(UTC).strftime(spelling)) for at in indexes]
