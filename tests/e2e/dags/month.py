"""The DAG of test_results_store.py."""

import json
import os
from pathlib import Path

import pendulum
from airflow.sdk import DAG

from airflow_dq_provider.core.rules import NotNull, RowCount, Sum
from airflow_dq_provider.notifications import AnomalyNotifier
from airflow_dq_provider.operators import DataQualityOperator

# A task loads only its own DAG's file, so the other DAGs of this Airflow have no store.
os.environ["AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID"] = "results"


def write_down(context):
    kind = "dag" if "reason" in context else "task"
    with Path(os.environ["AIRFLOW_HOME"], f"alerts_of_{kind}.jsonl").open("a") as file:
        for anomaly in context["dq_alert"].anomalies:
            day = context["dag_run"].logical_date.day
            print(json.dumps([day, anomaly.check, anomaly.change, anomaly.incident]), file=file)


alerts = AnomalyNotifier(default=write_down, changes_only=True)
callbacks = {"on_failure_callback": alerts, "on_success_callback": alerts}

with DAG(
    "month",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 4, 1),
    end_date=pendulum.datetime(2025, 4, 30),
    **callbacks,
):
    DataQualityOperator(
        task_id="check",
        conn_id="warehouse",
        table="{{ 'gone' if ds == '2025-04-20' else 'april' }}",
        window_field="at",
        checks=[
            NotNull(field="amount"),
            RowCount(change="percent", min=-25, max=25),
            Sum(name="weight", field="weight", limits="learned", group_by="partner"),
        ],
        **callbacks,
    )
