"""Globs, folders, partitions and second files."""

import os
import re
import zipfile
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import fsspec
import pandas
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
from tests.core.files.reading import bad_rows, check, rows_of


def locations(result):
    return [tuple(record["location"].values()) for record in result["record_anomalies"]]


def test_a_record_says_which_file_and_row(save, tmp_path):
    first = save("a", "SELECT UNNEST([1, -1]) AS v, 'x' AS filename")
    second = save("b", "SELECT 'y' AS filename, UNNEST([-1, 1, -1]) AS v")
    result = check(tmp_path / f"*.{save.suffix}", "notNegative", "v")
    assert locations(result) == [(first, 2), (second, 1), (second, 3)]


def test_a_later_file_is_not_cast_to_the_types_of_the_first(save, tmp_path):
    save("a", "SELECT 1 AS v FROM range(600)")
    later = save("b", "SELECT 1.4::DOUBLE AS v")
    assert locations(check(tmp_path, "maxValue", "v", value=1)) == [(later, 1)]


def test_brackets_in_a_name_are_no_glob(save, tmp_path):
    save("a1", "SELECT 1 AS v")
    path = save("a[1]", "SELECT -1 AS v")
    assert locations(check(path, "notNegative", "v")) == [(path, 1)]
    assert check(tmp_path / "a*", "notNegative", "v")["evaluated"] == 2


def test_a_partitioned_folder(save, write, tmp_path):
    save("day=2025-01-01/part", "SELECT -1 AS v, 1 AS w")
    second = save("day=2025-01-02/part", "SELECT UNNEST([1, -1]) AS v, 1 AS w")
    write("", "_SUCCESS")
    write("junk", "day=2025-01-02/.part.crc")
    write("junk", "_temporary/0/part")
    result = check(tmp_path, "notNegative", "v", filter="day > DATE '2025-01-01'")
    assert (result["evaluated"], locations(result)) == (2, [(second, 2)])


def test_files_that_disagree_on_columns(save, tmp_path):
    save("a", "SELECT 1 AS id, 1 AS v")
    save("b", "SELECT 2 AS id, 1 AS w")
    if save.suffix == "json":
        assert check(tmp_path, "notNull", "v")["violations"] == 1
    else:
        with pytest.raises(SourceError, match=r"disagree on columns: .*b\.\w+' lacks 'v' and adds 'w'"):
            check(tmp_path, "notNull", "id")


def test_files_of_two_formats(write, tmp_path):
    write("v\n1\n", "a.csv")
    write('{"v": 1}', "b.json")
    with pytest.raises(SourceError, match="not of one format"):
        check(tmp_path, "notNull", "v")


@pytest.mark.parametrize("name", ["", "*.csv", "absent.csv", "absent.parquet"])
def test_no_file_matches(tmp_path, name):
    with pytest.raises(SourceNotFoundError, match="No file matches"):
        check(tmp_path / name, "notNull", "v")


def test_a_second_file_is_looked_for_beside_the_first(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("id,v\n1,a\n2,b\n", "in/2025/data.csv")
    write("id;x\n1;a\n", "in/data.csv")
    write("id\n2\n", "data.csv")
    write("id\n2\n", "elsewhere.csv")
    for name, rows in [("data.csv", [2]), ("elsewhere.csv", [1])]:
        assert bad_rows(check("in/*/data.csv", "existsIn", "id", ref_table=name)) == rows
    assert "No file matches 'no.csv'" in check("data.csv", "existsIn", "id", ref_table="no.csv")["error"]


def test_a_rewritten_file_is_never_read_stale(save):
    path = save("a", "SELECT 1 AS v")
    os.utime(path, (0, 0))
    assert rows_of(path) == [{"v": 1}]
    os.utime(save("a", "SELECT 2 AS v"), (0, 0))
    assert rows_of(path) == [{"v": 2}]


def test_urls(save, tmp_path):
    path = Path(save("a", "SELECT 1 AS v"))
    assert rows_of(path.as_uri()) == [{"v": 1}]
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/{path.name}"
            report = evaluate(f"{url}?signature=CANARY-77", [{"rule": "maxValue", "field": "v", "value": 0}])
            with pytest.raises(SourceNotFoundError) as caught:
                rows_of(f"{url}.absent?signature=CANARY-77")
        finally:
            server.shutdown()
    assert locations(report.to_dict()["checks"][0]) == [(url, 1)]
    assert "CANARY-77" not in f"{report.to_dict()} {caught.value}"


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "zip"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,v\n1,1\n2,-1\n"), ("a.json", '{"v": 1}\n{"v": -1}')]
)
def test_packed_files(tmp_path, name, text, suffix):
    path = tmp_path / f"{name}.{suffix}"
    with fsspec.open(path, "wt", compression="infer") as packed:
        packed.write(text)
    assert locations(check(path, "notNegative", "v")) == [(str(path), 2)]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SourceError, match=path.name):
        rows_of(path)


def test_an_archive_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.csv", "id,v\n1,1\n")
        archive.writestr("__MACOSX/in/._a.csv", "junk")
    assert rows_of(path) == [{"id": 1, "v": 1}]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", "id,v\n2,2\n")
    with pytest.raises(SourceError, match=r"must hold one file .* holds 'b\.csv', 'in/a\.csv'"):
        rows_of(path)


@pytest.mark.parametrize(
    "source",
    [
        "host=db user=x password=CANARY",
        "password = 'CANARY / two' dbname=shop",
        "host=/var/run/postgresql password=CANARY*",
        "Server=db;Uid=x;Pwd={CANARY};",
        "DefaultEndpointsProtocol=https;AccountKey=CANARY/a==",
        "x:CANARY@db/shop",
        "x/CANARY@db:1521/shop",
        '{"host": "db", "password": "CANARY"}',
    ],
)
def test_a_connection_string_is_never_repeated(source):
    with pytest.raises(ConfigurationError, match="looks like a connection string") as caught:
        rows_of(source)
    assert "CANARY" not in str(caught.value)


@pytest.mark.parametrize("path", ["host=web1/day=1/*.csv", "in/me@example.org.csv", "at=10:00/a b.csv"])
def test_a_path_is_not_taken_for_a_connection_string(path):
    with pytest.raises(SourceNotFoundError, match=re.escape(path)):
        rows_of(path)


@pytest.mark.parametrize(
    ("source", "target", "is_refused"),
    [
        ("in/a.parquet", "link/a.parquet", True),
        ("in", "in/bad.parquet", True),
        ("link", "in/day=1/bad.jsonl", True),
        ("in/*.parquet", "in/../in/bad.parquet", True),
        ("in/*.parquet", "in/bad.jsonl", False),
        ("in", "in/_bad/rows.parquet", False),
        ("in", "in2/bad.parquet", False),
    ],
)
def test_anomalies_are_not_written_where_a_run_would_read_them(tmp_path, source, target, is_refused):
    (tmp_path / "in").mkdir()
    (tmp_path / "link").symlink_to("in")
    pandas.DataFrame({"v": [-1]}).to_parquet(tmp_path / "in/a.parquet")
    for _ in range(2):
        with pytest.raises(ConfigurationError, match="anomalies_path") if is_refused else nullcontext():
            result = check(
                tmp_path / source, "notNegative", "v", options={"anomalies_path": tmp_path / target}
            )
            assert result["evaluated"] == 1
