"""How often a file is read, and what a run leaves behind."""

import io
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from fsspec.implementations.memory import MemoryFileSystem

from airflow_dq_provider.core import evaluate
from tests.core.files.reading import check, rows_of

ROWS = 60_000
CONTENT = (
    "id,at,amount,note\n" + "".join(f"{n},2025-04-25 10:00:00,{n}.25,\n" for n in range(ROWS))
).encode()
CONTENT += b"1,2025-04-25 10:00:00,0.25,No check reads this column\n"
SHARING = [{"rule": "maxValue", "field": "amount", "value": ROWS + n} for n in range(12)]
APART = [
    {"rule": "unique", "field": "id"},
    {"rule": "distinctCount", "field": "id", "value": ROWS},
    {"rule": "notNull", "field": "at", "group_by": "at"},
]
FAILING = [{"rule": "maxValue", "field": "id", "value": ROWS - n} for n in (2, 3, 5000)]


@pytest.fixture
def counted(monkeypatch):
    """A file, and the size of each read from it."""
    reads = []

    class Counting(io.BytesIO):
        def read(self, size=-1):
            reads.append(len(data := super().read(size)))
            return data

    file_system = MemoryFileSystem()
    file_system.pipe("/counted.csv", CONTENT)
    monkeypatch.setattr(MemoryFileSystem, "_open", lambda *_, **__: Counting(CONTENT))
    yield "memory://counted.csv", reads
    file_system.rm("/counted.csv")


@pytest.mark.parametrize(
    ("checks", "status", "passes"),
    [
        (SHARING, "passed", 1),
        ([{"rule": "notNull", "field": "at", "filter": "id > 5"}], "passed", 1),
        (SHARING + FAILING, "failed", 2),
    ],
)
def test_a_csv_is_parsed_once_and_once_more_for_rows(counted, checks, status, passes):
    url, reads = counted
    assert evaluate(url, checks).status == status
    # For the first rows DuckDB fills one buffer, which at this size is the whole file.
    assert sum(reads) // len(CONTENT) == passes + 1


def test_nothing_is_left_behind(write, tmp_path, monkeypatch):
    path = write("id,at\n1,2\n".encode("utf-16"))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    assert evaluate(path, APART).checks[0].status == "passed"
    assert not os.listdir(scratch)


def test_runs_at_the_same_time_keep_apart(write):
    def run(hours):
        path = write(f"id,at\n{hours},2025-01-01 12:00:00\n", f"{hours}/data.csv")
        checks = [
            *APART,
            {"rule": "maxValue", "field": "id", "value": 0, "filter": 'hour("at"::TIMESTAMPTZ) = 12'},
        ]
        report = evaluate(path, checks, timezone=f"Etc/GMT-{hours}", source_columns="*")
        return report.checks[-1].record_anomalies[0]["row"]

    with ThreadPoolExecutor(4) as pool:
        rows = list(pool.map(run, range(1, 9)))
    assert rows == [{"id": hours, "at": f"2025-01-01T{12 - hours:02}:00:00Z"} for hours in range(1, 9)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_can_check_files(write):
    path = write("v\n1\n")
    assert rows_of(path) == [{"v": 1}]
    if not (child := os.fork()):
        try:
            os._exit(0 if rows_of(path) == [{"v": 1}] else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def test_no_extension_is_downloaded(write):
    setting = "NOT current_setting('autoinstall_known_extensions')"
    assert check(write("v\n1\n"), "satisfiesExpression", expression=setting)["status"] == "passed"


def test_the_few_first_rows_of_a_wide_file_decide_no_verdict(write):
    rows = [[f"c{n}" for n in range(400)], *[["1"] * 400] * 100, ["-0.4", "tbd", "NA", *["1"] * 397]]
    path = write("".join(",".join(row) + "\n" for row in rows))
    checks = [{"rule": "notNegative", "field": f"c{n}"} for n in range(4)]
    assert [each.violations for each in evaluate(path, checks).checks] == [1, 1, 0, 0]
