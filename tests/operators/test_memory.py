"""Mapped and looping tasks find their own past, under `dag.test()` and with no results store."""

import json
from pathlib import Path

import pytest

from tests.airflow_support import AirflowHome

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory, shop_file):
    env = {"AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": str(shop_file)})}
    return AirflowHome(tmp_path_factory.mktemp("airflow"), Path(__file__).with_name("dags"), env)


@pytest.fixture(scope="module")
def runs(home):
    rows = {"tenants": [[1, 2], [3, 2, 1]], "upgraded": [[1, 2], [3, 2, 1]], "looping": [3, 3, 1, 1, 3]}
    requests = [
        {"dag_id": dag_id, "run_conf": {"rows": each}, "logical_date": f"2026-01-0{day}T00:00Z"}
        for dag_id in rows
        for day, each in enumerate(rows[dag_id], 1)
    ]
    outcomes = home.test_dags(*requests)
    return {"tenants": outcomes[:2], "upgraded": outcomes[2:4], "looping": outcomes[4:]}


@pytest.mark.parametrize(
    ("dag_id", "task_id"),
    [("tenants", "mapped"), ("tenants", "kwargs"), ("tenants", "group.check"), ("upgraded", "check")],
)
def test_an_instance_keeps_its_past_when_the_list_is_reordered_and_grows(runs, dag_id, task_id):
    checks = [runs[dag_id][1][f"{task_id}[{index}]"].summary["checks"][0] for index in range(3)]
    assert [(check["observed"], check["baseline"]) for check in checks] == [(3, None), (2, 2), (1, 1)]


def test_the_summary_has_the_label_and_the_parameters_but_no_secret(runs):
    summary = runs["tenants"][1]["mapped[0]"].summary
    assert (summary["run"]["label"], summary["parameters"]) == ("up to 3", {"rows": 3, "api_key": "***"})


def test_a_task_in_a_loop_has_a_past_and_quiet_alerts(runs, home):
    states = [{task.state for name, task in run.items() if "again.check" in name} for run in runs["looping"]]
    assert states == [{"success"}, {"success"}, {"failed"}, {"failed"}, {"success"}]
    assert (home.folder / "alerts.txt").read_text().splitlines() == [
        "Data quality: 1 failed in looping.again.check",
        "Data quality: 1 recovered in looping.again.check",
    ]
