"""Check a supplier's CSV where it landed, before any of it reaches the warehouse.

The file is as a German spreadsheet saves it: Windows-1252, semicolons, decimal commas and day-first dates.
Its suppliers must be known to the warehouse. For a real one, give `ref_conn_id` in place of `ref_path`.
For object storage, give `path="s3://landing/deliveries/{{ ds }}.csv"` and the store's `conn_id`.
"""

from airflow.sdk import DAG, task
from sample_data import sample_file, write_database

from airflow_dq_provider.core.rules import Between, ExistsIn, NotFuture, NotNull
from airflow_dq_provider.operators import DataQualityOperator


@task
def receive_file():
    rows = [f"{day};Müller GmbH;{day:02}.04.2025 10:00;{day},50" for day in range(1, 31)]
    path = sample_file("deliveries.csv")
    path.write_text("\n".join(["id;supplier;delivered_at;weight_kg", *rows, ""]), encoding="cp1252")
    return str(path)


@task
def build_warehouse():
    suppliers = [{"id": 1, "name": "Müller GmbH"}, {"id": 2, "name": "Dubois SARL"}]
    return write_database("warehouse", suppliers=suppliers)


@task
def load_file(path):
    print(f"Loading {path}")


with DAG("landed_file", doc_md=__doc__, tags=["data-quality"], max_active_runs=1):
    landed = receive_file()
    check_file = DataQualityOperator(
        task_id="check_file",
        path=landed,
        timezone="Europe/Berlin",
        key_columns=["id"],
        checks=[
            NotNull(fields=["id", "supplier", "delivered_at"], on_empty="fail"),
            NotFuture(field="delivered_at"),
            Between(field="weight_kg", min=0.1, max=1000),
            ExistsIn(field="supplier", ref_path=build_warehouse(), ref_table="suppliers", ref_field="name"),
        ],
        anomalies_path="{{ ti.xcom_pull('receive_file') }}.rejected.csv",
    )
    check_file >> load_file(landed)
