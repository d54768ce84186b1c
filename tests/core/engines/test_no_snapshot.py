"""Not Future on an engine with no snapshot, while rows land."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from airflow_dq_provider.core.rules import NotFuture


@pytest.mark.only("trino", "snowflake")
@pytest.mark.parametrize("ahead", [None, timedelta(minutes=10), timedelta(days=9)])
def test_a_row_that_lands_during_the_run_is_not_in_the_future(store, ahead):
    table = store.table({"at": "instant"}, [(datetime.now(UTC) + (ahead or -timedelta(1))).isoformat()])

    def land_a_row(step):
        if step.startswith("Measuring"):
            time.sleep(0.01)
            store.execute(
                f"INSERT INTO {table} VALUES (9, {store.literal(datetime.now(UTC).isoformat(), 'instant')})"
            )

    [result] = store.evaluate(table, [NotFuture(field="at")], progress=land_a_row).checks
    assert result.evaluated > 1
    assert (result.violations, [each["row"]["id"] for each in result.record_anomalies]) == (
        (1, [1]) if ahead else (0, [])
    )
