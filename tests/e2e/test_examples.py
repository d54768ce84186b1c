"""The example DAGs and the demo, as a newcomer would run them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.airflow_support import AirflowHome

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "example_dags"
RUNS = {
    "period_close": {"dag_id": "period_close", "logical_date": "2025-11-01T00:00:00+01:00"},
    "freshness_gate": "freshness_gate",
    "landed_file": "landed_file",
    "warehouse_suite": "warehouse_suite",
    "migration_reconciliation": "migration_reconciliation",
    "quarantine": "quarantine",
    "first night": {"dag_id": "scheduled_checks", "logical_date": "2025-10-26T00:00:00+02:00"},
    "second night": {"dag_id": "scheduled_checks", "logical_date": "2025-10-27T00:00:00+01:00"},
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return AirflowHome(tmp_path_factory.mktemp("airflow"), EXAMPLES)


@pytest.fixture(scope="module")
def runs(home):
    return dict(zip(RUNS, home.test_dags(*RUNS.values()), strict=True))


def statuses(task):
    return [check["status"] for check in task.summary["checks"]]


def test_the_demo_shows_the_migration_cutover_on_one_screen():
    screen = subprocess.check_output(
        [sys.executable, EXAMPLES / "demo.py"], text=True, stderr=subprocess.STDOUT
    )
    assert screen.count("0.200% of 1000 records (2) are not earlier than 2025-12-01T06:15:00Z") == 2
    assert "1: beforeDateTime:" in screen
    assert len(screen.splitlines()) <= 34


@pytest.mark.parametrize("name", RUNS)
def test_every_task_succeeds(runs, name):
    assert {task.state for task in runs[name].values()} == {"success"}


def test_period_close_warns_of_missing_approvals(runs):
    task = runs["period_close"]["check_ledger"]
    assert statuses(task) == ["passed", "passed", "warned"]
    assert task.summary["checks"][0]["evaluated"] == 600


def test_the_suite_has_a_task_for_each_of_a_dozen_tables(runs):
    tasks = {name: task for name, task in runs["warehouse_suite"].items() if name.startswith("checks.")}
    assert len(tasks) == 12
    assert [name for name, task in tasks.items() if set(statuses(task)) != {"passed"}] == ["checks.customers"]


def test_freshness_gate_passes(runs):
    assert statuses(runs["freshness_gate"]["events_are_fresh"]) == ["passed"]


def test_landed_file_reads_every_row(runs):
    checks = runs["landed_file"]["check_file"].summary["checks"]
    assert [(check["evaluated"], check["violations"]) for check in checks] == [(30, 0)] * 4


def test_quarantine_sets_three_rows_aside_and_loads_the_rest(runs):
    assert runs["quarantine"]["quarantine"].summary["split"]["rejected"] == 3
    assert runs["quarantine"]["load_file"].xcom["return_value"] == 200


def test_migration_reconciliation_lists_the_two_rows_that_differ(runs):
    task = runs["migration_reconciliation"]["reconcile"]
    assert statuses(task) == ["passed", "warned"]
    records = task.summary["checks"][1]["record_anomalies"]
    assert [(each["change"], each["row"]["id"]) for each in records] == [("changed", 42), ("removed", 500)]


def test_scheduled_checks_sees_one_stalled_tenant_and_says_so_once(runs, home):
    first, second = runs["first night"]["check_orders"], runs["second night"]["check_orders"]
    assert statuses(first) == statuses(second) == ["passed", "warned", "passed", "passed"]
    assert [group["key"] for group in second.summary["checks"][1]["groups"]["worst"]] == [{"tenant_id": 3}]
    volume = first.summary["checks"][3]
    assert volume["baseline"] == volume["observed"] == 4 * 24 + 12
    assert (home.folder / "sample_data" / "alerts.log").read_text().count(
        "scheduled_checks.check_orders"
    ) == 1
