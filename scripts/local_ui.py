"""Start a throwaway Airflow on loopback with a month of results, run its DAGs, and serve until Ctrl-C."""

import json
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from airflow_dq_provider.ui.link import HEALTH_PAGE, task_tab_path
from scripts.showroom.past_month import make_past_month
from scripts.showroom.shop_checks import CHECKS, PAUSED_DAG
from tests.airflow_support import running_airflow, wait_until

EXAMPLES = Path(__file__).resolve().parent.parent / "example_dags"
SHOWROOM = Path(__file__).resolve().parent / "showroom"


def dag_ids():
    """Each example's DAG is named after its file."""
    examples = sorted(file.stem for file in EXAMPLES.glob("*.py") if "with DAG(" in file.read_text())
    return [*examples, *(dag_id for dag_id in CHECKS if dag_id != PAUSED_DAG)]


def prepare(home):
    """Fill the home with DAGs, a warehouse and its past. Returns Airflow's settings for them."""
    shutil.copytree(EXAMPLES, home / "dags")
    for file in SHOWROOM.glob("shop_*.py"):
        shutil.copy(file, home / "dags")
    make_past_month(home / "warehouse.db", home / "results.db")
    return {
        "AIRFLOW_CONN_WAREHOUSE": json.dumps({"conn_type": "sqlite", "host": str(home / "warehouse.db")}),
        "AIRFLOW_CONN_RESULTS": json.dumps({"conn_type": "sqlite", "host": str(home / "results.db")}),
        "AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": "results",
    }


def start(airflow, dag_id):
    """The id of a run of this DAG: the scheduler's own where it has a schedule."""
    airflow.wait_for_dag(dag_id)
    if airflow.api("GET", f"/dags/{dag_id}")["timetable_summary"] in (None, "None"):
        return airflow.trigger(dag_id)
    return wait_until(lambda: airflow.runs(dag_id), f"a run of {dag_id}")[0]["dag_run_id"]


def run_dags(airflow):
    runs = {dag_id: start(airflow, dag_id) for dag_id in dag_ids()}
    for dag_id, run_id in runs.items():
        states = airflow.wait_for_run(dag_id, run_id)
        failed = [task for task, state in states.items() if state == "failed"]
        print(f"  {dag_id}: {'failed in ' + ', '.join(failed) if failed else 'succeeded'}", flush=True)
    return runs


def main():
    # However the script is told to end, it must stop the services.
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    print("Checking a month of data and starting Airflow, which takes about two minutes ...", flush=True)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        with running_airflow(home, home / "dags", prepare(home), triggerer=True) as airflow:
            runs = run_dags(airflow)
            tab = task_tab_path("migration_cutover", runs["migration_cutover"], "legacy_is_quiet")
            print(f"\nAirflow is at {airflow.url}  (user admin, password {airflow.password})")
            print(f"Every table's health: {airflow.url}/plugin/{HEALTH_PAGE}")
            print(f"A failed check: {airflow.url}{tab}\nCtrl-C stops it and removes its files.", flush=True)
            signal.pause()


if __name__ == "__main__":
    main()
