"""When things go wrong there is no false pass, partial file, leaked connection or query left running."""

import gc
import os
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event, Timer

import pytest

from airflow_dq_provider.core import Cancellation, evaluate
from airflow_dq_provider.core.errors import CancelledError, SourceError
from airflow_dq_provider.core.rules import NotFuture, NotNull, Unique
from tests.servers.postgresql import connect, postgresql_server

CHECKS = [NotNull(field="v")]
ENDLESS = "WITH RECURSIVE n(v) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT v FROM n"


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def sessions(connection, condition="true"):
    query = f"SELECT count(*) FROM pg_stat_activity WHERE application_name = 'watched' AND {condition}"
    return connection.execute(query).fetchone()[0]


@pytest.fixture
def watched(postgres):
    """A URL whose sessions must all be gone by the end of the test, with no help from the collector."""
    gc.disable()
    yield f"{postgres.source}?application_name=watched"
    try:
        wait_for(lambda: not sessions(postgres.connection))
    finally:
        gc.enable()


@pytest.mark.parametrize("step", ["Measuring", "Fetching", "Exporting"])
def test_the_database_is_killed(postgres_url, tmp_path, step):
    with postgresql_server() as url, connect(url) as admin, ThreadPoolExecutor() as pool:
        # Row 15,000 waits for a lock. The export has written a batch by then.
        admin.execute(
            "CREATE VIEW t AS SELECT NULL::int AS v FROM generate_series(1, 20000) AS n"
            " WHERE n NOT IN (1, 15000)"
            " OR pg_advisory_lock_shared(n)::text || pg_advisory_unlock_shared(n) <> ''"
        )
        server = int(admin.execute("SELECT pg_read_file('postmaster.pid')").fetchone()[0].split()[0])

        def block(now_doing):
            if now_doing.startswith(step):
                admin.execute(f"SELECT pg_advisory_lock({1 if step == 'Fetching' else 15000})")
                blocked.set()

        blocked = Event()
        options = {"table": "t", "progress": block, "anomalies_path": tmp_path / "all.csv"}
        run = pool.submit(evaluate, f"{url}?application_name=watched", CHECKS, **options)
        assert blocked.wait(30)
        wait_for(lambda: sessions(admin, "wait_event = 'advisory'"))
        os.kill(server, signal.SIGQUIT)
        with pytest.raises(SourceError, match=r"postgresql could not finish the query: .*(closed|terminat)"):
            run.result()
    assert list(tmp_path.iterdir()) == []


def test_cancelling_stops_the_query_in_postgresql(postgres, watched):
    cancellation = Cancellation()
    with ThreadPoolExecutor() as pool:
        query = "SELECT 1 AS v FROM pg_sleep(600)"
        run = pool.submit(evaluate, watched, CHECKS, query=query, cancellation=cancellation)
        wait_for(lambda: sessions(postgres.connection, "wait_event = 'PgSleep'"))
        cancellation.cancel()
        with pytest.raises(CancelledError):
            run.result()


@pytest.mark.parametrize("engine", ["sqlite", "duck"])
def test_a_time_out_stops_an_embedded_query(request, engine):
    store = request.getfixturevalue(engine)
    table = store.table({"v": "int"}, [None])
    cancellation, outcomes = Cancellation(), []

    def time_out(*_):
        raise TimeoutError

    def work():
        alarm = Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1))
        try:
            evaluate(
                store.source,
                CHECKS,
                query=ENDLESS,
                cancellation=cancellation,
                progress=lambda _: alarm.start(),
            )
        except CancelledError as error:
            outcomes.append(error)

    before = signal.signal(signal.SIGUSR1, time_out)
    with pytest.raises(TimeoutError):
        cancellation.run(work)
    signal.signal(signal.SIGUSR1, before)
    assert outcomes
    assert store.evaluate(table, CHECKS).checks[0].violations == 1


def test_no_connection_is_left_open(postgres, watched):
    table = postgres.table({"v": "int"}, [1])
    statuses = [
        evaluate(watched, [NotNull(field=name)], table=table).status for name in ["v", "missing"] * 50
    ]
    assert statuses == ["passed", "error"] * 50


def test_a_role_that_may_only_select(postgres):
    allowed, forbidden = (postgres.table({"v": "int"}, [None, None]) for _ in range(2))
    postgres.execute(
        "CREATE ROLE reader LOGIN PASSWORD 'secret'",
        "REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC",
        f"GRANT SELECT ON {allowed} TO reader",
    )
    url = f"postgresql+psycopg://reader:secret@{postgres.source.rpartition('@')[2]}"
    report = evaluate(url, [*CHECKS, Unique(field="v")], table=allowed)
    assert [len(check.record_anomalies) for check in report.checks] == [2, 2]
    with pytest.raises(SourceError, match="permission denied"):
        evaluate(url, CHECKS, table=forbidden)


def test_the_server_runs_out_of_room(postgres, watched):
    query = "SELECT md5(n::text) AS v FROM generate_series(1, 200000) AS n"
    with pytest.raises(SourceError, match="temp_file_limit"):
        evaluate(f"{watched}&options=-c temp_file_limit=1 -c work_mem=64", [Unique(field="v")], query=query)


def test_a_locked_table(postgres, watched):
    table = postgres.table({"v": "int"}, [1])
    with connect(postgres.source) as holder, holder.transaction():
        holder.execute(f"LOCK TABLE {table}")
        with pytest.raises(SourceError, match="lock timeout"):
            evaluate(f"{watched}&options=-c lock_timeout=50", CHECKS, table=table)


def test_a_locked_sqlite_file(sqlite):
    table = sqlite.table({"v": "int"}, [1])
    with (
        closing(sqlite3.connect(sqlite.source)) as holder,
        closing(sqlite3.connect(sqlite.source, timeout=0)) as ours,
    ):
        holder.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SourceError, match="database is locked"):
            evaluate(ours, CHECKS, table=table)


@pytest.mark.parametrize(
    "reload",
    [
        "TRUNCATE {0}; INSERT INTO {0} VALUES (1, NULL)",
        "DROP TABLE {0}; CREATE TABLE {0} AS SELECT 1 AS id, NULL::int AS v",
    ],
)
def test_a_table_that_is_reloaded_as_the_run_begins_does_not_look_empty(postgres, watched, reload):
    table = postgres.table({"v": "int"}, [1])
    with connect(postgres.source) as loader, ThreadPoolExecutor() as pool:
        with loader.transaction():
            loader.execute(reload.format(table))
            run = pool.submit(evaluate, watched, CHECKS, table=table)
            wait_for(lambda: sessions(postgres.connection, "wait_event_type = 'Lock'"))
        assert run.result().checks[0].violations == 1


def test_a_table_that_is_written_throughout(postgres, watched, tmp_path):
    table = postgres.table({"ts": "instant", "v": "int"}, [("2025-01-01T00:00Z", None)])
    stop = Event()

    def write():
        with connect(postgres.source) as writer:
            while not stop.wait(0.002):
                writer.execute(f"INSERT INTO {table} VALUES (0, clock_timestamp(), NULL)")

    def churn(_step):
        postgres.execute(
            f"DELETE FROM {table} WHERE id = 0", f"INSERT INTO {table} VALUES (0, clock_timestamp(), NULL)"
        )

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        try:
            for _ in range(10):
                options = {
                    "progress": churn,
                    "max_record_anomalies": 1000,
                    "anomalies_path": tmp_path / "all.jsonl",
                }
                nulls, future = evaluate(
                    watched, [*CHECKS, NotFuture(field="ts")], table=table, **options
                ).checks
                exported = (tmp_path / "all.jsonl").read_text().splitlines()
                assert nulls.violations == len(nulls.record_anomalies) == len(exported)
                assert future.violations == 0
        finally:
            stop.set()
        writing.result()
