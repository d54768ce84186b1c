"""DAGs whose tables the tests change between runs."""

from datetime import UTC, datetime

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG, task_group
from airflow.version import version

from airflow_dq_provider.core.rules import NotNull, RowCount
from airflow_dq_provider.operators import DataQualityOperator, NotNullOperator
from airflow_dq_provider.sensors import DataQualitySensor


def load(dag_run):
    assert not dag_run.conf.get("break_the_load")


with DAG("stock", default_args={"conn_id": "shop"}):
    DataQualityOperator(
        task_id="levels",
        table="stock",
        checks=[
            NotNull(field="level", name="level", assignee="stores", tags=["inventory"]),
            RowCount(change="percent", min=-25, max=25, name="volume"),
        ],
    )
    NotNullOperator(task_id="vanishing", table="vanishing", field="id")
    NotNullOperator(task_id="starved", table="starved", field="id") << PythonOperator(
        task_id="load", python_callable=load
    )

with DAG("tenants", default_args={"conn_id": "shop"}):
    NotNullOperator.partial(
        task_id="each",
        table="accounts",
        field="email",
        filter="tenant = :tenant",
        map_index_template="tenant {{ task.parameters.tenant }}",
    ).expand(parameters=[{"tenant": "acme"}, {"tenant": "globex"}])
    NotNullOperator(task_id="mended", table="mended", field="email")

with DAG("patient"):
    DataQualitySensor(
        task_id="wait", conn_id="shop", table="orders", checks=[RowCount(min=1000)], poke_interval=3600
    )

with DAG(
    "hourly", schedule="@hourly", start_date=datetime(2025, 1, 1, tzinfo=UTC), is_paused_upon_creation=True
):
    NotNullOperator(task_id="neglected", conn_id="shop", table="neglected", field="id")

if not version.startswith("3.1."):
    with DAG("looping"):

        @task_group
        def body():
            NotNullOperator(task_id="turn", conn_id="shop", table="orders", field="id")

        body.loop(max_iterations=2)
