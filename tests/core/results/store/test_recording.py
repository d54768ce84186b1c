from dataclasses import replace
from datetime import timedelta
from itertools import islice

import pytest
import sqlalchemy as sa

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store import tables
from airflow_dq_provider.core.results.store.views import Run
from tests.core.results.store.conftest import plain_connection, select
from tests.core.results.store.runs import SERIES, check, day, record_days, run, stretches


def test_a_result_is_in_plain_columns(results, url):
    expected = {"min": 0.1, "max": None}
    results.record(
        run(1, check("failed", evaluated=2**40, violations=3, observed=1234.56789, expected=expected))
    )
    columns = "source, check_name, rule, status, evaluated, violations, observed, expected_min, expected_max"
    assert select(url, f"SELECT {columns} FROM dq_results") == [
        ("orders", "rowCount", "rowCount", "failed", 2**40, 3, 1234.56789, 0.1, None)
    ]
    [(time,)] = select(url, "SELECT run_time FROM dq_runs")
    assert str(time).startswith("2025-03-01 00:00:00")


def test_a_retry_leaves_one_result_and_so_does_one_that_breaks(results, url):
    counts = "SELECT status, try_number, (SELECT COUNT(*) FROM dq_results) FROM dq_runs"
    results.record(run(1, "failed", check("passed", "gone")))
    results.record(run(1, "passed", try_number=2))
    assert select(url, counts) == [("passed", 2, 1)]
    results.record(run(1, try_number=3))
    assert select(url, counts) == [("error", 3, 0)]
    assert results.run("shop", "day1", "check").error == "Could not connect"


def test_taking_in_stores_only_what_is_missing(results, url):
    results.record(run(1, "passed", try_number=2))
    results.record(run(2, "failed"))
    in_xcom = {"day1": (day(1), 2), "day2": (day(2), 2), "day3": (day(3), 1)}
    assert results.missing(SERIES, in_xcom) == ["day2", "day3"]
    for _ in range(2):
        for report in (run(1, "failed"), run(2, "passed", try_number=2), run(3, "warned")):
            results.take_in(report)
    assert results.missing(SERIES, in_xcom) == []
    assert select(url, "SELECT status FROM dq_results ORDER BY run_time") == [
        ("passed",),
        ("passed",),
        ("warned",),
    ]


def test_no_row_statement_or_parameter_is_stored(results, url):
    record = {"message": "secret cell", "fields": ["a"], "row": {"a": "secret cell"}}
    failed = check("failed", record_anomalies=[record], sql="WHERE t = 'secret'", definition={"a": "secret"})
    results.record(run(1, failed, parameters={"tenant": "secret"}, options={"query": "SELECT 'secret'"}))
    everything = str([select(url, f"SELECT * FROM {name}") for name in tables.metadata.tables])
    assert "rowCount is off" in everything
    assert "secret" not in everything


def test_awkward_values_come_back_as_they_went_in(results):
    figures = [2**70 + 1, "0.1000000000000000000001", "NaN", "2025-03-01T00:00:00Z", 1e308, 0, None]
    names = ["A", "a", "a ", "'; --", "名前😀", "x" * 70_000, "%s :b"]
    report = run(
        1, *(check("failed", name, observed=each) for name, each in zip(names, figures, strict=True))
    )
    results.record(report)
    stored = results.run("shop", "day1", "check")
    assert [(each.name, each.observed) for each in stored.results] == list(zip(names, figures, strict=True))
    direct = Run.of(report)
    assert [replace(each, incident_id=None) for each in stored.results] == direct.results
    assert replace(stored, results=direct.results, recorded_at=direct.recorded_at) == direct


def test_text_that_no_database_holds_is_escaped(results):
    results.record(run(1, check("failed", note="a\0b\udc80")))
    assert results.incidents()[0].message.endswith(r"a\x00b\udc80")


def test_runs_at_the_same_time_are_both_kept(results):
    first = run(1, "failed")
    results.record(first)
    results.record(run(1, "passed", run=replace(first.run, run_id="manual")))
    assert [mark.run_id for mark in results.overview()[0].recent] == ["day1", "manual"]


def test_a_run_id_that_is_used_again_moves_to_its_new_time(results):
    record_days(results, "passed", "failed")
    results.record(run(3, "passed", run=replace(run(3).run, run_id="day1")))
    assert [(mark.run_id, mark.time.day) for mark in results.overview()[0].recent] == [
        ("day2", 2),
        ("day1", 3),
    ]
    assert stretches(results) == [([2], 3)]


def test_outside_airflow_check_files_share_a_window_and_leave_each_others_incidents(results):
    results.record(run(1, check("failed", "a"), run=None))
    results.record(run(1, check("passed", "b"), run=None))
    assert results.overview()[0].latest.status == "failed"
    results.record(run(2, check("passed", "b"), run=None))
    assert [each.check_name for each in results.incidents()] == ["a"]
    results.record(run(1, check("passed", "a"), run=None))
    assert results.incidents() == []


def test_the_past_is_read_newest_first_across_pages(results):
    for number in range(1, 13):
        groups = {"by": ["k"], "total": 1, "failed": 0, "worst": [], "figures": [{"observed": number}]}
        results.record(run(number, check("passed", observed=number, groups=groups, fingerprint=f"f{number}")))
    results.record(run(13))
    past = results.past(SERIES)
    assert [point.observed for point in past.points("rowCount", day(12))] == list(range(11, 0, -1))
    assert [time.day for time in past.times(day(14))] == list(range(13, 0, -1))
    even = past.points("rowCount", day(12), since=day(8), wanted=lambda time: time.day % 2 == 0)
    assert [point.figures for point in even] == [[{"observed": 10}], [{"observed": 8}]]
    assert [(each.name, each.fingerprint) for each in past.known_checks()] == [("rowCount", "f12")]
    assert list(islice(results.past("other").points("rowCount", day(12)), 1)) == []


def test_deliveries_are_replaced_key_by_key(results):
    results.save_deliveries(SERIES, {"a": {"status": "failed"}, "A": {"n": 1}, "k" * 2000: {}})
    results.save_deliveries(SERIES, {"a": {"status": "passed"}, "k" * 2000: None})
    assert results.deliveries(SERIES) == {"a": {"status": "passed"}, "A": {"n": 1}}
    assert results.deliveries("other") == {}
    assert results.overview() == []


def test_pruning_keeps_what_is_current(results, url):
    record_days(results, "failed", "passed", "failed", "failed", "failed")
    results.record(run(1, "passed", task_id="monthly"))
    results.record(run(2, task_id="monthly"))
    results.acknowledge(1, by="ana")
    pruned = results.prune(day(5))
    assert (pruned.runs, pruned.incidents) == (3, 1)
    assert stretches(results) == [([3, 4, 5], None)]
    assert [[mark.time.day for mark in each.recent] for each in results.overview()] == [[2, 5], [1, 2]]
    assert select(url, "SELECT (SELECT COUNT(*) FROM dq_results), COUNT(*) FROM dq_actions") == [(3, 0)]

    assert results.missing(SERIES, {"day1": (day(1), 1)}) == []
    results.take_in(run(1, "failed"))
    results.record(run(6, "passed"))
    assert stretches(results) == [([3, 4, 5], 6)]
    results.prune("1d")
    results.record(run(7, "failed"))
    assert results.incidents()[0].id == 3, "a number is never given twice"


@pytest.mark.parametrize("server", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("3m", "'m' is minutes"),
        (timedelta(), "less than a day"),
        ("2999-01-01", "future"),
        ("90", "not a time"),
    ],
)
def test_pruning_refuses_what_would_remove_everything(results, before, cause):
    with pytest.raises(ConfigurationError, match=cause):
        results.prune(before)


def test_forgetting_a_series_leaves_the_others(results, url):
    for task_id in ("gone", "kept"):
        results.record(run(1, "failed", task_id=task_id))
    results.mute(1, "1d", by="ana", reason="going")
    results.forget(results.incident(1).series)
    assert [each.task_id for each in (*results.overview(), *results.incidents())] == ["kept", "kept"]
    with plain_connection(url) as connection:
        counts = {
            name: connection.scalar(sa.text(f"SELECT COUNT(*) FROM {name}"))
            for name in tables.metadata.tables
        }
    assert {name for name, count in counts.items() if count == 0} == {
        "dq_actions",
        "dq_checks",
        "dq_deliveries",
    }
    assert counts["dq_results"] == counts["dq_failures"] == 1


def test_former_checks_are_as_they_last_ran(results):
    results.record(run(1, *(check("passed", name, fingerprint="old") for name in "abc")))
    results.record(run(2, *(check("passed", name, fingerprint="new") for name in "bc")))
    results.record(run(3, check("passed", "c")))
    results.record(run(4))
    results.record(run(1, check("passed", "d"), task_id="other"))
    former = results.past(SERIES).former_checks()
    assert [(each.name, each.fingerprint) for each in former] == [("b", "new"), ("a", "old")]
