"""What holds of any file of text, tried on generated ones."""

import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate
from tests.core.files.reading import check, rows_of

FAMILIES = [
    ["1", "2", "12000", "-7", "007", "12E3", "9007199254740993", "5.0"],
    ["1.1", "1.10", "1.125", "2,5", "1,234", "1.234,50", "(3)", "1_0.50", "NaN"],
    ["2025-04-25", "2025-02-30", "2025-04-25 10:00:00", "2025-04-25T10:00:00Z", "2025-04-25 12:00:00+02"],
    ["25/04/2025", "03/04/2025", "04/25/2025", "25/04/03", "25.04.2025", "Apr 25, 2025"],
    ["A7", "tbd", "true", "TRUE", "10.0.0.1", "é"],
]
VALUES = [value for family in FAMILIES for value in family]
NULLS = ["", "NA", "null"]
CHECKS = [
    {"rule": "notNull", "field": "v"},
    {"rule": "unique", "field": "v"},
    {"rule": "minValue", "field": "v", "value": 2},
    {"rule": "afterDateTime", "field": "v", "cutoff": "2025-04-04"},
    {"rule": "expectedValues", "field": "v", "values": ["A7", "1.1"]},
    {"rule": "expectedSchema", "columns": {"id": "integer", "v": "number"}},
    {"rule": "notNull", "field": "id", "filter": "v IS NOT NULL"},
    {"rule": "notNull", "field": "id", "filter": "v > 1"},
    {"rule": "rowCount", "min": 1},
]
quick = settings(max_examples=12, deadline=None, derandomize=True)


@pytest.fixture(autouse=True)
def few_first_rows(monkeypatch):
    """So that a small file goes the ways of a large one."""
    monkeypatch.setattr("airflow_dq_provider.core.files.text.reader.FIRST_ROWS", 3)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    def save(*files, suffix="csv"):
        folder = tmp_path_factory.mktemp("table")
        for number, values in enumerate(files):
            (folder / f"{number}.{suffix}").write_text(WRITERS[suffix](values), newline="")
        return str(folder)

    return save


def as_csv(values):
    csv.writer(text := io.StringIO()).writerows([("id", "v"), *enumerate(values)])
    return text.getvalue()


def as_json(values):
    return "".join(json.dumps({"id": row, "v": value}) + "\n" for row, value in enumerate(values))


WRITERS = {"csv": as_csv, "jsonl": as_json}


@st.composite
def columns(draw):
    """Runs of three, so that the first rows are alike and the others may not be."""
    pool = st.sampled_from(draw(st.sampled_from([*FAMILIES, VALUES])) + NULLS)
    return [value for value in draw(st.lists(pool, min_size=2, max_size=3, unique=True)) for _ in range(3)]


def verdicts(path, checks):
    report = evaluate(path, checks).to_dict()
    return [(each["status"], each["evaluated"], each["violations"]) for each in report["checks"]]


@pytest.mark.parametrize("rule", CHECKS, ids=lambda each: each.get("filter", each["rule"]))
@settings(quick, max_examples=8)
@given(values=columns())
def test_the_order_of_rows_changes_no_verdict(save, rule, values):
    assert verdicts(save(values), [rule]) == verdicts(save(values[::-1]), [rule])


@pytest.mark.slow
@pytest.mark.parametrize("rule", CHECKS, ids=lambda each: each.get("filter", each["rule"]))
@settings(quick, max_examples=15)
@given(one=columns(), other=columns())
def test_the_order_of_files_changes_no_verdict(save, rule, one, other):
    assert verdicts(save(one, other), [rule]) == verdicts(save(other[::-1], one), [rule])


@quick
@given(st.lists(st.sampled_from(VALUES), min_size=1, max_size=8), st.sampled_from(list(WRITERS)))
def test_different_texts_are_different_keys_and_no_row_drops_out(save, values, suffix):
    path, counts = save(values, suffix=suffix), Counter(values)
    assert check(path, "distinctCount", "v", min=0)["observed"] == len(counts)
    assert check(path, "unique", "v")["violations"] == sum(n for n in counts.values() if n > 1)
    assert check(path, "existsIn", "v", ref_table=path)["status"] == "passed"
    filtered = check(path, "notNull", "id", filter="v IS NOT NULL")
    assert filtered["evaluated"] == len(values) or "ambiguous" in filtered["error"]


@quick
@given(st.lists(st.sampled_from([*VALUES, *NULLS]), min_size=1, max_size=6))
def test_a_json_string_stays_that_string(save, values):
    assert [row["v"] for row in rows_of(save(values, suffix="jsonl"))] == values


@quick
@given(st.lists(st.sampled_from([1.125, 2.375, 1234, -0.5]), min_size=1), st.sampled_from(VALUES))
def test_a_json_number_keeps_its_size_beside_any_string(save, numbers, string):
    path = save([*numbers, string], suffix="jsonl")
    own = f"id < {len(numbers)}"
    options = {"file_options": {"decimal": ","}}
    assert check(path, "metric", "v", aggregate="sum", min=0, filter=own, options=options)["observed"] == sum(
        numbers
    )
