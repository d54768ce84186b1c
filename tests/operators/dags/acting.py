import os
from pathlib import Path

import pandas
from airflow.sdk import DAG, task

from airflow_dq_provider.core.rules import Positive
from airflow_dq_provider.operators import QuarantineOperator

CHECKS = [Positive(field="amount")]
FOLDER = Path(os.environ["AIRFLOW_HOME"])


class FailsOnceAfterCommit(QuarantineOperator):
    def post_execute(self, context, result=None):
        if context["ti"].try_number == 1:
            raise OSError("The worker was lost")


@task.data_quality(checks=CHECKS, key_columns=["id"], retries=2)
def frame(amount, run_id=None):
    return pandas.DataFrame({"id": [run_id], "amount": [amount], "note": ["CANARY"]})


@task.data_quality(checks=CHECKS)
def path():
    (file := FOLDER / "landed.csv").write_text("id,amount\n1,5\n")
    return file


@task.data_quality(checks=CHECKS, retries=2)
def nothing():
    return None


with DAG("acting"):
    for engine in ("sqlite", "duckdb"):
        FailsOnceAfterCommit(
            task_id=engine,
            conn_id=engine,
            table="orders",
            checks=CHECKS,
            max_rejected="{{ 1 }}",
            valid_table="valid",
            rejected_table="rejected",
            mode="append",
            retries=1,
        )
    QuarantineOperator(
        task_id="too_many",
        path=str(FOLDER / "sqlite.db"),
        table="orders",
        checks=CHECKS,
        max_rejected=0,
        valid_table="never",
        rejected_table="nor_this",
        retries=2,
    )
    frame.override(task_id="good_frame")(5)
    frame.override(task_id="bad_frame")(-5)
    frame.override(task_id="frames").expand(amount=[1, 2])
    path()
    nothing()
