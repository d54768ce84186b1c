import json
from types import SimpleNamespace

import pytest

from airflow_dq_provider.core import Connector, evaluate, explain
from airflow_dq_provider.core.engines import bigquery
from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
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


@pytest.mark.only("bigquery")
@pytest.mark.parametrize("as_kept", [dict, json.dumps])
def test_the_hooks_job_settings_apply_to_each_job(store, as_kept):
    query = {
        "maximumBytesBilled": "1000",
        "connectionProperties": [{"key": "query_label", "value": "a:b"}],
        "destinationTable": {"projectId": "project-1", "datasetId": "sales", "tableId": "loaded"},
    }
    hook = SimpleNamespace(  # The attributes of BigQueryHook, whose provider is too large to install.
        project_id="project-1",
        location=None,
        priority="BATCH",
        labels=as_kept({"team": "data"}),
        api_resource_configs=as_kept({"query": query, "jobTimeoutMs": "60000"}),
        get_client=lambda **_: store.service.client(),
    )
    table, earlier = store.table({"v": "int"}, [None]), len(store.service.configurations)
    source = Connector("bigquery", lambda: bigquery.ENGINE.hooks["gcpbigquery"].connect(hook))
    evaluate(source, [{"rule": "notNull", "field": "v"}], table=f"sales.{table}")
    jobs = store.service.configurations[earlier:]
    assert len(jobs) >= 2
    for job in jobs:
        assert (job["labels"], job["jobTimeoutMs"]) == ({"team": "data"}, "60000")
        assert (job["query"]["maximumBytesBilled"], job["query"]["priority"]) == ("1000", "BATCH")
        assert [each["key"] for each in job["query"]["connectionProperties"]] == ["query_label", "time_zone"]
        assert "destinationTable" not in job["query"]


@pytest.mark.only("bigquery")
def test_a_client_that_would_write_each_result_to_a_table_is_refused(store):
    client = store.service.client()
    client.default_query_job_config.destination = "project-1.sales.loaded"
    with pytest.raises(ConfigurationError, match="would overwrite"):
        evaluate(Connector("bigquery", lambda: client), [ROWS], query="SELECT 1 AS v")


@pytest.mark.only("bigquery")
@pytest.mark.parametrize(
    "options",
    [
        {"window_field": "_PARTITIONTIME", "window": "1d", "now": "2025-06-10T12:00Z"},
        {"filter": "_PARTITIONTIME >= '2025-06-10' AND cents <> 0"},
        {"filter": "_partitiontime >= '2025-06-10' OR cents > 1000"},
    ],
)
def test_the_partition_time_is_a_field_that_a_wildcard_leaves_out(store, options):
    table = store.table(
        {"_PARTITIONTIME": "instant", "v": "int"}, [("2025-06-09T00:00Z", -1), ("2025-06-10T00:00Z", -2)]
    )
    checks = [{"rule": "positive", "field": "cents"}, {"rule": "fieldCount", "value": 2}]
    report = store.evaluate(
        table, checks, computed_fields={"cents": "v * 100"}, source_columns="*", **options
    )
    positive, width = report.checks
    assert [record["row"] for record in positive.record_anomalies] == [{"id": 2, "v": -2, "cents": -200}]
    assert width.status == "passed"
    assert [row["id"] for row in store.service.client().query(positive.sql.split(";\n")[-1]).result()] == [2]


def refusing(store, error):
    """The store's source, on which each statement about the table ``orders`` meets the service's error."""

    def connect():
        connection = store.source.connect()
        new_cursor = connection.cursor

        def cursor():
            made = new_cursor()
            execute = made.execute

            def refuse(sql):
                if "orders" in sql.lower():
                    raise error
                return execute(sql)

            made.execute = refuse
            return made

        connection.cursor = cursor
        return connection

    return Connector(store.source.dialect, connect)


@pytest.mark.only("databricks")
@pytest.mark.parametrize("state", ["", " SQLSTATE: 42501"])
def test_databricks_says_which_privilege_is_lacking(store, state):
    cause = (
        "[INSUFFICIENT_PERMISSIONS] Insufficient privileges:\nUser does not have USE CATALOG on Catalog 'a'."
    )
    with pytest.raises(SourceError, match="privileges: User does not have USE CATALOG") as failure:
        evaluate(refusing(store, Exception(cause + state)), [ROWS], table="orders")
    assert not isinstance(failure.value, SourceNotFoundError)


@pytest.mark.only("databricks")
def test_databricks_shows_nan_as_nan(store):
    table = store.table({"v": "float"}, [float("nan")])
    [result] = store.evaluate(table, [{"rule": "positive", "field": "v"}]).checks
    assert result.record_anomalies[0]["row"]["v"] == "NaN"


@pytest.mark.only("snowflake")
@pytest.mark.parametrize(
    ("message", "errno", "sqlstate", "may_yet_come"),
    [
        ("Cannot perform SELECT. This session does not have a current database.", 90105, "22000", False),
        ("SQL compilation error:\nDatabase 'SHOP' does not exist or not authorized.", 2003, "02000", False),
        ("SQL access control error:\nInsufficient privileges to operate on\n'ORDERS'", 3001, "42501", False),
        ("SQL compilation error:\nObject 'ORDERS' does not exist or not authorized.", 2003, "42S02", True),
    ],
)
def test_snowflake_gives_its_own_cause(store, message, errno, sqlstate, may_yet_come):
    from snowflake.connector import ProgrammingError

    error = ProgrammingError(message, errno, sqlstate, send_telemetry=False)
    with pytest.raises(SourceError) as failure:
        evaluate(refusing(store, error), [ROWS], table="orders")
    assert message.replace("\n", " ") in str(failure.value)
    assert isinstance(failure.value, SourceNotFoundError) == may_yet_come
