from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import fsspec
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from airflow_dq_provider.core import Report, split
from airflow_dq_provider.core.errors import ConfigurationError, ExportError, SourceError
from tests.core.running.splitting.support import CHECKS, fetch, read_file

ROWS = pa.table({"id": [1, 2, 3, None], "amount": [5, -1, None, -2]})


def outputs(folder, suffix):
    return {"valid_path": folder / f"valid.{suffix}", "rejected_path": folder / f"rejected.{suffix}"}


def split_text(folder, name, text, suffix, checks=CHECKS, **options):
    (folder / name).write_text(text)
    result = split(folder / name, checks, max_rejected=9, run_id="r", **outputs(folder, suffix), **options)
    return read_file(result.valid), read_file(result.rejected)


def test_a_rejected_csv_row_keeps_its_text_and_can_be_sent_again(tmp_path):
    text = "id,amount,zip,qty,note\n1,5.10,007,3,=1+1\n2,-1.50,010,NA,=cmd\n3,abc,020,1,-4\n"
    valid, rejected = split_text(tmp_path, "in.csv", text, "csv")
    assert valid == [{"id": "1", "amount": "5.10", "zip": "007", "qty": "3", "note": "=1+1"}]
    assert [list(row.values()) for row in rejected] == [
        ["2", "-1.50", "010", "NA", "'=cmd", '["is positive"]', "r"],
        ["3", "abc", "020", "1", "-4", '["is positive"]', "r"],
    ]
    mended = (tmp_path / "rejected.csv").read_text().replace("-1.50", "1.50")
    valid, rejected = split_text(tmp_path, "again.csv", mended, "csv")
    assert (list(valid[0]), len(rejected[0])) == (["id", "amount", "zip", "qty", "note"], 7)


def test_json_keeps_its_own_types(tmp_path):
    text = '{"id": 1, "amount": 5, "tags": [1], "v": "7"}\n'
    text += '{"id": 2, "amount": "x", "tags": {"a": null}, "v": 7}\n'
    valid, [rejected] = split_text(tmp_path, "in.jsonl", text, "jsonl")
    assert valid == [{"id": 1, "amount": 5, "tags": [1], "v": "7"}]
    assert list(rejected.values())[:4] == [2, "x", {"a": None}, 7]


def test_a_valid_value_is_never_blanked_to_fit_a_declared_type(tmp_path):
    options = {"file_options": {"types": {"qty": "integer"}}}
    with pytest.raises(ConfigurationError, match="In 1 valid rows 'qty' is not of its type"):
        split_text(tmp_path, "in.csv", "id,amount,qty\n1,5,2\n2,5,few\n", "parquet", **options)


def test_parquet_keeps_its_types_and_masked_values(tmp_path):
    table = pa.table(
        {
            "id": pa.array([1, 2], pa.int16()),
            "amount": pa.array([Decimal("1.50")] * 2, pa.decimal128(30, 2)),
            "seen": pa.array([datetime(2025, 6, 2, tzinfo=UTC)] * 2, pa.timestamp("us", "UTC")),
            "parts": [[{"a": b"\0"}], []],
            "note": ["4111 1111 1111 1111", "4111 1111 1111 1112"],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    check = {"rule": "isCreditCard", "field": "note"}
    result = split(tmp_path / "in.parquet", [check], max_rejected=1, **outputs(tmp_path, "parquet"))
    assert pq.read_table(result.valid).schema.types[:3] == table.schema.types[:3]
    assert read_file(result.valid) == table[:1].to_pylist()
    assert pq.read_table(result.rejected, columns=table.column_names).to_pylist() == table[1:].to_pylist()
    assert "4111 1111" not in str(result.report.to_dict()) + result.report.to_html()


def test_a_frame_with_copies_that_tie_is_written_to_object_storage(tmp_path):
    check = {"rule": "unique", "field": "k", "keep": "first", "order_by": "k"}
    paths = {"valid_path": "memory://split/valid.jsonl", "rejected_path": "memory://split/rejected.jsonl"}
    split(pa.table({"k": [1, 1, 1], "id": [1, 2, 3]}), [check], max_rejected=2, **paths)
    valid, rejected = (
        list(pl.read_ndjson(fsspec.filesystem("memory").cat(each))["id"]) for each in paths.values()
    )
    assert (len(valid), sorted(valid + rejected)) == (1, [1, 2, 3])


def test_a_file_that_changes_meanwhile_publishes_nothing(tmp_path):
    (source := tmp_path / "in.csv").write_text("id,amount\n1,5\n2,6\n")

    def rewrite(step):
        if step.startswith("Publishing"):
            source.write_text("id,amount\n1,5\n2,-6\n")

    with pytest.raises(SourceError, match="has changed meanwhile"):
        split(source, CHECKS, max_rejected=9, progress=rewrite, **outputs(tmp_path, "csv"))
    assert list(tmp_path.iterdir()) == [source]


def test_an_output_among_the_inputs_is_refused(tmp_path):
    pq.write_table(ROWS, tmp_path / "in.parquet")
    with pytest.raises(ConfigurationError, match="which the run reads"):
        split(tmp_path / "*.parquet", CHECKS, max_rejected=9, **outputs(tmp_path, "parquet"))
    with pytest.raises(ConfigurationError, match="must be different files"):
        split(
            ROWS, CHECKS, max_rejected=9, valid_path=tmp_path / "a.csv", rejected_path=f"{tmp_path}/./a.csv"
        )


def test_frames_come_back_as_they_were():
    frame = pd.DataFrame(
        {"id": [1, 2], "amount": [5, -1], "kind": pd.Categorical(["a", "b"]), 7: [object(), {1}]},
        index=[9, 9],
    )
    result = split(frame, CHECKS, max_rejected=1)
    pd.testing.assert_frame_equal(result.valid, frame[:1])
    pd.testing.assert_frame_equal(result.rejected.iloc[:, :4], frame[1:])
    lazy = split(pl.from_arrow(ROWS).lazy(), CHECKS, max_rejected=2)
    assert lazy.rejected.collect()["dq_failed_checks"].to_list() == [
        '["is positive"]',
        '["has id", "is positive"]',
    ]
    assert split(ROWS.to_reader(), CHECKS, max_rejected=2).valid.equals(ROWS.take([0, 2]))


@pytest.mark.parametrize("convert", [pa.Table.to_pandas, pl.from_arrow, pa.table])
@pytest.mark.parametrize("size", [0, 1])
def test_a_frame_with_no_bad_rows(convert, size):
    result = split(convert(ROWS[:size]), CHECKS, max_rejected=0)
    assert (len(result.valid), result.rejected.shape) == (size, (0, 4))


@pytest.mark.parametrize(
    ("limit", "published"), [(2, True), (1, False), ("50%", True), ("49.9%", False), ("2", True)]
)
def test_max_rejected_takes_the_place_of_coverage(limit, published):
    result = split(ROWS, [{**check, "coverage": 0} for check in CHECKS], max_rejected=limit)
    report = Report.from_dict(result.report.to_dict())
    assert (bool(result), report.passed, report.split["published"]) == (published,) * 3
    assert "2 valid and 2 rejected rows" in report.to_html()
    assert (
        published
        or f"50.000% of 4 rows (2) are rejected and 2 valid; max_rejected is {limit}"
        in report.checks[0].message
    )


def test_the_results_store_has_both_counts(tmp_path):
    split(ROWS[:3], CHECKS, max_rejected=1, results=f"sqlite:///{tmp_path}/results.db")
    assert fetch(tmp_path / "results.db", "SELECT valid_rows, rejected_rows FROM dq_runs") == [(2, 1)]


def test_a_muted_check_rejects_its_rows_and_fails_nothing():
    result = split(ROWS, [{**CHECKS[1], "muted_until": "2999-01-01"}], max_rejected=0)
    assert (result.report.status, len(result.rejected)) == ("warned", 2)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"max_rejected": 0.02}, "neither a count of rows nor a share"),
        ({"max_rejected": "101%"}, "neither a count of rows nor a share"),
        ({"max_rejected": True}, "neither a count of rows nor a share"),
        ({"max_rejected": None}, "neither a count of rows nor a share"),
        ({"valid_path": "v.csv"}, "give valid_path and rejected_path"),
        ({"mode": "replace"}, "mode is for valid_table"),
        ({"valid_table": "v", "rejected_table": "r"}, "has no tables"),
        ({"valid_table": "v", "rejected_table": "r", "mode": "append"}, "needs run_id"),
        ({"valid_table": "v", "rejected_table": "r", "mode": "replace_window"}, "needs window_field"),
    ],
)
def test_bad_arguments_are_named(arguments, says):
    with pytest.raises(ConfigurationError, match=says):
        split(ROWS, CHECKS, **{"max_rejected": 1, **arguments})


def test_a_folder_in_the_valid_file_s_place_leaves_no_rejected_file(tmp_path):
    (tmp_path / "valid.csv").mkdir()
    with pytest.raises(ExportError, match=r"valid\.csv: it is a folder"):
        split(ROWS, CHECKS, max_rejected=9, **outputs(tmp_path, "csv"))
    assert not (tmp_path / "rejected.csv").exists()


@pytest.mark.parametrize("kind", [pa.table, pa.record_batch])
def test_arrow_s_views_are_split_too(kind):
    notes = pa.array(["a", None, "longer than twelve bytes", "d", "e"], pa.string_view())
    rows = kind({"id": [1, 2, 3, 4, 5], "amount": [1, 1, -1, 1, -1], "note": notes})
    result = split(rows, CHECKS, max_rejected=9)
    assert (type(result.valid), result.valid.schema) == (type(rows), rows.schema)
    assert result.valid["note"].to_pylist() == ["a", None, "d"]
    assert result.rejected["note"].to_pylist() == ["longer than twelve bytes", "e"]


@pytest.mark.parametrize(
    "more", [[], [{"rule": "unique", "field": "id", "keep": "last", "order_by": "amount"}]]
)
@pytest.mark.parametrize("is_file", [False, True])
def test_durations_stay_durations_in_parquet(tmp_path, more, is_file):
    waits = [timedelta(microseconds=1500), timedelta(days=-400, microseconds=1), None]
    source = rows = pa.table({"id": [1, 2, 3], "amount": [1, -1, 1], "wait": waits})
    if is_file:
        pq.write_table(rows, source := tmp_path / "in.parquet")
    result = split(source, [*CHECKS, *more], max_rejected=9, **outputs(tmp_path, "parquet"))
    assert pq.read_table(result.valid).sort_by("id").equals(rows.take([0, 2]))
    assert pl.read_parquet(result.rejected)["wait"].to_list() == [waits[1]]


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_a_huge_integer_keeps_its_digits(tmp_path, suffix):
    huge = 10**30 + 1
    query = f"SELECT 1 AS id, 1 AS amount, {huge}::HUGEINT AS total"
    result = split(duckdb.connect(), CHECKS, query=query, max_rejected=0, **outputs(tmp_path, suffix))
    assert int(read_file(result.valid)[0]["total"]) == huge


def test_a_month_is_not_turned_into_days(tmp_path):
    options = {"query": "SELECT 1 AS id, 1 AS amount, INTERVAL 1 YEAR AS term", "max_rejected": 0}
    with pytest.raises(ConfigurationError, match="'term' holds months"):
        split(duckdb.connect(), CHECKS, **options, **outputs(tmp_path, "parquet"))
    result = split(duckdb.connect(), CHECKS, **options, **outputs(tmp_path, "csv"))
    assert read_file(result.valid)[0]["term"] == "1 year"
