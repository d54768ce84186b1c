"""Airflow connections and paths, opened for real."""

import json
from urllib.parse import quote

import duckdb
import pytest

from airflow_dq_provider.connections import connector_for, storage_path
from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
from tests.airflow_support import connection_fields

NOT_NULL = [{"rule": "notNull", "field": "v"}]
ONE_NULL_IN_TWO = "SELECT 1 AS v UNION ALL SELECT NULL"


@pytest.fixture
def connect(monkeypatch):
    def define(hook_params=None, **connection):
        monkeypatch.setenv("AIRFLOW_CONN_SOURCE", json.dumps(connection))
        return connector_for("source", hook_params)

    return define


@pytest.fixture
def postgres(postgres_url):
    return connection_fields("postgres", postgres_url)


def counts(source, **options):
    (check,) = evaluate(source, NOT_NULL, **options).to_dict()["checks"]
    return check["violations"], check["evaluated"]


def test_duckdb_is_opened_read_only(connect, tmp_path):
    pytest.importorskip("airflow.providers.duckdb")
    path = str(tmp_path / "shop.duckdb")
    with duckdb.connect(path) as database:
        database.execute(f"CREATE TABLE t AS {ONE_NULL_IN_TWO}")
    source = connect(conn_type="duckdb", host=path, hook_params={"read_only": False})
    assert counts(source, table="t") == (1, 2)
    with source.connect() as database, pytest.raises(duckdb.Error, match="read-only"):
        database.execute("DROP TABLE t")


@pytest.mark.parametrize("conn_type", ["sqlite", "duckdb"])
def test_a_missing_database_file_is_not_created(connect, tmp_path, conn_type):
    pytest.importorskip(f"airflow.providers.{conn_type}")
    with pytest.raises(SourceNotFoundError, match=r"typo\.db"):
        counts(connect(conn_type=conn_type, host=str(tmp_path / "typo.db")), table="t")
    assert not list(tmp_path.iterdir())


def test_sqlite_with_options_and_a_space_in_its_path(connect, shop_file, tmp_path):
    path = tmp_path / "my shop.db"
    path.write_bytes(shop_file.read_bytes())
    source = connect(conn_type="sqlite", host=str(path), extra={"mode": "ro"})
    assert counts(source, query="SELECT shipped_at AS v FROM orders") == (1, 3)


@pytest.mark.parametrize("extra", [{}, {"cursor": "dictcursor"}])
def test_postgres(connect, postgres, extra):
    assert counts(connect(**postgres, extra=extra), query=ONE_NULL_IN_TWO) == (1, 2)


def test_hook_params_reach_the_hook_and_the_password_stays_out_of_errors(connect, postgres):
    password = "k@ne/9!% x"
    source = connect(**postgres | {"password": password}, hook_params={"database": password})
    with pytest.raises(SourceError, match="Could not connect") as error:
        counts(source, query=ONE_NULL_IN_TWO)
    assert password not in str(error.value)
    assert quote(password) not in str(error.value)


@pytest.mark.parametrize(
    ("connection", "cause"),
    [
        ({"conn_type": "oracle"}, "'oracle', whose SQL is not supported"),
        ({"conn_type": "redshift"}, "'redshift'"),
        ({"conn_type": "postgres", "extra": {"redshift": True}}, "'redshift'"),
    ],
)
def test_other_dialects_are_refused(connect, connection, cause):
    with pytest.raises(ConfigurationError, match=cause):
        connect(**connection)


def test_a_file_url_goes_through_object_storage(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.execute(f"COPY ({ONE_NULL_IN_TWO}) TO '{path}'")
    assert counts(storage_path(f"file://{path}")) == (1, 2)


def test_a_local_path_ignores_a_connection_from_default_args():
    assert storage_path("landing/*.csv", "warehouse") == "landing/*.csv"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nosuchscheme://bucket/a.csv", "nosuchscheme"),
        ("s3://key:hunter2@bucket/a.csv", "must not hold a password"),
    ],
)
def test_a_bad_url_is_refused(path, cause):
    with pytest.raises(ConfigurationError, match=cause) as error:
        storage_path(path)
    assert "hunter2" not in str(error.value)
