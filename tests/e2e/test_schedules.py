"""Run windows, history and the sensor under a real scheduler and triggerer."""

import pytest

from tests.airflow_support import wait_until

pytestmark = pytest.mark.slow


def nth_run(airflow, dag_id, index):
    return wait_until(lambda: airflow.runs(dag_id)[index:], f"run {index} of {dag_id}")[0]["dag_run_id"]


def test_a_backfill_across_a_clock_change_and_a_rerun_within_it(airflow):
    airflow.wait_for_dag("daily")
    dates = {"from_date": "2025-10-24T22:00:00Z", "to_date": "2025-10-26T23:00:00Z"}
    airflow.api("POST", "/backfills", json={"dag_id": "daily", "max_active_runs": 1, **dates})
    runs = [nth_run(airflow, "daily", index) for index in range(3)]
    assert [airflow.wait_for_run("daily", run) for run in runs] == [{"check": "success"}] * 3
    summaries = [airflow.xcom("daily", run, "check") for run in runs]
    assert [summary["checks"][0]["evaluated"] for summary in summaries] == [24, 25, 24]
    long_day = summaries[1]
    assert long_day["window"] == {
        "field": "at",
        "start": "2025-10-25T22:00:00Z",
        "end": "2025-10-26T23:00:00Z",
    }
    assert [summary["checks"][1]["baseline"] for summary in summaries[:2]] == [None, 24]

    # Its own first try and the later run are in XCom by now, and neither may enter the baseline.
    airflow.clear("daily", runs[1], "check")
    assert airflow.wait_for_run("daily", runs[1]) == {"check": "success"}
    rerun = airflow.xcom("daily", runs[1], "check")
    assert rerun["run"]["try_number"] == 2
    for summary in (rerun, long_day):
        del summary["checks"][0]["sql"]  # It looks for rows in the future too, and so holds the clock.
    assert (rerun["window"], rerun["checks"]) == (long_day["window"], long_day["checks"])


def test_a_manual_run_needs_a_window_of_its_own(airflow):
    undated = airflow.trigger("manual", run_after="2025-10-25T12:00:00Z")
    dated = airflow.trigger("manual", logical_date="2025-10-26T12:00:00Z", run_after="2025-10-26T12:00:00Z")
    assert airflow.wait_for_run("manual", undated) == {
        "no_window": "failed",
        "looks_back": "success",
        "interval_template": "failed",
    }
    assert "no schedule in time" in airflow.xcom("manual", undated, "no_window", "dq_error")
    assert "no logical date" in airflow.xcom("manual", undated, "interval_template", "dq_error")
    summary = airflow.xcom("manual", undated, "looks_back")
    assert (summary["window"]["end"], summary["checks"][0]["evaluated"]) == ("2025-10-25T12:00:00Z", 6)

    assert airflow.wait_for_run("manual", dated)["no_window"] == "failed"
    assert "no schedule in time" in airflow.xcom("manual", dated, "no_window", "dq_error")


def test_mapped_tasks_of_asset_triggered_runs_each_find_their_own_history(airflow, warehouse):
    airflow.wait_for_dag("on_asset")
    (asset,) = airflow.api("GET", "/assets", params={"name_pattern": "batches"})["assets"]
    outcomes = []
    for index, (small, large) in enumerate([(10, 100), (10, 5), (0, 5)]):
        grow = "INSERT INTO batches SELECT %s FROM generate_series(1, %s::int)"
        warehouse.execute(grow, ["small", small])
        warehouse.execute(grow, ["large", large])
        airflow.api("POST", "/assets/events", json={"asset_id": asset["id"]})
        run = nth_run(airflow, "on_asset", index)
        airflow.wait_for_run("on_asset", run)
        checks = [airflow.xcom("on_asset", run, "check", map_index=each)["checks"][0] for each in (0, 1)]
        outcomes.append([(check["status"], check["observed"]) for check in checks])
    assert [run["logical_date"] for run in airflow.runs("on_asset")] == [None] * 3
    assert outcomes == [
        [("passed", 10), ("passed", 100)],
        [("failed", 20), ("passed", 105)],
        [("failed", 20), ("passed", 110)],  # The run that failed has not become the baseline.
    ]


def test_the_sensor_waits_for_a_missing_then_empty_then_bad_table(airflow, warehouse):
    run = airflow.trigger("waiting")
    airflow.wait_for_task("waiting", run, "slow", "deferred")
    warehouse.hold("slow")
    warehouse.wait_for_query("slow")  # From here on the triggerer has one query that hangs.

    airflow.wait_for_task("waiting", run, "deferred", "deferred")
    assert airflow.xcom("waiting", run, "deferred") is None
    for change, status in [
        ("CREATE TABLE arrivals (v int, at timestamptz DEFAULT now())", "empty"),
        ("INSERT INTO arrivals VALUES (NULL)", "failed"),
    ]:
        warehouse.execute(change)
        wait_until(
            lambda status=status: (airflow.xcom("waiting", run, "rescheduled") or {}).get("status") == status,
            f"a look that finds the table {status}",
        )
        assert airflow.task("waiting", run, "deferred")["state"] == "deferred"
    warehouse.execute("UPDATE arrivals SET v = 1")
    airflow.wait_for_task("waiting", run, "deferred", "success", "failed")

    airflow.set_state("waiting", run, "slow", "failed")
    wait_until(lambda: not warehouse.held_queries("slow"), "the triggerer to cancel its query")
    assert airflow.wait_for_run("waiting", run) == {
        "deferred": "success",
        "rescheduled": "success",
        "gives_up": "failed",
        "slow": "failed",
    }
    assert airflow.xcom("waiting", run, "deferred")["status"] == "passed"
    assert airflow.log("waiting", run, "deferred").count("Not ready") == 1  # The other looks took no worker.
    assert airflow.xcom("waiting", run, "gives_up")["checks"][0]["violations"] == 1
    assert "did not pass within 10 s" in airflow.xcom("waiting", run, "gives_up", "dq_error")
