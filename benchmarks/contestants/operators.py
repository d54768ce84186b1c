"""Airflow operators, built and executed in this process. Starting a task costs every operator the same."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

from benchmarks.contestants import Job, provider, sql
from benchmarks.contestants.drivers import connection_id


def data_quality(job: Job, folder: str):
    from airflow_dq_provider.exceptions import ShapeAnomalyError
    from airflow_dq_provider.operators import DataQualityOperator

    source = {"path": job.url} if job.is_file else {"conn_id": connection_id(job)}
    task = SimpleNamespace(dag_id="bench", task_id="checks", map_index=-1, try_number=1)
    earlier = {"dq_run": {"run_id": "earlier", "time": "2025-01-01T00:00:00Z"}}
    earlier["dq_summary"] = next(iter(provider.history(job)), None)
    task.xcom_push = lambda key, value: json.dumps(value)
    task.xcom_pull = lambda key, **_: earlier[key]
    dag_run = SimpleNamespace(run_id="bench", logical_date=datetime.now(UTC))
    context = {"ti": task, "dag_run": dag_run, "dag": SimpleNamespace(timetable=None)}

    def run():
        operator = DataQualityOperator(task_id="checks", checks=job.checks, **source, **provider.options(job))
        try:
            return provider.counts(operator.execute(context))
        except ShapeAnomalyError as error:
            return provider.counts(error.summary)

    return run


def sql_table_check(job: Job, folder: str):
    """It gives no counts, so each of its statements asserts the count that the others found."""
    from airflow.providers.common.sql.operators.sql import SQLTableCheckOperator

    checks = {
        f"check_{place}": {"check_statement": f"{sql.aggregate(job, check)} = {count}"}
        for place, (check, count) in enumerate(zip(job.checks, job.expected, strict=True))
    }
    conn_id = connection_id(job)

    def run():
        SQLTableCheckOperator(
            task_id="checks",
            conn_id=conn_id,
            table=job.table,
            checks=checks,
            partition_clause=sql.window(job),
        ).execute({})
        return job.expected

    return run
