from airflow.sdk import DAG

from airflow_dq_provider.core.rules import AggregationComparison, DataDiff, ExistsIn
from airflow_dq_provider.operators import DataQualityOperator

OLD = {"ref_conn_id": "old", "ref_table": "orders"}

with DAG("migration"):
    DataQualityOperator(
        task_id="reconcile",
        conn_id="new",
        table="migrated_orders",
        checks=[
            DataDiff(key_fields=["id"], **OLD),
            ExistsIn(field="id", **OLD),
            AggregationComparison(expression="COUNT(*)", **OLD),
        ],
    )
    DataQualityOperator(
        task_id="refused",
        conn_id="new",
        table="migrated_orders",
        checks=[DataDiff(ref_conn_id="locked_out", ref_table="orders")],
    )
