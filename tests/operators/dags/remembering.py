"""The DAGs of test_memory.py. The `shop` connection has three orders."""

import os
from pathlib import Path

from airflow.sdk import DAG, task, task_group

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.rules import RowCount
from airflow_dq_provider.notifications import AnomalyNotifier
from airflow_dq_provider.operators import DataQualityOperator

SHOP = {"conn_id": "shop", "table": "orders", "checks": [RowCount(change="absolute", min=0, max=0)]}


def write_down(context):
    with Path(os.environ["AIRFLOW_HOME"], "alerts.txt").open("a") as alerts:
        print(context["dq_alert"].subject, file=alerts)


with DAG("tenants", default_args={**SHOP, "filter": "id <= :rows"}):

    @task
    def tenants(dag_run):
        return [{"rows": rows, "api_key": "hunter2"} for rows in dag_run.conf["rows"]]

    @task_group
    def group(tenant):
        DataQualityOperator(task_id="check", parameters=tenant)

    listed = tenants()
    label = "up to {{ task.parameters.rows }}"
    DataQualityOperator.partial(task_id="mapped", map_index_template=label).expand(parameters=listed)
    DataQualityOperator.partial(task_id="kwargs").expand_kwargs(listed.map(lambda each: {"parameters": each}))
    group.expand(tenant=listed)


class Upgraded(DataQualityOperator):
    """In its first run it leaves in XCom what release 0.1.0 did."""

    def execute(self, context):
        if context["ds"] != "2026-01-01":
            return super().execute(context)
        summary = evaluate(self.path, self.checks).to_dict()
        del summary["series"], summary["checks"][0]["fingerprint"]
        task, bookmark = context["ti"], {"run_id": context["run_id"], "time": context["ts"]}
        run = {"dag_id": task.dag_id, "task_id": task.task_id, "map_index": task.map_index, **bookmark}
        task.xcom_push("dq_summary", {**summary, "run": run})
        return task.xcom_push(f"dq_run_{task.map_index}", bookmark)


with DAG("upgraded"):

    @task
    def files(dag_run):
        for rows in dag_run.conf["rows"]:
            Path(f"{rows}.csv").write_text("id\n" + "1\n" * rows)
        return [f"{rows}.csv" for rows in dag_run.conf["rows"]]

    Upgraded.partial(task_id="check", checks=SHOP["checks"]).expand(path=files())

with DAG("looping", default_args={**SHOP, "filter": "id <= {{ dag_run.conf.rows }}"}):

    @task_group
    def again():
        alerts = AnomalyNotifier(default=write_down, changes_only=True)
        DataQualityOperator(task_id="check", on_failure_callback=alerts, on_success_callback=alerts)

    if hasattr(again, "loop"):  # New in Airflow 3.4.
        again.loop(max_iterations=2)
    else:
        again()
