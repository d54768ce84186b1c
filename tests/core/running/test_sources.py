"""Each way to name a source, and what a run leaves behind in it."""

import sqlite3
import subprocess
import sys
from urllib.parse import quote

import duckdb
import psycopg2
import psycopg2.extras
import pytest
import sqlalchemy
from psycopg.rows import dict_row

from airflow_dq_provider.core import Connector, evaluate
from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.rules import AfterDateTime, NotFuture, NotNull
from tests.servers.postgresql import PASSWORD, connect

CHECKS = [NotNull(field="v")]
SETUP = """
CREATE TABLE "Orders" (region TEXT, id INTEGER, v INTEGER, PRIMARY KEY (id, region));
INSERT INTO "Orders" VALUES ('n', 1, NULL), ('n', 2, 5);
CREATE VIEW recent AS SELECT * FROM "Orders" WHERE id > 0;
"""


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd #name%")
    sqlite3.connect(folder / "shop.db").executescript(SETUP).connection.close()
    duckdb.connect(folder / "shop.duckdb").execute(SETUP).close()
    return folder


@pytest.fixture(scope="module")
def postgres_shop(postgres):
    postgres.execute("CREATE DATABASE shop")
    url = postgres.source.removesuffix("postgres") + "shop"
    connect(url).execute(SETUP).connection.close()
    return url


@pytest.fixture(params=["shop.db", "shop.duckdb", "postgresql"])
def shop(request, databases):
    return (
        request.getfixturevalue("postgres_shop")
        if request.param == "postgresql"
        else databases / request.param
    )


def rows(source, **options):
    return [record["row"] for record in evaluate(source, CHECKS, **options).checks[0].record_anomalies]


def test_a_table_shows_its_primary_key(shop):
    assert rows(shop, table="orders") == [{"id": 1, "region": "n", "v": None}]


def test_a_view_and_a_query(shop):
    assert rows(shop, table="recent", key_columns=["ID"]) == [{"id": 1, "v": None}]
    query = 'WITH o AS (SELECT * FROM "Orders") SELECT id, v FROM o WHERE id = :id; -- one order'
    assert rows(shop, query=query, parameters={"id": 1}, source_columns="*") == [{"id": 1, "v": None}]


def test_a_filter_may_name_the_table(shop):
    assert rows(shop, table="Orders", filter='"Orders".id = 1 AND w = 2', computed_fields={"w": "id + 1"})


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"table": "order"}, SourceNotFoundError, "no table 'order'; did you mean 'Orders'"),
        ({"table": 'x"; DROP TABLE "Orders'}, SourceNotFoundError, "no table"),
        ({}, ConfigurationError, "Give table or query"),
        ({"query": "SELECT nothing FROM recent"}, ConfigurationError, "The query cannot run: .*nothing"),
        ({"query": 'DELETE FROM "Orders"'}, ConfigurationError, "The query cannot run"),
        ({"table": "recent", "key_columns": ["idd"]}, ConfigurationError, "did you mean 'id'"),
        ({"table": "recent", "computed_fields": {"V": "1"}}, ConfigurationError, "name of another field"),
        ({"table": "recent", "window_field": "id", "window": "1d"}, ConfigurationError, "needs a date"),
        ({"table": "recent", "window_field": "id"}, ConfigurationError, "window_field needs window"),
    ],
)
def test_what_cannot_be_opened_raises(shop, options, error, cause):
    with pytest.raises(error, match=cause):
        evaluate(shop, CHECKS, **options)
    assert evaluate(shop, CHECKS, table="Orders").checks[0].evaluated == 2


def test_a_bad_filter_for_the_run_makes_every_check_an_error(shop):
    report = evaluate(shop, [*CHECKS, NotNull(field="id")], table="recent", filter="nothing = 1")
    assert [check.status for check in report.checks] == ["error", "error"]
    assert not report.passed


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_a_missing_database_is_not_created(tmp_path, scheme):
    for source in (f"{scheme}:///{tmp_path}/typo.db", tmp_path / "typo.db"):
        with pytest.raises(SourceNotFoundError, match=r"typo\.db"):
            evaluate(source, CHECKS, table="t")
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_database_is_refused():
    with pytest.raises(ConfigurationError, match="cannot run on 'oracle'"):
        evaluate("oracle://scott:tiger@127.0.0.1/x", CHECKS, table="t")


def test_nothing_is_written_to_the_source(postgres):
    postgres.execute("CREATE SEQUENCE untouched")
    table = postgres.table({"v": "int"}, [1])
    [check] = postgres.evaluate(table, CHECKS, filter="nextval('untouched') > 0").checks
    assert "read-only transaction" in check.error


def test_a_borrowed_engine_is_left_as_it_was(postgres_shop):
    engine = sqlalchemy.create_engine(
        postgres_shop, pool_size=1, connect_args={"options": "-c DateStyle=ISO"}
    )
    assert rows(engine, table="public.orders", timezone="Asia/Tokyo")
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SHOW TimeZone").scalar() == "Pacific/Chatham"
        connection.exec_driver_sql("CREATE TABLE rolled_back (v int)")
    assert not sqlalchemy.inspect(engine).has_table("rolled_back")
    engine.dispose()


def test_an_engine_in_memory_stays_writable():
    engine = sqlalchemy.create_engine("sqlite://")
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE t AS SELECT NULL AS v")
    assert rows(engine, table="t") == [{"v": None}]
    with engine.begin() as connection:
        assert connection.exec_driver_sql("DELETE FROM t").rowcount == 1


def test_connections_that_give_dicts(postgres_shop):
    def with_psycopg():
        connection = connect(postgres_shop)
        connection.row_factory = dict_row
        return connection

    def with_psycopg2():
        return psycopg2.connect(
            postgres_shop.replace("+psycopg", ""), cursor_factory=psycopg2.extras.RealDictCursor
        )

    for open_connection in (with_psycopg, with_psycopg2):
        assert rows(Connector("postgresql", open_connection), table="recent", filter="'5%' <> ''") == [
            {"v": None}
        ]


def test_a_filter_sees_the_runs_zone(postgres, duck):
    for store in (postgres, duck):
        table = store.table({"ts": "instant"}, ["2025-06-09T15:00Z"])
        report = store.evaluate(
            table, [NotFuture(field="ts")], filter="ts = '2025-06-10 00:00'", timezone="Asia/Tokyo"
        )
        assert report.checks[0].evaluated == 1


def test_nanoseconds_and_far_cutoffs(duck):
    duck.execute("CREATE TABLE nanos AS SELECT 1 AS id, TIMESTAMP_NS '2025-01-01 00:00:00.0000005' AS ts")
    checks = [
        AfterDateTime(field="ts", cutoff=cutoff)
        for cutoff in ("2025-01-01T00:00Z", "1000-01-01", "9999-01-01")
    ]
    assert [check.violations for check in duck.evaluate("nanos", checks).checks] == [0, 0, 1]


def test_an_empty_array_is_empty(postgres, duck):
    query = "SELECT ARRAY[1] AS v UNION ALL SELECT CAST(ARRAY[] AS INTEGER[]) UNION ALL SELECT NULL"
    for store in (postgres, duck):
        assert (
            evaluate(store.source, [{"rule": "notEmpty", "field": "v"}], query=query).checks[0].violations
            == 1
        )


def test_text_in_a_sqlite_number_column_is_a_violation(sqlite):
    table = sqlite.table({"v": "int"}, [1, "n/a"])
    [check] = sqlite.evaluate(table, [{"rule": "positive", "field": "v"}]).checks
    assert [record["row"]["v"] for record in check.record_anomalies] == ["n/a"]


@pytest.mark.parametrize("password", [quote(PASSWORD + "typo", safe=""), PASSWORD])
def test_no_error_shows_the_password(postgres, password):
    url = postgres.source.replace(quote(PASSWORD, safe=""), password)
    with pytest.raises((SourceError, ConfigurationError), match="password") as failure:
        evaluate(url, CHECKS, table="t")
    assert "9!" not in str(failure.value)
    assert "9%21" not in str(failure.value)
    assert failure.value.__cause__ is None


def test_a_password_that_the_server_repeats_is_taken_out(postgres):
    url = sqlalchemy.make_url(postgres.source)
    postgres.execute("CREATE ROLE echoed LOGIN PASSWORD 'S3cret'")
    with pytest.raises(SourceError, match=r'database "\*\*\*" does not exist') as failure:
        evaluate(url.set(username="echoed", password="S3cret", database="S3cret"), CHECKS, table="t")
    assert failure.value.__context__ is None


@pytest.mark.parametrize("second", ["v", "V"])
def test_a_name_that_a_query_gives_twice_is_an_error_for_what_uses_it(shop, second):
    query = f'SELECT id, id AS v, v AS {second} FROM "Orders"'
    checks = [*CHECKS, NotNull(field="id", filter="v IS NULL"), NotNull(field="id", name="other")]
    report = evaluate(shop, checks, query=query, source_columns="*")
    assert [check.status for check in report.checks] == ["error", "error", "passed"]
    assert all("more than one column called 'v'" in check.error for check in report.checks[:2])


@pytest.mark.parametrize(
    ("check", "last_name"), [({"rule": "zzz"}, "'unique'"), ({"rule": "notNull", "zzz": 1}, "'fields'")]
)
def test_an_unknown_name_with_no_near_one_gets_the_whole_list(databases, check, last_name):
    with pytest.raises(ConfigurationError, match=last_name) as failure:
        evaluate(databases / "shop.db", [check], table="recent")
    assert " more" not in str(failure.value)


def test_the_core_never_imports_airflow(databases):
    script = """
import importlib, pkgutil, sys
sys.modules["airflow"] = None
import airflow_dq_provider.core as core
assert not {"sqlglot", "duckdb", "sqlalchemy", "pyarrow"} & sys.modules.keys()
for module in pkgutil.walk_packages(core.__path__, core.__name__ + "."):
    try:
        if ".migrations." not in module.name:  # Only Alembic can run these.
            importlib.import_module(module.name)
    except ImportError as error:
        assert "airflow" not in str(error.name)  # An engine's own driver may be absent.
assert core.evaluate(sys.argv[1], [{"rule": "notNull", "field": "v"}], table="recent").to_html()
"""
    subprocess.run([sys.executable, "-c", script, databases / "shop.db"], check=True)


@pytest.mark.parametrize(
    "check", [{"rule": "fieldCount", "value": 2}, {"rule": "expectedSchema", "columns": ["a", "b"]}]
)
def test_a_malformed_file_does_not_pass_a_check_of_its_header(tmp_path, check):
    (tmp_path / "data.csv").write_text("a,b\n" + "1,2\n" * 100_000 + "1,2,3\n")
    with pytest.raises(SourceError, match="100002"):
        evaluate(tmp_path / "data.csv", [check])
