"""Folders of ``key=value``: what they add, and what they spare."""

from datetime import date, timedelta
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import SourceError, SourceNotFoundError
from airflow_dq_provider.core.files.locations import Location
from tests.core.files.reading import check, rows_of

ONE = "SELECT 1 AS id, 1 AS v"
SECOND_DAY = {"window_field": "day", "window": ("2025-01-02", "2025-01-03")}


@pytest.fixture
def listed(monkeypatch):
    """The names of the folders that get listed."""
    names, entries = [], Location.entries

    def recording(self, *arguments):
        names.append(Path(self.path).name)
        return entries(self, *arguments)

    monkeypatch.setattr(Location, "entries", recording)
    return names


def count(source, **options):
    result = check(source, "notNull", "id", options=options)
    assert result["error"] is None
    return result["evaluated"]


@pytest.mark.parametrize("pattern", ["", "day=*/*", "*/part.*", "**/part*"])
@pytest.mark.parametrize(
    "scope",
    [
        SECOND_DAY,
        {"filter": "day = '2025-01-02'"},
        {"filter": 'v > 0 and ("DAY" between :day and :day)', "parameters": {"day": date(2025, 1, 2)}},
        {"filter": "(dayofmonth(day) = 2 AND v > 0) OR day > DATE '2026-01-01'"},
    ],
)
def test_other_partitions_are_neither_listed_nor_opened(save, write, tmp_path, listed, scope, pattern):
    save("day=2025-01-02/part", "SELECT 1 AS id, UNNEST([1, 2]) AS v")
    for day in ("2025-01-01", "2025-01-03"):
        write(b"\0junk", f"day={day}/part.{save.suffix}")
    checks = [{"rule": "maxValue", "field": "v", "value": 1}, {"rule": "unique", "field": "id"}]
    assert [each.violations for each in evaluate(tmp_path / pattern, checks, **scope).checks] == [1, 2]
    assert listed == [tmp_path.name, "day=2025-01-02"]


def test_each_level_is_pruned(save, tmp_path, listed):
    for folder in (
        "2024/month=09/day=01",
        "2025/month=08/day=01",
        "2025/month=09/day=01",
        "2025/month=10/day=02",
    ):
        save(f"year={folder}/part", ONE)
    assert count(tmp_path, filter="year = 2025 AND month >= 9 AND day = '01'") == 1
    assert listed == [tmp_path.name, "year=2025", "month=09", "month=10", "day=01"]


def test_a_window_on_a_field_that_is_computed_from_keys(save, write, tmp_path):
    save("y=2025/m=1/d=2/part", ONE)
    write(b"\0junk", f"y=2025/m=1/d=3/part.{save.suffix}")
    assert count(tmp_path, computed_fields={"day": "make_date(y, m, d)"}, **SECOND_DAY) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"file_options": {"date_format": {"day": "%Y%m%d"}}, **SECOND_DAY},
        {
            "computed_fields": {"on": {"field": "day", "type": "date", "format": "%Y%m%d"}},
            **SECOND_DAY,
            "window_field": "on",
        },
    ],
)
def test_a_key_in_a_format_of_its_own(save, write, tmp_path, options):
    save("day=20250102/part", ONE)
    write(b"\0junk", f"day=20250103/part.{save.suffix}")
    assert count(tmp_path, **options) == 1


def test_a_window_does_not_hide_what_a_check_reads_beyond_it(save, tmp_path, listed):
    for day in ("2025-01-01", "2025-01-02", "__HIVE_DEFAULT_PARTITION__"):
        save(f"day={day}/part", ONE)
    assert check(tmp_path, "notNull", "day", options=SECOND_DAY)["violations"] == 1
    assert "day=2025-01-01" not in listed
    assert check(tmp_path, "notNull", "id", windowed=False, options=SECOND_DAY)["evaluated"] == 3


def test_a_partition_beyond_the_window_is_not_cast_to_the_types_within_it(save, tmp_path):
    save("day=2025-01-01/part", "SELECT 1 AS id, 1.4::DOUBLE AS v")
    save("day=2025-01-02/part", ONE)
    result = check(tmp_path, "maxValue", "v", value=1, windowed=False, options=SECOND_DAY)
    assert result["violations"] == 1 or "no longer of type" in result["error"]


def test_a_column_that_only_newer_partitions_have(save, tmp_path):
    save("day=2025-01-01/part", "SELECT 1 AS id, 1 AS w")
    save("day=2025-01-02/part", ONE)
    assert check(tmp_path, "notNull", "v", options=SECOND_DAY)["status"] == "passed"


def test_a_window_with_no_partition_is_empty(save, tmp_path):
    save("day=2025-01-01/part", ONE)
    (tmp_path / "day=2025-01-05").mkdir()
    assert count(tmp_path, **SECOND_DAY) == 0
    with pytest.raises(SourceNotFoundError):
        count(tmp_path / "day=2025-01-05", **SECOND_DAY)


def test_what_a_file_stores_wins_over_its_folder(save, tmp_path):
    days = "SELECT 1 AS id, UNNEST([DATE '2025-04-25', DATE '2019-01-01', NULL]) AS day"
    save("day=2025-04-25/part", days)
    save("day=2025-04-26/part", "SELECT 1 AS id, DATE '2025-04-25' AS day")
    assert check(tmp_path, "notNull", "day")["violations"] == 1
    assert count(tmp_path, filter="day = '2019-01-01'") == 1
    assert count(tmp_path, filter="day = '2025-04-25'") == 2


def test_folders_above_the_path_add_no_column(save, tmp_path):
    path = Path(save("run_id=x/orders/day=2025-04-25/part", ONE))
    assert rows_of(path) == [{"id": 1, "v": 1}]
    assert "There is no field 'run_id'" in check(path, "notNull", "run_id")["error"]
    assert count(path, filter="next = DATE '2025-04-26'", computed_fields={"next": "day + 1"}) == 1
    assert count(path, filter="day = 2", computed_fields={"day": "v + 1"}) == 1
    for source in (path.parent, path.parent / "*", path.parent.parent):
        assert rows_of(source) == [{"id": 1, "v": 1, "day": "2025-04-25"}]


@pytest.mark.parametrize(
    ("values", "read"),
    [
        (["2025-04-25T10%3A00%3A00+02:00"], ["2025-04-25T08:00:00Z"]),
        (["2025-04-25 10%3A00%3A00"], ["2025-04-25T10:00:00Z"]),
        (["NA"], ["NA"]),
        (["09", "10"], [9, 10]),
        (["09", "9"], ["09", "9"]),
        (["01067", "10115"], ["01067", "10115"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "NULL", "null"], [1, None, None]),
        (["2025-02-28", "2025-02-30"], ["2025-02-28", "2025-02-30"]),
        (["a%2Fb", "it's", "{0}"], ["a/b", "it's", "{0}"]),
        (["false", "true"], [False, True]),
    ],
)
def test_the_values_of_a_key(save, tmp_path, values, read):
    for at, value in enumerate(values):
        save(f"k={value}/part", f"SELECT {at} AS id, 1 AS v")
    assert [row["k"] for row in sorted(rows_of(tmp_path), key=lambda row: row["id"])] == read


def test_a_key_keeps_its_text_and_can_be_given_a_type(save, tmp_path):
    save("month=09/part", ONE)
    assert check(tmp_path, "matchesPattern", "month", pattern="^09$")["status"] == "passed"
    assert rows_of(tmp_path, types={"month": "text"})[0]["month"] == "09"
    save("month=tbd/part", ONE)
    as_integer = {"file_options": {"types": {"month": "integer"}}}
    assert check(tmp_path, "notNegative", "month", options=as_integer)["violations"] == 1


def test_a_file_outside_every_partition(save, tmp_path):
    save("day=2025-01-02/part", ONE)
    save("stray", ONE)
    with pytest.raises(SourceError, match=r"disagree on columns: .*stray\.\w+' lacks 'day'"):
        count(tmp_path, **SECOND_DAY)


def test_what_writers_leave_among_parts(save, write, tmp_path):
    save("day=1/part-00001", ONE)
    write("", "day=1/part-00000")
    write("", "day=1_$folder$")
    assert rows_of(tmp_path) == [{"id": 1, "v": 1, "day": 1}]


LEAVES = [
    "day = '2025-01-02'",
    "day BETWEEN '2025-01-01' AND DATE '2025-01-01' + 1",
    "day NOT BETWEEN '2025-01-02' AND '2025-01-03'",
    "day IS NULL",
    "day IS NOT NULL",
    "k IN ('a', 'x AND y')",
    "k NOT IN ('a')",
    "k = 'a' IS NOT TRUE",
    "k > 'A' COLLATE NOCASE",
    "id > 6",
    "id <= 3.5",
    "id = 2 + 3",
    "id % 2 = 0",
    "dayofmonth(day) = id",
    "CASE WHEN k = 'a' AND id > 2 THEN day IS NULL OR id = 3 ELSE id = 2 END",
    "id IN (SELECT 5 WHERE k = 'a' OR true AND false)",
]
FILTERS = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} AND {}", "{} or {}", "({} OR {})", "NOT {} AND {}", "NOT ({} AND {})"]),
        inner,
        inner,
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """The same rows in DuckDB, as a partitioned folder and as lake tables."""
    from deltalake import write_deltalake

    from tests.stores.lake import iceberg_catalog

    folder = tmp_path_factory.mktemp("pruned")
    days = [None, *(date(2025, 1, 1) + timedelta(at) for at in range(3))]
    database = duckdb.connect()
    database.execute(
        "CREATE TABLE t AS SELECT ROW_NUMBER() OVER () AS id, * FROM UNNEST(?) a(day), UNNEST(?) b(k)",
        [days, ["a", "B", "x AND y"]],
    )
    database.execute(f"COPY t TO '{folder}/plain' (FORMAT parquet, PARTITION_BY (day, k))")
    rows = database.table("t").to_arrow_table()
    write_deltalake(folder / "delta", rows, partition_by=["k"])
    iceberg = iceberg_catalog(folder).create_table("shop.t", rows.schema)
    with iceberg.update_spec() as spec:
        spec.add_identity("day")
    iceberg.append(rows)
    return database, [folder / "plain", folder / "delta", iceberg.location()]


@given(filter=FILTERS)
@settings(max_examples=30)
def test_pruning_never_loses_a_row(tables, filter):
    database, sources = tables
    [(expected,)] = database.execute(f"SELECT COUNT(*) FROM t WHERE {filter}").fetchall()
    assert [count(source, filter=filter) for source in sources] == [expected] * 3


def test_a_window_function_sees_the_other_partitions(save, tmp_path):
    for day in ("2025-01-01", "2025-01-02"):
        save(f"day={day}/part", ONE)
    checks = [{"rule": "maxValue", "field": "copies", "value": 1}]
    computed = {"copies": "COUNT(*) OVER (PARTITION BY id)"}
    [result] = evaluate(tmp_path, checks, computed_fields=computed, **SECOND_DAY).checks
    assert (result.evaluated, result.violations) == (1, 1)
