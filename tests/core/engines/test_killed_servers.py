"""A server that dies in the middle of a run gives an error that says so, and leaves no file."""

from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.running.export.formats import WRITERS, write_csv
from tests.servers import ServerMissingError
from tests.servers.mariadb import mariadb_server
from tests.servers.spark import SMALL_TABLES, spark_connect_server
from tests.servers.trino import QUICK_START, trino_server

# PyMySQL's result object complains of the lost connection once more when it is collected.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")]
LOST = (
    "Lost connection|Connection refused|Connection reset|Socket closed|failed to connect|Max retries exceeded"
)


@contextmanager
def mariadb():
    with mariadb_server() as url:
        yield url, url, "SELECT seq AS v FROM seq_1_to_5000000"


@contextmanager
def trino():
    with trino_server(java_options=QUICK_START) as url:
        yield url, url, "SELECT orderkey AS v FROM tpch.sf1.orders"


@contextmanager
def spark():
    with spark_connect_server(SMALL_TABLES) as url:
        from pyspark.sql import SparkSession

        session = SparkSession.Builder().remote(url).create()
        session.client.set_retry_policies([])  # By default the client tries again for ten minutes.
        yield url, session, "SELECT id + 1 AS v FROM RANGE(0, 20000000, 1, 200)"
        session.stop()


def kill(url):
    """Only a process that this test started can be the one."""
    [server] = [
        child
        for child in psutil.Process().children(recursive=True)
        if child.status() != psutil.STATUS_ZOMBIE
        and any(each.laddr.port == urlsplit(url).port for each in child.net_connections())
    ]
    server.kill()
    server.wait()


@pytest.mark.parametrize("step", ["Measuring", "Fetching", "Exporting"])
@pytest.mark.parametrize("server", [mariadb, trino, spark])
def test_the_server_is_killed(server, step, tmp_path, monkeypatch):
    def kill_before(now_doing):
        if now_doing.startswith(step) and step != "Exporting":
            kill(url)

    def kill_after_the_first(batches):
        yield next(batches)
        kill(url)
        yield from batches

    monkeypatch.setitem(WRITERS, ".csv", lambda *to: write_csv(*to[:2], kill_after_the_first(to[2])))
    with ExitStack() as cleanup:
        try:
            url, source, query = cleanup.enter_context(server())
        except ServerMissingError as missing:
            pytest.skip(str(missing))
        options = {"query": query, "progress": kill_before, "anomalies_path": tmp_path / "all.csv"}
        with pytest.raises(SourceError, match=f"could not finish the query: .*({LOST})"):
            evaluate(source, [{"rule": "maxValue", "field": "v", "value": 0}], **options)
    assert list(tmp_path.iterdir()) == []
