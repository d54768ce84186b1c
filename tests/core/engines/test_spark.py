import json
import logging

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.engines.support import ROWS, assert_cancels, bad_ids
from tests.servers import ServerMissingError
from tests.servers.spark import SMALL_TABLES, spark_connect_server

ENDLESS = {"query": "SELECT id FROM RANGE(10000000000000)", "filter": "HASH(id) = id"}


def assert_a_frame_is_checked_and_all_left_as_it_was(session, tmp_path):
    def state():
        views = sorted(map(str, session.sql("SHOW VIEWS").collect()))
        return (
            views,
            session.conf.get("spark.sql.session.timeZone"),
            session.getTags(),
            frame.storageLevel.useMemory,
        )

    session.conf.set("spark.sql.session.timeZone", "America/Lima")
    # The frame reads its text in the session's own zone, and the filter sees that of the run.
    frame = session.sql("SELECT id, TO_TIMESTAMP('2025-06-09 10:00:00') AS ts FROM RANGE(1, 3)").cache()
    before = state()
    check = {
        "rule": "afterDateTime",
        "field": "ts",
        "cutoff": "2026-01-01",
        "filter": "id = 2 AND HOUR(ts) = 0",
    }
    path = tmp_path / "anomalies.jsonl"
    [result] = evaluate(frame, [check], timezone="Asia/Tokyo", key_columns=["id"], anomalies_path=path).checks
    assert [record["row"] for record in result.record_anomalies] == [{"id": 2, "ts": "2025-06-09T15:00:00Z"}]
    assert json.loads(path.read_text())["row"] == {"id": 2, "ts": "2025-06-09T15:00:00Z"}
    assert state() == before
    assert before[-1]


@pytest.mark.only("spark")
def test_a_frame_is_checked_and_the_session_left_as_it_was(store, tmp_path):
    assert_a_frame_is_checked_and_all_left_as_it_was(store.session, tmp_path)


@pytest.mark.only("spark", "databricks")
def test_cancelling_stops_the_job(store):
    jobs = store.session.sparkContext.statusTracker()
    assert_cancels(store.source, jobs.getActiveJobsIds, **ENDLESS)


@pytest.mark.only("spark")
def test_a_failure_does_not_log_the_cell_that_caused_it(store):
    from pyspark.logger import PySparkLogger

    logged, handler = [], logging.Handler()
    handler.emit = logged.append
    PySparkLogger.getLogger("SQLQueryContextLogger").addHandler(handler)
    table = store.table({"v": "text"}, ["secret"])
    assert store.evaluate(table, [{**ROWS, "filter": "CAST(v AS INT) > 0"}]).status == "error"
    assert not logged


@pytest.mark.only("spark", "databricks")
def test_the_widest_decimals_compare_exactly(store):
    query = (
        "SELECT id, CAST(IF(id = 4, 1e37, id) AS DECIMAL(38, 0)) AS whole,"
        " CAST(IF(id = 1, 1, id - 0.4) AS DECIMAL(38, 30)) AS fine FROM RANGE(1, 5)"
    )
    checks = [
        {"rule": "maxValue", "field": "whole", "value": 2.5},
        {"rule": "minValue", "field": "whole", "value": 2.4},
        {"rule": "maxValue", "field": "fine", "value": 10**20},
        {"rule": "expectedValues", "field": "whole", "values": [1, 2.5]},
        {"rule": "expectedValues", "field": "whole", "values": [2.5]},
        {"rule": "equalToField", "field": "whole", "other_field": "fine"},
    ]
    report = evaluate(store.source, checks, query=query, key_columns=["id"])
    assert list(map(bad_ids, report.checks)) == [[3, 4], [1, 2], [], [2, 3, 4], [1, 2, 3, 4], [2, 3, 4]]


@pytest.mark.only("spark", "databricks")
def test_times_do_not_depend_on_what_timestamp_means_to_the_session(store):
    table = store.table({"wall": "wall", "instant": "instant"}, [("2025-03-30 02:30", "2025-03-30T01:30Z")])
    store.session.conf.set("spark.sql.timestampType", "TIMESTAMP_NTZ")
    try:
        checks = [
            {"rule": "beforeDateTime", "field": name, "cutoff": "2025-03-30T01:30Z"}
            for name in ("wall", "instant")
        ]
        report = store.evaluate(table, checks, timezone="Europe/Berlin")
    finally:
        store.session.conf.unset("spark.sql.timestampType")
    assert [result.record_anomalies[0]["row"][result.fields[0]] for result in report.checks] == [
        "2025-03-30T01:30:00Z"
    ] * 2


@pytest.mark.slow
def test_over_spark_connect(tmp_path):
    try:
        with spark_connect_server(SMALL_TABLES) as url:
            from pyspark.sql import SparkSession

            session = SparkSession.Builder().remote(url).create()
            try:
                assert_a_frame_is_checked_and_all_left_as_it_was(session, tmp_path)
                checks = [{**ROWS, "filter": "nowhere = 1"}, {**ROWS, "filter": "1 / (id - 1) > 0"}, ROWS]
                report = evaluate(session, checks, query="SELECT id FROM RANGE(3)")
                assert [result.status for result in report.checks] == ["error", "error", "passed"]
                assert_cancels(session, lambda: _is_busy(session), **ENDLESS)
            finally:
                session.stop()
    except ServerMissingError as missing:
        pytest.skip(str(missing))


def _is_busy(session):
    """Whether the server holds an operation of the session's besides this question itself."""
    return any(
        each.state == each.OPERATION_STATE_RUNNING
        for each in session.client._get_operation_statuses().operation_statuses
    )


@pytest.mark.only("spark")
def test_an_export_never_replaces_a_file_that_spark_reads(store, tmp_path):
    (path := tmp_path / "new orders.csv").write_text("v\n-1\n")
    frame = store.session.read.csv(str(path), header=True)
    with pytest.raises(ConfigurationError, match="which the checks read"):
        evaluate(frame, [{"rule": "positive", "field": "v"}], anomalies_path=path)
    assert path.read_text() == "v\n-1\n"
