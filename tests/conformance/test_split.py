"""Whatever the rows, each lands in exactly one output."""

import json
import random
from collections import Counter

import pyarrow as pa
import pytest

from airflow_dq_provider.core import split
from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.running.splitting.support import CHECKS, WRITABLE, fetch, new_tables, on, read_file

COLUMNS = {"id": "int", "amount": "int", "code": "text"}
PLAIN = [
    *CHECKS,
    {
        "rule": "expectedValues",
        "field": "code",
        "values": ["a", "b"],
        "filter": "amount > 1",
        "name": 'it\'s "a"',
    },
    {"rule": "notNull", "field": "code", "severity": "warn"},
]
KEEP_ONE = {
    "rule": "unique",
    "field": "id",
    "keep": "last",
    "order_by": "amount",
    "nulls": "ignore",
    "name": "copy",
}
FILES, FRAMES = ("parquet", "csv", "jsonl"), ("pandas", "polars", "arrow")


def failed_checks(row):
    id, amount, code = row
    fails = [
        id is None,
        amount is not None and amount <= 0,
        (amount or 0) > 1 and code not in ("a", "b", None),
    ]
    return [check["name"] for check, failed in zip(PLAIN, fails, strict=False) if failed]


def both_parts(store, kind, table, checks, folder):
    source, where = store.locate(table)
    arguments = {**where, "max_rejected": "100%", "filter": "amount IS NULL OR amount < 4", "run_id": "r'1"}
    if kind in WRITABLE:
        result = split(source, checks, **arguments, **(tables := new_tables()))
        parts = [fetch(source, f"SELECT * FROM {name}") for name in tables.values()]
    elif kind in FILES:
        paths = {"valid_path": folder / "v.parquet", "rejected_path": folder / "r.jsonl"}
        result = split(source, checks, **arguments, **paths)
        parts = [[tuple(row.values()) for row in read_file(path)] for path in paths.values()]
    elif kind in FRAMES:
        result = split(source, checks, **arguments)
        parts = [
            pa.table(each).select([*COLUMNS, *added]).to_pylist()
            for each, added in ((result.valid, []), (result.rejected, ["dq_failed_checks", "dq_run_id"]))
        ]
        parts = [[tuple(row.values()) for row in part] for part in parts]
    else:
        result = split(source, checks, **arguments)
        parts = [each.collect() for each in (result.valid, result.rejected)]
    assert [result.report.split[name] for name in ("valid", "rejected")] == list(map(len, parts))
    # A rejected row of a CSV file keeps its text.
    return [
        [(*(None if each is None else int(each) for each in row[:2]), *row[2:]) for row in part]
        for part in parts
    ]


@on(*WRITABLE, *FILES, *FRAMES, "spark")
@pytest.mark.parametrize("seed", range(3))
def test_valid_and_rejected_rows_add_up_to_the_input(store, seed, request, tmp_path):
    choose = random.Random(seed).choice
    rows = [
        (
            choose([None, *range(12)]),
            choose([None, -1, 0, 1, 2, 3, 4]),
            choose([None, "a", "b", "A", "c,'\""]),
        )
        for _ in range(80)
    ]
    rows = [row for row in rows if row != (None, None, None)]  # In CSV that is a blank line.
    table = store.create(f"drawn_{seed}", COLUMNS, rows + rows[:10])
    taken = [row for row in rows + rows[:10] if row[1] != 4]
    checks = [*PLAIN, KEEP_ONE] if seed else PLAIN

    valid, rejected = both_parts(store, request.node.callspec.params["store"], table, checks, tmp_path)

    assert Counter(valid) + Counter(row[:3] for row in rejected) == Counter(taken)
    assert not any(map(failed_checks, valid))
    survivors = list(valid)
    for *row, labels, run_id in rejected:
        names = json.loads(labels)
        assert names
        assert [name for name in names if name != "copy"] == failed_checks(row)
        assert run_id == "r'1"
        if "copy" not in names:
            survivors.append(row)
    if seed:
        amounts = {
            id: [amount for each, amount, _ in taken if each == id and amount is not None] for id, *_ in taken
        }
        last = [(id, max(each, default=None)) for id, each in amounts.items() if id is not None]
        assert Counter((id, amount) for id, amount, _ in survivors if id is not None) == Counter(last)


@on("trino", "spark", "databricks", "snowflake", "bigquery")
def test_an_engine_without_such_a_transaction_is_refused_by_name(store, request):
    with pytest.raises(ConfigurationError, match=f"safely on {request.node.callspec.params['store']}"):
        split(store.source, CHECKS, table="orders", max_rejected=0, **new_tables())
