"""One partner's missing rows are seen, whatever the figure is held to."""

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.rules import IsCreditCard, Metric, RowCount, Sum
from tests.core.rules.days import Days

LIMITS = {"fixed": {"min": 8}, "drift": {"change": "percent", "min": -25}, "learned": {"limits": "learned"}}
each_kind = pytest.mark.parametrize("limits", LIMITS.values(), ids=LIMITS)
each_past = pytest.mark.parametrize("window", [True, False], ids=["window", "history"])


def after_a_good_week(small, limits, window, results=None):
    days = Days({"big": [500] * (7 + len(small)), "small": [10] * 7 + small}, results)
    check = RowCount(group_by="partner", **limits)
    assert {days.run(day, check, window=window).status for day in range(7)} == {"passed"}
    return days, check


def failing(result):
    return [(group["key"]["partner"], group["observed"]) for group in result.groups["worst"]]


@each_kind
@each_past
def test_a_partner_with_few_rows_or_none_fails_until_it_is_back(limits, window):
    days, check = after_a_good_week([2, 0, 0, 10], limits, window)
    results = [days.run(day, check, window=window) for day in range(7, 11)]
    assert list(map(failing, results)) == [[("small", 2)], [("small", 0)], [("small", 0)], []]
    assert "1 of 2 groups by partner are out of range for the row count: partner = small (no rows)" in (
        results[1].message
    )


@each_kind
@each_past
def test_a_partner_that_stays_away_never_recovers_by_itself(limits, window):
    days, check = after_a_good_week([0] * 80, limits, window)
    assert {days.run(day, check, window=window).status for day in (7, 8, 9, 20, 70, 71, 72, 73)} == {"failed"}


@each_kind
@each_past
def test_a_partner_that_has_left_can_be_accepted(limits, window, tmp_path):
    days, check = after_a_good_week([0, 0, 0], limits, window, tmp_path / "results.db")
    assert days.run(7, check, window=window).status == "failed"
    days.accept()
    assert [days.run(day, check, window=window).groups["total"] for day in (8, 9)] == [1, 1]


@each_kind
def test_baseline_since_forgets_a_partner_that_has_left(limits):
    days, check = after_a_good_week([0, 0], limits, window=True)
    assert days.run(7, check).status == "failed"
    assert (
        days.run(8, RowCount(group_by="partner", baseline_since=days.start(7), **limits)).status == "passed"
    )


@pytest.mark.parametrize(
    ("check", "status"),
    [
        (RowCount(group_by="partner", min=1), "failed"),
        (RowCount(group_by="partner", min=1, on_empty="pass"), "passed"),
        (Sum(field="amount", group_by="partner", max=100), "passed"),
        (Metric(expression="COUNT(*)", group_by="partner", min=1), "failed"),
    ],
)
def test_a_first_run_finds_the_missing_partner_in_the_table(check, status):
    assert Days({"a": [5, 5, 5], "b": [5, 0, 0]}).run(2, check).status == status


def test_a_new_partner_is_not_judged_and_the_note_says_so():
    result = Days({"a": [50] * 29, "new": [0] * 28 + [7]}).run(
        28, RowCount(limits="learned", group_by="partner")
    )
    assert (result.status, result.unjudged) == ("passed", False)
    assert result.note.endswith("(1 of 2 groups)")


@pytest.mark.parametrize(
    ("query", "check", "error"),
    [
        ("SELECT range AS k FROM range(10001)", RowCount(group_by="k", max=1), "more than 10,000 groups"),
        ("SELECT range AS k FROM range(1001)", RowCount(group_by="k", min=1), "can follow 1,000"),
        ("SELECT repeat('x', 5000) || range AS k FROM range(2)", RowCount(group_by="k", min=1), "too long"),
    ],
)
def test_groups_that_cannot_be_followed_are_an_error(duck, query, check, error):
    assert error in evaluate(duck.source, [check], query=query).checks[0].error


def test_a_masked_field_is_no_key(duck):
    checks = [RowCount(group_by="card", min=1), IsCreditCard(field="card")]
    report = evaluate(duck.source, checks, query="SELECT '4111111111111111' AS card")
    assert "is masked" in report.checks[0].error


def test_a_partner_that_sent_once_is_not_missed():
    days, check = Days({"a": [50] * 30, "once": [0, 1]}), RowCount(limits="learned", group_by="partner")
    assert {days.run(day, check).status for day in range(1, 16)} == {"passed"}
