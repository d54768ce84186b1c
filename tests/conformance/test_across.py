"""References in another source: every engine against PostgreSQL, both ways round, and some other pairs."""

from contextlib import ExitStack
from typing import NamedTuple

import pytest

from airflow_dq_provider.core import evaluate
from tests.servers import ServerMissingError
from tests.stores import STORES

BIG = 2**53


class Meeting(NamedTuple):
    """Two columns, and the ids of the rows in which they differ."""

    kinds: tuple
    rows: list
    differ: list


MEETINGS = {
    "long ids": Meeting(("int", "int"), [(BIG, BIG), (BIG + 3, BIG + 4), (None, None), (-1, None)], [2, 4]),
    "long ids and decimals": Meeting(("int", "decimal"), [(BIG + 1, BIG + 1), (7, "7.5"), (0, "0.000")], [2]),
    "scales": Meeting(
        ("cents", "decimal"), [("1.50", "1.5"), ("2.25", "2.250001"), ("-3.10", "3.1")], [2, 3]
    ),
    "floats": Meeting(("float", "cents"), [(0.1, "0.10"), (0.1 + 0.2, "0.30"), (1e7, "10000000")], [2]),
    "doubles": Meeting(("float", "float"), [(1e-7, 1e-7), (0.1 + 0.2, 0.3), (1e22, 1e22)], [2]),
    "instants and naive times": Meeting(
        ("instant", "wall"),
        [
            ("2025-06-10T10:00:00Z", "2025-06-10T12:00:00"),
            ("2025-01-10T10:00:00Z", "2025-01-10T10:00:00"),
            ("2025-10-26T00:30:00Z", "2025-10-26T02:30:00"),
        ],
        [2],
    ),
    "microseconds": Meeting(
        ("wall", "wall"),
        [
            ("2025-06-10T12:00:00.000001", "2025-06-10T12:00:00.000001"),
            ("2025-06-11T12:00:00.000001", "2025-06-11T12:00:00.000002"),
            ("1969-12-31T23:59:59.5", "1969-12-31T23:59:59.5"),
        ],
        [2],
    ),
    "dates": Meeting(
        ("date", "instant"),
        [("2025-06-10", "2025-06-09T22:00:00Z"), ("2025-06-12", "2025-06-12T00:00:00Z")],
        [2],
    ),
    "case and collation": Meeting(
        ("nocase", "nocase"), [("Müller", "Müller"), ("abc", "ABC"), ("x", "x "), ("?a|", "?a|")], [2, 3]
    ),
    "booleans": Meeting(("bool", "bool"), [(True, True), (False, None), (None, None)], [2]),
}


class Side(NamedTuple):
    source: object
    table: str | None


def side(store, columns, rows):
    source, where = store.locate(store.table(columns, rows))
    return Side(source, where.get("table"))


def check_across(here, there, checks, **options):
    named = {"ref_conn_id": "other", **({"ref_table": there.table} if there.table else {})}
    report = evaluate(
        here.source,
        [{**check, **named} for check in checks],
        table=here.table,
        connections={"other": there.source},
        key_columns=["id"],
        timezone="Europe/Berlin",
        **options,
    )
    assert [check.error or check.note for check in report.checks] == [None] * len(checks)
    return report.checks


def counts(check):
    return [check.changes[key] for key in ("added", "removed", "changed", "by_field")]


def ids(check):
    return [record["row"]["id"] for record in check.record_anomalies]


@pytest.fixture(scope="module")
def open_store(request):
    opened = {}

    def open_store(name):
        if name not in opened:
            try:
                opened[name] = STORES[name](request, cleanup)
            except ServerMissingError as missing:
                pytest.skip(str(missing))
            if name == "postgresql":
                opened[name].source += "?application_name=other"  # Another URL is another source.
        return opened[name]

    with ExitStack() as cleanup:
        yield open_store


def assert_values_meet(one, other):
    """All the meetings are columns of one table, which keeps slow engines quick."""
    names = {f"v{number}": meeting for number, meeting in enumerate(MEETINGS.values())}
    height = max(len(meeting.rows) for meeting in names.values())

    def table(store, at):
        columns = [
            [row[at] for row in each.rows] + [None] * (height - len(each.rows)) for each in names.values()
        ]
        return side(
            store, {name: each.kinds[at] for name, each in names.items()}, list(zip(*columns, strict=True))
        )

    lookups = [{"rule": "existsIn", "field": name} for name in names]
    diff, *found = check_across(
        table(one, 0), table(other, 1), [{"rule": "dataDiff", "key_fields": ["id"]}, *lookups]
    )
    changed = {
        title: [record["row"]["id"] for record in diff.record_anomalies if name in record["fields"]]
        for title, name in zip(MEETINGS, names, strict=True)
    }
    expected = {title: meeting.differ for title, meeting in MEETINGS.items()}
    assert changed == expected
    assert dict(zip(MEETINGS, map(ids, found), strict=True)) == expected


def assert_rows_meet(one, other):
    columns = {"shop": "text", "sku": "int", "price": "cents"}
    repeated = [("a", 1, "1.00"), ("a", 1, "1.00")]
    here = side(
        one, columns, [*repeated, ("a", 2, "2.00"), ("b", 1, "3.00"), (None, 9, "4.00"), ("b", 1, "3.00")]
    )
    there = side(other, columns, [*repeated, ("b", 2, "2.01"), ("a", 2, "2.05"), (None, 9, "4.00")])
    key = ["shop", "sku"]
    exists, absent, grouped, total, keyed, close, keyless = check_across(
        here,
        there,
        [
            {"rule": "existsIn", "fields": key},
            {"rule": "notExistsIn", "fields": key},
            {"rule": "existsIn", "fields": key, "group_by": ["shop"]},
            {"rule": "aggregationComparison", "expression": "SUM(sku * id)"},
            {"rule": "dataDiff", "key_fields": key, "ignore_fields": ["id"]},
            {"rule": "dataDiff", "key_fields": key, "ignore_fields": ["id"], "tolerance": 0.05},
            {"rule": "dataDiff", "fields": ["sku", "price"]},
        ],
        source_columns=["price"],
    )
    assert (ids(exists), exists.evaluated, exists.violations) == ([4, 6], 6, 2)
    row = exists.record_anomalies[0]["row"]
    assert (row["shop"], row["sku"], float(row["price"])) == ("b", 1, 3)
    assert ids(absent) == [1, 2, 3]
    assert [group["key"] for group in grouped.groups["worst"]] == [{"shop": "b"}]
    assert (total.observed, total.baseline) == (64, 62)
    assert counts(keyed) == [2, 1, 1, {"price": 1}]
    assert [(each["change"], each["row"], each["reference"]) for each in keyed.record_anomalies] == [
        ("changed", {"shop": "a", "sku": 2, "price": 2}, {"price": 2.05}),
        ("added", {"shop": "b", "sku": 1, "price": 3}, {}),
        ("added", {"shop": "b", "sku": 1, "price": 3}, {}),
        ("removed", {"shop": "b", "sku": 2}, {"price": 2.01}),
    ]
    assert (keyed.violations, keyed.evaluated) == (4, 7)
    assert counts(close) == [2, 1, 0, {}]
    assert counts(keyless) == [3, 2, 0, {}]


@pytest.mark.parametrize(
    "pair", ["postgresql mariadb", "mariadb duckdb", "sqlite postgresql", "mariadb mariadb"]
)
def test_quotients_agree_wherever_each_engine_rounds_them(open_store, pair):
    columns, rows = {"n": "int", "price": "cents"}, [(1, "1.00"), (2, "2.10"), (5, "100.00")]
    here, there = (side(open_store(name), columns, rows) for name in pair.split())
    cases = [
        ("AVG(n)", None, "eq", "passed"),
        ("avg(DISTINCT price + 1)", None, "eq", "passed"),
        ("1 + SUM(price)/COUNT(*)", "AVG(price) + 1", "eq", "passed"),
        ("AVG(n)", None, "gte", "passed"),
        ("AVG(n)", None, "lte", "passed"),
        ("AVG(n)", None, "gt", "failed"),
        ("AVG(n)", None, "lt", "failed"),
        ("AVG(n)", "AVG(n) + 0.000000001", "eq", "failed"),
        ("AVG(n)", "ROUND(AVG(n), 4)", "eq", "failed"),
        ("SUM(price) / 100000000", "SUM(price) / 200000000", "eq", "failed"),
        ("SUM(n) * 1000000000000000", "SUM(n) * 1000000000000000 + 1", "eq", "failed"),
    ]
    checks = [
        {"rule": "aggregationComparison", "expression": ours, "ref_expression": theirs, "comparison": how}
        for ours, theirs, how, _ in cases
    ]
    assert [check.status for check in check_across(here, there, checks)] == [case[-1] for case in cases]


BOTH = pytest.mark.parametrize("meet", [assert_values_meet, assert_rows_meet], ids=["values", "rows"])


@BOTH
def test_as_the_table(store, open_store, meet):
    meet(store, open_store("postgresql"))


@BOTH
@pytest.mark.slow
@pytest.mark.needs("typed keys")
def test_within_one_source(store, meet):
    meet(store, store)


@pytest.mark.slow
def test_as_the_reference(store, open_store):
    assert_values_meet(open_store("postgresql"), store)


@BOTH
@pytest.mark.slow
@pytest.mark.parametrize(
    "pair",
    ["mariadb sqlite", "sqlite mariadb", "csv mariadb", "mariadb parquet", "duckdb sqlite", "csv pandas"],
)
def test_other_pairs(open_store, pair, meet):
    meet(*map(open_store, pair.split()))


def test_an_address_has_no_netmask_that_was_not_written(open_store):
    [check] = evaluate(
        open_store("postgresql").source,
        [{"rule": "expectedValues", "field": "ip", "values": ["10.0.0.1", "10.0.0.0/8", "::1"]}],
        query="SELECT UNNEST(CAST('{10.0.0.1, 10.0.0.2, 10.0.0.0/8, ::1}' AS inet[])) AS ip",
    ).checks
    assert [record["row"]["ip"] for record in check.record_anomalies] == ["10.0.0.2"]


@pytest.mark.parametrize("name", ["csv", "sqlite", "postgresql", "mariadb"])
@pytest.mark.parametrize("file_is_reference", [False, True])
def test_text_against_a_file_that_only_looks_like_numbers(open_store, tmp_path, name, file_is_reference):
    path = tmp_path / "codes.csv"
    path.write_text("id,version,zip,flag\n1,1.0,1234,true\n2,2.0,1.10,false\n3,3.0,5,true\n4,,,\n")
    rows = [("1.0", "01234", "true"), ("2", "1.1", "false"), ("3.0.0", "5", "maybe"), (None, None, None)]
    sides = [
        Side(str(path), None),
        side(open_store(name), dict.fromkeys(["version", "zip", "flag"], "text"), rows),
    ]
    if file_is_reference:
        sides.reverse()
    diff = {"rule": "dataDiff", "key_fields": ["id"]}
    found, keyed, changed, as_numbers = check_across(
        *sides,
        [
            {"rule": "existsIn", "field": "version"},
            {"rule": "dataDiff", "key_fields": ["version"], "fields": ["id"]},
            diff,
            {**diff, "fields": ["zip"], "tolerance": {"zip": 0}},
        ],
    )
    assert ids(found) == [3]
    assert counts(keyed) == [1, 1, 0, {}]
    assert counts(changed) == [0, 0, 3, {"version": 1, "zip": 2, "flag": 1}]
    second = changed.record_anomalies[1]
    assert {second["row"]["zip"], second["reference"]["zip"]} == {"1.1", "1.10"}
    assert as_numbers.status == "passed"
