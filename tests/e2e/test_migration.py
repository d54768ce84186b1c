"""MariaDB against PostgreSQL, through real Airflow connections."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.airflow_support import AirflowHome, connection_fields
from tests.servers import ServerMissingError, mariadb, postgresql

pytestmark = pytest.mark.slow

WRONG_PASSWORD = "not-the-password"
OLD = [
    "CREATE TABLE orders (id BIGINT PRIMARY KEY, amount DECIMAL(10, 2), status VARCHAR(9), at DATETIME(6))",
    "INSERT INTO orders SELECT seq, seq / 100, 'paid', TIMESTAMP '2025-01-01 00:00:00' + INTERVAL seq SECOND"
    " FROM seq_1_to_20000",
]
NEW = """
CREATE TABLE migrated_orders AS
SELECT id, (id / 100.0)::numeric(10, 2) AS amount, CASE id WHEN 7 THEN 'PAID' ELSE 'paid' END AS status,
    TIMESTAMPTZ '2025-01-01Z' + id * INTERVAL '1 second' AS at
FROM generate_series(2, 20001) AS id;
ALTER TABLE migrated_orders ADD PRIMARY KEY (id)
"""


@pytest.fixture(scope="module")
def home(postgres_url, tmp_path_factory):
    for provider in ("mysql", "postgres"):
        pytest.importorskip(f"airflow.providers.{provider}")
    with ExitStack() as cleanup:
        try:
            old_url = cleanup.enter_context(mariadb.mariadb_server())
        except ServerMissingError as missing:
            pytest.skip(str(missing))
        with mariadb.connect(old_url) as connection, connection.cursor() as cursor:
            for statement in OLD:
                cursor.execute(statement)
        with postgresql.connect(postgres_url) as connection:
            connection.execute(NEW)
        old = connection_fields("mysql", old_url)
        connections = {
            "AIRFLOW_CONN_OLD": json.dumps(old),
            "AIRFLOW_CONN_LOCKED_OUT": json.dumps(old | {"password": WRONG_PASSWORD}),
            "AIRFLOW_CONN_NEW": json.dumps(connection_fields("postgres", postgres_url)),
        }
        yield AirflowHome(
            tmp_path_factory.mktemp("airflow"), Path(__file__).with_name("migration_dags"), connections
        )


@pytest.fixture(scope="module")
def tasks(home):
    return home.test_dags("migration")[0]


def test_the_rows_that_the_migration_got_wrong_are_listed(tasks):
    diff, lookup, count = tasks["reconcile"].summary["checks"]
    assert tasks["reconcile"].state == "failed"
    assert [record["message"] for record in diff["record_anomalies"]] == [
        "The record id = 1 is only in orders in old",
        "The record id = 7 differs from orders in old: 'status' is 'PAID' and was 'paid'",
        "The record id = 20001 is not in orders in old",
    ]
    assert [record["row"] for record in lookup["record_anomalies"]] == [{"id": 20001}]
    assert (count["status"], count["observed"]) == ("passed", 20000)


def test_a_side_that_refuses_the_login_is_named(tasks, home):
    assert tasks["refused"].state == "failed"
    assert tasks["refused"].xcom["dq_error"].startswith("The reference 'locked_out': Could not connect")
    assert WRONG_PASSWORD not in home.output
