"""Run the `migration_cutover` example through Airflow in a throwaway home, and show what came of it."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from airflow_dq_provider.core.results.store import ResultsStore

RESULTS = "results.db"
EXPECTED_STATES = {
    "copy_orders": "success",
    "new_orders_follow_cutover": "success",
    "legacy_is_quiet": "failed",
    "switch_off_legacy": "upstream_failed",
}
EXPECTED_STATUSES = {"new_orders_follow_cutover": "passed", "legacy_is_quiet": "failed"}


def run_dag(outcome):
    """Write the tasks' states and the summaries in XCom to the file `outcome`."""
    from airflow.models.xcom import XComModel
    from airflow.utils.db import initdb
    from airflow.utils.session import create_session
    from migration_cutover import dag

    initdb()
    run = dag.test()
    with create_session() as session:
        states = {task.task_id: task.state for task in run.get_task_instances(session=session)}
        rows = session.scalars(XComModel.get_many(run_id=run.run_id, key="dq_summary"))
        summaries = {row.task_id: XComModel.deserialize_value(row) for row in rows}
    outcome.write_text(json.dumps([states, summaries]))


def run_airflow(home, outcome):
    """Call `run_dag` in a process of its own, apart from any Airflow of this shell's, and return its log."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(Path(__file__).resolve().parent),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": "dq_results",
        "AIRFLOW_CONN_DQ_RESULTS": json.dumps({"conn_type": "sqlite", "host": str(Path(home, RESULTS))}),
    }
    command = [sys.executable, __file__, outcome]
    return subprocess.run(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout


def show(title, text):
    print(f"\n{title}\n{textwrap.indent(text, '  ')}")


def show_outcome(states, summary, alert):
    show("Tasks", "\n".join(f"{task:<28}{states.get(task)}" for task in EXPECTED_STATES))
    (check,) = summary["checks"]
    counts = {key: check[key] for key in ("name", "status", "evaluated", "violations")}
    lines = [json.dumps(counts), check["shape_anomaly"]["message"]]
    for record in check["record_anomalies"]:
        lines += [f"- {json.dumps(record['row'])}", f"  {record['message']}"]
    show("From the failed task's summary (XCom key dq_summary)", "\n".join(lines))
    show("The alert that its callback sent", alert)


def show_incidents(home):
    with ResultsStore(Path(home, RESULTS), create=False) as store:
        lines = [
            f"{each.id}: {each.check_name} on {each.source}, {each.status}" for each in store.incidents()
        ]
    show("Open incidents in the results store", "\n".join(lines))


def main():
    print("Running the migration_cutover DAG through Airflow, on SQLite ...", flush=True)
    with tempfile.TemporaryDirectory() as home:
        outcome, alerts = Path(home, "outcome.json"), Path(home, "sample_data", "alerts.log")
        log = run_airflow(home, outcome)
        states, summaries = json.loads(outcome.read_text()) if outcome.exists() else ({}, {})
        statuses = {task: summary["status"] for task, summary in summaries.items()}
        if (states, statuses) != (EXPECTED_STATES, EXPECTED_STATUSES) or not alerts.exists():
            sys.exit(f"{log}\nThe demo went wrong: {states=}, {statuses=}, alerted={alerts.exists()}")
        show_outcome(states, summaries["legacy_is_quiet"], alerts.read_text().strip())
        show_incidents(home)
    print("\nAs intended, two late writes to the old system kept it from being switched off.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        run_dag(Path(sys.argv[1]))
    else:
        main()
