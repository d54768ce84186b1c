"""`QuarantineOperator` and `@task.data_quality` in real DAG runs."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from tests.airflow_support import AirflowHome

pytestmark = pytest.mark.slow

OPEN = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("airflow")


@pytest.fixture(scope="module")
def tasks(folder):
    pytest.importorskip("airflow.providers.duckdb")
    connections = {}
    for engine, connect in OPEN.items():
        with closing(connect(path := str(folder / f"{engine}.db"))) as database:
            database.execute("CREATE TABLE orders AS SELECT 1 AS id, 5 AS amount UNION ALL SELECT 2, -5")
        connections[f"AIRFLOW_CONN_{engine.upper()}"] = json.dumps({"conn_type": engine, "host": path})
    [run] = AirflowHome(folder, Path(__file__).parent / "dags" / "acting.py", connections).test_dags("acting")
    return run


@pytest.mark.parametrize("engine", OPEN)
def test_a_retry_after_the_commit_doubles_nothing(tasks, folder, engine):
    task = tasks[engine]
    assert (task.state, task.tries, task.summary["split"]["published"]) == ("success", 2, True)
    with closing(OPEN[engine](str(folder / f"{engine}.db"))) as database:
        assert database.execute("SELECT id FROM valid").fetchall() == [(1,)]
        run_id = task.summary["run"]["run_id"]
        assert database.execute("SELECT id, dq_run_id FROM rejected").fetchall() == [(2, run_id)]


def test_too_many_rejected_rows_fail_the_task_at_once(tasks):
    task = tasks["too_many"]
    assert (task.state, task.tries) == ("failed", 1)
    assert [task.summary["split"][key] for key in ("valid", "rejected", "published")] == [1, 1, False]


def test_the_decorator_ends_as_an_operator_does(tasks):
    for name in ("good_frame", "frames[0]", "frames[1]", "path"):
        assert (tasks[name].state, tasks[name].xcom["return_value"]["status"]) == ("success", "passed")
    for name in ("bad_frame", "nothing"):
        assert (tasks[name].state, tasks[name].tries) == ("failed", 1)
    summary = tasks["bad_frame"].summary
    assert summary["checks"][0]["record_anomalies"][0]["row"] == {
        "id": summary["run"]["run_id"],
        "amount": -5,
    }


def test_the_frame_stays_out_of_xcom(tasks):
    assert "CANARY" not in json.dumps([task.xcom for task in tasks.values()])
