"""Which statements run."""

import pytest

from airflow_dq_provider.core import explain
from airflow_dq_provider.core.rules import (
    AfterDateTime,
    Freshness,
    MaxValue,
    Metric,
    NotNull,
    Positive,
    RowCount,
    Sum,
    Unique,
)
from tests.conformance.scenes import NOW

CHECKS = [
    AfterDateTime(field="ts", cutoff="2020-01-01"),
    NotNull(field="ts"),
    Positive(field="v"),
    Freshness(field="ts", max_age="100w"),
    Sum(field="v", min=0),
    RowCount(min=1),
]


def steps(store, table, checks):
    taken = []
    store.evaluate(table, checks, progress=taken.append, now=NOW)
    return taken


def test_checks_share_one_scan_and_rows_are_fetched_only_for_violations(postgres):
    table = postgres.table({"ts": "instant", "v": "int"}, [(NOW, 1), (NOW, 2)])
    assert steps(postgres, table, CHECKS) == ["Measuring, statement 1 of 1"]
    failing = [MaxValue(field="v", value=0), MaxValue(field="v", value=1)]
    assert steps(postgres, table, CHECKS + failing)[1:] == ["Fetching rows, statement 1 of 1"]


@pytest.mark.parametrize("kind", ["instant", "wall", "date"])
@pytest.mark.parametrize(
    ("check", "options"),
    [
        (Freshness(field="ts", max_age="1h"), {}),
        (NotNull(field="id"), {"window_field": "ts", "window": ("2025-03-30T01:15Z", "2025-03-31T00:00Z")}),
    ],
)
def test_freshness_and_windows_use_the_index(postgres, kind, check, options):
    table = postgres.table({"ts": kind}, [])
    postgres.execute(
        f"INSERT INTO {table} SELECT n, TIMESTAMP '2025-01-01' + n * INTERVAL '1 hour'"
        " FROM generate_series(1, 9000) n",
        f"CREATE INDEX ON {table} (ts)",
        f"ANALYZE {table}",
    )
    [statement] = explain(postgres.source, [check], table=table, timezone="Europe/Berlin", **options)
    plan = str(postgres.connection.execute(f"EXPLAIN {statement}").fetchall())
    assert "Index" in plan
    assert "Seq Scan" not in plan


def test_parquet_gets_probes_on_the_bare_column(parquet, monkeypatch):
    monkeypatch.setattr("airflow_dq_provider.core.files.parquet.reader.PROBED_BYTES", 0)
    path = parquet.table({"ts": "wall"}, ["2025-01-01"])
    statements = explain(path, [AfterDateTime(field="ts", cutoff="2025-01-01T00:00Z")], timezone="Asia/Tokyo")
    assert any(each.endswith("""."ts" <= TIMESTAMP '2025-01-01 09:00:00'""") for each in statements)


@pytest.mark.parametrize("engine", ["sqlite", "duck", "parquet", "postgres"])
def test_two_thousand_checks(request, engine):
    store = request.getfixturevalue(engine)
    table = store.table({"v": "int"}, [100, 1500])
    checks = [MaxValue(field="v", value=limit, filter=f"id <> {-limit}") for limit in range(2000)]
    results = store.evaluate(table, checks).to_dict()["checks"]
    assert [each["violations"] for each in results] == [2] * 100 + [1] * 1400 + [0] * 500
    assert all(each["shape_anomaly"] for each in results[:1500])
    assert results[0]["record_anomalies"]


def test_all_counts_are_taken_again_once_a_failure_has_ended_the_snapshot(duck):
    table = duck.table({"v": "text"}, ["x"])
    writer, steps = duck.source.cursor(), []

    def write_after_the_first_statement(step):
        steps.append(step)
        if len(steps) == 2:
            writer.execute(f"INSERT INTO {table} VALUES (2, 'x')")

    checks = [RowCount(min=0), Metric(expression="SUM(CAST(v AS INT))", min=0), Unique(field="v")]
    rows, broken, unique = duck.evaluate(table, checks, progress=write_after_the_first_statement).checks
    assert broken.status == "error"
    assert (rows.observed, unique.evaluated, unique.violations) == (2, 2, 2)
