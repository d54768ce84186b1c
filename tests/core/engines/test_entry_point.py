"""Another package adds an engine, as docs/engines.md shows."""

import re
import subprocess
import sys
from pathlib import Path

MANUAL = Path(__file__).parents[3] / "docs" / "engines.md"
RUN = """
import sqlite3
from airflow_dq_provider.core import Connector, evaluate

def connect():
    return sqlite3.connect(":memory:").executescript(
        "CREATE TABLE orders (id INT, v INT); INSERT INTO orders VALUES (1, 5), (2, NULL), (3, 5)"
    ).connection

checks = [{"rule": rule, "field": "v"} for rule in ("notNull", "unique", "positive")]
report = evaluate(Connector("acme", connect), checks, table="orders", key_columns=["id"])
print(report.engine, *(check.status for check in report.checks), report.checks[0].record_anomalies[0]["row"])
"""


def test_checks_run_on_an_engine_that_an_entry_point_names(tmp_path):
    section = MANUAL.read_text().partition("## Adding an engine")[2]
    for name, code in re.findall(r"```\w+\n# (acme_dq/\w+\.py)\n(.*?)```", section, re.DOTALL):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(code)
    [(group, name, target)] = re.findall(r'entry-points\."(.+)"\]\n(\w+) = "(.+)"', section)
    (info := tmp_path / "acme_dq-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-dq\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")

    run = subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "acme failed failed passed {'id': 2, 'v': None}\n", run.stderr
