import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from airflow_dq_provider.cli import main

DOCS = Path(__file__).parents[2] / "docs"
ORDERS = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant INTEGER, amount REAL, status TEXT, created_at TIMESTAMP);
INSERT INTO orders VALUES
    (1, 7, 20, 'shipped', '2025-06-01 10:00:00'),
    (2, 8, -5, 'open', '2025-06-02 10:00:00'),
    (3, 7, 30, NULL, '2025-06-03 10:00:00');
"""
ON_ORDERS = ("--source", "shop.db", "--table", "orders")


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


def execute(script):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(script)


def write_checks(*checks):
    Path("checks.yml").write_text("checks:\n" + "".join(f"  - {check}\n" for check in checks))
    return "checks.yml"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """A current folder that holds shop.db."""
    monkeypatch.chdir(tmp_path)
    for name in ("DQCHECK_SOURCE", "DQCHECK_RESULTS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    execute(ORDERS)
    return tmp_path


@pytest.fixture
def dqcheck(shop, capsys):
    def call(*arguments):
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return call
