from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
import sqlalchemy as sa

from airflow_dq_provider.core.results.store import ResultsStore
from tests.servers import ServerMissingError
from tests.servers.mariadb import mariadb_server, mysql_server

_numbers = count()
_SERVERS = [pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "mariadb", "mysql")]


@pytest.fixture(scope="session", params=["sqlite", *_SERVERS])
def server(request):
    """An administrator's URL, or None for SQLite. Each server has a zone of its own that is not UTC."""
    with ExitStack() as cleanup:
        try:
            if request.param == "sqlite":
                url = None
            elif request.param == "postgresql":
                url = request.getfixturevalue("postgres_url")
            elif request.param == "mariadb":
                url = cleanup.enter_context(mariadb_server(sql_mode="ANSI,ONLY_FULL_GROUP_BY,TRADITIONAL"))
            else:
                url = cleanup.enter_context(mysql_server()).replace("+pymysql", "+mysqldb")
        except ServerMissingError as missing:
            pytest.skip(str(missing))
        yield url


@contextmanager
def plain_connection(url):
    engine = sa.create_engine(url, future=True, isolation_level="AUTOCOMMIT", poolclass=sa.pool.NullPool)
    with engine.connect() as connection:
        yield connection


def select(url, statement):
    with plain_connection(url) as connection:
        return [tuple(row) for row in connection.execute(sa.text(statement))]


@pytest.fixture
def url(server, tmp_path):
    """An empty database."""
    if server is None:
        return f"sqlite:///{tmp_path}/results.db"
    name = f"results_{next(_numbers)}"
    with plain_connection(server) as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}"


@pytest.fixture
def results(url):
    with ResultsStore(url) as opened:
        yield opened
