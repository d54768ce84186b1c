"""A check's `sql` lists its rows in a plain client, whose session knows nothing of the run."""

import sqlite3
from contextlib import ExitStack, closing

import duckdb
import pytest

from tests.servers import mariadb, postgresql, trino
from tests.stores import embedded, mysql, spark
from tests.stores import postgresql as postgresql_store
from tests.stores import trino as trino_store

ROWS = [
    ("2025-03-01T03:00Z", "2025-03-09 02:30", "AB-1", None),
    ("2025-03-01T12:00Z", "2025-03-09 03:10", "ab'1", 2),
    ("2025-03-02T03:00Z", "2025-03-09 03:40", None, 2),
    ("2025-03-02T12:00Z", None, "AB-2", -1),
]
CHECKS = [
    {"rule": "afterDateTime", "field": "wall", "cutoff": "2025-03-09T07:20Z"},
    {"rule": "beforeDateTime", "field": "seen", "cutoff": "2025-03-02"},
    {"rule": "notNull", "fields": ["code", "v"]},
    {"rule": "matchesPattern", "field": "code", "pattern": "^[A-Z]{2}-[0-9]$"},
    {"rule": "unique", "field": "v"},
    {"rule": "positive", "field": "twice"},
    {"rule": "maxValue", "field": "id", "value": 0, "filter": "code = :code OR id IN :ids"},
]
OPTIONS = {"parameters": {"code": "ab'1", "ids": [1, 4]}, "computed_fields": {"twice": "v * 2"}}


def plain_client(store, cleanup):
    """A function that runs one statement. None for a source that has no client, or only a stand-in."""

    def through(connection):
        cursor = cleanup.enter_context(closing(connection)).cursor()
        return lambda sql: (cursor.execute(sql), cursor.fetchall() if cursor.description else None)[1]

    kind = type(store)
    if kind is embedded.SQLite:
        return through(sqlite3.connect(store.source))
    if kind in (embedded.DuckDB, embedded.Parquet):
        return through(store.source.cursor() if kind is embedded.DuckDB else duckdb.connect())
    if kind is postgresql_store.PostgreSQL:
        return through(postgresql.connect(store.source))
    if kind in (mysql.MariaDB, mysql.MySQL):
        return through(mariadb.connect(store.source))
    if kind is trino_store.Trino:
        return through(trino.connect(store.source))
    if kind in (spark.Spark, spark.Databricks):
        cleanup.callback(
            store.session.conf.set,
            "spark.sql.session.timeZone",
            store.session.conf.get("spark.sql.session.timeZone"),
        )
        return lambda sql: store.session.sql(sql).collect()
    return None


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize("filter", [None, "CAST(seen AS DATE) = CAST('2025-03-01' AS DATE)"])
def test_the_listed_sql_finds_the_same_rows(store, zone, filter):
    table = store.table({"seen": "instant", "wall": "wall", "code": "text", "v": "int"}, ROWS)
    if filter and isinstance(store, mysql.MariaDB):
        zone = zone.replace("America/New_York", "Etc/GMT+5")  # These servers lack its tables.
    report = store.evaluate(table, CHECKS, timezone=zone, filter=filter, **OPTIONS)
    assert report.status == "failed"
    for check in report.checks:
        with ExitStack() as cleanup:
            if run := plain_client(store, cleanup):
                *_, rows = map(run, check.sql.split(";\n"))
                assert sorted(row[0] for row in rows) == [
                    record["row"]["id"] for record in check.record_anomalies
                ]
            elif report.engine == "duckdb":
                # Only this process has a data frame, or knows how a text file was read.
                assert check.sql is None
