"""Parquet files that differ from each other, or from what DuckDB would make of them."""

import gzip
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import permutations

import fsspec
import pyarrow as pa
import pyarrow.parquet
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from airflow_dq_provider.core import evaluate
from tests.core.files.reading import bad_rows, check, rows_of

TEN = datetime(2025, 4, 25, 10, tzinfo=UTC)
INTEGERS_BY_KEY, FLOATS_BY_KEY = pa.map_(pa.string(), pa.int64()), pa.map_(pa.string(), pa.float64())


@pytest.fixture
def parts(tmp_path_factory):
    """Save each array as the column ``v`` of a file, in every order, and give the folders."""

    def parts(*arrays, **settings):
        for order in permutations(arrays):
            folder = tmp_path_factory.mktemp("parts")
            for number, array in enumerate(order):
                pa.parquet.write_table(pa.table({"v": array}), folder / f"{number}.parquet", **settings)
            yield folder

    return parts


def decimals(digits, scale, *texts):
    return pa.array(map(Decimal, texts), pa.decimal128(digits, scale))


@pytest.mark.parametrize(
    ("arrays", "rule", "arguments", "violations"),
    [
        ([decimals(38, 0, "2"), decimals(10, 2, "-0.40")], "notNegative", {}, 1),
        ([pa.array([2**62]), decimals(10, 2, "0.40")], "minValue", {"value": "0.4"}, 0),
        ([pa.array([0.1], pa.float32()), pa.array([0.1, 0.10000001])], "maxValue", {"value": 0.1}, 1),
        ([pa.array([1, None]), pa.array([1.4])], "maxValue", {"value": 1}, 1),
        ([decimals(5, 2, "0.10"), pa.array([0.1, 0.2])], "maxValue", {"value": 0.1}, 1),
        ([pa.array([2**64 - 1], pa.uint64()), pa.array([-1], pa.int8())], "notNegative", {}, 1),
        ([pa.array([date(2025, 4, 25)]), pa.array([datetime(2025, 4, 25, 1)])], "unique", {}, 0),
        ([pa.nulls(2), pa.array([-1])], "notNegative", {}, 1),
        ([pa.array([[("k", 1)]], INTEGERS_BY_KEY), pa.array([None], FLOATS_BY_KEY)], "notNull", {}, 1),
        ([pa.array([[1]]), pa.array([[1.5], None])], "notNull", {}, 1),
    ],
)
def test_parts_of_several_types_keep_their_values(parts, arrays, rule, arguments, violations):
    for folder in parts(*arrays):
        result = check(folder, rule, "v", **arguments)
        assert (result["error"], result["violations"]) == (None, violations)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ([pa.array([2**53 + 1]), pa.array([0.5])], "cannot hold one of its BIGINT values exactly"),
        ([decimals(38, 0, "9" * 38), decimals(10, 2, "0.40")], "cannot hold one of its DECIMAL(38,0) values"),
        (
            [decimals(30, 25, "0.1000000000000000000000001"), pa.array([0.5])],
            "cannot hold one of its DECIMAL",
        ),
        ([pa.array([1]), pa.array(["1"])], "disagree on the type of 'v'"),
        ([pa.array([TEN]), pa.array([datetime(2025, 4, 25)])], "disagree on the type of 'v'"),
    ],
)
def test_parts_that_no_type_holds_are_an_error_for_that_column_alone(parts, arrays, cause):
    for folder in parts(*arrays):
        unique, count = evaluate(
            folder, [{"rule": "unique", "field": "v"}, {"rule": "rowCount", "min": 2}]
        ).checks
        assert cause in unique.error
        assert count.status == "passed"


def test_structs_of_several_shapes(parts):
    for folder in parts(pa.array([{"a": 1, "b": "x"}, None]), pa.array([{"b": "y", "a": 1.5, "c": True}])):
        assert (
            check(folder, "satisfiesExpression", expression="v.a = 1", filter="v IS NOT NULL")["violations"]
            == 1
        )
        assert check(folder, "notNull", "v")["violations"] == 1


def test_a_list_s_inner_name_does_not_matter(tmp_path):
    for name, is_compliant in [("item", False), ("element", True)]:
        table = pa.table({"v": [[1, 2], None]})
        pa.parquet.write_table(table, tmp_path / f"{name}.parquet", use_compliant_nested_type=is_compliant)
    assert check(tmp_path, "notNull", "v")["violations"] == 2


def test_an_int96_is_an_instant(parts, tmp_path):
    berlin = {"timezone": "Europe/Berlin", "source_columns": "*"}
    nested = pa.array([{"at": TEN, "all": [TEN]}])
    [folder] = parts(nested, use_deprecated_int96_timestamps=True)
    is_ten = "v.at = TIMESTAMPTZ '2025-04-25 10:00Z' AND v.all[1] = v.at"
    assert check(folder, "satisfiesExpression", expression=is_ten, options=berlin)["status"] == "passed"

    [folder] = parts(pa.array([TEN]), use_deprecated_int96_timestamps=True)
    pa.parquet.write_table(pa.table({"v": [TEN]}), folder / "new.parquet")
    records = check(folder, "satisfiesExpression", expression="1 = 0", options=berlin)["record_anomalies"]
    assert [record["row"] for record in records] == [{"v": "2025-04-25T10:00:00Z"}] * 2


def test_no_column_meets_one_of_ours(tmp_path):
    names = ["_dq_file", "_DQ_ROW", "_dq_file_", "filename", "file_row_number", "file_index", "part", "item"]
    path = tmp_path / "k=1" / "a.parquet"
    path.parent.mkdir()
    pa.parquet.write_table(pa.table({name: [7, -at] for at, name in enumerate(names, 1)}), path)
    for at, name in enumerate(names, 1):
        [record] = check(tmp_path, "notNegative", name, options={"key_columns": ["k"]})["record_anomalies"]
        assert (record["row"], record["location"]) == ({"k": 1, name: -at}, {"file": str(path), "row": 2})


def test_no_computed_field_meets_one_of_ours(parts):
    [folder] = parts(pa.array([1, -1]))
    assert bad_rows(
        check(folder, "notNegative", "_dq_row", options={"computed_fields": {"_dq_row": "v"}})
    ) == [2]


def test_a_gzipped_file(write, parts):
    [folder] = parts(pa.array([1]))
    assert rows_of(write(gzip.compress((folder / "0.parquet").read_bytes()), "a.parquet.gz")) == [{"v": 1}]


def test_a_file_system_that_does_not_know_when_a_file_was_changed(parts, monkeypatch):
    monkeypatch.setattr(MemoryFileSystem, "modified", fsspec.AbstractFileSystem.modified)
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    [folder] = parts(pa.array([1, -1]))
    fsspec.filesystem("memory").put_file(str(folder / "0.parquet"), "/in/a[1].parquet")
    assert bad_rows(check("memory://in/a[1].parquet", "notNegative", "v")) == [2]


def test_durations_keep_their_length_in_any_unit(parts):
    minutes = {"s": 60, "ms": 60_000, "us": 60_000_000, "ns": 60_000_000_000}
    for unit, minute in minutes.items():
        for folder in parts(pa.array([minute, -minute], pa.duration(unit)), pa.array([60], pa.duration("s"))):
            assert check(folder, "maxValue", "v", value="59s")["violations"] == 2
            assert check(folder, "maxValue", "v", value="1m")["violations"] == 0
            assert check(folder, "unique", "v")["violations"] == 2


def test_nested_durations_are_durations_too(parts):
    wait = pa.duration("ms")
    type = pa.struct({"one": wait, "many": pa.list_(wait), "named": pa.map_(pa.string(), wait)})
    [folder] = parts(pa.array([{"one": 2000, "many": [2000], "named": [("a", 2000)]}], type))
    assert check(folder, "maxValue", "v.one", value="1s")["violations"] == 1
    both = "v.many[1] = INTERVAL 2 SECONDS AND v.named['a'] = INTERVAL 2 SECONDS"
    assert check(folder, "satisfiesExpression", expression=both)["status"] == "passed"


def test_a_duration_and_an_integer_are_not_one_column(parts):
    for folder in parts(pa.array([60], pa.duration("s")), pa.array([60])):
        assert "The files disagree on the type of 'v'" in check(folder, "unique", "v")["error"]


def test_a_remote_file_has_durations_too():
    with fsspec.open(url := "memory://durations.parquet", "wb") as file:
        pa.parquet.write_table(pa.table({"v": pa.array([59, 61], pa.duration("s"))}), file)
    assert bad_rows(check(url, "maxValue", "v", value="1m")) == [2]
    MemoryFileSystem().rm("/durations.parquet")
