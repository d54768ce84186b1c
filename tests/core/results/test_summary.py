"""What leaves the database, and how much of it."""

import json
import tracemalloc

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.report import MAX_SUMMARY_BYTES
from airflow_dq_provider.core.results.text_report import format_summary
from airflow_dq_provider.core.rules import (
    AfterDateTime,
    IsCreditCard,
    MaxValue,
    Metric,
    NotNull,
    Positive,
    RowCount,
    SatisfiesExpression,
)


def test_the_summary_of_the_specification(sqlite):
    rows = [
        ("2025-11-30T10:00Z", 42),
        ("2025-12-01T06:15Z", 42),
        ("2025-12-02T00:00Z", 42),
        ("2020-01-01", 7),
    ]
    table = sqlite.table({"created_at": "instant", "tenant_id": "int"}, rows)
    check = AfterDateTime(
        field="created_at",
        cutoff="2025-12-01 06:15:00",
        filter="tenant_id = 42",
        assignee="data-platform",
        tags=["cutover"],
        description="Nothing predates the cutover",
        metadata={"retire": "2026-03"},
    )
    summary = sqlite.evaluate(table, [check], now="2026-01-05T08:00Z", max_record_anomalies=1).to_dict()
    ending = "not later than 2025-12-01T06:15:00Z [filter: tenant_id = 42]"
    assert (
        summary.items()
        >= {"version": 1, "status": "failed", "source": table, "evaluated_at": "2026-01-05T08:00:00Z"}.items()
    )
    expected = {
        "name": "afterDateTime:created_at",
        "rule": "afterDateTime",
        "fields": ["created_at"],
        "status": "failed",
        "evaluated": 3,
        "violations": 2,
        "coverage": 1.0,
        "filter": "tenant_id = 42",
        "shape_anomaly": {"message": f"For the field 'created_at', 66.667% of 3 records (2) are {ending}"},
        "record_anomalies": [
            {
                "message": f"The field 'created_at' has value '2025-11-30T10:00:00Z', which is {ending}",
                "fields": ["created_at"],
                "row": {"id": 1, "created_at": "2025-11-30T10:00:00Z"},
            }
        ],
        "records_truncated": True,
        "error": None,
        "assignee": "data-platform",
        "tags": ["cutover"],
        "description": "Nothing predates the cutover",
        "metadata": {"retire": "2026-03"},
    }
    assert {key: summary["checks"][0][key] for key in expected} == expected


@pytest.mark.parametrize(
    ("rows", "nulls", "coverage", "outcome"),
    [
        (100_000, 7000, 0.93, None),
        (100_000, 7001, 0.93, "7.001%"),
        (10**7, 1, 1.0, "0.000%"),
        (1600, 1, 1, "0.063%"),
    ],
)
def test_coverage_is_exact(duck, rows, nulls, coverage, outcome):
    query = f"SELECT CASE WHEN range >= {nulls} THEN 1 END AS v FROM range({rows})"
    [check] = evaluate(duck.source, [NotNull(field="v", coverage=coverage)], query=query).checks
    message = f"For the field 'v', {outcome} of {rows} records ({nulls}) are null"
    assert check.shape_anomaly == (outcome and {"message": message})


def test_the_listed_sql_has_its_parameters_filled_in_and_secrets_masked(duck):
    table = duck.table({"v": "int"}, [1, -1, -2, -3])
    options = {"filter": "id <> :last AND :token <> ''", "parameters": {"last": 4, "token": "it's hush"}}
    [check] = duck.evaluate(table, [Positive(field="v")], **options).checks
    assert duck.source.execute(check.sql).fetchall() == [(2, -1), (3, -2)]
    assert "hush" not in check.sql


def test_a_column_that_no_check_names_stays_in_the_database(postgres):
    table = postgres.table({"v": "int", "note": "text"}, [(None, "CANARY-77")])
    assert "CANARY" not in json.dumps(postgres.evaluate(table, [NotNull(field="v")]).to_dict())
    assert "CANARY" in json.dumps(
        postgres.evaluate(table, [NotNull(field="v")], source_columns=["note"]).to_dict()
    )


def test_a_masked_column_shows_nowhere(postgres, tmp_path):
    table = postgres.table({"card": "text", "v": "int"}, [("4111111111111112", None)])
    checks = [
        IsCreditCard(field="CARD"),
        NotNull(field="v", anomaly_message_field="card", group_by=["card"]),
        MaxValue(field="digits", value=1),
        Metric(field="card", aggregate="max", max=1),
        SatisfiesExpression(expression="CAST(card AS integer) > 0"),
    ]
    report = postgres.evaluate(
        table,
        checks,
        source_columns="*",
        computed_fields={"digits": "CAST(card AS numeric)"},
        anomalies_path=tmp_path / "all.jsonl",
    )
    assert [check.status for check in report.checks] == ["failed"] * 3 + ["error"] * 2
    assert "41111111" not in json.dumps(report.to_dict()) + (tmp_path / "all.jsonl").read_text()


def test_a_million_wide_failing_rows(postgres):
    postgres.execute(
        "CREATE VIEW wide AS SELECT id, NULL::int AS v, NULL::int AS w, repeat('é', 100000) AS essay"
        " FROM generate_series(1, 1000000) AS id"
    )
    checks = [NotNull(field="v"), NotNull(field="w")]
    postgres.evaluate("wide", checks, filter="id = 1")
    tracemalloc.start()
    summary = postgres.evaluate("wide", checks, source_columns="*").to_dict()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    kept = [len(check["record_anomalies"]) for check in summary["checks"]]
    assert peak < 5_000_000
    assert len(json.dumps(summary)) <= MAX_SUMMARY_BYTES
    assert kept[0] - kept[1] in (0, 1)
    assert 0 < kept[1] < 100
    assert all(check["violations"] == 10**6 and check["records_truncated"] for check in summary["checks"])


@pytest.mark.parametrize("odd_one", ["infinity", "0044-03-15 12:00:00 BC", "10000-01-01 00:00:00", None])
def test_a_time_prints_the_same_among_any_others(postgres, odd_one):
    times = ["2025-06-10 08:00:00", "2025-06-10 08:00:00.5", "2025-06-10 08:00:00.000001"]
    table = postgres.table({"ts": "wall", "v": "int"}, [(each, None) for each in [*times, odd_one]])
    expected = ["2025-06-10T08:00:00Z", "2025-06-10T08:00:00.500000Z", "2025-06-10T08:00:00.000001Z", odd_one]
    for last in (3, 4):
        [check] = postgres.evaluate(
            table, [NotNull(field="v")], filter=f"id <= {last}", source_columns="*"
        ).checks
        assert [record["row"]["ts"] for record in check.record_anomalies] == expected[:last]


def test_awkward_cells_are_strict_json(postgres):
    query = (
        "SELECT NULL::int AS v, 'NaN'::numeric AS nan, '\\x00ff'::bytea AS raw, '10:00'::time AS clock,"
        " gen_random_uuid() AS uuid, '{\"a\": 1}'::json AS document,"
        " '0044-03-15 BC'::date AS ides, ARRAY[1] AS list"
    )
    summary = evaluate(postgres.source, [NotNull(field="v")], query=query, source_columns="*").to_dict()
    row = json.loads(json.dumps(summary, allow_nan=False))["checks"][0]["record_anomalies"][0]["row"]
    assert (row["nan"], row["clock"], row["ides"]) == ("NaN", "10:00:00", "0044-03-15 BC")


@pytest.mark.parametrize("copies", [1, 1500])
def test_a_row_that_fails_two_checks_says_so_without_a_key(duck, copies):
    query = f"SELECT a, b FROM range({copies}), (VALUES (-1, -2), (-3, 4)) AS rows(a, b) ORDER BY range, a"
    first, _ = evaluate(duck.source, [Positive(field="a"), Positive(field="b")], query=query).checks
    assert [(record["row"], record.get("also")) for record in first.record_anomalies[:2]] == [
        ({"a": -3}, None),
        ({"a": -1}, [{"check": "positive:b", "fields": ["b"], "row": {"b": -2}}]),
    ]


def test_the_baseline_is_the_median_of_earlier_good_runs(sqlite):
    def on(day, rows, history=(), **arguments):
        check = RowCount(change="percent", min=-20, max=20, **arguments)
        return sqlite.evaluate(
            sqlite.table({}, [()] * rows), [check], now=f"2025-06-{day:02}", history=history
        ).to_dict()

    history = [on(1, 10), on(2, 12), on(3, 11), on(9, 500)]
    history.append(on(4, 30, history))
    assert history[-1]["status"] == "failed"
    assert on(5, 30, history)["checks"][0]["baseline"] == 11
    assert on(3, 11, history)["checks"][0]["baseline"] == 12
    assert on(5, 11, history, lookback=2)["checks"][0]["baseline"] == 11.5
    assert on(5, 30, history, baseline_since="2025-06-04")["status"] == "passed"


def test_the_log_table_keeps_data_on_its_own_line(sqlite):
    table = sqlite.table({"ts": "text"}, ["soon\n\x1b[31m::group::"])
    report = sqlite.evaluate(table, [AfterDateTime(field="ts", cutoff="2025-01-01")], key_columns=[])
    lines = format_summary(report).splitlines()
    assert lines[1:3] == [
        "  status  check             rows  violations",
        "  failed  afterDateTime:ts  1     1",
    ]
    assert "  soon\\n\\x1b[31m::group::" in lines
    assert "key_columns" in lines[-1]
