from dataclasses import replace

import pytest

from airflow_dq_provider.ui.outcomes import Pushed, outcome_of
from airflow_dq_provider.ui.timelines import line_up
from tests.core.results.html.summaries import check
from tests.ui.runs import instance_on, report_on, run_on

PASSED = check(status="passed")


def gap_on(day, index=-1):
    return replace(run_on(day, index=index, source="as declared"), series="unknown")


def statuses(runs, gaps=(), instances=()):
    """Those of each current timeline, by its task's name."""
    timelines = line_up(runs, gaps, instances).values()
    return {each.task: [run.status for run in each.runs] for each in timelines if each.is_current}


def items_on(day, *names):
    return [run_on(day, PASSED, item=name, index=index) for index, name in enumerate(names)]


def test_a_task_that_left_nothing_could_not_run_on_the_table_that_it_checked_before():
    [timeline] = line_up([run_on(1, PASSED)], [gap_on(0), gap_on(2)], [instance_on(2, "failed")]).values()

    assert [run.status for run in timeline.runs] == ["error", "passed", "error"]
    assert timeline.latest.source == "sales.orders"
    assert timeline.checked_at == instance_on(2).ended_at


def test_a_later_try_that_died_replaces_the_stored_verdict():
    assert statuses([run_on(0, PASSED)], [gap_on(0)]) == {"orders": ["error"]}


def test_items_keep_their_own_runs_and_one_that_left_the_list_is_not_current():
    runs = [*items_on(0, "a", "b", "c"), *items_on(1, "c", "a")]

    assert statuses(runs, instances=[instance_on(1)]) == dict.fromkeys(
        ["orders [a]", "orders [c]"], ["passed"] * 2
    )


def test_no_item_is_dropped_while_the_run_goes_on():
    runs = [*items_on(0, "a", "b"), *items_on(1, "a")]

    assert len(statuses(runs, instances=[instance_on(1, run_has_ended=False)])) == 2


def test_an_instance_that_died_counts_against_the_item_that_is_missing():
    runs = [*items_on(0, "a", "b", "gone"), *items_on(1, "a", "b"), *items_on(2, "b")]

    assert statuses(runs, [gap_on(2, index=1), gap_on(3)]) == {
        "orders [a]": ["passed", "passed", "error", "error"],
        "orders [b]": ["passed", "passed", "passed", "error"],
    }


FAILED_LOOK = {"summary": report_on(0, check())}


@pytest.mark.parametrize(
    ("state", "pushed", "status", "shows_report", "remark"),
    [
        ("failed", FAILED_LOOK, "failed", True, ""),
        ("success", FAILED_LOOK, "failed", True, ""),
        ("up_for_retry", FAILED_LOOK, "failed", True, "try the task again"),
        (None, FAILED_LOOK, "waiting", False, "has not started"),
        ("running", FAILED_LOOK, "waiting", False, "are running"),
        ("running", {**FAILED_LOOK, "waiting_for": "Too old"}, "waiting", True, "Too old"),
        ("up_for_reschedule", {"waiting_for": "No table"}, "waiting", False, "No table"),
        ("deferred", FAILED_LOOK, "waiting", True, "look again"),
        ("failed", {"broken_run": report_on(0)}, "error", True, ""),
        ("failed", {"error": "Could not connect"}, "error", False, "Could not connect"),
        ("failed", {}, "error", False, "Its log has the cause"),
        ("upstream_failed", {"summary": report_on(0, PASSED)}, "error", False, "upstream"),
        ("success", {}, "unchecked", False, "left no summary"),
        ("skipped", {}, "unchecked", False, "skipped"),
    ],
)
def test_the_instances_state_decides_what_its_xcom_means(state, pushed, status, shows_report, remark):
    outcome = outcome_of(instance_on(0, state), Pushed(**pushed))

    assert (outcome.status, outcome.report is not None) == (status, shows_report)
    assert remark in (outcome.remark or "")
