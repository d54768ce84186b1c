"""Judge each day of each series as it is, and again with 30% taken off. Print both rates as Markdown."""

from collections.abc import Callable
from functools import partial
from statistics import mean, stdev

from airflow_dq_provider.core.rules.support.learning import WEEK, Learner
from airflow_dq_provider.core.rules.support.seasons import CYCLES
from benchmarks.limits.series import Series, families
from benchmarks.results import markdown

FIRST_JUDGED = 4 * WEEK
DROPPED = 0.7

Limits = Callable[[Series, set[int]], tuple[float, float]]
"""From the earlier figures, newest first, and the ages of those that raised an alarm."""


def learned(
    earlier: Series, alarms: set[int], *, knows_alarms: bool = False, **tuning
) -> tuple[float, float]:
    learner = Learner(counts=isinstance(earlier[0], int), **tuning)
    figures = dict(enumerate(earlier, 1))
    forecast = learner.forecast(learner.leaving_out(figures, alarms) if knows_alarms else figures)
    return forecast.low, forecast.high


def after_an_incident(earlier: Series, alarms: set[int]) -> tuple[float, float]:
    days = min(2 * WEEK, len(earlier) // 4)
    return learned([_dropped(figure) for figure in earlier[:days]] + earlier[days:], alarms)


def z_score(earlier: Series, _: set[int]) -> tuple[float, float]:
    peers = earlier[WEEK - 1 :: WEEK]
    return mean(peers) - 3 * stdev(peers), mean(peers) + 3 * stdev(peers)


METHODS: dict[str, Limits] = {
    "From windows": learned,
    "From history": partial(learned, knows_alarms=True),
    "Same-weekday z-score": z_score,
    "After two bad weeks": after_an_incident,
    "`low`": partial(learned, sensitivity="low"),
    "`high`": partial(learned, sensitivity="high"),
}


def rates(family: list[Series], limits: Limits) -> str:
    alarms, catches = [], []
    for series in family:
        alarmed: list[int] = []
        for day in range(FIRST_JUDGED, len(series)):
            earlier = series[:day][::-1][: CYCLES * WEEK]
            low, high = limits(earlier, {day - each for each in alarmed})
            alarms.append(not low <= series[day] <= high)
            if alarms[-1]:
                alarmed.append(day)
            if series[day]:
                catches.append(_dropped(series[day]) < low)
    return f"{mean(alarms):.1%} / {mean(catches):.1%}"


def _dropped(figure: float) -> float:
    return round(figure * DROPPED) if isinstance(figure, int) else figure * DROPPED


print("Alarms on untouched days / drops of 30% that are caught\n")
for index, (title, family) in enumerate(families()):
    row = {"Series": f"{title} ({len(family)})"} | {
        name: rates(family, each) for name, each in METHODS.items()
    }
    print(markdown(row, with_header=index == 0), flush=True)
