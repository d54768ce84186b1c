import csv
import json
from itertools import count
from pathlib import Path

import pyarrow.parquet
import pytest

from airflow_dq_provider.core import Cancellation
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.running.sources import open_session

WRITABLE = ("sqlite", "duckdb", "postgresql", "mariadb", "mysql")
CHECKS = [
    {"rule": "notNull", "field": "id", "name": "has id"},
    {"rule": "positive", "field": "amount", "name": "is positive"},
]
_numbers = count(1)


def on(*stores):
    """Mark a test for these stores alone."""
    return pytest.mark.on({" ".join(stores): None})


def new_tables():
    number = next(_numbers)
    return {"valid_table": f"valid_{number}", "rejected_table": f"rejected_{number}"}


def fetch(source, query):
    with open_session(source, Options(), Cancellation()) as session:
        return [tuple(row) for row in session.fetch(query)]


def ids(store, tables):
    """What the valid table holds, and what the rejected one does."""
    return tuple(
        sorted(id for (id,) in fetch(store.source, f"SELECT id FROM {name}")) for name in tables.values()
    )


def read_file(path):
    path = Path(path)
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))
