from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
import sqlalchemy

from airflow_dq_provider.core import Cancellation, Connector, evaluate
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError, ExportError, SourceError
from airflow_dq_provider.core.running.export.formats import WRITERS
from airflow_dq_provider.core.running.sources import open_session
from tests.core.engines.support import ROWS, assert_cancels, bad_ids, endless, eventually
from tests.servers.mariadb import connect, load_zones
from tests.servers.postgresql import PASSWORD

pytestmark = pytest.mark.only("mariadb", "mysql")


def ask(store, sql):
    with store.connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def running(store, marker):
    busy = ask(store, "SELECT id, info FROM information_schema.processlist WHERE info IS NOT NULL")
    return [number for number, sql in busy if marker in sql and "LIMIT 0" not in sql]


@pytest.mark.parametrize(
    ("declared", "second"), [("DATE", "2025-00-00"), ("DATETIME", "2025-06-00"), ("TIMESTAMP", "0000-00-00")]
)
def test_zero_dates_are_violations_and_are_not_null(store, declared, second):
    table = f"zero_{declared}"
    store.execute(
        f"CREATE TABLE {table} (id INT PRIMARY KEY, d {declared} NOT NULL, KEY (d))",
        f"INSERT INTO {table} VALUES (1, '0000-00-00'), (2, '{second}'), (3, '2025-06-01')",
    )
    checks = [
        {"rule": "afterDateTime", "field": "d", "cutoff": "2020-01-01"},
        {"rule": "beforeDateTime", "field": "d", "cutoff": "2030-01-01"},
        {"rule": "notNull", "field": "d"},
    ]
    together = evaluate(store.source, checks, table=table).checks
    alone = [evaluate(store.source, [check], table=table).checks[0] for check in checks]
    assert list(map(bad_ids, together)) == list(map(bad_ids, alone)) == [[1, 2], [1, 2], []]
    assert "has value '0000-00-00" in together[0].record_anomalies[0]["message"]
    [fresh] = store.evaluate(table, [{"rule": "freshness", "field": "d", "max_age": "1d"}]).checks
    assert fresh.observed.startswith("2025-06-01")


@pytest.fixture(scope="module")
def in_paris(store):
    load_zones(store.source, ["Europe/Paris"])
    return store.table(
        {"ts": "instant"},
        ["2025-10-26T00:30Z", "2025-10-26T01:30Z", "2025-01-01T23:00Z", "2025-07-01T22:00Z"],
    )


@pytest.mark.parametrize("way", ["table", "computed", "view", "query"])
def test_a_timestamp_is_exact_in_the_repeated_hour_of_a_named_zone(store, in_paris, way):
    store.execute(f"CREATE OR REPLACE VIEW seen AS SELECT * FROM {in_paris}")
    where = {
        "table": {"table": in_paris},
        "computed": {"table": in_paris, "computed_fields": {"twice": "id * 2"}, "filter": "twice > 0"},
        "view": {"table": "seen"},
        "query": {"query": f"SELECT * FROM {in_paris}"},
    }[way]
    checks = [
        {"rule": "beforeDateTime", "field": "ts", "cutoff": "2025-10-26T01:00Z"},
        {"rule": "unique", "field": "ts"},
        {"rule": "freshness", "field": "ts", "max_age": "1h"},
    ]
    options = {"timezone": "Europe/Paris", "now": "2025-10-26T02:00Z", "key_columns": ["id"]}
    before, unique, fresh = evaluate(store.source, checks, **where, **options).checks
    assert [record["row"] for record in before.record_anomalies] == [{"id": 2, "ts": "2025-10-26T01:30:00Z"}]
    assert (unique.violations, fresh.observed) == (0, "2025-10-26T01:30:00Z")


def test_with_zone_tables_a_filter_sees_summer_and_winter(store, in_paris):
    [midnights] = store.evaluate(in_paris, [ROWS], timezone="Europe/Paris", filter="HOUR(ts) = 0").checks
    assert midnights.observed == 2


SUMMER = {"start": datetime(2025, 7, 1, 22, tzinfo=UTC), "plain": datetime(2025, 7, 2)}
NO_TABLES_FOR = "Europe/Rome"


@pytest.mark.parametrize(
    "filter",
    [
        "HOUR(ts) = 0",
        "ts >= '2025-07-02'",
        "ts >= :plain",
        "DATE(ts) = :start",
        "ts > :start + INTERVAL 1 MONTH",
        "ts >= :start AND TIMESTAMPDIFF(DAY, ts, '2025-08-01') > 1",
        "DATE(FROM_UNIXTIME(id)) = '1970-01-01'",
        "UNIX_TIMESTAMP('2025-07-02') > id",
        "TIMESTAMP '2025-07-02 00:00:00' = :start",
    ],
)
def test_without_zone_tables_sql_that_needs_them_is_an_error(store, in_paris, filter):
    options = {"timezone": NO_TABLES_FOR, "parameters": SUMMER}
    [result] = store.evaluate(in_paris, [{**ROWS, "filter": filter}], **options).checks
    assert "no time-zone tables" in result.error
    with pytest.raises(ConfigurationError, match="no time-zone tables"):
        evaluate(store.source, [ROWS], query=f"SELECT id FROM {in_paris} WHERE {filter}", **options)


@pytest.mark.parametrize(
    ("filter", "rows"),
    [
        ("ts >= :start", 3),
        ("NOT (:start < `ts`) AND ts IS NOT NULL", 2),
        ("ts BETWEEN :start AND NOW() - INTERVAL 1 DAY", 3),
        ("ts IN (:start, :start)", 1),
        ("UNIX_TIMESTAMP(ts) = 1735772400", 1),
        ("COALESCE(ts, :start) < CURRENT_TIMESTAMP AND 'ts' <> ''", 4),
    ],
)
def test_without_zone_tables_instants_are_compared_exactly(store, in_paris, filter, rows):
    query = f"SELECT id, t.ts FROM {in_paris} AS t WHERE {filter} ORDER BY ts"
    for where in ({"table": in_paris, "filter": filter}, {"query": query}):
        report = evaluate(store.source, [ROWS], timezone=NO_TABLES_FOR, parameters=SUMMER, **where)
        assert report.checks[0].observed == rows


def test_with_zone_tables_a_parameter_in_the_repeated_hour_is_an_error(store, in_paris):
    checks = [{**ROWS, "filter": f"ts >= :{name}"} for name in ("within", "before")]
    parameters = {"within": datetime(2025, 10, 26, 1, tzinfo=UTC), "before": SUMMER["start"]}
    within, before = store.evaluate(in_paris, checks, timezone="Europe/Paris", parameters=parameters).checks
    assert "an hour that Europe/Paris repeats" in within.error
    assert before.observed == 3


def test_a_view_in_a_named_zone_is_exact_or_an_error(store, in_paris):
    store.execute(f"CREATE OR REPLACE VIEW midnights AS SELECT * FROM {in_paris}")
    check = {**ROWS, "filter": "HOUR(ts) = 0"}
    [result] = store.evaluate("midnights", [check], timezone="Europe/Paris").checks
    assert result.observed == 2 or "comes from a view" in result.error


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Lima"])
def test_the_first_second_of_1970_is_exact_at_any_offset(store, zone):
    table = store.table({"ts": "instant"}, ["1970-01-01T00:00:01Z"])
    cutoffs = ["1969-12-31T23:59:59Z", "1970-01-01T00:00:00Z", "1970-01-01T00:00:01Z"]
    checks = [{"rule": "afterDateTime", "field": "ts", "cutoff": cutoff} for cutoff in cutoffs]
    assert list(map(bad_ids, store.evaluate(table, checks, timezone=zone).checks)) == [[], [], [1]]


@pytest.mark.parametrize("where", [{"table": "odd_types"}, {"query": "SELECT * FROM odd_types"}])
def test_bytes_bits_and_floats_are_compared_and_shown_whole(store, where):
    store.execute(
        "DROP TABLE IF EXISTS odd_types",
        "CREATE TABLE odd_types (bytes BINARY(2), flag BIT(1), short FLOAT,"
        " kind ENUM('a'), big BIGINT UNSIGNED)",
        f"INSERT INTO odd_types VALUES (X'FF01', 1, 1.2345678, 'a', {2**64 - 1}), (X'FE01', 0, 0, 'a', 0)",
    )
    checks = [{"rule": "unique", "field": "bytes"}, {"rule": "maxValue", "field": "short", "value": 1}]
    unique, large = evaluate(store.source, checks, source_columns="*", **where).checks
    assert unique.status == "passed"
    assert [record["row"] for record in large.record_anomalies] == [
        {"bytes": "FF01", "flag": True, "short": 1.2345678, "kind": "a", "big": 2**64 - 1}
    ]


def test_a_join_on_long_text_does_not_compare_every_pair_of_rows(store):
    small = store.table({}, [()] * 200)
    store.execute(
        "CREATE TABLE codes (code TEXT)",
        f"INSERT INTO codes SELECT CONCAT(REPEAT('a', 100), a.id, '-', b.id) FROM {small} a, {small} b",
    )
    check = {"rule": "existsIn", "field": "code", "ref_table": "codes", "ref_filter": "code NOT LIKE '%a1-1'"}
    assert evaluate(store.source, [check], table="codes").checks[0].violations == 1


def test_a_pattern_that_gives_up_is_an_error_and_not_a_verdict(store):
    table = store.table({"v": "text"}, ["a" * 40 + "!b"])
    [result] = store.evaluate(
        table, [{"rule": "matchesPattern", "field": "v", "pattern": "^(a+)+b|!"}]
    ).checks
    assert result.status == "error"


def test_a_zone_for_each_row_is_refused_by_name(store):
    table = store.table({"wall": "wall", "place": "text"}, [("2025-01-01", "UTC")])
    cast = {"field": "wall", "type": "timestamp", "timezone_field": "place"}
    [result] = store.evaluate(
        table, [{"rule": "notFuture", "field": "ts"}], computed_fields={"ts": cast}
    ).checks
    assert "mysql cannot take a time zone from each row" in result.error


def test_counts_and_rows_come_from_one_snapshot(store):
    table = store.table({"v": "int"}, [None, 1])

    def write(_):
        store.execute(f"UPDATE {table} SET v = 1", f"INSERT INTO {table} VALUES (9, NULL)")

    assert bad_ids(store.evaluate(table, [{"rule": "notNull", "field": "v"}], progress=write).checks[0]) == [
        1
    ]


def test_a_filter_cannot_write(store):
    table = store.table({}, [()])
    store.execute(
        f"CREATE FUNCTION wipe() RETURNS INT DETERMINISTIC BEGIN DELETE FROM {table}; RETURN 1; END"
    )
    [result] = store.evaluate(store.table({}, [()]), [{**ROWS, "filter": "wipe() = 1"}]).checks
    assert "READ ONLY" in result.error
    assert ask(store, f"SELECT COUNT(*) FROM {table}") == ((1,),)


def test_a_borrowed_connection_is_left_as_it_was(store):
    import pymysql

    table = store.table({"v": "text"}, ["😀", "b"])
    state = "SELECT @@sql_mode, @@time_zone, @@lock_wait_timeout, @@sql_select_limit, @@character_set_client"
    with connect(store.source, charset="latin1", cursorclass=pymysql.cursors.DictCursor) as connection:
        cursor = connection.cursor()
        cursor.execute("SET sql_select_limit = 1")
        before = cursor.execute(state), cursor.fetchall()
        borrowed = Connector("mysql", lambda: connection, release=lambda _: None)
        check = {"rule": "expectedValues", "field": "v", "values": ["é"]}
        [result] = evaluate(borrowed, [check], table=table, timezone="Asia/Tokyo").checks
        assert [record["row"]["v"] for record in result.record_anomalies] == ["😀", "b"]
        assert (cursor.execute(state), cursor.fetchall()) == before
        cursor.execute(f"DELETE FROM {table}")


@pytest.mark.parametrize("pooled", [False, True])
def test_cancelling_stops_the_query(store, pooled):
    engine = sqlalchemy.create_engine(store.source)
    source = engine if pooled else store.source
    assert_cancels(source, lambda: running(store, "AS endless"), query=endless(store), filter="endless < 0")
    assert engine.pool.checkedout() == 0
    engine.dispose()


def test_an_export_that_fails_does_not_read_the_rows_that_remain(store, tmp_path, monkeypatch):
    def fill_the_disk(path, layout, batches):
        next(iter(batches))
        raise OSError("No space left on device")

    monkeypatch.setitem(WRITERS, ".csv", fill_the_disk)
    table = store.table({}, [()] * 300)
    query = f"SELECT a.id AS exported FROM {table} a, {table} b"
    with pytest.raises(ExportError, match="No space left"):
        evaluate(
            store.source,
            [{"rule": "maxValue", "field": "exported", "value": 0}],
            query=query,
            anomalies_path=tmp_path / "a.csv",
        )
    eventually(lambda: not running(store, "AS exported"))


def test_a_lost_connection_is_trouble_and_not_a_verdict(store):
    with ThreadPoolExecutor() as pool:
        run = pool.submit(evaluate, store.source, [ROWS], query=endless(store), filter="endless < 0")
        store.execute(f"KILL {eventually(lambda: running(store, 'AS endless'))[0]}")
        with pytest.raises(SourceError, match="could not finish the query"):
            run.result()


def test_a_locked_table_is_trouble_once_the_wait_is_over(store):
    table = store.table({}, [()])
    impatient = Connector("mysql", lambda: connect(store.source, init_command="SET lock_wait_timeout = 1"))
    with connect(store.source) as holder:
        holder.cursor().execute(f"LOCK TABLES {table} WRITE")
        with pytest.raises(SourceError, match="Lock wait timeout"):
            evaluate(impatient, [ROWS], table=table)


def test_select_alone_is_enough_and_a_wrong_password_is_not_shown(store):
    table = store.table({}, [()])
    store.execute(
        f"CREATE USER reader@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'",
        f"GRANT SELECT ON dq.{table} TO reader@'127.0.0.1'",
    )
    url = sqlalchemy.make_url(store.source).set(username="reader")
    assert evaluate(url, [ROWS], table=f"dq.{table}").checks[0].observed == 1
    with pytest.raises(SourceError, match="cannot be read: SELECT command denied"):
        evaluate(url, [ROWS], table=store.table({}, []))
    with pytest.raises(SourceError, match="Access denied") as refusal:
        evaluate(url.set(password="CANARY-77"), [ROWS], table=table)
    assert "CANARY" not in str(refusal.value)


@pytest.mark.only("mariadb")
@pytest.mark.parametrize("mode", ["", "EMPTY_STRING_IS_NULL", "ORACLE"])
def test_the_servers_modes_do_not_change_a_verdict(store, mode):
    table = store.table({"v": "text"}, ["", "a b\\", None])
    source = Connector("mysql", lambda: connect(store.source, sql_mode=mode))
    checks = [
        {"rule": "notEmpty", "field": "v"},
        {"rule": "matchesPattern", "field": "v", "pattern": r"a b\\"},
    ]
    assert list(map(bad_ids, evaluate(source, checks, table=table, key_columns=["id"]).checks)) == [[1], [1]]


def test_a_json_column_is_known_as_one(store):
    store.execute("CREATE TABLE documents (body JSON, plain LONGTEXT)")
    with open_session(store.source, Options(), Cancellation()) as session:
        assert [each.type_name for each in session.table_relation("documents").columns] == [
            "json",
            "longtext",
        ]
