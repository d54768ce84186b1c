import pandas
import polars
import pyarrow
import pyarrow.dataset
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.files.reading import check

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
