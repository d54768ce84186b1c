"""A split is killed before each step that writes, and is then tried again."""

import json
import signal
import subprocess
import sys
from itertools import count

import duckdb
import pytest

from airflow_dq_provider.core import split
from tests.core.running.splitting.support import CHECKS, WRITABLE, fetch, new_tables, on, read_file

pytestmark = pytest.mark.slow

# One process imports everything, and forks a victim for each line that it is sent.
VICTIMS = """
import json, os, signal, sys
import duckdb, psycopg, pyarrow, pymysql, sqlalchemy
import airflow_dq_provider.core.running.splitting.request
from airflow_dq_provider.core import split
from airflow_dq_provider.core.engines.driver import Driver

def counted(function, counts):
    def step(*arguments):
        global steps
        if counts(*arguments) and (steps := steps - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return function(*arguments)
    return step

WRITES = ("INSERT", "DELETE", "CREATE TABLE", "CREATE TEMPORARY", "WITH _dq_stage", "COMMIT", "COPY")
Driver.guarded = counted(Driver.guarded, lambda _, sql=None: (sql or "").startswith(WRITES))
os.replace = counted(os.replace, lambda *_: True)
for line in sys.stdin:
    steps, source, checks, options = json.loads(line)
    if not os.fork():
        split(source, checks, **options)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture(scope="module")
def is_killed():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", VICTIMS], **pipes) as victims:

        def attempt(step, source, options):
            print(json.dumps([step, source, CHECKS, options], default=str), file=victims.stdin, flush=True)
            code = int(victims.stdout.readline())
            assert code in (0, -signal.SIGKILL)
            return bool(code)

        yield attempt


@on(*WRITABLE)
@pytest.mark.parametrize("mode", [None, "append", "replace", "replace_window"])
def test_tables(store, is_killed, mode, tmp_path):
    source = store.source
    table = store.table({"amount": "int", "day": "date"}, [(5, "2025-06-02"), (-1, "2025-06-02")])
    if isinstance(source, duckdb.DuckDBPyConnection):
        path = tmp_path / "shop.duckdb"
        source.execute(f"ATTACH '{path}' AS copy; CREATE TABLE copy.{table} AS FROM {table}; DETACH copy")
        source = path
    window = {"window_field": "day", "window": ["2025-06-02", "2025-06-03"]}
    for step in count():
        tables = new_tables()
        options = {"table": table, "max_rejected": 1, "mode": mode, **window, **tables}

        def runs(tables=tables):
            [(valid,)] = fetch(source, f"SELECT COUNT(*) FROM {tables['valid_table']}")
            return valid, sorted(
                each for (each,) in fetch(source, f"SELECT dq_run_id FROM {tables['rejected_table']}")
            )

        if mode:
            split(source, CHECKS, **options, run_id="a")
        killed = is_killed(step, source, {**options, "run_id": "b"})
        if mode and killed:
            assert runs() == (1, ["a"])
        split(source, CHECKS, **options, run_id="b")
        assert runs() == ((2, ["a", "b"]) if mode == "append" else (1, ["b"]))
        if not killed:
            break
    assert step >= 4


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_files(is_killed, suffix, tmp_path):
    paths = {"valid_path": tmp_path / f"valid.{suffix}", "rejected_path": tmp_path / f"rejected.{suffix}"}
    (old := tmp_path / "old.csv").write_text("id,amount\n1,5\n2,-5\n")
    (new := tmp_path / "new.csv").write_text("id,amount\n3,5\n4,-5\n")
    seen = []
    for step in range(5):
        split(old, CHECKS, max_rejected=1, **paths)
        assert is_killed(step, new, {"max_rejected": 1, **paths}) == (step < 4)
        seen.append([int(row["id"]) for path in paths.values() for row in read_file(path)])
    assert seen == [[1, 2], [1, 2], [1, 2], [1, 4], [3, 4]]
