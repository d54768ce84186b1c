from contextlib import closing

import pytest

from airflow_dq_provider.core import Connector, evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from tests.core.engines.support import ROWS, assert_cancels, bad_ids
from tests.servers import free_port
from tests.servers.trino import connect

pytestmark = pytest.mark.only("trino")


def ask(store, sql):
    return store.connection.cursor().execute(sql).fetchall()


def test_cancelling_stops_the_query(store):
    running = (
        "SELECT 1 FROM system.runtime.queries WHERE state = 'RUNNING' AND query LIKE 'SELECT COUNT%sf1000%'"
    )
    assert_cancels(
        store.source, lambda: ask(store, running), table="tpch.sf1000.lineitem", filter="quantity < 0"
    )


def test_the_join_that_finds_repeats_is_hashed(store):
    [result] = store.evaluate(
        store.table({"v": "int"}, [None, None, 1]), [{"rule": "unique", "field": "v"}]
    ).checks
    [(plan,)] = ask(store, f"EXPLAIN {result.sql}")
    assert "Join[criteria = (" in plan


def test_every_precision_of_timestamp_is_read_without_rounding(store):
    store.execute(
        "CREATE TABLE precisions AS SELECT 1 AS id, TIMESTAMP '2025-01-01 00:00:00' AS whole,"
        " TIMESTAMP '2025-01-01 09:00:00.000 Asia/Tokyo' AS millis,"
        " TIMESTAMP '1969-12-31 23:59:59.999999999' AS nanos"
    )
    checks = [
        {"rule": rule, "field": field, "cutoff": cutoff}
        for field in ("whole", "millis")
        for rule, cutoff in [
            ("afterDateTime", "2024-12-31T23:59:59.999999Z"),
            ("beforeDateTime", "2025-01-01T00:00:00.000001Z"),
        ]
    ]
    *bounds, fresh = store.evaluate(
        "precisions", [*checks, {"rule": "freshness", "field": "nanos", "max_age": "1d"}]
    ).checks
    assert list(map(bad_ids, bounds)) == [[]] * 4
    assert fresh.observed == "1969-12-31T23:59:59.999999Z"


def test_types_with_no_cast_to_text_can_be_shown(store):
    query = "SELECT 1 AS id, X'FF01' AS bytes, ARRAY[1, 2] AS list, JSON '{\"a\": 1}' AS document"
    [result] = evaluate(
        store.source, [{"rule": "maxValue", "field": "id", "value": 0}], query=query, source_columns="*"
    ).checks
    assert result.record_anomalies[0]["row"] == {
        "id": 1,
        "bytes": "FF01",
        "list": "[1,2]",
        "document": '{"a":1}',
    }


def test_a_borrowed_connection_keeps_its_zone(store):
    with closing(connect(store.source, timezone="America/Lima", legacy_primitive_types=True)) as connection:
        borrowed = Connector("trino", lambda: connection, release=lambda _: None)
        check = {"rule": "sum", "field": "v", "value": 1.5}
        assert evaluate(borrowed, [check], query="SELECT 1.5 AS v", timezone="Asia/Tokyo").passed
        assert connection.cursor().execute("SELECT current_timezone()").fetchall() == [["America/Lima"]]


def test_an_open_transaction_is_refused_and_kept(store):
    with closing(connect(store.source)) as connection:
        transaction = connection.start_transaction()
        with pytest.raises(ConfigurationError, match="Commit first"):
            evaluate(Connector("trino", lambda: connection), [ROWS], query="SELECT 1 AS v")
        assert connection.transaction is transaction
        connection.commit()


def test_a_server_that_is_down_is_trouble(store):
    with pytest.raises(SourceError, match="could not finish"):
        evaluate(f"trino://tester@127.0.0.1:{free_port()}/memory/default", [ROWS], table="orders")
