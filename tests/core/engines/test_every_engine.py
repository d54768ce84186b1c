"""What each engine does for itself: quoting, its clock and zone, its catalogue and its limits."""

import json
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError
from tests.core.engines.support import ROWS, bad_ids

REAL = ("mariadb", "mysql", "trino", "spark", "databricks")
pytestmark = pytest.mark.only(*REAL, "snowflake", "bigquery")

PIECES = [
    *"'\"\\`;()%_#?é😀 \n\r\t\v\x1a",
    "\\'",
    "--",
    "/*",
    ":p",
    "{0}",
    "${env:HOME}",
    "\\u0041",
    "a",
    "n",
]
_names = count()


def texts_of(pieces, most):
    text = st.lists(st.sampled_from(pieces), min_size=1, max_size=5).map("".join)
    return st.lists(text, min_size=most, max_size=most, unique_by=str.casefold)


@settings(max_examples=3)
@given(texts=texts_of(PIECES, 30))
def test_any_text_stays_inside_its_literal(store, texts):
    texts = list(dict.fromkeys([*PIECES, *texts]))
    table = store.table({"v": "text"}, texts)
    checks = [
        {"rule": "expectedValues", "field": "v", "values": texts[::2]},
        {"rule": "requiredValues", "field": "v", "values": texts},
        {"rule": "notNull", "field": "v", "filter": "v IN :texts"},
    ]
    expected, required, filtered = store.evaluate(table, checks, parameters={"texts": texts}).checks
    assert [record["row"]["v"] for record in expected.record_anomalies] == texts[1::2]
    assert (required.status, filtered.evaluated) == ("passed", len(texts))


@pytest.mark.only(*REAL, "snowflake")
@settings(max_examples=3)
@given(names=texts_of([*"'\"\\`;()%.#?é ", "--", "/*", ":p", "{0}", "a"], 10))
def test_any_name_stays_inside_its_quotes(store, names):
    names = [f"c{name}c" for name in names]
    rows = [tuple(None if name == empty else 1 for name in names) for empty in names]
    table = store.table(dict.fromkeys(names, "int"), rows)
    report = store.evaluate(table, [{"rule": "notNull", "field": name} for name in names])
    assert [result.violations for result in report.checks] == [1] * len(names)
    assert [[*result.record_anomalies[0]["row"].values()] for result in report.checks] == [
        [number, None] for number in range(1, len(names) + 1)
    ]


def test_two_thousand_checks_fit_the_engines_limits(store):
    table = store.table({"v": "int"}, [0, 1500, None])
    checks = [{"rule": "maxValue", "field": "v", "value": bound} for bound in range(1400, 3400)]
    report = store.evaluate(table, checks)
    assert [result.violations for result in report.checks] == [1] * 100 + [0] * 1900
    assert all(len(result.record_anomalies) == 1 for result in report.checks[:100])


def test_a_filter_sees_the_zone_and_now_is_the_engines_clock(store):
    table = store.table({"ts": "instant"}, ["2025-06-09T14:59:59Z", "2025-06-09T15:00:00Z"])
    checks = [
        {**ROWS, "filter": "ts >= TIMESTAMP '2025-06-10 00:00:00'"},
        {**ROWS, "filter": "ts >= :start"},
    ]
    start, before = datetime(2025, 6, 9, 15, tzinfo=UTC), datetime.now(UTC).replace(microsecond=0)
    report = store.evaluate(table, checks, timezone="Asia/Tokyo", parameters={"start": start})
    assert [result.observed for result in report.checks] == [1, 1]
    assert before <= datetime.fromisoformat(report.evaluated_at) <= datetime.now(UTC)


def test_a_missing_table_is_told_apart_and_a_near_name_suggested(store):
    table = store.create(f"shipments_{next(_names)}", {"id": "int"}, [(1,)])
    assert store.evaluate(table.upper(), [ROWS]).checks[0].observed == 1
    with pytest.raises(SourceNotFoundError, match=f"(?i)did you mean '{table}'"):
        store.evaluate(f"{table}x", [ROWS])
    with pytest.raises(ConfigurationError, match=r"Give table or query.*; there are '"):
        evaluate(store.source, [ROWS])
    with pytest.raises(SourceNotFoundError, match="There is no table"):
        store.evaluate(f"nowhere.{table}", [ROWS])


def test_a_query_is_checked_and_its_anomalies_exported(store, tmp_path):
    table = store.table(
        {"v": "text", "ts": "instant"}, [("a", "2025-01-01T00:00:00.5Z"), ("b", None), (None, None)]
    )
    checks = [
        {"rule": "afterDateTime", "field": "ts", "cutoff": "2026-01-01"},
        {"rule": "notNull", "field": "v"},
    ]
    query = f"SELECT * FROM {table} WHERE id <> :skipped -- the rest"
    path = tmp_path / "anomalies.jsonl"
    evaluate(store.source, checks, query=query, parameters={"skipped": 2}, anomalies_path=path)
    rows = [list(json.loads(line)["row"].values()) for line in path.read_text().splitlines()]
    assert rows == [["2025-01-01T00:00:00.500000Z"], [None]]


def test_sums_neither_wrap_around_nor_lose_digits(store):
    table = store.table(
        {"whole": "int", "tiny": "float", "huge": "float"}, [(2**63 - 1, 1e-13 / 3, 1e200)] * 3
    )
    checks = [{"rule": "sum", "field": name, "min": 0} for name in ("whole", "tiny", "huge")]
    checks.append({"rule": "lessThan", "field": "whole", "value": 10**30})
    sums = [result.observed for result in store.evaluate(table, checks).checks]
    assert sums == [3 * (2**63 - 1), 1e-13, 3 * 10**200, None]


@pytest.mark.needs("nan")
def test_repeats_of_nan_and_null_are_both_shown(store):
    table = store.table({"v": "float"}, [float("nan"), None, 1.0, float("nan"), None])
    [result] = store.evaluate(table, [{"rule": "unique", "field": "v"}]).checks
    assert result.violations == len(result.record_anomalies) == 4


def test_long_texts_that_differ_only_at_the_end_are_different(store):
    table = store.table({"v": "text"}, ["a" * 5000 + ending for ending in "xyx"])
    checks = [{"rule": "unique", "field": "v"}, {"rule": "distinctCount", "field": "v", "value": 2}]
    unique, distinct = store.evaluate(table, checks).checks
    assert (unique.violations, len(unique.record_anomalies), distinct.status) == (2, 2, "passed")


@pytest.mark.only("mariadb", "trino", "spark", "bigquery")
def test_wall_clocks_before_1970_and_after_2038_convert_row_by_row(store):
    rows = [
        ("1969-07-20 16:17:40.5", "1969-07-20T20:17:40.5Z"),
        ("1944-01-01 00:00", "1944-01-01T04:00Z"),
        ("2060-07-01 12:00", "2060-07-01T16:00Z"),
        ("2060-07-01 12:00", "2060-07-01T12:00:00.000001-04"),
    ]
    table = store.table({"wall": "wall", "spelt": "text"}, rows)
    check = {"rule": "equalToField", "field": "wall", "other_field": "spelt"}
    assert bad_ids(store.evaluate(table, [check], timezone="America/New_York").checks[0]) == [4]


@pytest.mark.only("snowflake", "bigquery")
def test_lookaround_is_refused_by_name(store):
    table = store.table({"v": "text"}, ["ab"])
    [result] = store.evaluate(table, [{"rule": "matchesPattern", "field": "v", "pattern": "a(?!b)"}]).checks
    assert result.status == "error"
    assert "no lookaround" in result.error
