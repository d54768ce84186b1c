"""The manual's examples run, and its links lead somewhere."""

import csv
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.checks.files import read_check_file
from airflow_dq_provider.core.rules import RULES

ROOT = Path(__file__).parents[2]
each_page = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
COLUMNS = {
    "id": "INTEGER PRIMARY KEY",
    "tenant_id": "INTEGER",
    "amount": "REAL",
    "status": "TEXT",
    **dict.fromkeys(["created_at", "shipped_at", "loaded_at"], "TIMESTAMP"),
}
ORDERS = [
    (1, 42, 19.9, "paid", "2025-11-30 10:00:00", "2025-12-01 09:00:00", "2025-12-01 10:00:00"),
    (2, 42, 5.0, "new", "2025-12-02 10:00:00", None, "2025-12-02 11:00:00"),
    (3, 7, 120.5, "shipped", "2025-12-03 10:00:00", "2025-12-04 09:00:00", "2025-12-04 10:00:00"),
]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("shop.db")) as connection, connection:
        connection.execute(f"CREATE TABLE orders ({', '.join(map(' '.join, COLUMNS.items()))})")
        connection.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)", ORDERS)
    with open("orders.csv", "w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *ORDERS])
    before = dict(RULES)
    yield
    RULES.clear()
    RULES.update(before)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@each_page
def test_the_examples_run(page, shop, monkeypatch):
    module = ModuleType("example")
    module.__file__ = str(Path("example.py").resolve())
    monkeypatch.setitem(sys.modules, "example", module)
    check_files = [block for block in blocks(page, "yaml") if re.search("^checks:", block, re.MULTILINE)]
    for block in check_files[:1]:
        Path("checks").mkdir()
        for name in ("checks.yml", "checks/orders.yml"):
            Path(name).write_text(block)
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), vars(module))
    for block in check_files:
        Path("block.yml").write_text(block)
        assert read_check_file("block.yml")


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if heading:
            titles = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_key_of_the_summary_is_described(shop):
    summary = evaluate("orders.csv", [{"rule": "notNull", "field": "shipped_at"}]).to_dict()
    [check] = summary["checks"]
    described = set(re.findall(r"`(\w+)`", (ROOT / "docs/summary.md").read_text()))
    assert {*summary, *check, *check["record_anomalies"][0]} <= described
