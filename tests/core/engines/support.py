import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from airflow_dq_provider.core import Cancellation, evaluate
from airflow_dq_provider.core.errors import CancelledError

ROWS = {"rule": "rowCount", "min": 0}


def bad_ids(result):
    assert (result.error, result.note) == (None, None)
    found = sorted(record["row"]["id"] for record in result.record_anomalies)
    assert result.violations == len(found)
    return found


def endless(store):
    """A query with a column ``endless``, that no engine will finish."""
    table = store.table({}, [()] * 300)
    copies = ", ".join(f"{table} AS {alias}" for alias in "abcde")
    return f"SELECT a.id + b.id + c.id + d.id + e.id AS endless FROM {copies}"


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def assert_cancels(source, is_running, checks=(ROWS,), **options):
    """``is_running`` asks the engine, so this shows that the query itself stops."""
    cancellation = Cancellation()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            cancellation.run, lambda: evaluate(source, checks, cancellation=cancellation, **options)
        )
        try:
            eventually(lambda: run.done() or is_running())
        finally:
            cancellation.cancel()
        with pytest.raises(CancelledError):
            run.result(120)
    eventually(lambda: not is_running())
