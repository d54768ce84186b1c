"""SQLite's short cuts, which must give what its Python functions would."""

import re
import sqlite3
from contextlib import closing
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate, explain
from airflow_dq_provider.core.engines.sqlite.dialect import SQLiteDialect
from airflow_dq_provider.core.engines.sqlite_functions import register_functions
from airflow_dq_provider.core.sql.value import ColumnName
from tests.core.engines.support import bad_ids

PIECES = [
    "a",
    "B",
    "-",
    " ",
    "[a-c]",
    "[0-9A]",
    "[^a]",
    r"\d",
    "a{2}",
    "[ab]{0}",
    "[a-]",
    "b?",
    r"\*",
    "(a|1)",
]
FORMS = [" {}", "T{}", "T{}Z", " {}Z", "T{}z", "T{} "]
TEXTS = ["", "a", "A", "aa", "aB", "a-1", "a\n", "a\0", "a\0b", "\0a", "1", "11", "*", "-", "é", "b a", "aaa"]


def checked(definition, rows, checks, **options):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE t (id INTEGER PRIMARY KEY, {definition})")
        connection.executemany(f"INSERT INTO t VALUES (NULL{', ?' * len(rows[0])})", rows)
        return evaluate(connection, checks, table="t", **options).checks


@settings(max_examples=60)
@given(pieces=st.lists(st.sampled_from(PIECES), min_size=1, max_size=3))
def test_a_pattern_of_fixed_length_finds_what_re_finds(pieces):
    patterns = [f"{start}{''.join(pieces)}{end}" for start in ("", "^") for end in ("", r"\Z")]
    checks = [{"rule": "matchesPattern", "field": "v", "pattern": pattern} for pattern in patterns]
    assert list(map(bad_ids, checked("v TEXT", [(text,) for text in TEXTS], checks))) == [
        [number for number, text in enumerate(TEXTS, 1) if not re.search(pattern, text)]
        for pattern in patterns
    ]


def test_times_that_sqlite_reads_itself_are_those_that_python_reads():
    days = ["0000-12-31", "0001-01-01", "1969-12-31", "2025-02-29", "2025-03-09", "9999-12-31", "2025-3-09"]
    clocks = ["00:00:00", "00:30", "23:59:59.5", "01:00:00.123456789", "01:00:00.1234567891", "24:00:00"]
    clocks += ["23:59:60", "10", "10:00:0", "10:00:00.", "10:00:00.1.2", "10:00.5"]
    forms = [
        *FORMS,
        *(f"T{{}}{offset}" for offset in ("+02", "-0930", "-00:30", "+15:59", "+16", "+2", "+02:")),
    ]
    values = [
        *days,
        *(day + form.format(clock) for day in days for clock in clocks for form in forms),
        2025,
        b"",
        "",
    ]
    [reading] = SQLiteDialect().read_iso(ColumnName("v"), ZoneInfo("UTC"))
    [derived] = reading.sql.needs
    query = (
        f"SELECT {derived.expression}, {derived.expression.listed}, dq_micros(v, 'UTC') FROM (SELECT ? AS v)"
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        register_functions(connection)
        found = {value: connection.execute(query, [value]).fetchone() for value in values}
    assert {value: row for value, row in found.items() if len(set(row)) > 1} == {}
    assert 0 < sum(python is None for *_, python in found.values()) < len(values)


def test_a_filter_reaches_any_column_beside_a_time_that_is_converted():
    rows = [("2025-01-01", 1, 1), ("2025-01-01", 2, 1), ("2025-01-01", 1, 2), ("2025-03-01", 1, 1)]
    checks = [
        {"rule": "afterDateTime", "field": "ts", "cutoff": "2025-02-01", "filter": filter}
        for filter in ('"a""b" = 1', "t.[X y] = 1", '`a"b` = 2', "twice = 4")
    ]
    checks.append({"rule": "satisfiesExpression", "expression": '"A""B" = 1'})
    results = checked('ts DATE, "a""b" INT, "x Y" INT', rows, checks, computed_fields={"twice": '"x y" * 2'})
    assert list(map(bad_ids, results)) == [[1, 3], [1, 2], [2], [3], [2]]


def test_a_window_uses_the_index():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("CREATE TABLE t (ts TIMESTAMP, v INT); CREATE INDEX by_time ON t (ts)")
        options = {"table": "t", "window_field": "ts", "window": "1d", "timezone": "Europe/Berlin"}
        [statement] = explain(connection, [{"rule": "notNull", "field": "v"}], **options)
        plan = connection.execute(f"EXPLAIN QUERY PLAN {statement}").fetchall()
    assert "USING INDEX by_time (ts>? AND ts<?)" in str(plan)


def test_freshness_reads_only_the_end_of_an_index():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(
            "CREATE TABLE t (ts TIMESTAMP); CREATE INDEX by_time ON t (ts);"
            " WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000)"
            " INSERT INTO t SELECT DATETIME('2025-06-10', -i || ' hours') FROM n"
        )
        thousands_of_steps = []
        connection.set_progress_handler(lambda: thousands_of_steps.append(1), 1000)
        [result] = evaluate(
            connection, [{"rule": "freshness", "field": "ts", "max_age": "1d"}], table="t"
        ).checks
    assert result.observed == "2025-06-09T23:00:00Z"
    assert len(thousands_of_steps) < 50


@pytest.mark.parametrize(("ours", "theirs"), [("INT", "TEXT"), ("TEXT", "INT"), ("INT", "REAL"), ("INT", "")])
def test_a_look_up_across_types_takes_linear_work(ours, theirs):
    def work(rows):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(f"CREATE TABLE a (v {ours}); CREATE TABLE b (v {theirs})")
            connection.executemany("INSERT INTO a VALUES (?)", zip(range(rows + 1)))
            connection.executemany("INSERT INTO b VALUES (?)", zip(range(rows)))
            steps = []
            connection.set_progress_handler(lambda: steps.append(1), 100)
            check = {"rule": "existsIn", "field": "v", "ref_table": "b"}
            assert evaluate(connection, [check], table="a").checks[0].violations == 1
            return len(steps)

    assert work(1200) < 5 * work(300)


def test_a_misspelt_name_in_double_quotes_is_not_taken_for_text():
    misspelt = ['"amuont" > 0', '"amuont" IS NOT NULL', "\"amuont\" NOT IN ('a')", '"amuont" <> 0']
    sound = ['"AMOUNT" > 0', 'status = "open"', 'status IN ("open", "new")', '"rowid" = 2']
    sound.append('id IN (SELECT n FROM (SELECT 2 AS n) WHERE "n" > 0)')
    checks = [{"rule": "satisfiesExpression", "expression": each} for each in [*misspelt, *sound]]
    results = checked("amount INTEGER, status TEXT", [(-1, "lost"), (1, "open")], checks)
    assert all("There is no field 'amuont'" in result.error for result in results[:4])
    assert list(map(bad_ids, results[4:])) == [[1]] * 5
