import sqlite3
import traceback
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store import ResultsStore, StoreError, tables
from tests.core.results.store.conftest import plain_connection
from tests.core.results.store.runs import SERIES, day, run, stretches
from tests.servers import free_port


def test_the_migrations_make_the_tables_that_the_code_expects(results, url):
    assert results.overview() == []
    with plain_connection(url) as connection:
        found = sa.inspect(connection)
        columns = {
            name: {each["name"] for each in found.get_columns(name)} for name in found.get_table_names()
        }
    expected = {name: set(table.c.keys()) for name, table in tables.metadata.tables.items()}
    assert columns == {**expected, tables.VERSION_TABLE: {"version_num"}}


def test_a_store_of_a_newer_release_is_refused(results, url):
    results.overview()
    with plain_connection(url) as connection:
        connection.exec_driver_sql("UPDATE dq_schema_version SET version_num = '12'")
    with pytest.raises(StoreError, match="version 12, from a newer release"), ResultsStore(url) as newer:
        newer.record(run(1, "passed"))
    assert results.overview() == []


def test_a_store_of_version_1_opens_whole(tmp_path):
    """The dump is frozen: a later schema must migrate it, not rewrite it."""
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(Path(__file__).with_name("store_v1.sql").read_text())
    with ResultsStore(tmp_path / "old.db", create=False) as store:
        [series] = store.overview()
        assert [mark.status for mark in series.recent] == ["failed", "passed", "failed", "failed", "error"]
        assert stretches(store) == [([1], 2), ([3], 9), ([4], None)]
        assert [each.action for each in store.incident(3).actions] == ["acknowledge", "assign", "mute"]
        past = store.past(SERIES)
        assert [point.observed for point in past.points("rowCount", day(9))] == [5] * 4
        assert past.accepted("rowCount", day(9)).first == day(3)
        assert store.deliveries(SERIES) == {"rowCount": {"status": "failed"}}
        store.record(run(4, "passed", try_number=2))
        assert (len(store.history([series.id])), store.incidents()) == (5, [])


def test_only_a_run_creates_a_store(url, tmp_path):
    with (
        pytest.raises(StoreError, match="There is no results store"),
        ResultsStore(url, create=False) as store,
    ):
        store.incidents()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("is_database", [True, False])
def test_a_file_that_holds_something_else_is_left_as_it_is(tmp_path, is_database):
    path = tmp_path / "shop.db"
    if is_database:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE orders (id)")
    else:
        path.write_text("id,amount\n" + "1,2\n" * 100)
    before = path.read_bytes()
    with pytest.raises((ConfigurationError, StoreError), match=r"a file of its own|not a database"):
        ResultsStore(path).record(run(1, "passed"))
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("postgresql://ana:S3cret@127.0.0.1:{port}/dq", "Could not connect"),
        ("postgres://ana@127.0.0.1:{port}/dq?password=S3cret", "Could not connect"),
        ("postgresql://ana:S3cret@127.0.0.1:{port}/dq?S3cret=1", "invalid"),
        ("postgresql://ana:x@S3cret@127.0.0.1:{port}/dq", "URL-encoded"),
        ("postgresql://ana:x@S3cret/y@127.0.0.1:{port}/dq", "URL-encoded"),
        ("postgresql://ana:x@S3cret?y@127.0.0.1:{port}/dq", "URL-encoded"),
        ("postgresql://ana:S3cret", "not a valid"),
        ("postgresql+nothing://ana:S3cret@127.0.0.1:{port}/dq", "driver"),
        ("postgresql+psycopg_async://ana:S3cret@127.0.0.1:{port}/dq", "async"),
        ("oracle://ana:S3cret@127.0.0.1:{port}/dq", "not oracle"),
        ("host=127.0.0.1 password=S3cret", "SQLAlchemy URL"),
        ("orders.csv", "ends in .db"),
        ("sqlite://", "is a file"),
        ("sqlite:///:memory:", "is a file"),
        ("sqlite://ana:S3cret@/x.db", "is a file"),
    ],
)
def test_a_bad_address_gets_its_cause_and_never_shows_the_password(address, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ConfigurationError, StoreError), match=cause) as raised:
        ResultsStore(address.format(port=free_port())).overview()
    assert "S3cret" not in "".join(traceback.format_exception(raised.value))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("server", [pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True)
def test_a_store_goes_on_after_its_connection_was_cut(results, url):
    results.record(run(1, "failed"))
    with plain_connection(url) as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    results.record(run(2, "passed"))
    assert stretches(results) == [([1], 2)]
