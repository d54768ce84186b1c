"""What an engine's catalogue spares a run, and where it must not be trusted."""

from itertools import count

import pytest

from airflow_dq_provider.core import explain
from airflow_dq_provider.core.rules import MaxValue, MinValue, NotNull, Unique

ENFORCING = ("sqlite", "duckdb", "postgresql", "mariadb", "mysql")
_names = count()


def make(store, *statements):
    name = f"keyed{next(_names)}"
    store.execute(*(statement.replace("@", name) for statement in statements))
    return name


def told(store, table, checks, **options):
    results = store.evaluate(table, checks, **options).checks
    return [(each.evaluated, each.violations, bool(each.proved_by)) for each in results]


@pytest.mark.only(*ENFORCING)
def test_a_proof_gives_what_measuring_gives(store):
    table = make(
        store,
        "CREATE TABLE @ (id INTEGER PRIMARY KEY, a INTEGER NOT NULL, b INTEGER UNIQUE)",
        "INSERT INTO @ VALUES (1, 5, NULL), (2, 5, NULL), (3, 6, 1)",
    )
    checks = {
        True: [
            NotNull(fields=["id", "a"]),
            Unique(field="id"),
            Unique(fields=["a", "id"], filter="a = 5"),
            NotNull(field="a", group_by=["b"]),
            NotNull(field="a", filter="a = 0"),
        ],
        False: [NotNull(fields=["a", "b"]), Unique(field="a"), Unique(field="b")],
    }
    view = make(store, f"CREATE VIEW @ AS SELECT * FROM {table}")
    for is_proved, listed in checks.items():
        measured = told(store, view, listed)
        assert not any(proved for *_, proved in measured)
        assert told(store, table, listed) == [(rows, bad, is_proved) for rows, bad, _ in measured]
    [statement] = explain(store.source, checks[True][:2], table=table)
    assert statement.startswith("SELECT COUNT(*) AS _dq_m0 FROM")


@pytest.mark.only("postgresql")
@pytest.mark.parametrize(
    "loophole",
    [
        ["CREATE UNIQUE INDEX ON @ (v) WHERE id > 1"],
        ["CREATE UNIQUE INDEX ON @ (v, (id + 1))"],
        ["CREATE UNIQUE INDEX ON @ (id) INCLUDE (v)"],
        ["CREATE UNIQUE INDEX ON @ (v, id)"],
        [
            "CREATE INDEX @_v ON @ (v)",
            "UPDATE pg_index SET indisunique = true, indisvalid = false WHERE indexrelid = '@_v'::regclass",
        ],
        [
            "DELETE FROM @ WHERE id = 2",
            "ALTER TABLE @ ADD PRIMARY KEY (v)",
            "CREATE TABLE @_child () INHERITS (@)",
            "INSERT INTO @_child VALUES (2, 7)",
        ],
    ],
)
def test_an_index_that_does_not_hold_every_row_proves_nothing(store, loophole):
    table = make(
        store,
        "CREATE TABLE @ (id int NOT NULL, v int NOT NULL)",
        "INSERT INTO @ VALUES (1, 7), (2, 7)",
        *loophole,
    )
    assert told(store, table, [Unique(field="v")]) == [(2, 2, False)]


@pytest.mark.only("sqlite")
@pytest.mark.parametrize(
    ("declared", "values", "check"),
    [
        ("v TIMESTAMP NOT NULL UNIQUE", ("'2025-01-01'", "'2025-01-01 00:00'"), Unique(field="v")),
        ("v TEXT NOT NULL UNIQUE", ("'a'", "x'61'"), Unique(field="v")),
        ("v INT PRIMARY KEY", ("NULL", "NULL"), NotNull(field="v")),
        ("v INT PRIMARY KEY", ("NULL", "NULL"), Unique(field="v")),
    ],
)
def test_sqlite_enforces_less_than_it_declares(store, declared, values, check):
    table = make(
        store, f"CREATE TABLE @ (id INT, {declared})", "INSERT INTO @ VALUES (1, {}), (2, {})".format(*values)
    )
    assert told(store, table, [check]) == [(2, 2, False)]


@pytest.mark.only("sqlite", "postgresql", "mariadb")
def test_the_newest_bad_rows_are_found_first_and_the_others_all_the_same(store):
    digits = make(
        store, "CREATE TABLE @ (d INTEGER)", f"INSERT INTO @ VALUES {', '.join(f'({d})' for d in range(500))}"
    )
    table = make(
        store,
        "CREATE TABLE @ (id INTEGER PRIMARY KEY, v INTEGER)",
        f"INSERT INTO @ SELECT a.d * 500 + b.d, b.d FROM {digits} a, {digits} b ORDER BY 1",
    )
    checks = [
        MaxValue(field="v", value=0),
        MinValue(field="id", value=3),
        MaxValue(field="v", value=498, filter="id < 1000 OR id > 249000"),
    ]
    common, oldest, both_ends = (
        [record["row"]["id"] for record in result.record_anomalies]
        for result in store.evaluate(table, checks, max_record_anomalies=5).checks
    )
    assert len(set(common)) == 5
    assert min(common) > 240_000
    assert (oldest, both_ends) == ([0, 1, 2], [499, 999, 249_499, 249_999])
