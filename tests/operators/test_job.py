from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from airflow_dq_provider.operators.job import CheckJob


def test_the_triggerer_gets_the_same_job_but_writes_no_file():
    values = [date(2025, 1, 1), datetime(2025, 1, 1, 3), datetime(2025, 1, 1, tzinfo=UTC), Decimal("0.10")]
    checks = [{"rule": "freshness", "field": "at", "max_age": timedelta(days=1, microseconds=1)}]
    job = CheckJob("shop", None, None, checks, {"parameters": {"values": values}})
    exporting = replace(job, options={**job.options, "anomalies_path": "bad.csv"})
    assert CheckJob.from_text(exporting.for_polling()) == job
