"""Every Record Anomaly, in a file."""

import csv
import json
import subprocess
import sys

import duckdb
import pyarrow.parquet as pq
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, ExportError
from airflow_dq_provider.core.rules import BeforeDateTime, ExpectedValues, MaxLength, NotNull, Positive


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [
            {**line, "row": {name.removeprefix("row."): text for name, text in line.items() if "." in name}}
            for line in csv.DictReader(file)
        ]


READERS = {
    ".parquet": lambda path: pq.read_table(path).to_pylist(),
    ".jsonl": lambda path: list(map(json.loads, path.read_text().splitlines())),
    ".csv": read_csv,
}
each_format = pytest.mark.parametrize("suffix", READERS)


@each_format
def test_the_file_has_every_anomaly_and_a_clean_run_empties_it(postgres, tmp_path, suffix):
    path = tmp_path / "new" / f"anomalies{suffix}"
    query = "SELECT n AS id, -n * 0.5 AS v, NULLIF(n, 7) AS w FROM generate_series(1, 25000) AS n"
    checks = [Positive(field="v"), NotNull(field="w", name='50% "w"')]
    options = {"query": query, "key_columns": ["id"], "anomalies_path": path}
    report = evaluate(postgres.source, checks, **options)
    anomalies = READERS[suffix](path)
    assert report.to_dict()["anomalies_path"] == str(path)
    assert [int(each["row"]["id"]) for each in anomalies] == [*range(1, 25001), 7]
    assert [each["message"] for each in anomalies[:100]] == [
        each["message"] for each in report.checks[0].record_anomalies
    ]
    assert (str(anomalies[0]["row"]["v"]), anomalies[-1]["check"]) == ("-0.5", '50% "w"')

    evaluate(postgres.source, checks, filter="id < 0", **options)
    assert READERS[suffix](path) == []
    assert list(path.parent.iterdir()) == [path]


@each_format
def test_cells_are_whole_and_files_give_their_location(parquet, tmp_path, suffix):
    source = parquet.table({"v": "text"}, ["ok", 'é"\n' * 2000])
    parquet.evaluate(source, [MaxLength(field="v", value=5)], anomalies_path=tmp_path / f"all{suffix}")
    [anomaly] = READERS[suffix](tmp_path / f"all{suffix}")
    assert anomaly["row"]["v"] == 'é"\n' * 2000
    assert anomaly.get("location") == {"file": source, "row": 2} or anomaly["location.row"] == "2"


@pytest.mark.parametrize("text", ['"', "\\", "\n", "\x1f", "", " ", "é\x7f"])
def test_json_lines_escapes_what_it_must(sqlite, tmp_path, text):
    check = ExpectedValues(field="v", values=["other"])
    sqlite.evaluate(sqlite.table({"v": "text"}, [text]), [check], anomalies_path=tmp_path / "all.jsonl")
    assert [each["row"]["v"] for each in READERS[".jsonl"](tmp_path / "all.jsonl")] == [text]


def test_csv_cells_cannot_act_as_formulas(sqlite, tmp_path):
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-12.5", "a=b"]
    check = MaxLength(field="v", value=0, anomaly_message_field="v", name="=name")
    sqlite.evaluate(sqlite.table({"v": "text"}, cells), [check], anomalies_path=tmp_path / "all.csv")
    anomalies = read_csv(tmp_path / "all.csv")
    expected = [f"'{cell}" for cell in cells[:6]] + cells[6:]
    assert [each["row"]["v"] for each in anomalies] == [each["message"] for each in anomalies] == expected
    assert anomalies[0]["check"] == "'=name"


def test_a_check_that_gives_no_record_anomalies_exports_none(sqlite, tmp_path):
    table = sqlite.table({"ts": "date"}, ["2025-01-01"])
    check = BeforeDateTime(field="ts", cutoff="2020-01-01", coverage=0.5)
    assert sqlite.evaluate(table, [check], anomalies_path=tmp_path / "all.jsonl").status == "failed"
    assert (tmp_path / "all.jsonl").read_text() == ""


def test_an_export_never_replaces_its_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orders.csv").write_text("v\n-1\n")
    with pytest.raises(ConfigurationError, match="would overwrite"):
        evaluate("*.csv", [Positive(field="v")], anomalies_path=tmp_path / "orders.csv")
    assert (tmp_path / "orders.csv").read_text() == "v\n-1\n"


@pytest.fixture
def landed(tmp_path, monkeypatch):
    """A DuckDB connection, in a folder with ``in/orders.csv`` and a link to that."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/orders.csv").write_text("v\n-1\n")
    (tmp_path / "link.csv").symlink_to("in/orders.csv")
    with duckdb.connect() as connection:
        yield connection.execute("CREATE TABLE t AS SELECT -1 AS v")


@pytest.mark.parametrize(
    ("setup", "options"),
    [
        ("CREATE VIEW w AS FROM 'in/orders.csv'", {"table": "w"}),
        ("CREATE VIEW a AS FROM read_csv(['in/*.csv']); CREATE VIEW w AS FROM A", {"query": "FROM w"}),
        ("CREATE VIEW w AS FROM read_csv('in/' || 'orders' || '.csv')", {"table": "w"}),
        ("CREATE MACRO m() AS TABLE FROM 'in/**/*.csv'", {"query": "FROM m()"}),
        ("SET VARIABLE f = 'in/orders.csv'", {"query": "FROM read_csv(getvariable('f'))"}),
        ("SET file_search_path = 'in'", {"table": "orders.csv"}),
        ("", {"query": "FROM 'link.csv'"}),
        ("", {"query": "FROM 'l*.csv'"}),
        ("", {"query": "FROM read_csv(:file)", "parameters": {"file": "in/orders.csv"}}),
        ("", {"table": "t", "filter": "v IN (FROM './in/../in/orders.csv')"}),
        ("", {"table": "t", "computed_fields": {"w": "(FROM 'in/orders.csv')"}}),
    ],
)
def test_an_export_never_replaces_a_file_that_duckdb_reads(landed, tmp_path, setup, options):
    landed.execute(setup or "SELECT 1")
    with pytest.raises(ConfigurationError, match="which the checks read"):
        evaluate(landed, [Positive(field="v")], anomalies_path=tmp_path / "in/orders.csv", **options)
    assert (tmp_path / "in/orders.csv").read_text() == "v\n-1\n"
    assert evaluate(landed, [Positive(field="v")], anomalies_path="in/bad.jsonl", **options).anomalies_path


def test_an_export_never_lands_where_a_view_would_find_it(landed):
    landed.execute("CREATE VIEW w AS FROM 'in/*.csv'")
    with pytest.raises(ConfigurationError, match="which the checks read"):
        evaluate(landed, [Positive(field="v")], table="w", anomalies_path="in/bad.csv")
    assert evaluate(landed, [Positive(field="v")], table="w", anomalies_path="in/out/bad.csv").anomalies_path
    assert evaluate(landed, [Positive(field="v")], table="t", anomalies_path="in/bad.csv").anomalies_path


def test_an_export_never_replaces_a_file_that_a_files_filter_reads(landed, tmp_path):
    (tmp_path / "new.csv").write_text("v\n-1\n")
    check = Positive(field="v", filter="v IN (FROM 'in/orders.csv')")
    with pytest.raises(ConfigurationError, match="which the checks read"):
        evaluate("new.csv", [check], anomalies_path="in/orders.csv")


def test_a_store_that_cannot_be_opened_is_an_export_error(sqlite, tmp_path):
    path = f"zip://all.csv::file://{tmp_path}/absent/all.csv"
    with pytest.raises(ExportError, match="could not be written"):
        sqlite.evaluate(sqlite.table({"v": "int"}, [-1]), [Positive(field="v")], anomalies_path=path)


FILL_THE_DISK = """
import os, sys, duckdb
from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ExportError
for suffix in (".parquet", ".jsonl", ".csv"):
    path = f"{sys.argv[1]}/all{suffix}"
    with open(path, "w") as file:
        file.write("earlier")
    try:
        query = "SELECT -random() AS v FROM range(30000)"
        evaluate(duckdb.connect(), [{"rule": "positive", "field": "v"}], query=query, anomalies_path=path)
    except ExportError as error:
        print("No space left" in str(error), open(path).read(), len(os.listdir(sys.argv[1])))
    os.remove(path)
"""


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path):
    on_small_disk = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    on_small_disk += ['mount -t tmpfs -o size=64k tmpfs "$0" && exec "$@"', tmp_path]
    if sys.platform != "linux" or subprocess.run([*on_small_disk, "true"], capture_output=True).returncode:
        pytest.skip("this machine lets no test mount a small disk of its own")
    run = subprocess.run(
        [*on_small_disk, sys.executable, "-c", FILL_THE_DISK, tmp_path], capture_output=True, text=True
    )
    assert run.stdout.splitlines() == ["True earlier 1"] * 3, run.stderr
