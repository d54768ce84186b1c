"""Tasks run by Airflow's own task runner, through `dag.test()`."""

import json
from pathlib import Path

import pytest

from airflow_dq_provider.core.checks.building import check_names
from airflow_dq_provider.core.checks.files import read_check_file
from tests.airflow_support import AirflowHome

DAGS = Path(__file__).with_name("dags")


@pytest.fixture(scope="module")
def home(tmp_path_factory, shop_file):
    connections = {
        "AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": str(shop_file)}),
        "AIRFLOW_CONN_NOWHERE": json.dumps({"conn_type": "sqlite", "host": f"{shop_file}.missing"}),
    }
    return AirflowHome(tmp_path_factory.mktemp("airflow"), DAGS, connections)


@pytest.fixture(scope="module")
def runs(home):
    undated = {"logical_date": None}
    requests = {
        "verdicts": {"dag_id": "verdicts", "logical_date": "2026-01-05T00:00:00Z"},
        "undated": {"dag_id": "undated", **undated},
        "waiting": {"dag_id": "waiting", **undated},
        **{
            f"drift {number}": {
                "dag_id": "drift",
                "run_conf": {"rows": rows},
                "logical_date": f"2026-01-0{number + 1}T00:00Z",
            }
            for number, rows in enumerate([1, 3, 3])
        },
    }
    return dict(zip(requests, home.test_dags(*requests.values()), strict=True))


@pytest.mark.parametrize(
    ("dag_id", "task_id", "state", "tries", "status"),
    [
        ("verdicts", "fails", "failed", 1, "failed"),
        ("verdicts", "retried", "failed", 2, "failed"),
        ("verdicts", "warns", "success", 1, "warned"),
        ("verdicts", "templated", "success", 1, "passed"),
        ("verdicts", "fresh", "success", 1, "passed"),
        ("verdicts", "empty", "success", 1, "empty"),
        ("verdicts", "errors", "failed", 1, "error"),
        ("verdicts", "from_file", "success", 1, "passed"),
        ("verdicts", "no_database", "failed", 2, None),
        ("verdicts", "no_connection", "failed", 1, None),
        ("verdicts", "bad_once_rendered", "failed", 1, None),
        ("verdicts", "from_xcom", "success", 1, "passed"),
        ("verdicts", "mapped[0]", "success", 1, "passed"),
        ("verdicts", "mapped[1]", "failed", 1, "failed"),
        ("verdicts", "mapped_file[0]", "success", 1, "passed"),
        ("verdicts", "group.check[0]", "success", 1, "passed"),
        ("verdicts", "none_from_xcom", "failed", 1, None),
        ("waiting", "only_columns", "failed", 1, "warned"),
        ("waiting", "no_past", "failed", 1, "passed"),
        ("waiting", "only_columns_with_rows", "success", 1, "passed"),
        ("waiting", "no_past_with_rows", "success", 1, "passed"),
        ("waiting", "only_warns", "failed", 1, "warned"),
        ("undated", "templated", "failed", 1, None),
        ("undated", "no_interval", "failed", 1, None),
        ("waiting", "ready", "success", 1, "passed"),
        ("waiting", "empty", "failed", 1, "empty"),
        ("waiting", "missing", "failed", 1, None),
        ("waiting", "soft", "skipped", 1, None),
        ("waiting", "cannot_run", "failed", 1, "error"),
    ],
)
def test_state_retries_and_summary(runs, dag_id, task_id, state, tries, status):
    task = runs[dag_id][task_id]
    assert (task.state, task.tries, task.xcom.get("dq_summary", {}).get("status")) == (state, tries, status)


def test_a_failed_task_leaves_its_summary_for_the_callback(runs):
    task = runs["verdicts"]["fails"]
    (check,) = task.summary["checks"]
    assert check["shape_anomaly"]["message"] == (
        "For the field 'created_at', 66.667% of 3 records (2) are not later than 2025-12-01T06:15:00Z"
        " [filter: tenant_id = 42]"
    )
    assert [record["row"]["id"] for record in check["record_anomalies"]] == [1, 2]
    assert task.xcom["seen_by_callback"] == "failed"


def test_the_summary_is_returned_too_and_names_its_run(runs):
    task = runs["verdicts"]["mapped[0]"]
    assert task.xcom["return_value"] == task.summary
    run = task.summary["run"]
    assert (run["dag_id"], run["task_id"], run["map_index"]) == ("verdicts", "mapped", 0)
    assert run["time"] == "2026-01-05T00:00:00Z"


def test_a_retry_replaces_the_summary(runs):
    assert runs["verdicts"]["retried"].summary["run"]["try_number"] == 2


def test_the_other_checks_run_beside_one_that_cannot(runs):
    misspelt, sound = runs["verdicts"]["errors"].summary["checks"]
    assert "created_at" in misspelt["error"]
    assert sound["status"] == "passed"


def test_drift_finds_its_baseline_past_a_run_that_failed(runs):
    checks = [runs[f"drift {number}"]["volume"].summary["checks"][0] for number in range(3)]
    verdicts = [(check["status"], check["baseline"]) for check in checks]
    assert verdicts == [("passed", None), ("failed", 1), ("failed", 1)]


def test_a_name_does_not_depend_on_what_a_template_gives(runs):
    names = [check["name"] for check in runs["verdicts"]["from_file"].summary["checks"]]
    assert names == check_names(read_check_file(DAGS / "orders.yml"))


def test_upstream_data_is_not_rendered(runs):
    assert runs["verdicts"]["mapped_checks[0]"].summary["checks"][0]["description"] == "{{ 7*7 }}"


@pytest.mark.parametrize(
    ("dag_id", "task_id", "cause"),
    [
        ("verdicts", "no_database", "no database file"),
        ("verdicts", "no_connection", "no Airflow connection named 'wharehouse'"),
        ("verdicts", "bad_once_rendered", "'verdicts'"),
        ("undated", "templated", "no logical date"),
        ("undated", "no_interval", "no schedule in time"),
        ("waiting", "missing", "not_yet"),
        ("waiting", "empty", "has no rows"),
    ],
)
def test_a_task_without_a_verdict_says_why(runs, dag_id, task_id, cause):
    assert cause in runs[dag_id][task_id].xcom["dq_error"]


def test_the_log_shows_rows_and_warnings_but_no_unchecked_column(runs, home):
    assert "2025-11-30T10:00:00Z" in home.output
    assert "notFuture:created_at had no rows to check" in home.output
    assert "CANARY-77" not in home.output + repr(runs)
