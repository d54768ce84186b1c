import json
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import fsspec
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from fsspec.implementations.memory import MemoryFileSystem

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, DataQualityError, SourceNotFoundError
from tests.core.files.lake.writing import commit_to_delta, delete_by_vector, delta_actions
from tests.core.files.reading import bad_rows, check, rows_of


@pytest.fixture
def table(tmp_path):
    return tmp_path / "my orders"


@pytest.fixture(params=["local", "remote"])
def source(request, table, monkeypatch):
    """Gives the address of the table as it is now."""
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    monkeypatch.setattr(MemoryFileSystem, "pseudo_dirs", [""])

    def remote():
        for path in filter(Path.is_file, table.rglob("*")):
            fsspec.filesystem("memory").pipe_file(
                f"/lake/orders/{path.relative_to(table)}", path.read_bytes()
            )
        return "memory://lake/orders"

    return remote if request.param == "remote" else lambda: table


def ids(source, **file_options):
    return sorted(row["id"] for row in rows_of(source, **file_options))


def test_only_the_live_rows_of_one_version_count(table, source):
    write_deltalake(table, pa.table({"id": range(100)}))
    write_deltalake(table, pa.table({"id": [7, 8]}), mode="overwrite")
    DeltaTable(table).create_checkpoint()
    DeltaTable(table).delete("id = 8")
    assert (ids(source()), ids(source(), version=1), len(ids(source(), version=0))) == ([7], [7, 8], 100)
    (table / "_delta_log" / f"{0:020}.json").unlink()
    assert ids(source()) == [7]
    with pytest.raises(SourceNotFoundError, match="has no version 3"):
        ids(source(), version=3)
    DeltaTable(table).delete()
    assert check(source(), "notNull", "id")["status"] == "empty"


def test_deletion_vectors(table, source):
    rows = pa.table({"id": [1, -2, -3, 4, -5, -6], "k": ["a b/%"] * 3 + ["c"] * 3})
    write_deltalake(table, rows, partition_by=["k"], configuration={"delta.enableDeletionVectors": "true"})
    first, second = sorted(delta_actions(table, "add"), key=lambda add: add["path"])
    delete_by_vector(table, first, [0, 1])
    assert ids(source()) == [-6, -5, -3, 4]
    delete_by_vector(table, second, [1])
    assert bad_rows(result := check(source(), "notNegative", "id")) == [3, 3]
    assert (result["evaluated"], result["sql"]) == (3, None)


@pytest.mark.parametrize("mode", ["name", "id"])
def test_renamed_columns(table, source, mode):
    rows = pa.table({"a": [1], "b": [2], "k": ["x"], "s": [[{"old": 3}]]})
    write_deltalake(table, rows, partition_by=["k"], configuration={"delta.columnMapping.mode": mode})
    [metadata] = delta_actions(table, "metaData")
    schema = json.loads(metadata["schemaString"])
    a, b, _, s = schema["fields"]
    a["name"], b["name"], s["type"]["elementType"]["fields"][0]["name"] = "b", "a", "new"
    commit_to_delta(table, {"metaData": {**metadata, "schemaString": json.dumps(schema)}})
    filter = "a = 2 AND b = 1 AND k = 'x' AND s[1].new = 3"
    assert check(source(), "notNull", "a", options={"filter": filter})["evaluated"] == 1


def test_a_column_that_was_added_is_null_in_older_files(table):
    write_deltalake(table, pa.table({"id": [1]}))
    write_deltalake(table, pa.table({"id": [2], "v": [5]}), mode="append", schema_mode="merge")
    assert check(table, "notNull", "v")["violations"] == 1
    assert check(table, "notNull", "id", options={"filter": "v IS NULL"})["evaluated"] == 1


def test_partition_values_have_the_table_s_types(table):
    at = datetime(2025, 4, 25, 10, tzinfo=UTC)
    keys = {"zip": "007", "day": date(2025, 4, 25), "at": at, "n": Decimal("1.50"), "ok": True}
    write_deltalake(
        table,
        pa.table({"id": [1, 2]} | {key: [value, None] for key, value in keys.items()}),
        partition_by=list(keys),
    )
    filter = "zip = '007' AND day = '2025-04-25' AND \"at\" = '2025-04-25 12:00' AND n = 1.5 AND ok"
    assert (
        check(table, "notNull", "id", options={"filter": filter, "timezone": "Europe/Berlin"})["evaluated"]
        == 1
    )
    assert check(table, "notNull", "zip")["violations"] == 1


@pytest.mark.parametrize(
    "scope",
    [
        {"window_field": "ts", "window": ("2025-01-02T00:00:00.0005Z", "2025-01-02T12:00Z")},
        {"filter": "id IN (2, 9) AND v < 0"},
        {"filter": "upper(k) = 'DAY 2'"},
    ],
)
def test_the_window_and_filter_prune_files(table, scope):
    for day in (1, 2, 3):
        row = {
            "id": [day],
            "ts": [datetime(2025, 1, day, 0, 0, 0, 900, UTC)],
            "v": [-1.0],
            "k": [f"day {day}"],
        }
        write_deltalake(table, pa.table(row), mode="append", partition_by=["k"])
    for path in table.glob("k=day%20[13]/*"):
        path.write_bytes(b"junk")
    assert check(table, "notNegative", "v", options=scope)["violations"] == 1


def test_a_second_table_has_its_own_latest_version(table):
    write_deltalake(table, pa.table({"id": [1, 2]}))
    write_deltalake(table, pa.table({"id": [1]}), mode="overwrite")
    assert bad_rows(
        check(table, "existsIn", "id", ref_table=table.name, options={"file_options": {"version": 0}})
    ) == [2]


@pytest.mark.parametrize(
    "inside", ["k=1", "k=1/*.parquet", "**/*.parquet", "k*/*", "_delta_log", "..", "../*/*/*"]
)
def test_a_path_that_takes_in_a_table_s_files_is_refused(table, inside):
    write_deltalake(table, pa.table({"id": [1], "k": [1]}), partition_by=["k"])
    with pytest.raises(
        ConfigurationError, match=r"files of the Delta table '.*my orders'.*Give the table's own path"
    ):
        rows_of(table / inside)


def test_what_cannot_be_honoured_is_refused_by_name(table):
    write_deltalake(table, pa.table({"id": [1]}))
    for options, cause in [
        ({"branch": "audit"}, "branch does not apply to delta"),
        ({"format": "parquet"}, "is delta"),
    ]:
        with pytest.raises(ConfigurationError, match=cause):
            rows_of(table, **options)
    features = {"readerFeatures": ["fromTheFuture"], "writerFeatures": ["fromTheFuture"]}
    commit_to_delta(table, {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}})
    with pytest.raises(DataQualityError, match="fromTheFuture"):
        rows_of(table)


def test_a_hudi_table_is_refused(write, save, tmp_path):
    write("", ".hoodie/hoodie.properties")
    save("a", "SELECT 1 AS v")
    with pytest.raises(ConfigurationError, match=r"is a Hudi table.*Spark or Trino"):
        rows_of(tmp_path)


def test_a_missing_extra_is_named(table, monkeypatch):
    write_deltalake(table, pa.table({"id": [1]}))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    monkeypatch.delitem(sys.modules, "airflow_dq_provider.core.files.lake.delta", raising=False)
    with pytest.raises(ConfigurationError, match=r"pip install 'airflow-dq-provider\[delta\]'"):
        rows_of(table)


def test_anomalies_are_not_written_into_the_table(table):
    write_deltalake(table, pa.table({"id": [1]}))
    with pytest.raises(ConfigurationError, match="anomalies_path"):
        evaluate(table, [{"rule": "notNull", "field": "id"}], anomalies_path=table / "_bad" / "rows.parquet")
