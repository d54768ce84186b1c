"""The DAGs of test_runs.py. The `shop` connection has three orders, two of them from before December."""

from datetime import timedelta

from airflow.sdk import DAG, task, task_group

from airflow_dq_provider.core.rules import ExpectedSchema, Freshness, NotNull, RowCount
from airflow_dq_provider.operators import (
    AfterDateTimeOperator,
    BeforeDateTimeOperator,
    BetweenOperator,
    DataQualityOperator,
    FreshnessOperator,
    NotFutureOperator,
    NotNullOperator,
)
from airflow_dq_provider.sensors import DataQualitySensor

SHOP = {"conn_id": "shop", "table": "orders", "retries": 1, "retry_delay": timedelta(0)}
CUTOVER = {"field": "created_at", "cutoff": "2025-12-01T06:15:00Z"}
WARNS_OF_AGE = Freshness(field="created_at", max_age="1h", severity="warn")


def keep_what_the_callback_sees(context):
    pulled = context["ti"].xcom_pull(key="dq_summary")
    context["ti"].xcom_push("seen_by_callback", pulled["status"])


with DAG("verdicts", default_args=SHOP):
    AfterDateTimeOperator(
        task_id="fails", filter="tenant_id = 42", on_failure_callback=keep_what_the_callback_sees, **CUTOVER
    )
    AfterDateTimeOperator(task_id="retried", retry_on_failure=True, **CUTOVER)
    AfterDateTimeOperator(task_id="warns", severity="warn", **CUTOVER)
    BeforeDateTimeOperator(task_id="templated", field="created_at", cutoff="{{ data_interval_end }}")
    FreshnessOperator(task_id="fresh", field="created_at", max_age=timedelta(days=60), now="{{ ts }}")
    NotFutureOperator(task_id="empty", field="created_at", filter="id = :id", parameters={"id": -1})
    DataQualityOperator(task_id="errors", checks=[NotNull(field="craeted_at"), NotNull(field="id")])
    DataQualityOperator(task_id="from_file", checks="orders.yml")
    NotNullOperator(task_id="no_database", conn_id="nowhere", field="id")
    NotNullOperator(task_id="no_connection", conn_id="wharehouse", field="id")
    NotFutureOperator(task_id="bad_once_rendered", field="created_at", timezone="{{ dag.dag_id }}")

    @task
    def upstream():
        return 10

    @task
    def upstream_checks():
        return [[{"rule": "notNull", "field": "id", "description": "{{ 7*7 }}"}]]

    BetweenOperator(task_id="from_xcom", field="id", min=1, max=upstream())
    BetweenOperator(
        task_id="none_from_xcom", field="id", min=1, max=9, filter=task(lambda: None, task_id="nothing")()
    )
    NotNullOperator.partial(task_id="mapped", retries=0).expand(field=["id", "shipped_at"])
    DataQualityOperator.partial(task_id="mapped_checks").expand(checks=upstream_checks())
    DataQualityOperator.partial(task_id="mapped_file", checks="orders.yml").expand(filter=["id = 1"])

    @task_group
    def group(checks):
        DataQualityOperator(task_id="check", checks=checks)

    group.expand(checks=[[{"rule": "notNull", "field": "id"}]])

with DAG("drift", default_args=SHOP):
    DataQualityOperator(
        task_id="volume",
        filter="id <= :rows",
        parameters={"rows": "{{ dag_run.conf.rows }}"},
        checks=[RowCount(change="absolute", max=1)],
    )

with DAG("undated", default_args=SHOP):
    BeforeDateTimeOperator(task_id="templated", field="created_at", cutoff="{{ dag_run.logical_date }}")
    NotNullOperator(task_id="no_interval", field="id", window_field="created_at")

with DAG("waiting", default_args={**SHOP, "checks": [NotNull(field="id")], "timeout": 0}):
    DataQualitySensor(task_id="ready")
    DataQualitySensor(task_id="empty", filter="id < 0", mode="poke", timeout=0.5, poke_interval=0.5)
    DataQualitySensor(task_id="only_warns", filter="id < 0", checks=[WARNS_OF_AGE])
    for name, checks in {
        "only_columns": [ExpectedSchema(columns=["id"], allow_other_fields=True), WARNS_OF_AGE],
        "no_past": [RowCount(change="percent", min=-10)],
    }.items():
        DataQualitySensor(task_id=name, filter="id < 0", checks=checks)
        DataQualitySensor(task_id=f"{name}_with_rows", checks=checks[:1])
    DataQualitySensor(task_id="missing", table="not_yet", deferrable=True)
    DataQualitySensor(task_id="soft", table="not_yet", deferrable=True, soft_fail=True)
    DataQualitySensor(task_id="cannot_run", checks=[NotNull(field="nope")], timeout=600)
