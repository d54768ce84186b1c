"""Prove a migration: the new database must hold the same orders as the old one.

The copy has lost one order and rounded one amount, which the diff reports row by row. Here that only warns.
With real databases, give `conn_id="new"` in place of `path`, and `ref_conn_id="old"` in place of `ref_path`.
"""

from datetime import UTC, datetime, timedelta

from airflow.sdk import DAG, task
from sample_data import write_database

from airflow_dq_provider.core.rules import AggregationComparison, DataDiff
from airflow_dq_provider.operators import DataQualityOperator


def orders(system):
    first = datetime(2025, 1, 1, tzinfo=UTC)
    return [
        {
            "id": number,
            "amount": number + 0.25,
            "created_at": first + timedelta(hours=number),
            "system": system,
        }
        for number in range(1, 1001)
    ]


@task
def old_database():
    return write_database("old_shop", orders=orders("old"))


@task
def migrate():
    copied = [order for order in orders("new") if order["id"] != 500]
    copied[41]["amount"] = 42.0
    return write_database("new_shop", orders=copied)


with DAG("migration_reconciliation", doc_md=__doc__, tags=["data-quality"], max_active_runs=1):
    old = {"ref_path": old_database(), "ref_table": "orders"}
    DataQualityOperator(
        task_id="reconcile",
        path=migrate(),
        table="orders",
        checks=[
            AggregationComparison(expression="SUM(amount)", tolerance="0.5%", **old),
            DataDiff(key_fields=["id"], ignore_fields=["system"], tolerance=0.005, severity="warn", **old),
        ],
        anomalies_path="{{ ti.xcom_pull('migrate') }}.differences.csv",
    )
