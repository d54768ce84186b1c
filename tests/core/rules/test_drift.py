"""Runs one after another, each with the summaries of those before it."""

import pytest

from airflow_dq_provider.core.rules import DistinctCount, Metric, RowCount, Sum
from tests.core.rules.days import Days

WITHIN_25 = {"change": "percent", "min": -25, "max": 25}


def verdicts(check, counts):
    """A letter for each day: P for passed, F for failed."""
    days = Days({"a": counts})
    return "".join(days.run(day, check).status[0].upper() for day in range(len(counts)))


@pytest.mark.parametrize("lookback", [1, 7])
@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        pytest.param([50, 100, 100, 100, 100, 50], "PFFPPF", id="the first run was a part load"),
        pytest.param([200, 100, 100, 100, 100, 200], "PFFPPF", id="the first run was a double load"),
        pytest.param([100, 50, 100, 100], "PFPP", id="the second run was a part load"),
        pytest.param([100, 100, 50, 50, 50, 50, 100], "PPFFFFP", id="a lasting fault"),
        pytest.param([100, 1, 1, 1, 1, 100], "PFFFFP", id="a collapse after the first run"),
        pytest.param([100, 20, 60, 30, 100], "PFFFP", id="later runs that disagree"),
    ],
)
def test_only_a_level_that_has_been_borne_out_is_a_baseline(counts, expected, lookback):
    assert verdicts(RowCount(**WITHIN_25, lookback=lookback), counts) == expected


@pytest.mark.parametrize("counts", [[100, 0, 100, 100], [0, 100, 100], [0, 0, 100, 100, 0, 0, 100]], ids=str)
@pytest.mark.parametrize("change", ["percent", "absolute"])
@pytest.mark.parametrize(
    ("rule", "arguments"),
    [
        (RowCount, {}),
        (DistinctCount, {"field": "id"}),
        (Sum, {"field": "amount"}),
        (Metric, {"expression": "COUNT(*)"}),
    ],
)
def test_no_rows_are_no_baseline(rule, arguments, change, counts):
    check = rule(**arguments, change=change, min=-25, max=25, on_empty="pass")
    assert verdicts(check, [*counts, 50]) == "P" * len(counts) + "F"


def test_a_first_run_on_an_empty_table_is_no_baseline():
    days = Days({"a": [0, 100, 100, 50]})
    check = RowCount(change="absolute", min=-25, max=25)
    assert [days.run(day, check, window=False).status for day in range(4)] == ["passed"] * 3 + ["failed"]


def test_a_figure_that_is_rightly_zero_is_a_baseline_for_an_absolute_change():
    check = Metric(expression="SUM(CASE WHEN day > '2025-01-07' THEN 1 ELSE 0 END)", change="absolute", max=5)
    assert verdicts(check, [10, 10, 10]) == "PPF"


def test_baseline_since_starts_from_the_run_that_failed():
    days = Days({"a": [100, 100, 50, 10, 50]})
    for day in range(3):
        days.run(day, RowCount(**WITHIN_25))
    accepted = RowCount(**WITHIN_25, baseline_since=days.start(3))
    assert [(each.status, each.baseline) for each in (days.run(3, accepted), days.run(4, accepted))] == [
        ("failed", 50),
        ("passed", 50),
    ]


@pytest.mark.parametrize(
    ("bounds", "low", "high"),
    [
        ({"min": 3}, 3, None),
        ({"value": 200, "tolerance": "1%"}, 198, 202),
        (WITHIN_25, 75, 125),
        ({"change": "absolute", "max": 5}, None, 105),
    ],
)
def test_the_summary_has_the_range_in_the_figures_own_unit(bounds, low, high):
    days = Days({"a": [100, 100]})
    days.run(0, RowCount(**bounds))
    assert days.run(1, RowCount(**bounds)).expected == {"min": low, "max": high}
