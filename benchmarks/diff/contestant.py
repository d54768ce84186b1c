"""One diff in a process of its own, which may be the peer's: NAME OLD_URL NEW_URL OLD_TABLE NEW_TABLE."""

import json
import resource
import sys
from collections.abc import Callable
from time import perf_counter

COLUMNS = ("customer", "amount", "status", "note", "created_at", "is_gift")


def provider(old_url: str, new_url: str) -> Callable[[str, str], int]:
    import duckdb  # noqa: F401 (imports are not timed)
    import pyarrow.dataset  # noqa: F401

    from airflow_dq_provider.core import evaluate

    def diff(old: str, new: str) -> int:
        check = {"rule": "dataDiff", "key_fields": ["id"], "ref_conn_id": "old", "ref_table": old}
        # reladiff gives every differing row, so ours are all fetched too.
        options = {"table": new, "connections": {"old": old_url}, "max_record_anomalies": 5000}
        [result] = evaluate(new_url, [check], **options).checks
        assert result.violations is not None, result.error
        return result.violations

    return diff


def reladiff(old_url: str, new_url: str) -> Callable[[str, str], int]:
    from reladiff import connect_to_table, diff_tables

    def diff(old: str, new: str) -> int:
        # With several threads it has given wrong rows, and has hung.
        sides = [
            connect_to_table(url.replace("+psycopg", ""), table, "id", thread_count=1)
            for url, table in ((old_url, old), (new_url, new))
        ]
        return len({row[0] for _, row in diff_tables(*sides, extra_columns=COLUMNS, max_threadpool_size=1)})

    return diff


if __name__ == "__main__":
    name, old_url, new_url, *tables = sys.argv[1:]
    run = {"provider": provider, "reladiff": reladiff}[name](old_url, new_url)
    started = perf_counter()
    rows = run(*tables)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps({"seconds": perf_counter() - started, "rows": rows, "memory": memory}))
