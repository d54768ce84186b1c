import shutil
from datetime import UTC, date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from pyiceberg import transforms, types
from pyiceberg.manifest import DataFileContent

from airflow_dq_provider.core.errors import ConfigurationError, DataQualityError, SourceNotFoundError
from tests.core.files.lake.writing import delete_from_iceberg
from tests.core.files.reading import bad_rows, check, rows_of
from tests.stores.lake import iceberg_catalog


@pytest.fixture
def catalog(tmp_path):
    with iceberg_catalog(tmp_path) as catalog:
        yield catalog


@pytest.fixture
def create(catalog):
    def create(rows, name="orders", **partitions):
        rows = pa.table(rows)
        table = catalog.create_table(f"shop.{name}", rows.schema)
        with table.update_spec() as spec:
            for column, transform in partitions.items():
                spec.add_field(column, transform)
        table.append(rows)
        return table

    return create


def folder(table):
    return Path(table.location().removeprefix("file://"))


def ids(source, **file_options):
    return sorted(row["id"] for row in rows_of(source, **file_options))


def count(table, filter):
    result = check(folder(table), "rowCount", min=0, options={"filter": filter})
    assert result["error"] is None
    return result["observed"]


def test_only_the_live_rows_count(create, catalog):
    table = create({"id": range(100)})
    before, snapshot = table.metadata_location, table.current_snapshot().snapshot_id
    table.delete("id != 7")
    by_name = {"catalog": {"uri": catalog.properties["uri"]}}
    assert (
        ids(folder(table))
        == ids(table.metadata_location)
        == ids("iceberg://lake/shop.orders", **by_name)
        == [7]
    )
    assert len(ids(before)) == len(ids(folder(table), version=snapshot)) == 100
    for inside in ("data", "data/*.parquet", "metadata", ".."):
        with pytest.raises(ConfigurationError, match=r"files of the Iceberg table '.*orders'"):
            ids(folder(table) / inside)


def test_a_write_is_audited_on_its_branch(create):
    table = create({"id": [1]})
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_branch(first, "audit").create_tag(first, "monday").commit()
    table.append(pa.table({"id": [2]}), branch="audit")
    assert [ids(folder(table), branch=name) for name in ("main", "audit", "monday")] == [[1], [1, 2], [1]]
    with pytest.raises(SourceNotFoundError, match="no branch or tag 'adit'; did you mean 'audit'"):
        ids(folder(table), branch="adit")
    with pytest.raises(SourceNotFoundError, match="no snapshot with the id 1"):
        ids(folder(table), version=1)


def test_position_deletes(create):
    table = create({"id": [-1, -2, -3]})
    [first] = table.scan().plan_files()
    table.append(pa.table({"id": [-4]}))
    for position in (0, 2):
        delete_from_iceberg(table, {"file_path": [first.file.file_path], "pos": [position]})
    assert ids(folder(table)) == sorted(table.scan().to_arrow()["id"].to_pylist()) == [-4, -2]
    assert sorted(bad_rows(check(folder(table), "notNegative", "id"))) == [1, 2]


def test_equality_deletes_are_refused_by_name(create):
    table = create({"id": [1, 2]})
    delete_from_iceberg(table, {"id": [1]}, DataFileContent.EQUALITY_DELETES)
    with pytest.raises(ConfigurationError, match="has equality deletes"):
        ids(folder(table))


def test_columns_are_followed_through_every_change(create):
    table = create({"a": pa.array([1], pa.int32()), "b": [2], "gone": [3], "s": [{"x": 4, "y": [{"z": 5}]}]})
    first = table.current_snapshot().snapshot_id
    with table.update_schema() as schema:
        schema.update_column("a", types.LongType()).delete_column("gone").rename_column("s.y.element.z", "zz")
    for old, new in [("a", "c"), ("b", "a"), ("c", "b"), ("s.x", "w")]:
        table.update_schema().rename_column(old, new).commit()
    with table.update_schema() as schema:
        schema.add_column("gone", types.LongType()).add_column(("s", "x"), types.StringType())
        schema.add_column("since", types.DateType(), default_value=date(2025, 1, 2))
    assert count(table, "a = 2 AND b = 1 AND gone IS NULL AND since = '2025-01-02'") == 1
    assert count(table, "s.w = 4 AND s.x IS NULL AND s.y[1].zz = 5") == 1
    options = {"filter": "a = 1 AND gone = 3", "file_options": {"version": first}}
    assert check(folder(table), "notNull", "b", options=options)["evaluated"] == 1


def test_files_that_were_added_as_they_are(create, tmp_path):
    table = create({"id": [1]})
    pa.parquet.write_table(pa.table({"id": [2]}), tmp_path / "outside.parquet")
    table.add_files([str(tmp_path / "outside.parquet")])
    table.update_schema().rename_column("id", "key").commit()
    assert count(table, "key > 0") == 2


def test_identity_partitions_have_the_table_s_types(create):
    at = datetime(2025, 4, 25, 10, tzinfo=UTC)
    keys = {"day": date(2025, 4, 25), "ts": at, "wall": at.replace(tzinfo=None), "ok": True, "raw": b"\0\\"}
    table = create(
        {key: [value, None] for key, value in keys.items()},
        **dict.fromkeys(keys, transforms.IdentityTransform()),
    )
    filter = "day = '2025-04-25' AND ts = '2025-04-25 12:00' AND wall = '2025-04-25 10:00'"
    filter += r" AND ok AND raw = '\x00\x5C'"
    assert (
        check(folder(table), "notNull", "ok", options={"filter": filter, "timezone": "Europe/Berlin"})[
            "evaluated"
        ]
        == 1
    )
    assert count(table, "day IS NULL") == 1


@pytest.mark.parametrize(
    "scope",
    [
        {"window_field": "ts", "window": ("2025-01-02", "2025-01-03")},
        {"filter": "k = 'day 2'"},
        {"filter": "id BETWEEN 1.6 AND 2.4 OR ts > '2026-01-01'"},
    ],
)
def test_the_window_and_filter_prune_files(catalog, tmp_path, scope):
    files = [tmp_path / f"{day}.parquet" for day in (1, 2, 3)]
    for day, path in enumerate(files, 1):
        row = {"id": [day], "ts": [datetime(2025, 1, day, 9, tzinfo=UTC)], "k": [f"day {day}"]}
        pa.parquet.write_table(pa.table(row), path)
    table = catalog.create_table("shop.orders", pa.table(row).schema)
    table.update_spec().add_field("ts", transforms.DayTransform()).commit()
    table.add_files(list(map(str, files)))
    for path in files[::2]:
        path.write_bytes(b"junk")
    assert check(folder(table), "maxValue", "id", value=1, options=scope)["violations"] == 1


def test_a_copy_is_read_and_not_its_original(create, tmp_path):
    table = create({"id": [1]})
    shutil.move(folder(table), tmp_path / "copy")
    assert ids(tmp_path / "copy") == [1]


def test_a_folder_that_has_held_two_tables_is_refused(create, catalog):
    create({"id": [1]}).append(pa.table({"id": [2]}))
    catalog.drop_table("shop.orders")
    table = create({"id": [3]})
    with pytest.raises(ConfigurationError, match="Give the path of the metadata file"):
        ids(folder(table))
    assert ids(table.metadata_location) == [3]


def test_tables_in_a_catalog(create, catalog, tmp_path):
    create({"id": [1, 2]})
    create({"id": [1]}, "known")
    catalog.create_table("shop.unwritten", pa.schema({"id": pa.int64()}))
    options = {"file_options": {"catalog": {"uri": catalog.properties["uri"]}}}
    assert bad_rows(
        check("iceberg://lake/shop.orders", "existsIn", "id", ref_table="shop.known", options=options)
    ) == [2]
    assert check("iceberg://lake/shop.unwritten", "notNull", "id", options=options)["status"] == "empty"
    with pytest.raises(SourceNotFoundError, match=r"no table 'shop\.absent' in the catalog 'lake'"):
        check("iceberg://lake/shop.absent", "notNull", "id", options=options)
    with pytest.raises(ConfigurationError, match="The catalog 'unknown' cannot be read"):
        rows_of("iceberg://unknown/shop.orders")


def test_a_catalog_s_secrets_stay_out_of_errors():
    with pytest.raises(DataQualityError, match="The catalog 'lake' cannot be read") as caught:
        rows_of("iceberg://lake/shop.orders", catalog={"uri": "odd://user:CANARY-77@127.0.0.1/db"})
    assert "CANARY-77" not in str(caught.value)
