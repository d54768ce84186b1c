"""Each server that runs here, reached through its Airflow connection and hook."""

import json
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from airflow_dq_provider.core import Cancellation
from airflow_dq_provider.operators.job import CheckJob
from tests.airflow_support import connection_fields
from tests.servers import ServerMissingError
from tests.servers.mariadb import mariadb_server
from tests.servers.spark import spark_connect_server
from tests.servers.trino import trino_server

pytestmark = pytest.mark.slow

QUERY = (
    "SELECT 1 AS id, TIMESTAMP '2025-06-10 01:30:00' AS seen"
    " UNION ALL SELECT 2, TIMESTAMP '2025-06-10 03:00:00'"
)


@pytest.mark.parametrize(
    ("conn_type", "provider", "server", "fields"),
    [
        ("mysql", "mysql", mariadb_server, {}),
        ("trino", "trino", trino_server, {"schema": "default", "extra": {"catalog": "memory"}}),
        ("spark_connect", "apache.spark", spark_connect_server, {}),
    ],
    ids=["mysql", "trino", "spark"],
)
def test_a_check_runs_through_the_hook(conn_type, provider, server, fields, monkeypatch):
    pytest.importorskip(f"airflow.providers.{provider}")
    checks = [{"rule": "afterDateTime", "field": "seen", "cutoff": datetime(2025, 6, 10, tzinfo=UTC)}]
    options = {"query": QUERY, "timezone": "Europe/Berlin", "key_columns": ["id"]}
    with ExitStack() as cleanup:
        try:
            url = cleanup.enter_context(server())
        except ServerMissingError as missing:
            pytest.skip(str(missing))
        monkeypatch.setenv("AIRFLOW_CONN_SERVER", json.dumps(connection_fields(conn_type, url) | fields))
        (check,) = CheckJob("server", None, None, checks, options).run(Cancellation()).checks
    assert (check.violations, check.evaluated) == (1, 2), check.error
    assert check.record_anomalies[0]["row"] == {"id": 1, "seen": "2025-06-09T23:30:00Z"}
