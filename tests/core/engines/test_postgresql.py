import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from airflow_dq_provider.core import Connector, evaluate
from airflow_dq_provider.core.errors import ConfigurationError
from tests.core.engines.support import ROWS, bad_ids
from tests.servers import ServerMissingError
from tests.servers.pgbouncer import pgbouncer
from tests.servers.postgresql import connect


@pytest.fixture(scope="module")
def pooled(postgres):
    with ExitStack() as cleanup:
        try:
            url = cleanup.enter_context(pgbouncer(postgres.source))
        except ServerMissingError as missing:
            pytest.skip(str(missing))
        yield url


@pytest.fixture(scope="module")
def counting(postgres):
    """A query whose ``v`` is how many statements its connection has prepared, as each row is read."""
    postgres.execute(
        "CREATE FUNCTION prepared() RETURNS bigint VOLATILE LANGUAGE plpgsql"
        " AS 'BEGIN RETURN (SELECT COUNT(*) FROM pg_prepared_statements); END'"
    )
    return "SELECT prepared() AS v FROM generate_series(1, 99)"


@pytest.mark.parametrize("driver", ["+psycopg", "+psycopg2"])
def test_runs_share_a_poolers_connections_and_leave_nothing_on_them(pooled, counting, driver):
    fields = {f"f{number}": f"v + {number}" for number in range(8)}
    checks = [{"rule": "maxValue", "field": "f0", "value": 0}, {**ROWS, "filter": "1 / v > 0"}]
    options = {"query": counting, "computed_fields": fields, "timezone": "Asia/Tokyo"}

    def run(count):
        report = evaluate(pooled.replace("+psycopg", driver), checks[:count], **options)
        return [each.status for each in report.checks]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, [1, 2] * 4)) == [["passed"], ["passed", "error"]] * 4
    left = "SELECT current_setting('TimeZone'), prepared()"
    with connect(pooled) as one, one.transaction(), connect(pooled) as other:
        assert [each.execute(left).fetchone() for each in (one, other)] == [("Pacific/Chatham", 0)] * 2


def test_a_long_export_prepares_no_statement(pooled, counting, tmp_path, monkeypatch):
    monkeypatch.setattr("airflow_dq_provider.core.engines.postgresql.session.BATCH_ROWS", 10)
    check = {"rule": "positive", "field": "v"}
    evaluate(pooled, [check], query=counting, anomalies_path=tmp_path / "all.jsonl")
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 99


@pytest.mark.parametrize("check", [{"rule": "unique"}, {"rule": "existsIn", "ref_table": "batches"}])
def test_a_batch_that_is_not_yet_analysed_is_not_joined_pair_by_pair(postgres, tmp_path, check):
    postgres.execute(
        "DROP TABLE IF EXISTS batches",
        "CREATE TABLE batches (id int, v int, day date) WITH (autovacuum_enabled = false)",
        "INSERT INTO batches SELECT n, n, '2025-06-09' FROM generate_series(1, 2000) AS n",
        "CREATE INDEX ON batches (day)",
        "ANALYZE batches",
        "INSERT INTO batches SELECT n, n, '2025-06-10' FROM generate_series(2, 2000) AS n",
        "INSERT INTO batches VALUES (0, 2000, '2025-06-10'), (1, 1, '2025-06-10')",
    )
    if "ref_table" in check:
        check = {**check, "ref_filter": "day = '2025-06-10' AND v < 2000"}
    plans = []

    def explaining():
        connection = connect(postgres.source)
        connection.execute("LOAD 'auto_explain'")
        connection.execute("SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice")
        connection.add_notice_handler(lambda notice: plans.append(notice.message_primary))
        return connection

    options = {"window_field": "day", "window": "1d", "now": "2025-06-11", "key_columns": ["id"]}
    [result] = evaluate(
        Connector("postgresql", explaining),
        [{**check, "field": "v"}],
        table="batches",
        anomalies_path=tmp_path / "all.csv",
        **options,
    ).checks
    assert bad_ids(result) == [0, 2000]
    joins = [plan for plan in plans if "LEFT JOIN (" in plan]
    assert len(joins) >= 2
    assert not any("Nested Loop" in plan for plan in joins)


def test_redshift_is_refused_by_name():
    def message(kind, body):
        return kind + struct.pack("!i", len(body) + 4) + body

    def greet_as_redshift_does(listener):
        with listener.accept()[0] as client:
            client.recv(1000)
            settings = [b"server_version\x008.0.2\0", b"client_encoding\0UTF8\0"]
            greeting = [
                message(b"R", bytes(4)),
                *(message(b"S", each) for each in settings),
                message(b"Z", b"I"),
            ]
            client.sendall(b"".join(greeting))
            return client.recv(1000)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        heard = pool.submit(greet_as_redshift_does, listener)
        address = f"127.0.0.1:{listener.getsockname()[1]}/dev?sslmode=disable&gssencmode=disable"
        with pytest.raises(ConfigurationError, match="Redshift"):
            evaluate(f"postgresql+psycopg://me@{address}", [ROWS], table="orders")
        assert heard.result() == message(b"X", b"")
