import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.html.rows import columns_of, offending_rows
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.rules import Between, NotNull
from tests.core.results.html.summaries import record


def check(name="a", **more):
    return CheckResult(name=name, status="failed", **more)


def marks(rows):
    """How many rows have each set of marked cells."""
    return Counter(
        tuple((name, row.cells[name]) for name in sorted(row.cells) if row.checks_failed_in(name))
        for row in rows
    )


@pytest.mark.parametrize("key", ["id INTEGER PRIMARY KEY", "id INTEGER"])
def test_each_offending_row_shows_once_with_exactly_its_bad_cells(tmp_path, key):
    choose = random.Random(7).choice  # Few values, so that many rows are equal in every column.
    table = [{name: choose([None, 1, 50, 60]) for name in "abc"} for _ in range(80)]
    with closing(sqlite3.connect(tmp_path / "t.db")) as database, database:
        database.execute(f"CREATE TABLE t ({key}, a INTEGER, b INTEGER, c INTEGER)")
        database.executemany("INSERT INTO t (a, b, c) VALUES (:a, :b, :c)", table)
    checks = [NotNull(fields=["a", "b"]), Between(field="b", min=0, max=9), Between(field="c", min=0, max=55)]
    bad = {"a": [None], "b": [None, 50, 60], "c": [60]}

    report = evaluate(f"sqlite:///{tmp_path}/t.db", checks, table="t")

    expected = Counter(tuple(cell for cell in row.items() if cell[1] in bad[cell[0]]) for row in table)
    del expected[()]
    assert marks(offending_rows(report.checks, report.key_columns)) == expected
    assert report.to_html().count('class="violation"') == sum(map(len, expected.elements()))


def test_a_cell_is_marked_for_a_check_whose_own_sample_lacks_the_row():
    also = [{"check": "b", "fields": ["b"], "row": {"b": 2}}]
    [row] = offending_rows([check("a", record_anomalies=[record({"a": 1}, "a", also=also)]), check("b")], [])

    assert marks([row]) == {(("a", 1), ("b", 2)): 1}
    assert [failure.message for failure in row.failures.values()] == ["a is bad", None]


@pytest.mark.parametrize(
    ("first", "second", "keys", "place", "expected"),
    [
        ({"id": 1, "a": 0}, {"id": 1, "b": 0}, ["id"], {}, 1),
        ({"a": 0}, {"b": 0}, [], {"location": {"file": "a.csv", "row": 2}}, 1),
        ({"id": 1, "a": 0}, {"id": 2, "b": 0}, ["id"], {}, 2),
        ({"id": None, "a": 0}, {"id": None, "b": 0}, ["id"], {}, 2),
        ({"id": 1, "a": 0}, {"id": 1, "a": 5, "b": 0}, ["id"], {}, 2),
        ({"a": 0}, {"b": 0}, [], {}, 2),
    ],
)
def test_checks_that_do_not_name_each_other_join_by_key_or_location(first, second, keys, place, expected):
    checks = [
        check("a", record_anomalies=[record(first, "a", **place)]),
        check("b", record_anomalies=[record(second, "b", **place)]),
    ]
    rows = offending_rows(checks, keys)

    assert len(rows) == expected
    assert sum(len(row.failures) for row in rows) == 2


def test_with_no_key_it_is_enough_that_one_check_names_the_other():
    also = [{"check": "a", "fields": ["a"], "row": {"a": None}}]
    checks = [
        check("a", record_anomalies=[record({"a": None}, "a")] * 2),
        check("unique", record_anomalies=[record({"b": 1}, "b", also=also), record({"b": 1}, "b")]),
    ]
    assert marks(offending_rows(checks, [])) == {
        (("a", None), ("b", 1)): 1,
        (("a", None),): 1,
        (("b", 1),): 1,
    }


def test_rows_that_share_a_key_stay_apart():
    duplicates = check("unique:id", record_anomalies=[record({"id": 1}, "id")] * 2)
    assert len(offending_rows([duplicates], ["id"])) == 2


def test_keys_come_first_and_then_the_violating_columns():
    rows = offending_rows([check(record_anomalies=[record({"note": "", "a": 0, "id": 1}, "a")])], ["id"])
    assert columns_of(rows, ["id"]) == ["id", "a", "note"]
