"""Learned limits as a user meets them: from the table's earlier windows, and from earlier runs."""

from datetime import timedelta

import pytest

from airflow_dq_provider.core import evaluate, explain
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Metric, RowCount, Sum
from tests.core.rules.days import Days

WEEK = [100, 100, 100, 100, 100, 40, 0]
LEARNED = RowCount(limits="learned")


def judged(counts, check=LEARNED, day=None):
    return Days({"a": counts}).run(len(counts) - 1 if day is None else day, check)


def test_the_first_run_knows_the_range_and_says_it():
    result = judged([*WEEK * 4, 70])
    assert result.message.startswith(
        "For the table, the row count is 70, which is below the expected range of 78 to 128 [window:"
    )
    assert (result.observed, result.baseline, result.expected) == (70, 100, {"min": 78, "max": 128})


def test_it_takes_one_statement():
    window = {"window_field": "day", "window": ("2025-01-06", "2025-01-07")}
    assert len(explain(Days({"a": WEEK}).connection, [LEARNED], table="orders", **window)) == 1


@pytest.mark.parametrize(
    "check",
    [
        LEARNED,
        Sum(field="amount", limits="learned"),
        Metric(field="amount", aggregate="avg", limits="learned"),
    ],
    ids=["count", "sum", "avg"],
)
def test_no_rows_pass_on_a_sunday_and_fail_on_a_monday(check):
    days = Days({"a": [*WEEK * 4, 0]})
    assert [days.run(day, check).status for day in (26, 27, 28)] == ["passed", "passed", "failed"]


@pytest.mark.parametrize("weeks", [1, 5, 7, 9])
def test_an_outage_never_becomes_usual(weeks):
    assert judged([*WEEK * 8, *[0] * 7 * weeks, 0]).status == "failed"


def test_later_rows_do_not_count():
    assert judged([*WEEK * 4, *[500] * 60], day=28).status == "failed"


@pytest.mark.parametrize(
    ("direction", "statuses", "expected"),
    [("drop", ["failed", "passed"], (78, None)), ("spike", ["passed", "failed"], (None, 128))],
)
def test_a_direction_leaves_the_other_end_open(direction, statuses, expected):
    results = [
        judged([*WEEK * 4, rows], RowCount(limits="learned", direction=direction)) for rows in (10, 900)
    ]
    assert [each.status for each in results] == statuses
    assert tuple(results[0].expected.values()) == expected


def test_a_holiday_is_neither_judged_nor_learned_from():
    days = Days({"a": [*WEEK * 3, *[0, *WEEK[1:]] * 5, 0]})
    check = RowCount(limits="learned", holidays=[days.start(day) for day in range(21, 56, 7)])
    holiday, workday = days.run(49, check), days.run(56, check)
    assert (holiday.status, holiday.note) == ("passed", "Not judged on a holiday")
    assert (workday.status, workday.baseline) == ("failed", 100)


def test_a_young_table_is_not_taken_for_one_that_was_empty():
    new, young = judged([100, 100, 100]), judged([*WEEK, 100, 100])
    assert (new.status, new.unjudged, new.note) == (
        "passed",
        True,
        "Still learning, so not judged: it needs 3 earlier weeks",
    )
    assert (young.status, young.baseline) == ("passed", 100)
    assert young.note.startswith("Still learning, so the range is wide")


def test_rows_that_there_have_never_been_are_a_spike():
    days = Days({"a": [10] * 30, "error": [*[0] * 29, 50]})
    check = RowCount(limits="learned", filter="partner = 'error'")
    assert [(each.status, each.baseline) for each in (days.run(28, check), days.run(29, check))] == [
        ("passed", 0),
        ("failed", 0),
    ]


def test_baseline_since_takes_a_new_level_and_keeps_the_week():
    days = Days({"a": [*WEEK * 4, 300, 300, 300, 300, 300, 120]})
    accepted = RowCount(limits="learned", baseline_since=days.start(28))
    assert days.run(33, LEARNED).status == "failed"
    assert (days.run(33, accepted).status, days.run(33, accepted).baseline) == ("passed", 120)


def test_with_no_window_it_learns_from_earlier_runs():
    counts = [*[100, 100, 100, 100, 100, 60, 60] * 3, *[30] * 14, 100]
    days = Days({"a": counts})
    results = [days.run(day, LEARNED, window=False) for day in range(len(counts))]
    assert [each.unjudged for each in results[:8]] == [True] * 7 + [False]
    assert ["Still learning" in (each.note or "") for each in results[:22]] == [True] * 21 + [False]
    assert [each.status for each in results] == ["passed"] * 21 + ["failed"] * 14 + ["passed"]


def test_an_empty_table_does_not_pass_while_it_is_learning():
    assert Days({"a": [0, 1]}).run(0, LEARNED, window=False).status == "failed"


def test_each_hour_has_its_own_range(duck):
    query = (
        "SELECT TIMESTAMP '2025-01-06' + INTERVAL (hour) HOUR AS landed"
        " FROM range(24 * 30) AS hours(hour), range(50) AS rows(n) WHERE n < 10 OR hour % 24 = 9"
    )

    def expected_at(hour):
        options = {"window_field": "landed", "window": timedelta(hours=1), "now": f"2025-02-03T{hour}:00Z"}
        return evaluate(duck.source, [LEARNED], query=query, **options).checks[0].baseline

    assert [expected_at(hour) for hour in ("09", "10", "11")] == [10, 50, 10]


@pytest.mark.parametrize("window", [True, False])
def test_a_level_that_is_accepted_on_an_incident_applies(tmp_path, window):
    days = Days({"a": [*[100] * 21, 50, 50, 100]}, results=tmp_path / "results.db")
    assert [days.run(day, LEARNED, window=window).status for day in range(22)][-1] == "failed"
    days.accept()
    assert [days.run(day, LEARNED, window=window).status for day in (22, 23)] == ["passed", "failed"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "or limits='learned'"),
        ({"limits": "learned", "min": 1}, "learned limits take no min"),
        ({"limits": "learned", "lookback": 3}, "go with change"),
        ({"min": 1, "direction": "drop"}, "go with limits='learned'"),
        ({"limits": "learned", "sensitivity": 3}, "'low', 'medium' or 'high'"),
        ({"limits": "learned", "holidays": ["Easter"]}, "is not a date"),
    ],
)
def test_arguments_that_contradict_one_another_are_refused(arguments, complaint):
    with pytest.raises(ConfigurationError, match=complaint):
        RowCount(**arguments)
