from datetime import UTC, datetime

from airflow.sdk import DAG
from shop_checks import CHECKS, OPTIONS, PAUSED_DAG

from airflow_dq_provider.operators import DataQualityOperator

START = datetime(2025, 1, 1, tzinfo=UTC)

for dag_id, tables in CHECKS.items():
    with DAG(dag_id, schedule="@daily", start_date=START, is_paused_upon_creation=dag_id == PAUSED_DAG):
        for table, checks in tables.items():
            DataQualityOperator(
                task_id=f"check_{table}", conn_id="warehouse", table=table, checks=checks, **OPTIONS
            )
