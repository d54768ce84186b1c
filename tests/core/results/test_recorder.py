"""`evaluate(results=...)`: the store gives the past and takes each run, and its outage costs no verdict."""

import sqlite3
from contextlib import closing

import pandas
import polars
import pyarrow
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError
from airflow_dq_provider.core.results.store import ResultsStore

DRIFT = {"rule": "rowCount", "change": "percent", "min": -10}
NOT_NULL = {"rule": "notNull", "field": "amount"}


@pytest.fixture
def results(tmp_path):
    with ResultsStore(tmp_path / "results.db") as results:
        yield results


@pytest.fixture
def damaged(tmp_path):
    (tmp_path / "damaged.db").write_text("This is no database." * 100)
    return f"sqlite:///{tmp_path}/damaged.db"


@pytest.fixture
def run(tmp_path):
    def run(day, rows, checks=(DRIFT,), table="orders", **arguments):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as shop, shop:
            shop.executescript("DROP TABLE IF EXISTS orders; CREATE TABLE orders (amount INT)")
            shop.executemany("INSERT INTO orders VALUES (NULL)", [()] * rows)
        return evaluate(tmp_path / "shop.db", checks, table=table, now=f"2026-01-{day:02}", **arguments)

    return run


def statuses(report):
    return [check.status for check in report.checks]


def test_a_check_finds_its_past_in_the_store_beside_a_new_neighbour(run, results):
    run(1, 100, results=results.path)
    _, drift = run(2, 1, [{"rule": "rowCount", "min": 1}, {**DRIFT, "min": -20}], results=results.path).checks
    assert (drift.name, drift.status, drift.baseline) == ("rowCount", "failed", 100)


def test_history_is_taken_into_the_store(run, results):
    run(2, 100, history=[run(1, 100).to_dict()], results=results)
    [series] = results.overview()
    assert len(results.history([series.id])) == 2


def test_a_run_that_breaks_is_stored_and_still_raises(run, results):
    with pytest.raises(SourceNotFoundError):
        run(1, 1, table="odrers", results=results)
    [series] = results.overview()
    assert (series.source, series.latest.status) == ("odrers", "error")
    assert "odrers" in series.latest.error


def test_a_muted_incident_reads_warned_with_its_reason(run, results):
    run(1, 1, [NOT_NULL], results=results)
    results.mute(results.incidents()[0].id, "2d", by="ana", reason="a backfill is under way")
    [check] = run(2, 1, [NOT_NULL], results=results).checks
    assert check.status == "warned"
    assert "a backfill is under way" in check.note


def test_an_outage_hides_no_verdict_and_makes_no_pass(run, damaged):
    report = run(2, 1, [NOT_NULL, {"rule": "rowCount", "min": 1}, DRIFT], results=damaged)
    assert statuses(report) == ["failed", "passed", "error"]
    assert report.store_error in report.checks[2].error


def test_in_an_outage_history_stands_in(run, damaged):
    assert statuses(run(2, 1, history=[run(1, 100)], results=damaged)) == ["failed"]


def test_the_export_cannot_replace_the_store(run, tmp_path):
    with pytest.raises(ConfigurationError, match="results store"):
        run(1, 1, results=f"sqlite:///{tmp_path}/results.csv", anomalies_path=tmp_path / "results.csv")


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, polars.LazyFrame, pyarrow.table])
@pytest.mark.filterwarnings("error")
def test_data_frames_share_a_past_by_their_columns_or_by_name(results, frame):
    def baseline(columns, **arguments):
        return evaluate(frame(columns), [DRIFT], results=results, **arguments).checks[0].baseline

    assert baseline({"order": [1, 2]}) is None
    assert baseline({"customer": [1]}) is None
    assert baseline({"order": [1, 2]}) == 2
    assert baseline({"order": [1, 2, 3]}, series="returns") is None
    assert baseline({"return": [1, 2, 3]}, series="returns") == 3


@pytest.mark.parametrize("has_store", [True, False])
@pytest.mark.parametrize(
    "limits", [DRIFT, {"rule": "rowCount", "min": 1}, {"rule": "rowCount", "limits": "learned"}]
)
def test_groups_by_other_columns_are_not_missing(run, results, has_store, limits):
    history = []
    for day, by in enumerate([[], ["a"], ["b"], ["a", "b"], ["b", "a"], ["a"], []], 1):
        past = {"results": results} if has_store else {"history": history}
        checks = [{**limits, "group_by": by}]
        history.append(run(day, 10, checks, computed_fields={"a": "1", "b": "2"}, **past))
    assert [report.status for report in history] == ["passed"] * 7
    if limits is DRIFT:
        assert [report.checks[0].unjudged for report in history] == [True] * 4 + [False] * 3


@pytest.mark.parametrize("check", [DRIFT, {**DRIFT, "group_by": "amount"}])
@pytest.mark.parametrize("rows", [50, 0])
def test_pruning_leaves_a_failing_check_its_baseline(run, results, check, rows):
    for day, count in enumerate([100, 100, rows, rows, rows], 1):
        run(day, count, [check], results=results)
    assert results.prune("2026-01-05").runs == 3
    assert [run(day, rows, [check], results=results).status for day in (6, 7)] == ["failed"] * 2
    assert run(8, 100, [check], results=results).status == "passed"


def test_a_check_that_is_put_back_finds_its_past(run, results):
    nulls = {**DRIFT, "filter": "amount IS NULL"}
    run(1, 100, results=results)
    run(2, 100, [DRIFT, nulls], results=results)
    run(3, 100, [nulls], results=results)
    back, _ = run(4, 1, [DRIFT, nulls], results=results).checks
    assert (back.name, back.status, back.baseline) == ("rowCount", "failed", 100)


def test_a_lone_check_is_itself_after_another_list_has_run(run, results):
    run(1, 100, [{**DRIFT, "filter": "1 = 1"}], results=results)
    run(2, 100, [NOT_NULL], results=results)
    assert run(3, 1, [{**DRIFT, "filter": "3 = 3"}], results=results).checks[0].baseline == 100


BOTH_WAYS = {**DRIFT, "max": 10}


@pytest.mark.parametrize("first", [10, 900])
def test_the_accepted_level_is_where_the_incident_ended(run, results, first):
    for day, rows in enumerate([100, 100, first, 50], 1):
        run(day, rows, [BOTH_WAYS], results=results)
    results.accept(1, by="ana", reason="a partner left")
    [check] = run(5, 50, [BOTH_WAYS], results=results).checks
    assert (check.status, check.baseline) == ("passed", 50)


def test_a_rerun_is_judged_by_the_level_that_was_accepted_for_its_time(run, results):
    for day, rows in enumerate([100, 100, 50, 50, 10], 1):
        if not run(day, rows, results=results):
            results.accept(results.incidents()[0].id, by="ana", reason="a partner left")
    run(4, 1, results=results)
    assert [run(day, 50, results=results).checks[0].baseline for day in (2, 4)] == [100, 50]


def test_a_level_that_has_not_begun_does_not_take_the_past_away(run, results):
    run(1, 100, results=results)
    [check] = run(2, 1, [{**DRIFT, "baseline_since": "2026-01-10"}], results=results).checks
    assert (check.status, check.baseline) == ("failed", 100)


def test_in_an_outage_no_check_passes_that_could_not_look_for_missing_groups(run, damaged):
    floor, ceiling = ({"rule": "rowCount", "group_by": "amount", end: 5} for end in ("min", "max"))
    first = run(1, 5, [floor, ceiling])
    assert statuses(run(2, 5, [floor, ceiling], results=damaged)) == ["error", "passed"]
    assert statuses(run(2, 5, [floor, ceiling], results=damaged, history=[first])) == ["passed", "passed"]


@pytest.mark.parametrize("by", [[], ["amount"]])
def test_a_holiday_is_marked_as_one(run, by):
    learned = {"rule": "rowCount", "limits": "learned", "holidays": ["2026-01-02"], "group_by": by}
    assert [run(day, 5, [learned]).checks[0].on_holiday for day in (1, 2)] == [False, True]
