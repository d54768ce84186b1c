import pytest

from airflow_dq_provider.core import Connector, evaluate, explain
from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.engines.support import ROWS, assert_cancels, bad_ids, endless


@pytest.mark.only("snowflake", "databricks", "bigquery")
def test_one_scan_counts_and_one_more_fetches_rows(store):
    table = store.table({"day": "date", "v": "int"}, [("2025-06-10", None)] * 1001 + [("2025-06-10", -1)])
    checks = [
        {"rule": "notNull", "field": "v"},
        {"rule": "positive", "field": "v"},
        {"rule": "freshness", "field": "day", "max_age": "1d"},
    ]
    options = {"filter": "day = DATE '2025-06-10'", "now": "2025-06-10"}
    [scan] = explain(store.source, checks, table=table, **options)
    assert scan.endswith("WHERE (day = DATE '2025-06-10')")
    steps = []
    report = store.evaluate(table, checks, progress=steps.append, **options)
    assert steps == ["Measuring, statement 1 of 1", "Fetching rows, statement 1 of 1"]
    assert [len(result.record_anomalies) for result in report.checks] == [100, 1, 0]


@pytest.mark.only("snowflake")
def test_snowflake_finds_upper_case_names_and_the_key(store):
    store.execute(
        "CREATE TABLE dq.public.keyed (code INT PRIMARY KEY)", 'CREATE TABLE "lower" (a INT, b INT)'
    )
    assert evaluate(store.source, [ROWS], table="dq.public.keyed").key_columns == ["CODE"]
    assert evaluate(store.source, [{"rule": "fieldCount", "value": 2}], table="lower").passed


@pytest.mark.only("snowflake")
def test_cancelling_stops_the_snowflake_query(store):
    def is_counting():
        return any(sql.startswith("SELECT COUNT") for sql in store.running)

    assert_cancels(store.source, is_counting, query=endless(store), filter="MOD(endless, 7) = 3")


@pytest.mark.only("bigquery")
def test_bigquery_takes_each_spelling_of_a_name(store):
    table = store.table({}, [()])
    for name in (f"sales.{table}", f"project-1.sales.{table}", f"`project-1.sales.{table}`"):
        assert store.evaluate(name, [ROWS]).checks[0].observed == 1
    client = store.service.client()
    client.default_query_job_config = None
    with pytest.raises(ConfigurationError, match="with its dataset"):
        evaluate(Connector("bigquery", lambda: client), [ROWS], table=table)


@pytest.mark.only("bigquery")
def test_bigquery_finds_the_key(store):
    store.service.create_table("keyed", "SELECT 1 AS line, 'a' AS code", primary_key=["code", "line"])
    assert evaluate(store.source, [ROWS], table="keyed").key_columns == ["code", "line"]


@pytest.mark.only("bigquery")
@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("[1, 2]", "[2, 1]"),
        ("STRUCT(1 AS a, CAST(NULL AS STRING) AS b)", "STRUCT(1, '')"),
        ("""JSON '{"a": 1}'""", "JSON 'null'"),
        ("b'a'", "b'A'"),
        ("INTERVAL 1 DAY", "INTERVAL 1 HOUR"),
        ("TIME '10:00:00'", "TIME '10:00:00.000001'"),
        ("BIGNUMERIC '1e-38'", "BIGNUMERIC '2e-38'"),
    ],
)
def test_bigquery_checks_columns_of_its_own_types(store, value, other):
    rows = f"STRUCT(1 AS id, {value} AS v), (2, {other}), (3, {value}), (4, NULL)"
    store.service.create_table("own_type", f"SELECT * FROM UNNEST([{rows}])")
    checks = [{"rule": "notNull", "field": "v"}, {"rule": "unique", "field": "v"}]
    report = store.evaluate("own_type", checks)
    assert [bad_ids(result) for result in report.checks] == [[4], [1, 3]]


@pytest.mark.only("bigquery")
def test_cancelling_stops_the_bigquery_job(store):
    query = endless(store)
    assert_cancels(
        store.source, store.service.is_busy, query=query, filter="MOD(endless, 7) = 3", now="2025-01-01"
    )
