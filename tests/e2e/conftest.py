"""One Airflow and one PostgreSQL database for all the tests here, since starting them is the cost."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.airflow_support import connection_fields, running_airflow, wait_until

# `sleep_while_told` makes a check's query last for as long as a test wants. It asks for an advisory lock,
# which works inside a read-only snapshot, and which shows in pg_locks while it waits.
SCHEMA = """
CREATE TABLE hourly AS
SELECT id, timestamptz '2025-10-24 00:00Z' + (id - 1) * interval '1 hour' AS at
FROM generate_series(1, 120) AS id;
CREATE TABLE batches (tenant text);
CREATE FUNCTION sleep_while_told(name text) RETURNS int LANGUAGE sql
AS 'SELECT 1 FROM pg_advisory_xact_lock_shared(hashtext(name))';
"""


class Warehouse:
    def __init__(self, connection):
        self.execute = connection.execute

    def hold(self, name):
        self.execute("SELECT pg_advisory_lock(hashtext(%s))", [name])

    def release(self, name):
        self.execute("SELECT pg_advisory_unlock(hashtext(%s))", [name])

    def held_queries(self, name):
        """The server processes whose query waits in `sleep_while_told(name)`."""
        waiting = "SELECT pid FROM pg_locks WHERE NOT granted AND objid = hashtext(%s)::oid"
        return {pid for (pid,) in self.execute(waiting, [name])}

    def wait_for_query(self, name):
        return wait_until(lambda: self.held_queries(name), f"the query of {name}")

    def other_sessions(self):
        others = "SELECT query FROM pg_stat_activity WHERE application_name = 'airflow_task'"
        return self.execute(others).fetchall()


@pytest.fixture(scope="session")
def warehouse_url(postgres_url):
    url = urlsplit(postgres_url)._replace(scheme="postgresql")
    with psycopg.connect(url.geturl(), autocommit=True) as server:
        server.execute("CREATE DATABASE scheduled")
        server.execute("CREATE DATABASE scheduled_metadata")
        server.execute("CREATE DATABASE scheduled_results")
        # The server's odd defaults are there to try the checks, and Airflow itself cannot live with them.
        server.execute("ALTER DATABASE scheduled_metadata SET DateStyle = 'ISO'")
        server.execute("ALTER DATABASE scheduled_metadata SET TimeZone = 'UTC'")
    return url._replace(path="/scheduled").geturl()


@pytest.fixture(scope="session")
def warehouse(warehouse_url):
    with psycopg.connect(warehouse_url, autocommit=True) as connection:
        connection.execute(SCHEMA)
        yield Warehouse(connection)


@pytest.fixture(scope="package")
def airflow(tmp_path_factory, warehouse_url, warehouse):
    connection = {
        **connection_fields("postgres", warehouse_url),
        "extra": {"application_name": "airflow_task"},
    }
    env = {
        "AIRFLOW_CONN_WAREHOUSE": json.dumps(connection),
        "AIRFLOW_CONN_RESULTS": json.dumps(connection_fields("postgres", f"{warehouse_url}_results")),
        "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": 0.2,
        "AIRFLOW__CORE__PARALLELISM": 20,
        # SQLite would turn away some of twenty tasks' heartbeats.
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"{warehouse_url}_metadata".replace("://", "+psycopg://", 1),
    }
    dags = Path(__file__).with_name("dags")
    with running_airflow(tmp_path_factory.mktemp("airflow"), dags, env, triggerer=True) as running:
        yield running
