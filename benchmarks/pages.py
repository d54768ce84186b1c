"""How long each page takes for 500 tables, with 100,000 results stored and with a million.

Run `python -m benchmarks.pages`. The store and Airflow's own database are SQLite, and the latter has a task
instance for every stored run. Each size has a process of its own, in which Airflow's application answers.
"""

import json
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.airflow_support import AirflowHome

DAGS, TABLES_A_DAG, CHECKS = 50, 10, 10
RUNS = (20, 200)
ROUNDS = 9
DAG_FILE = f"""
from airflow.sdk import DAG
from airflow_dq_provider.operators import NotNullOperator

for dag in range({DAGS}):
    with DAG(f"dag{{dag}}", schedule="@hourly"):
        for table in range({TABLES_A_DAG}):
            NotNullOperator(task_id=f"task{{table}}", conn_id="db", table=f"t{{dag}}_{{table}}", field="a")
"""
TASKS = [
    (f"dag{dag}", f"task{table}", f"t{dag}_{table}") for dag in range(DAGS) for table in range(TABLES_A_DAG)
]


def main() -> None:
    sizes = [_measure_in_a_new_home(runs) for runs in RUNS]
    print("| Page | " + " | ".join(f"{runs * len(TASKS) * CHECKS:,} results" for runs in RUNS) + " | Ratio |")
    print("|---|---|---|---|")
    for page in sizes[0]:
        few, many = (size[page] for size in sizes)
        cells = [f"{seconds * 1000:.0f} ms, {statements} statements" for seconds, statements in (few, many)]
        print(f"| {page} | {' | '.join(cells)} | {many[0] / few[0]:.2f} |")


def _measure_in_a_new_home(runs: int) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "dags").mkdir()
        (folder / "dags" / "many.py").write_text(DAG_FILE)
        settings = {
            "PYTHONPATH": Path(__file__).parents[1],
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "true",
            "AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": "results",
            "AIRFLOW_CONN_RESULTS": json.dumps({"conn_type": "sqlite", "host": str(folder / "results.db")}),
        }
        home = AirflowHome(folder, folder / "dags", settings)
        home.airflow("db", "migrate")
        home.airflow("dags", "reserialize")
        home.python("-m", "benchmarks.pages", runs)
        return json.loads((folder / "times.json").read_text())


def _fill_store(times: list[datetime]) -> None:
    """The latest run is recorded, with a failure in one table of ten. The others are copies of it."""
    from airflow_dq_provider.core.results.report import CheckResult, Report, RunInfo
    from airflow_dq_provider.core.results.store import ResultsStore

    latest = times[0].isoformat()
    with ResultsStore("results.db") as store:
        for dag_id, task_id, table in TASKS:
            statuses = ["failed" if task_id == "task0" else "passed", *["passed"] * (CHECKS - 1)]
            checks = [
                CheckResult(
                    name=f"c{number}", status=status, evaluated=100, violations=int(status == "failed")
                )
                for number, status in enumerate(statuses)
            ]
            run = RunInfo(dag_id=dag_id, task_id=task_id, run_id="run0", time=latest, conn_id="db")
            store.record(Report(source=table, evaluated_at=latest, checks=checks, run=run, series=table))
    with closing(sqlite3.connect("results.db")) as database, database:
        for table in ("dq_runs", "dq_results"):
            database.execute(f"CREATE TEMPORARY TABLE latest_{table} AS SELECT * FROM {table}")
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            for age in range(1, len(times)):
                changed = {
                    "run_key": f"run_key || {age}",
                    "run_order": f"run_order - {age}",
                    "run_id": f"'run{age}'",
                    "run_time": f"datetime(run_time, '-{age} hours')",
                }
                outputs = ", ".join(changed.get(column, column) for column in columns)
                database.execute(f"INSERT INTO {table} SELECT {outputs} FROM latest_{table}")
        marks = [[f"run{age}", -1, times[age].isoformat(), "passed"] for age in range(len(times))][:30]
        database.execute("UPDATE dq_series SET recent = ?", [json.dumps(marks[::-1])])


def _fill_airflow(times: list[datetime]) -> None:
    from airflow.models import DagRun, TaskInstance
    from airflow.utils.session import create_session

    with create_session() as session:
        for age, when in enumerate(times):
            shared = {"run_id": f"run{age}", "state": "success", "end_date": when}
            run = {**shared, "run_type": "scheduled", "logical_date": when, "run_after": when}
            session.execute(
                DagRun.__table__.insert(), [{**run, "dag_id": f"dag{dag}"} for dag in range(DAGS)]
            )
            task = {**shared, "try_number": 1, "pool": "default_pool"}
            instances = [{**task, "dag_id": dag_id, "task_id": task_id} for dag_id, task_id, _ in TASKS]
            session.execute(TaskInstance.__table__.insert(), instances)


def _time_pages() -> dict[str, tuple[float, int]]:
    from airflow.api_fastapi.app import create_app
    from fastapi.testclient import TestClient
    from sqlalchemy import Engine, event

    from airflow_dq_provider.core.results.store import ResultsStore

    statements: list[None] = []
    event.listen(Engine, "before_cursor_execute", lambda *arguments: statements.append(None))
    with ResultsStore("results.db") as store:
        incident = store.incidents()[0]
    paths = {
        "Health": "/",
        "A table": f"/tables/{incident.series}",
        "Incidents": "/incidents",
        "An incident": f"/incidents/{incident.id}",
        "A DAG's tab": "/dags/dag0",
    }
    figures = {}
    with TestClient(create_app("core")) as client:
        client.headers["Authorization"] = f"Bearer {client.get('/auth/token').json()['access_token']}"
        for page, path in paths.items():
            seconds = []
            for _ in range(ROUNDS):
                statements.clear()
                started = time.process_time()  # All the work is in this process.
                client.get(f"/data-quality{path}").raise_for_status()
                seconds.append(time.process_time() - started)
            figures[page] = statistics.median(seconds), len(statements)
    return figures


def _measure_here(runs: int) -> None:
    times = [datetime.now(UTC) - timedelta(hours=age) for age in range(runs)]
    _fill_store(times)
    _fill_airflow(times)
    Path("times.json").write_text(json.dumps(_time_pages()))


if __name__ == "__main__":
    if sys.argv[1:]:
        _measure_here(int(sys.argv[1]))
    else:
        main()
