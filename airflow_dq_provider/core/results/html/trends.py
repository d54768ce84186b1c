"""Turns a DAG's summaries into one small plot a check."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from airflow_dq_provider.core.results.html import formats

Check = Mapping[str, Any]


@dataclass(frozen=True)
class Run:
    run_id: str
    time: str


@dataclass(frozen=True)
class Point:
    """`x` and `y` run from 0 to 100, from the top left corner."""

    run: Run
    status: str
    label: str
    x: float
    y: float | None


@dataclass(frozen=True)
class Plot:
    name: str
    quantity: str
    points: list[Point]
    top: str
    bottom: str
    threshold: float | None

    @property
    def status(self) -> str:
        return self.points[-1].status


@dataclass
class TaskTrend:
    task_id: str
    map_index: int
    source: str = ""
    results: dict[str, dict[Run, Check]] = field(default_factory=dict)

    def add(self, run: Run, summary: Mapping[str, Any]) -> None:
        """Take in one run's summary, newest first. Its rows are not kept."""
        self.source = self.source or summary["source"]
        for check in summary["checks"]:
            self.results.setdefault(check["name"], {})[run] = {**check, "record_anomalies": []}

    def plots(self, runs: Sequence[Run]) -> list[Plot]:
        return [_plot(name, results, runs) for name, results in self.results.items()]


def _plot(name: str, results: Mapping[Run, Check], runs: Sequence[Run]) -> Plot:
    """The violation rate, or the observed number for a check that counts no rows."""
    checks = {run: results[run] for run in runs if run in results}
    is_rate = any(check["violations"] is not None for check in checks.values())
    values = {run: _rate(check) if is_rate else _observed(check) for run, check in checks.items()}
    latest = list(checks.values())[-1]
    # With groups, the coverage bounds each group's rate and not the overall one that is plotted.
    allowed = 100 * (1 - latest["coverage"]) if is_rate and not latest.get("groups") else 0
    low, high = _scale([*values.values(), allowed])

    def height(value: float) -> float:
        return round(100 * (high - value) / (high - low), 2)

    points = [
        Point(
            run,
            check["status"],
            _label(check),
            x=round(100 * (runs.index(run) + 0.5) / len(runs), 2),
            y=None if (value := values[run]) is None else height(value),
        )
        for run, check in checks.items()
    ]
    threshold = height(allowed) if allowed else None
    if is_rate:
        return Plot(name, "violation rate", points, f"{formats.tick(high)}%", "0%", threshold)
    if any(value is not None for value in values.values()):
        return Plot(name, "observed", points, formats.tick(high), formats.tick(low), threshold)
    return Plot(name, "status only", points, "", "", threshold)


def _scale(values: Iterable[float | None]) -> tuple[float, float]:
    known = [0, *(value for value in values if value is not None)]
    return (min(known), max(known)) if any(known) else (0, 1)


def _rate(check: Check) -> float | None:
    if not check["evaluated"] or check["violations"] is None:
        return None
    return float(100 * check["violations"] / check["evaluated"])


def _observed(check: Check) -> float | None:
    value = check.get("observed")
    return value if isinstance(value, int | float) else None


def _label(check: Check) -> str:
    if _rate(check) is not None:
        violations, evaluated = check["violations"], check["evaluated"]
        return f"{formats.rate(violations, evaluated)} ({violations:,} of {evaluated:,})"
    return "" if check.get("observed") is None else formats.measure(check["observed"])
