"""References in other sources: how they are named, what travels, and what happens when a side fails."""

import csv
import json
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from itertools import count

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest

from airflow_dq_provider.core import Cancellation, evaluate, explain
from airflow_dq_provider.core.errors import CancelledError, ConfigurationError, SourceError
from airflow_dq_provider.core.rules import DataDiff, ExistsIn
from airflow_dq_provider.core.running.transfers import Transfers
from tests.core.engines.support import eventually
from tests.servers.postgresql import PASSWORD, connect

OLD = {"ref_conn_id": "old", "ref_table": "orders"}
CARD = "4111111111111112"
_numbers = count()


@pytest.fixture
def database(tmp_path):
    def make(rows, columns="id INTEGER PRIMARY KEY, amount REAL, at TIMESTAMP"):
        path = tmp_path / f"{next(_numbers)}.db"
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(f"CREATE TABLE orders ({columns})")
            connection.executemany(f"INSERT INTO orders VALUES ({', '.join('?' * len(rows[0]))})", rows)
        return str(path)

    return make


@pytest.fixture
def shops(database):
    new = database([(1, 10, "2025-01-01 10:00:00"), (2, 20.5, "2025-01-02 10:00:01"), (4, None, None)])
    old = database([(1, 10, "2025-01-01 10:00:00"), (2, 20, "2025-01-02 10:00:00"), (3, 30, None)])

    def run(*checks, **options):
        return evaluate(new, checks, **{"table": "orders", "connections": {"old": old}, **options})

    run.new, run.old = new, old
    return run


@pytest.fixture
def server(postgres_url):
    """Makes a table from a query, and gives the arguments that check one such table against another."""
    with connect(postgres_url) as connection:

        def tables(new, old):
            names = [f"across{next(_numbers)}" for _ in range(2)]
            for name, query in zip(names, (new, old), strict=True):
                connection.execute(f"CREATE VIEW {name} AS {query}")
            options = {"table": names[0], "connections": {"old": f"{postgres_url}?application_name=old"}}
            return {"ref_conn_id": "old", "ref_table": names[1]}, options

        tables.url, tables.connection = f"{postgres_url}?application_name=new", connection
        yield tables


@pytest.fixture
def moved(monkeypatch):
    """The number of rows of each transfer."""
    counts, run = [], Transfers.run

    def counting(self):
        answers = run(self)
        counts.extend(answers.values())
        return answers

    monkeypatch.setattr(Transfers, "run", counting)
    return counts


def changes(check):
    return [(record["change"], record["row"]["id"]) for record in check.record_anomalies]


# Naming a reference


def test_a_connection_may_stand_for_any_source(shops, tmp_path):
    frame = pa.table({"id": [1, 2]})
    pa.parquet.write_table(frame, path := tmp_path / "orders.parquet")
    for source in (shops.old, frame, path, {"Orders": frame, "other": None}):
        [check] = shops(ExistsIn(field="id", **OLD), connections={"old": source}).checks
        assert [record["row"] for record in check.record_anomalies] == [{"id": 4}]


def test_a_reference_may_be_a_query_or_a_path(shops, tmp_path):
    (path := tmp_path / "ids.txt").write_text("id|note\n1|a\n")
    query = "SELECT id FROM orders WHERE id > :least"
    report = shops(
        ExistsIn(field="id", ref_conn_id="old", ref_query=query),
        ExistsIn(field="id", ref_query=query),
        ExistsIn(field="id", ref_path=shops.old, ref_table="orders"),
        ExistsIn(field="id", ref_path=str(path), ref_file_options={"format": "csv", "delimiter": "|"}),
        parameters={"least": 1},
    )
    found = [[record["row"]["id"] for record in check.record_anomalies] for check in report.checks]
    assert found == [[1, 4], [1], [4], [2, 4]]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"ref_conn_id": "olde", "ref_table": "orders"}, "--connection olde=URL"),
        ({"ref_conn_id": "old", "ref_table": "order"}, "The reference 'old': There is no table 'order'"),
        ({"ref_conn_id": "old"}, "give ref_table or ref_query"),
        ({"ref_conn_id": "old", "ref_query": "SELECT nothing"}, "The reference 'old': ref_query cannot run"),
        ({"ref_path": "nowhere.csv"}, "The reference 'nowhere.csv': No file"),
        ({**OLD, "ref_field": "code"}, "There is no field 'code' in orders in old"),
    ],
)
def test_a_reference_that_is_not_there_is_one_checks_error(shops, arguments, says):
    broken, sound = shops(ExistsIn(field="id", **arguments), {"rule": "notNull", "field": "id"}).checks
    assert says in broken.error
    assert sound.status == "passed"


def test_two_frames_of_one_connection_are_kept_apart():
    frames = {"odd": pa.table({"v": ["é1"]}), "even": pa.table({"v": ["é2"]})}
    checks = [ExistsIn(field="v", ref_conn_id="old", ref_table=name) for name in frames]
    report = evaluate(pa.table({"v": ["é1", "é2"]}), checks, connections={"old": frames})
    assert [check.record_anomalies[0]["row"]["v"] for check in report.checks] == ["é2", "é1"]


def test_one_frame_does_not_stand_for_two_tables(shops):
    checks = [ExistsIn(field="id", ref_conn_id="old", ref_table=name) for name in ("orders", "users")]
    _, second = shops(*checks, connections={"old": pa.table({"id": [1]})}).checks
    assert "cannot be both orders and users" in second.error


@pytest.mark.parametrize(
    ("rule", "arguments", "says"),
    [
        (ExistsIn, {"field": "a"}, "ref_table is required"),
        (ExistsIn, {"field": "a", "ref_table": "t", "ref_query": "SELECT 1"}, "not both"),
        (ExistsIn, {"fields": ["a", "b"], "ref_table": "t", "ref_field": "a"}, "as many fields"),
        (DataDiff, {"ref_table": "t", "tolerance": 1}, "needs key_fields"),
        (DataDiff, {"ref_table": "t", "fields": ["a"], "ignore_fields": ["b"]}, "not both"),
    ],
)
def test_arguments_that_contradict_are_refused(rule, arguments, says):
    with pytest.raises(ConfigurationError, match=says):
        rule(**arguments)


def test_explain_says_where_each_statement_runs(shops):
    check = {"rule": "aggregationComparison", "expression": "SUM(amount)", **OLD}
    statements = explain(shops.new, [check], table="orders", connections={"old": shops.old})
    assert [each.splitlines()[0] for each in statements] == [
        "-- The checked table's source (sqlite)",
        "-- The reference 'old' (sqlite)",
    ]


# The diff's rows


@pytest.mark.parametrize(
    ("tolerance", "by_field"),
    [
        (0, {"amount": 1, "at": 1}),
        (0.5, {"at": 1}),
        (0.49, {"amount": 1, "at": 1}),
        ("2.5%", {"at": 1}),
        ("1s", {"amount": 1}),
        ({"amount": 0.5, "at": "1s"}, {}),
    ],
)
def test_a_tolerance_is_for_the_fields_that_it_suits(shops, tolerance, by_field):
    [check] = shops(DataDiff(key_fields=["id"], tolerance=tolerance, **OLD)).checks
    assert check.changes["by_field"] == by_field
    assert check.violations == 2 + bool(by_field)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"tolerance": {"id": 1}}, "is a key or not compared"),
        ({"tolerance": {"at": 1}}, "cannot take that tolerance"),
        ({"tolerance": "1s", "fields": ["amount"]}, "none of the compared fields"),
        ({"ignore_fields": ["amuont"]}, "There is no field 'amuont'"),
    ],
)
def test_an_argument_that_would_do_nothing_is_an_error(shops, arguments, says):
    assert says in shops(DataDiff(key_fields=["id"], **arguments, **OLD)).checks[0].error


def test_coverage_is_a_share_of_the_rows_of_both_sides(shops):
    report = shops(*(DataDiff(key_fields=["id"], coverage=each, **OLD) for each in (0.25, 0.26)))
    assert [(each.status, each.violations, each.evaluated) for each in report.checks] == [
        ("passed", 3, 4),
        ("failed", 3, 4),
    ]


def test_the_reference_gets_the_window(shops):
    window = {"window_field": "at", "window": ("2025-01-01", "2025-01-02")}
    [check] = shops(DataDiff(key_fields=["id"], **OLD), **window).checks
    assert (check.status, check.evaluated) == ("passed", 1)


def test_the_export_has_every_row_with_both_sides(shops, tmp_path):
    checks = [DataDiff(key_fields=["id"], ignore_fields=["at"], **OLD), ExistsIn(field="id", **OLD)]
    for ending in ("jsonl", "parquet", "csv"):
        report = shops(*checks, max_record_anomalies=1, anomalies_path=tmp_path / f"out.{ending}")
    assert changes(report.checks[0]) == [("changed", 2)]
    assert report.checks[0].records_truncated
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(each.get("change"), each["row"], each.get("reference")) for each in lines] == [
        (None, {"id": 4}, None),
        ("changed", {"id": 2, "amount": 20.5}, {"amount": 20}),
        ("removed", {"id": 3, "amount": None}, {"amount": 30}),
        ("added", {"id": 4, "amount": None}, {"amount": None}),
    ]
    table = pa.parquet.read_table(tmp_path / "out.parquet").flatten()
    assert table["reference.amount"].to_pylist() == [None, "20", "30", None]
    with (tmp_path / "out.csv").open() as file:
        assert [row["change"] for row in csv.DictReader(file)] == ["", "changed", "removed", "added"]


def test_the_export_does_not_overwrite_a_reference(shops, tmp_path):
    (path := tmp_path / "ids.csv").write_text("id\n1\n")
    with pytest.raises(ConfigurationError, match="would overwrite"):
        shops(ExistsIn(field="id", ref_path=str(path)), anomalies_path=path)


def test_the_view_marks_the_old_value_beside_the_new(shops):
    page = shops(DataDiff(key_fields=["id"], **OLD)).to_html()
    old = page.index('data-column="amount" class="old violation"><span class="value">20<')
    assert 0 < page.index('data-column="amount" class="new violation"><span class="value">20.5<') - old < 100
    assert "Source Records</h2>" not in page


def test_a_mask_holds_on_both_sides(database, tmp_path):
    columns = "id INTEGER PRIMARY KEY, card TEXT"
    new, old = database([(1, CARD), (2, CARD)], columns), database([(1, CARD[::-1]), (3, CARD)], columns)
    checks = [
        {"rule": "isCreditCard", "field": "card"},
        DataDiff(key_fields=["id"], **OLD),
        DataDiff(**OLD),
        ExistsIn(field="id", **OLD),
        {"rule": "notExistsIn", "field": "card", **OLD},
    ]
    options = {"source_columns": "*", "anomalies_path": (path := tmp_path / "out.jsonl")}
    report = evaluate(new, checks, table="orders", connections={"old": old}, **options)
    assert [check.violations for check in report.checks] == [2, 3, 4, 1, 2]
    shown = json.dumps(report.to_dict()) + path.read_text()
    assert CARD not in shown
    assert CARD[::-1] not in shown


def test_values_that_cannot_be_read_compare_as_their_text(database):
    new = database([(1, "n/a", "soon"), (2, "n/a", "soon"), (3, 9e999, None)])
    old = database([(1, "n/a", "soon"), (2, "?", "later"), (3, 9e999, None)])
    [check] = evaluate(
        new, [DataDiff(key_fields=["id"], **OLD)], table="orders", connections={"old": old}
    ).checks
    [record] = check.record_anomalies
    assert record["row"] == {"id": 2, "amount": "n/a", "at": "soon"}
    assert record["reference"] == {"amount": "?", "at": "later"}


def test_a_key_that_cannot_be_read_is_found_as_within_one_database(database):
    columns = "id INTEGER PRIMARY KEY, code INTEGER"
    new = database([(1, "A7"), (2, "B7"), (3, 7), (4, None)], columns)
    old = database([(1, "A7"), (2, 7), (3, None)], columns)
    checks = [{"rule": rule, "field": "code", **OLD} for rule in ("existsIn", "notExistsIn")]
    report = evaluate(new, checks, table="orders", connections={"old": old})
    assert [[each["row"]["id"] for each in check.record_anomalies] for check in report.checks] == [
        [2],
        [1, 3],
    ]


def test_a_column_that_only_the_reference_has_is_noted(shops, database):
    new = database([(1, 10)], "id INTEGER, amount REAL")
    checks = [DataDiff(**OLD), DataDiff(ignore_fields=["at"], **OLD)]
    noted, ignored = evaluate(new, checks, table="orders", connections={"old": shops.old}).checks
    assert "only the reference has them" in noted.note
    assert ignored.note is None


def test_postgresqls_other_types_travel(server):
    row = (
        "SELECT {0} AS id, 'NaN'::numeric AS n, '-Infinity'::float8 AS f, 0.1::real AS r,"
        " 'infinity'::timestamp AS t, INTERVAL '{1}' AS i, '{2}'::jsonb AS j, ARRAY[{3}] AS a,"
        " '\\x0{3}'::bytea AS b, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1{3}'::uuid AS u, 1e40 + {3} AS w"
    )
    new = [row.format(number, "1 day", '{"a": 1.0, "b": 2}', 1) for number in (1, 2)]
    old = [row.format(1, "24 hours", '{"b": 2, "a": 1}', 1), row.format(2, "1 hour", "[]", 2)]
    reference, options = server(" UNION ALL ".join(new), " UNION ALL ".join(old))
    [check] = evaluate(server.url, [DataDiff(key_fields=["id"], **reference)], **options).checks
    assert check.changes["by_field"] == dict.fromkeys("ijabuw", 1), check.error
    assert changes(check) == [("changed", 2)]


def test_a_frames_other_types_meet_a_servers(server):
    row = "SELECT {0} AS id, '\\x00ff'::bytea AS b, ARRAY[1, 2] AS a, INTERVAL '1h' AS i"
    reference, options = server("SELECT 1", f"{row.format(1)} UNION ALL {row.format(2)}")
    hour = timedelta(hours=1)
    frame = pa.table({"id": [1, 2], "b": [b"\0\xff", b"\0"], "a": [[1, 2], [2, 1]], "i": [hour, hour * 2]})
    [check] = evaluate(
        frame, [DataDiff(key_fields=["id"], **reference)], connections=options["connections"]
    ).checks
    assert (changes(check), check.changes["by_field"]) == ([("changed", 2)], dict.fromkeys("bai", 1))


# Moving little

ROWS = "SELECT id, {} AS v FROM generate_series({}, 20000) AS id"


@pytest.mark.parametrize("old_type", ["numeric", "bigint"], ids=["own hash", "md5"])
@pytest.mark.parametrize("key_fields", [["id"], []])
def test_checksums_keep_equal_rows_from_travelling(server, moved, old_type, key_fields):
    new = ROWS.format("(CASE id WHEN 7 THEN -7 ELSE id END)::numeric", 2) + " UNION ALL SELECT 9, 9"
    reference, options = server(new, ROWS.format(f"id::{old_type}", 1))
    [check] = evaluate(server.url, [DataDiff(key_fields=key_fields, **reference)], **options).checks
    seventh = ["changed"] if key_fields else ["added", "removed"]
    assert [record["change"] for record in check.record_anomalies] == ["removed", *seventh, "added"]
    assert check.evaluated == 20000 + len(seventh)
    assert sum(moved) < 2000


def test_a_frames_checksums_agree_with_a_servers(server, moved):
    reference, options = server("SELECT 1", ROWS.format("'é' || id", 1))
    ids = range(1, 20001)
    frame = pa.table({"id": ids, "v": ["e7" if each == 7 else f"é{each}" for each in ids]})
    [check] = evaluate(
        frame, [DataDiff(key_fields=["id"], **reference)], connections=options["connections"]
    ).checks
    assert (changes(check), check.evaluated, moved) == ([("changed", 7)], 20000, [503, 503, 40])


def test_equal_tables_send_only_their_checksums(server, moved):
    reference, options = server(*[ROWS.format("id", 1)] * 2)
    [check] = evaluate(server.url, [DataDiff(**reference)], **options).checks
    assert (check.status, check.evaluated, moved) == ("passed", 20000, [503, 503])


def test_a_lookup_moves_distinct_keys_and_then_the_offending_rows(server, moved):
    reference, options = server(
        ROWS.format("CASE id WHEN 7 THEN -1 ELSE id % 5 + 1 END", 1), ROWS.format("id", 1)
    )
    [check] = evaluate(server.url, [ExistsIn(field="v", **reference)], key_columns=["id"], **options).checks
    assert (check.evaluated, [each["row"] for each in check.record_anomalies]) == (
        20000,
        [{"id": 7, "v": -1}],
    )
    assert moved == [6, 5, 1]


def test_a_lookup_of_more_keys_than_a_statement_holds(server):
    reference, options = server(ROWS.format("id", 1), ROWS.format("id", 15001))
    [check] = evaluate(server.url, [ExistsIn(field="v", **reference)], **options).checks
    assert (check.violations, len(check.record_anomalies)) == (15000, 100)


def test_nothing_is_left_behind(shops, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    seen = []
    shops(DataDiff(**OLD), progress=lambda _: seen.extend(scratch.iterdir()))
    assert seen
    assert not list(scratch.iterdir())


# A side that fails

SLEEPING = "SELECT application_name FROM pg_stat_activity WHERE wait_event = 'PgSleep' ORDER BY 1"


def start_stuck_diff(server, pool, cancellation):
    """Both sides are counted at once, and then hang while their rows are read."""
    stuck = "SELECT id, nap(id) AS v FROM generate_series(1, 3) AS id"
    server.connection.execute(
        "CREATE OR REPLACE FUNCTION nap(int) RETURNS text STABLE LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(100); RETURN NULL; END'"
    )
    reference, options = server(stuck, stuck)
    run = pool.submit(evaluate, server.url, [DataDiff(**reference)], cancellation=cancellation, **options)
    eventually(lambda: run.done() or server.connection.execute(SLEEPING).fetchall() == [("new",), ("old",)])
    return run


def test_cancelling_stops_both_sides(server):
    with ThreadPoolExecutor() as pool:
        run = start_stuck_diff(server, pool, cancellation := Cancellation())
        cancellation.cancel()
        with pytest.raises(CancelledError):
            run.result(timeout=30)
    assert server.connection.execute(SLEEPING).fetchall() == []


@pytest.mark.parametrize(
    ("lost", "named"), [("old", "The reference 'old'"), ("new", "The checked table's source")]
)
def test_a_side_that_dies_is_named_and_the_other_is_stopped(server, lost, named):
    with ThreadPoolExecutor() as pool:
        run = start_stuck_diff(server, pool, Cancellation())
        server.connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s", [lost]
        )
        with pytest.raises(SourceError, match=f"^{named}"):
            run.result(timeout=30)
    assert server.connection.execute(SLEEPING).fetchall() == []


def test_a_side_that_refuses_the_login_is_named_without_its_password(shops, postgres_url):
    with pytest.raises(SourceError, match=r"^The reference 'old': Could not connect") as raised:
        shops(DataDiff(**OLD), connections={"old": postgres_url.replace("//postgres:", "//nobody:")})
    assert PASSWORD not in str(raised.value)


def test_a_side_that_fails_on_a_row_is_named_without_the_cell(server):
    failing = "SELECT id, (CASE WHEN id < 15000 THEN '1' ELSE 'secret' || id END)::int AS v"
    reference, options = server(ROWS.format("1", 1), f"{failing} FROM generate_series(1, 20000) AS id")
    [check] = evaluate(server.url, [DataDiff(**reference)], **options).checks
    assert (check.status, check.violations) == ("error", None)
    assert check.error.startswith("The reference 'old' (postgresql)")
    assert "secret" not in check.error


def test_a_stream_that_breaks_off_gives_no_removed_rows(shops):
    failing = (
        "SELECT (CASE WHEN id < 500000 THEN '1' ELSE 'secret' END)::int AS id FROM range(600000) AS ids(id)"
    )
    with duckdb.connect() as old:
        [check] = shops(
            DataDiff(fields=["id"], ref_conn_id="old", ref_query=failing), connections={"old": old}
        ).checks
    assert (check.status, check.violations) == ("error", None)
    assert check.error.startswith("The reference 'old' (duckdb)")
    assert "secret" not in check.error
