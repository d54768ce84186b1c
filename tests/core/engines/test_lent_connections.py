"""A connection that comes with uncommitted rows: they are checked and survive, whatever the run meets."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
import sqlalchemy

from airflow_dq_provider.core import Connector, evaluate
from airflow_dq_provider.core.errors import SourceError, SourceNotFoundError

NULLS = {"rule": "notNull", "field": "v"}
BROKEN = [
    {**NULLS, "filter": "nothing = 1"},
    {**NULLS, "filter": "id = (SELECT 1 UNION ALL SELECT 2 + id)"},
]


def open_transaction(url, driver=None):
    url = sqlalchemy.make_url(url)
    dialect = sqlalchemy.create_engine(url.set(drivername=driver or url.drivername)).dialect
    arguments, keywords = dialect.create_connect_args(url)
    return closing(dialect.connect(*arguments, **keywords))


def ask(connection, sql):
    with closing(connection.cursor()) as cursor:
        cursor.execute(sql)
        return cursor.description and cursor.fetchall()[0][0]


@pytest.mark.only("postgresql", "mariadb", "mysql")
@pytest.mark.parametrize("release", [{}, {"release": lambda _: None}])
@pytest.mark.parametrize(("ending", "kept"), [("commit", 2), ("rollback", 0)])
def test_uncommitted_rows_are_checked_and_stay_uncommitted(store, tmp_path, release, ending, kept):
    table, engine = store.table({"v": "int"}, []), store.source.partition("+")[0]
    zone = "SHOW TimeZone" if engine == "postgresql" else "SELECT @@time_zone"
    with open_transaction(store.source) as connection:
        ask(connection, f"INSERT INTO {table} VALUES (1, NULL)")
        before = ask(connection, zone)
        source = Connector(engine, lambda: connection, **release)
        options = {"timezone": "Asia/Tokyo", "anomalies_path": tmp_path / "all.csv"}
        report = evaluate(source, [*BROKEN, NULLS], table=table, **options)
        assert [check.status for check in report.checks] == ["error", "error", "failed"]
        with pytest.raises(SourceNotFoundError):
            evaluate(source, [NULLS], table="nowhere")
        assert ask(connection, zone) == before
        ask(connection, f"INSERT INTO {table} VALUES (2, 2)")
        getattr(connection, ending)()
    assert ask(store.connection, f"SELECT COUNT(*) FROM {table}") == kept


@pytest.mark.parametrize("driver", ["postgresql+psycopg", "postgresql+psycopg2"])
def test_a_table_that_is_not_yet_committed_is_checked_but_not_written(postgres, driver):
    with open_transaction(postgres.source, driver) as connection:
        ask(connection, "CREATE SEQUENCE fresh; CREATE TABLE gone (); DROP TABLE gone")
        ask(connection, "CREATE TABLE staged AS SELECT NULL::int AS v")
        checks = [NULLS, {**NULLS, "filter": "nextval('fresh') > 0"}]
        nulls, writing = evaluate(Connector("postgresql", lambda: connection), checks, table="staged").checks
        assert nulls.violations == 1
        assert "read-only transaction" in writing.error
        assert ask(connection, "SELECT nextval('fresh')") == 1


def test_a_transaction_that_has_failed_is_left_for_its_owner_to_rescue(postgres):
    table = postgres.table({"v": "int"}, [])
    with open_transaction(postgres.source) as connection:
        ask(connection, f"INSERT INTO {table} VALUES (1, NULL); SAVEPOINT mine")
        with pytest.raises(Exception, match="division by zero"):
            ask(connection, "SELECT 1 / 0")
        with pytest.raises(SourceError, match="transaction that has failed"):
            evaluate(Connector("postgresql", lambda: connection), [NULLS], table=table)
        ask(connection, "ROLLBACK TO mine")
        assert ask(connection, f"SELECT COUNT(*) FROM {table}") == 1


@pytest.mark.only("mariadb", "mysql")
def test_what_a_filter_writes_in_the_callers_transaction_is_undone(store):
    table, other = store.table({"v": "int"}, []), store.table({}, [()])
    store.execute(
        f"CREATE FUNCTION clear() RETURNS INT DETERMINISTIC BEGIN DELETE FROM {other}; RETURN 1; END"
    )
    with open_transaction(store.source) as connection:
        ask(connection, f"INSERT INTO {table} VALUES (1, NULL)")
        evaluate(Connector("mysql", lambda: connection), [NULLS], table=table, filter="clear() = 1")
        assert [ask(connection, f"SELECT COUNT(*) FROM {each}") for each in (table, other)] == [1, 1]


def test_sqlite_keeps_them():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (v INT)").execute("INSERT INTO t VALUES (NULL)")
        for source in (connection, Connector("sqlite", lambda: connection)):
            assert evaluate(source, [BROKEN[0], NULLS], table="t").checks[1].violations == 1
        assert connection.in_transaction


def test_a_pool_of_one_shared_connection_keeps_them():
    engine = sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.StaticPool)
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE t (v INT)")
        connection.exec_driver_sql("INSERT INTO t VALUES (NULL)")
        assert evaluate(engine, [NULLS], table="t").checks[0].violations == 1
        assert connection.exec_driver_sql("SELECT COUNT(*) FROM t").scalar() == 1
    engine.dispose()


def test_duckdb_refuses_what_could_abort_the_transaction():
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t (v TEXT)")
        connection.execute("CREATE VIEW w AS SELECT v::INT AS v FROM t")
        connection.execute("BEGIN; INSERT INTO t VALUES (NULL), ('x')")
        nulls, cast = evaluate(connection, [NULLS, {**NULLS, "filter": "v::INT > 0"}], table="t").checks
        assert nulls.violations == 1
        assert "Commit first" in cast.error
        with pytest.raises(SourceNotFoundError):
            evaluate(connection, [NULLS], table="nowhere")
        with pytest.raises(SourceError, match="Commit first"):
            evaluate(connection, [NULLS], table="w")
        kept = connection.execute("COMMIT; SELECT COUNT(*), current_setting('TimeZone') FROM t").fetchall()
        assert kept == [(2, "Asia/Tokyo")]
