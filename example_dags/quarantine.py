"""Land a file, set its bad rows aside with their reasons, and load the rest.

The rejected file keeps the text that was sent, so the supplier can mend it and send it again.
"""

import pyarrow.parquet
from airflow.sdk import DAG, task
from sample_data import sample_file

from airflow_dq_provider.core.rules import NotNull, Positive, RowCount, Unique
from airflow_dq_provider.operators import QuarantineOperator


@task
def receive_file():
    good = [f"{id},C{id % 7},{id}.50,1" for id in range(1, 201)]
    bad = ["201,,10.00,1", "202,C1,-4.00,1", "7,C0,7.75,2"]
    path = sample_file("payments.csv")
    path.write_text("\n".join(["id,customer,amount,revision", *good, *bad, ""]))
    return str(path)


@task
def load_file(summary):
    rows = pyarrow.parquet.read_table(summary["split"]["valid_to"])
    print(f"Loading {len(rows)} rows")
    return len(rows)


with DAG("quarantine", doc_md=__doc__, tags=["data-quality"], max_active_runs=1):
    quarantine = QuarantineOperator(
        task_id="quarantine",
        path=receive_file(),
        key_columns=["id"],
        checks=[
            RowCount(min=1),
            NotNull(fields=["id", "customer"]),
            Positive(field="amount"),
            Unique(field="id", keep="last", order_by="revision"),
        ],
        max_rejected="2%",
        valid_path="{{ ti.xcom_pull('receive_file') }}.valid.parquet",
        rejected_path="{{ ti.xcom_pull('receive_file') }}.rejected.csv",
    )
    load_file(quarantine.output)
