"""A split under twelve checks, beside the same split written by hand: ``python -m benchmarks.split``."""

import json
import statistics
import subprocess
import sys
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import duckdb

from airflow_dq_provider.core import split

ROWS = """
SELECT i AS id, i % 50000 AS customer,
    CAST(CASE WHEN i % 200 = 0 THEN -1 ELSE 1 + i % 900 END AS FLOAT8) AS amount,
    1 + i % 9 AS quantity,
    CASE WHEN i % 333 = 0 THEN 'lost' WHEN i % 2 = 0 THEN 'paid' ELSE 'new' END AS status,
    CASE WHEN i % 1001 > 0 THEN 'C' || (i % 977) END AS code,
    TIMESTAMP '2025-01-01' + i * INTERVAL '1 second' AS created_at
FROM generate_series(1, {rows}) AS numbers (i)
"""
# Each check, and the SQL that finds its bad rows.
CHECKS = [
    ({"rule": "notNull", "field": "id"}, "id IS NULL"),
    ({"rule": "notNull", "field": "customer"}, "customer IS NULL"),
    ({"rule": "notNull", "field": "code"}, "code IS NULL"),
    ({"rule": "notNull", "field": "created_at"}, "created_at IS NULL"),
    ({"rule": "positive", "field": "amount"}, "amount <= 0"),
    ({"rule": "maxValue", "field": "amount", "value": 1000}, "amount > 1000"),
    ({"rule": "between", "field": "quantity", "min": 1, "max": 10}, "quantity NOT BETWEEN 1 AND 10"),
    ({"rule": "notNegative", "field": "customer"}, "customer < 0"),
    (
        {"rule": "expectedValues", "field": "status", "values": ["new", "paid"]},
        "status NOT IN ('new', 'paid')",
    ),
    ({"rule": "maxLength", "field": "code", "value": 5}, "length(code) > 5"),
    ({"rule": "minLength", "field": "code", "value": 2}, "length(code) < 2"),
    ({"rule": "afterDateTime", "field": "created_at", "cutoff": "2024-01-01"}, "created_at <= '2024-01-01'"),
]
OURS = {"checks": [check for check, _ in CHECKS], "max_rejected": "2%"}
IS_BAD = " OR ".join(f"({bad})" for _, bad in CHECKS)
REASONS = ", ".join(f"CASE WHEN {bad} THEN '{check['rule']}:{check['field']}' END" for check, bad in CHECKS)
BY_HAND = {
    "valid": f"SELECT * FROM {{}} WHERE ({IS_BAD}) IS NOT TRUE",
    "rejected": f"SELECT *, concat_ws(',', {REASONS}), 'run' FROM {{}} WHERE {IS_BAD}",
}


def parquet(folder, rows, cleanup):
    source = write_parquet(folder, rows)

    def by_hand():
        with duckdb.connect() as database:
            for name, query in BY_HAND.items():
                database.execute(f"COPY ({query.format(repr(str(source)))}) TO '{folder / name}.parquet'")

    return {"by hand": by_hand, "split": lambda: split_parquet(folder)}


def write_parquet(folder, rows):
    duckdb.execute(f"COPY ({ROWS.format(rows=rows)}) TO '{folder / 'in.parquet'}'")
    return folder / "in.parquet"


def split_parquet(folder):
    assert split(
        folder / "in.parquet", **OURS, **{f"{name}_path": folder / f"{name}.parquet" for name in BY_HAND}
    )


def postgresql(folder, rows, cleanup):
    from tests.servers.postgresql import connect, postgresql_server

    url = cleanup.enter_context(postgresql_server())
    database = cleanup.enter_context(connect(url))
    database.execute(f"CREATE TABLE orders AS {ROWS.format(rows=rows)}")
    database.execute("VACUUM ANALYZE orders")

    def ours():
        assert split(
            url, **OURS, table="orders", valid_table="valid", rejected_table="rejected", mode="replace"
        )

    def by_hand():
        with database.transaction():
            for name, query in BY_HAND.items():
                database.execute(f"INSERT INTO {name} {query.format('orders')}")

    ours()
    return {"by hand": by_hand, "split": ours, "reset": lambda: database.execute("TRUNCATE valid, rejected")}


def polars(folder, rows, cleanup):
    from datetime import datetime

    import dataframely as dy
    import polars as pl

    class Orders(dy.Schema):
        id = dy.Int64(nullable=False)
        customer = dy.Int64(nullable=False, min=0)
        amount = dy.Float64(nullable=True, min_exclusive=0, max=1000)
        quantity = dy.Int64(nullable=True, min=1, max=10)
        status = dy.String(nullable=True, check=lambda status: status.is_in(["new", "paid"]))
        code = dy.String(nullable=False, min_length=2, max_length=5)
        created_at = dy.Datetime(nullable=False, min_exclusive=datetime(2024, 1, 1))

    frame = pl.read_parquet(write_parquet(folder, rows))
    assert Orders.filter(frame)[0].equals(split(frame, **OURS).valid)
    return {"dataframely": lambda: Orders.filter(frame)[1].invalid(), "split": lambda: split(frame, **OURS)}


def race(contestants, rounds):
    """The median seconds of each. They take turns, so that noise falls on all alike."""
    reset = contestants.pop("reset", lambda: None)
    times = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, run in contestants.items():
            reset()
            started = perf_counter()
            run()
            times[name].append(perf_counter() - started)
    return {name: round(statistics.median(each), 2) for name, each in times.items()}


def peak_megabytes(folder):
    """Of a process that does nothing but the Parquet split."""
    program = (
        "import pathlib, sys; from benchmarks.split import split_parquet;"
        " split_parquet(pathlib.Path(sys.argv[1]));"
        " print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", program, folder])) // 1024


def main():
    races = {each.__name__: each for each in (parquet, postgresql, polars)}
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("race", choices=races)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as cleanup:
        figures = race(races[arguments.race](Path(folder), arguments.rows, cleanup), arguments.rounds)
        other, ours = figures.values()
        figures["ratio"] = round(ours / other, 2)
        if arguments.race == "parquet":
            figures["peak MB"] = peak_megabytes(folder)
    print(json.dumps({"race": arguments.race, "rows": arguments.rows, **figures}))


if __name__ == "__main__":
    main()
