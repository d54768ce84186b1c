import pandas
import polars
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from tests.core.files.reading import check, rows_of

DATA = {"id": [1, 2, 3], "v": [5.0, -1.0, None]}
FRAMES = {
    "pandas": lambda: pandas.DataFrame(DATA),
    "pandas with an index": lambda: pandas.DataFrame(DATA).set_index("id"),
    "polars": lambda: polars.DataFrame(DATA),
    "lazy polars": lambda: polars.LazyFrame(DATA).filter(polars.col("id") > 0),
    "arrow": lambda: pyarrow.table(DATA),
    "record batch": lambda: pyarrow.record_batch(DATA),
    "one-time reader": lambda: pyarrow.table(DATA).to_reader(),
    "dataset": lambda: pyarrow.dataset.dataset(pyarrow.table(DATA)),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_counts_and_rows(kind):
    checks = [{"rule": "notNegative", "field": "v"}, {"rule": "notNull", "field": "v"}]
    report = evaluate(FRAMES[kind](), checks, key_columns=["id"])
    assert [(each.evaluated, each.violations) for each in report.checks] == [(3, 1), (3, 1)]
    rows = [record["row"] for each in report.checks for record in each.record_anomalies]
    assert rows == [{"id": 2, "v": -1}, {"id": 3, "v": None}]


def test_nan_is_found_where_arrow_does_the_filtering():
    frame = pyarrow.table({"v": [1.0, float("nan")]})
    assert check(frame, "notNull", "v", filter="v > 5")["evaluated"] == 1


def test_an_object_column_is_not_typed_by_a_sample():
    values = [1] * 5000
    values[2501] = 1.4
    assert check(pandas.DataFrame({"v": values}, dtype=object), "maxValue", "v", value=1)["violations"] == 1


def test_an_arrow_table_is_not_copied():
    frame = pyarrow.table({"v": range(200_000)})
    pool = pyarrow.default_memory_pool()
    before = pool.total_bytes_allocated()
    assert check(frame, "notNegative", "v")["evaluated"] == 200_000
    assert pool.total_bytes_allocated() - before < frame.nbytes / 10


def test_a_second_table_is_a_file(write):
    assert check(pandas.DataFrame(DATA), "existsIn", "id", ref_table=write("id\n1\n2\n"))["violations"] == 1


@pytest.mark.parametrize("source", [None, 7, b"a.csv", DATA, [DATA], pandas.Series([1])])
def test_anything_else_is_refused(source):
    with pytest.raises(ConfigurationError, match=f"cannot be of type {type(source).__name__}"):
        check(source, "notNull", "v")


def test_a_frame_takes_no_file_options():
    with pytest.raises(ConfigurationError, match="file_options is for files"):
        check(pyarrow.table(DATA), "notNull", "v", options={"file_options": {"delimiter": ";"}})


def as_dataset(table, folder):
    return pyarrow.dataset.dataset(as_parquet(table, folder))


def as_parquet(table, folder):
    pyarrow.parquet.write_table(table, folder / "a.parquet")
    return folder / "a.parquet"


HOLDERS = {
    "arrow": lambda table, _: table,
    "pandas": lambda table, _: table.to_pandas(),
    "parquet": as_parquet,
    "dataset": as_dataset,
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_names_that_differ_only_in_case(holder, tmp_path):
    source = HOLDERS[holder](pyarrow.table({"t": [1, 1], "T": [-1, 1], "T_1": [-1, -1]}), tmp_path)
    assert [check(source, "notNegative", name)["violations"] for name in ("t", "T", "T_1")] == [0, 1, 2]
    assert rows_of(source)[0] == {"t": 1, "T": -1, "T_1": -1}
    assert "cannot tell apart the fields 't', 'T'" in check(source, "notNull", "t", filter='"T" > 0')["error"]


@pytest.mark.parametrize("holder", ["arrow", "pandas", "parquet"])
def test_two_columns_of_one_name(holder, tmp_path):
    source = HOLDERS[holder](pyarrow.table([[1], [-1], [-2]], names=["a", "a", "v"]), tmp_path)
    assert check(source, "notNegative", "a")["error"] == "More than one column is called 'a'"
    assert "More than one column" in check(source, "notNull", "v", filter="a > 0")["error"]
    assert rows_of(source) == [{"v": -2}]


@pytest.mark.parametrize(
    "odd",
    [
        pandas.period_range("2025-01", periods=3, freq="M"),
        pandas.cut([1, 2, 3], 2),
        pandas.arrays.SparseArray([0, 0, 1]),
        [1j, 2j, 3j],
    ],
)
def test_a_column_that_cannot_be_read_spoils_only_its_own_checks(odd):
    frame = pandas.DataFrame({"id": DATA["id"], "odd": odd, "v": DATA["v"]})
    assert check(frame, "notNegative", "v", options={"source_columns": "*"})["violations"] == 1
    assert f"'odd' is of type {frame['odd'].dtype}" in check(frame, "notNull", "odd")["error"]


def test_types_that_arrow_or_duckdb_lack(tmp_path):
    wide = pyarrow.table({"v": [-1], "odd": pyarrow.array([1], pyarrow.decimal256(50, 0))})
    for frame in (
        wide,
        as_dataset(wide, tmp_path),
        polars.DataFrame({"v": [-1], "odd": polars.Series([1], dtype=polars.Int128)}),
    ):
        assert check(frame, "notNegative", "v")["violations"] == 1
        assert "'odd' is of type" in check(frame, "notNull", "odd")["error"]


def test_a_frame_that_cannot_be_collected_shows_no_cell():
    with pytest.raises(SourceError, match="LazyFrame cannot be collected") as caught:
        rows_of(polars.LazyFrame({"v": ["CANARY"]}).cast(polars.Int64))
    assert "CANARY" not in str(caught.value)


def test_anomalies_do_not_overwrite_a_dataset_s_file(tmp_path):
    dataset = as_dataset(pyarrow.table(DATA), tmp_path)
    with pytest.raises(ConfigurationError, match="anomalies_path"):
        check(dataset, "notNull", "v", options={"anomalies_path": tmp_path / "a.parquet"})


@pytest.mark.parametrize("name", ["day=1/a.csv", "day=2/a.csv", "day=3/a.csv", "other.parquet"])
def test_anomalies_do_not_overwrite_a_file_behind_a_lazy_frame(tmp_path, name):
    for day in (1, 2, 3):
        (tmp_path / f"day={day}").mkdir()
        (tmp_path / f"day={day}/a.csv").write_text("v\n-1\n")
    polars.DataFrame({"v": [-1]}).write_parquet(tmp_path / "other.parquet")
    scans = polars.scan_csv(tmp_path / "*/*.csv").head(1), polars.scan_parquet(tmp_path / "other.parquet")
    frame = polars.concat([*scans, polars.LazyFrame({"v": [1]})]).map_batches(lambda rows: rows)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(ConfigurationError, match=r"would overwrite .* no earlier export"):
        check(frame, "notNegative", "v", options={"anomalies_path": tmp_path / name})
    assert (tmp_path / name).read_bytes() == before
    assert check(frame, "notNegative", "v", options={"anomalies_path": tmp_path / "a.csv"})["violations"] == 2


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_a_lazy_frame_s_anomalies_replace_an_earlier_export(tmp_path, name):
    sizes = []
    for values in ([-1], [1], [-1]):
        check(polars.LazyFrame({"v": values}), "positive", "v", options={"anomalies_path": tmp_path / name})
        sizes.append((tmp_path / name).stat().st_size)
    assert sizes[0] == sizes[2] > sizes[1]
