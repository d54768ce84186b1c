import pytest

from airflow_dq_provider.core import split
from airflow_dq_provider.core.errors import ConfigurationError, DataQualityError, NotPublishedError
from tests.core.running.splitting.support import CHECKS, WRITABLE, fetch, ids, new_tables, on, read_file

pytestmark = on(*WRITABLE)

MONDAY, TUESDAY = ("2025-06-02", "2025-06-03"), ("2025-06-03", "2025-06-04")


@pytest.fixture
def orders(store):
    return store.table({"amount": "int"}, [5, -1, 7])


@pytest.fixture
def tables():
    return new_tables()


def run(store, table, tables, checks=CHECKS, **options):
    return split(store.source, checks, table=table, **{"max_rejected": 9, **tables, **options})


def test_new_tables_have_the_source_s_types(store, tables):
    columns = {"amount": "cents", "seen": "instant", "day": "date", "wall": "wall", "paid": "bool"}
    table = store.table(
        columns, [("1.50", "2025-06-02T10:00:00.25Z", "2025-06-02", "2025-06-02T01:02:03", True)]
    )
    run(store, table, tables)
    same = [{"rule": "dataDiff", "ref_table": table}]
    assert store.evaluate(tables["valid_table"], same).status == "passed"
    described = [
        store.evaluate(each, [{"rule": "expectedSchema", "columns": dict.fromkeys(columns, "text")}])
        .checks[0]
        .message
        for each in (table, tables["valid_table"])
    ]
    assert described[0] == described[1]


def test_a_table_that_exists_needs_a_mode(store, orders, tables):
    run(store, orders, tables)
    with pytest.raises(ConfigurationError, match="exists, so give mode"):
        run(store, orders, tables)
    store.execute(f"DELETE FROM {orders} WHERE id = 3")
    run(store, orders, tables, mode="replace")
    assert ids(store, tables) == ([1], [2])


@pytest.mark.parametrize("mode", [None, "append"])
def test_a_second_try_adds_nothing(store, orders, tables, mode):
    for _ in range(2):
        assert run(store, orders, tables, mode=mode, run_id="monday").report.split["published"]
    assert ids(store, tables) == ([1, 3], [2])
    run(store, orders, tables, mode="append", run_id="tuesday")
    assert ids(store, tables) == ([1, 1, 3, 3], [2, 2])


@pytest.mark.parametrize(
    "change", ["amount = 1 WHERE id = 2", "amount = 6 WHERE id = 1", "amount = -2 WHERE id = 2"]
)
def test_a_second_try_on_other_rows_is_refused(store, orders, tables, change):
    run(store, orders, tables, mode="append", run_id="monday")
    store.execute(f"UPDATE {orders} SET {change}")
    with pytest.raises(ConfigurationError, match="has already added its rows"):
        run(store, orders, tables, mode="append", run_id="monday")
    assert ids(store, tables) == ([1, 3], [2])


@pytest.mark.parametrize("kind", ["wall", "text"])
def test_replace_window_leaves_other_windows_and_filters_alone(store, tables, kind):
    rows = [(5, 1, "2025-06-02T10:00:00"), (-1, 1, "2025-06-02T11:00:00"), (7, 2, "2025-06-02T10:00:00")]
    table = store.table(
        {"amount": "int", "shop": "int", "seen": kind}, [*rows, (8, 1, "2025-06-03T10:00:00"), (9, 1, None)]
    )
    checks = [*CHECKS, {"rule": "notNull", "field": "seen"}]

    def load(window, shop):
        options = {"window_field": "seen", "window": window, "filter": f"shop = {shop}"}
        run(store, table, tables, checks, mode="replace_window", **options)

    for window, shop in [(MONDAY, 1), (MONDAY, 2), (TUESDAY, 1)]:
        load(window, shop)
    assert ids(store, tables) == ([1, 3, 4], [2, 5])
    store.execute(f"UPDATE {table} SET amount = 1 WHERE id = 2")
    load(MONDAY, 1)
    assert ids(store, tables) == ([1, 2, 3, 4], [5])


@pytest.mark.parametrize("keep", [{}, {"keep": "first", "order_by": "seen"}])
def test_a_check_on_the_whole_table_rejects_only_rows_of_the_window(store, tables, keep):
    rows = [(1, "2025-06-02"), (1, "2025-06-03"), (2, "2025-06-03"), (3, "2025-06-02"), (3, "2025-06-02")]
    table = store.table({"code": "int", "day": "date"}, rows)
    check = {
        "rule": "unique",
        "field": "code",
        "windowed": False,
        **keep,
        **({"order_by": "day"} if keep else {}),
    }
    result = run(store, table, tables, [check], window_field="day", window=TUESDAY)
    assert (ids(store, tables), result.report.status) == (([3], [2]), "warned")


@pytest.mark.parametrize(
    ("more", "limit"),
    [
        ([], 0),
        ([{"rule": "rowCount", "min": 9}], 9),
        ([{"rule": "notNull", "field": "no", "severity": "warn"}], 9),
    ],
)
def test_a_run_that_does_not_pass_changes_nothing(store, orders, tables, more, limit):
    run(store, orders, tables)
    store.execute(f"DELETE FROM {orders} WHERE id = 3")
    result = run(store, orders, tables, [*CHECKS, *more], mode="replace", max_rejected=limit)
    assert ids(store, tables) == ([1, 3], [2])
    assert (result.report.split["valid"], result.report.split["rejected"], bool(result)) == (1, 1, False)
    with pytest.raises(NotPublishedError):
        _ = result.valid


def test_an_output_that_is_also_an_input_is_refused(store, orders, tables):
    store.execute(f"CREATE VIEW view_{orders} AS SELECT DISTINCT * FROM {orders}")
    other = store.table({"amount": "int"}, [1])
    for checks, source in [
        (CHECKS, {"table": orders}),
        (CHECKS, {"table": f"view_{orders}"}),
        (CHECKS, {"query": f"SELECT * FROM {orders} o"}),
        (CHECKS, {"table": other, "filter": f"id IN (SELECT id FROM {orders})"}),
        ([{"rule": "existsIn", "field": "id", "ref_table": orders}], {"table": other}),
    ]:
        with pytest.raises(ConfigurationError, match="which the run reads"):
            split(
                store.source,
                checks,
                max_rejected=9,
                mode="replace",
                **source,
                **tables | {"valid_table": orders},
            )
    assert len(fetch(store.source, f"SELECT id FROM {orders}")) == 3


def test_a_row_that_the_table_refuses_undoes_everything_and_is_not_quoted(store, tables):
    table = store.table({"amount": "int"}, [5, -987654])
    store.execute(
        f"CREATE TABLE {tables['valid_table']} (id BIGINT, amount BIGINT)",
        f"INSERT INTO {tables['valid_table']} VALUES (9, 9)",
        f"CREATE TABLE {tables['rejected_table']}"
        " (id BIGINT, amount BIGINT CHECK (amount > 0), dq_failed_checks TEXT, dq_run_id TEXT)",
    )
    with pytest.raises(DataQualityError) as raised:
        run(store, table, tables, mode="replace")
    assert "987654" not in str(raised.value)
    assert "constraint" in str(raised.value).lower().replace("constraintexception", "")
    assert ids(store, tables) == ([9], [])


@on("postgresql", "mariadb", "mysql", "duckdb")
def test_what_is_written_meanwhile_is_left_out_or_fails_the_run(store, orders, tables, request):
    run(store, orders, tables)

    def write_meanwhile(step):
        if step.startswith("Publishing"):
            statement = f"UPDATE {orders} SET amount = -5 WHERE id = 1"
            store.source.cursor().execute(statement) if kind == "duckdb" else store.execute(statement)

    kind = request.node.callspec.params["store"]
    if kind == "postgresql":
        run(store, orders, tables, mode="replace", progress=write_meanwhile)
    else:
        with pytest.raises(DataQualityError, match="has changed meanwhile"):
            run(store, orders, tables, mode="replace", progress=write_meanwhile)
    assert ids(store, tables) == ([1, 3], [2])


@on("postgresql")
def test_a_view_that_gives_other_rows_later_publishes_no_bad_one(store, orders, tables):
    is_writing = "current_setting('transaction_read_only') = 'off'"
    store.execute(f"CREATE VIEW moody_{orders} AS SELECT * FROM {orders} WHERE id = 1 + ({is_writing})::int")
    with pytest.raises(DataQualityError, match="does not give the same rows each time"):
        run(store, f"moody_{orders}", tables)


@on("duckdb")
def test_duckdb_also_writes_files(store, orders, tmp_path):
    result = run(store, orders, {"valid_path": tmp_path / "v.csv", "rejected_path": tmp_path / "r.csv"})
    assert [[row["id"] for row in read_file(each)] for each in (result.valid, result.rejected)] == [
        ["1", "3"],
        ["2"],
    ]


@on("postgresql")
def test_two_tries_at_once_publish_once(store, orders, tables):
    run(store, orders, tables, mode="append", run_id="monday")

    def overtake(step):
        if step.startswith("Publishing"):
            run(store, orders, tables, mode="append", run_id="tuesday")

    with pytest.raises(DataQualityError):
        run(store, orders, tables, mode="append", run_id="tuesday", progress=overtake)
    assert ids(store, tables) == ([1, 1, 3, 3], [2, 2])


@on("postgresql")
def test_the_checks_themselves_cannot_write(store, orders, tables):
    store.execute(f"CREATE SEQUENCE s_{orders}")
    check = {"rule": "satisfiesExpression", "expression": f"nextval('s_{orders}') > 0"}
    assert "read-only" in run(store, orders, tables, [check]).report.checks[0].error


@on("mariadb", "mysql")
def test_mysql_neither_cuts_a_value_nor_writes_without_transactions(store, tables):
    table = store.table({"amount": "int"}, [500])
    store.execute(f"CREATE TABLE {tables['valid_table']} (id BIGINT, amount TINYINT)")
    with pytest.raises(DataQualityError, match="could not be published"):
        run(store, table, tables, mode="replace")
    store.execute(f"ALTER TABLE {tables['valid_table']} ENGINE = MyISAM")
    with pytest.raises(ConfigurationError, match="with transactions"):
        run(store, table, tables, mode="replace")


def replace_monday(store, table, tables, **options):
    return run(store, table, tables, mode="replace_window", window_field="seen", window=MONDAY, **options)


@pytest.fixture
def monday(store):
    return store.table({"amount": "cents", "seen": "wall"}, [("1.60", "2025-06-02T10:00:00")] * 3)


def test_replace_window_refuses_a_filter_that_depends_on_other_rows(store, monday, tables):
    fields = {"place": "ROW_NUMBER() OVER (ORDER BY id)", "later": "place + 1"}
    with pytest.raises(ConfigurationError, match="by a window function"):
        replace_monday(store, monday, tables, computed_fields=fields, filter="later > 3")
    for _ in range(2):
        replace_monday(store, monday, tables, computed_fields=fields, filter="id > 2")
    assert ids(store, tables) == ([3], [])


@on("duckdb", "postgresql", "mariadb", "mysql")
def test_replace_window_writes_no_rows_that_it_would_not_find_again(store, monday, tables):
    replace_monday(store, monday, tables, filter="id = 1")
    valid = tables["valid_table"]
    store.execute(f"DROP TABLE {valid}", f"CREATE TABLE {valid} (id BIGINT, amount BIGINT, seen DATE)")
    with pytest.raises(ConfigurationError, match=r"3 rows were written .* then find 0"):
        replace_monday(store, monday, tables, filter="amount < 1.7")
    assert ids(store, tables) == ([], [])


def test_a_filter_that_names_the_source_is_said_not_to_suit_the_outputs(store, monday, tables):
    replace_monday(store, monday, tables)
    with pytest.raises(ConfigurationError, match=f"do not suit '{tables['valid_table']}'.*{monday}"):
        replace_monday(store, monday, tables, filter=f"{monday}.id > 0")
    assert ids(store, tables) == ([1, 2, 3], [])


def test_the_table_of_publications_is_no_output(store, orders, tables):
    with pytest.raises(ConfigurationError, match="rejected_table cannot be 'dq_published'"):
        run(store, orders, tables | {"rejected_table": "dq_published"})


@on("sqlite", "duckdb")
def test_replace_window_refuses_a_filter_on_a_row_s_place(store, monday, tables):
    with pytest.raises(ConfigurationError, match="again by rowid"):
        replace_monday(store, monday, tables, filter="RowId > 1")
    with pytest.raises(ConfigurationError, match="again by rowid"):
        replace_monday(store, monday, tables, computed_fields={"place": "rowid + 1"}, filter="place > 2")


def test_replace_window_refuses_a_subquery_that_selects_the_rows(store, monday, tables):
    fields = {"least": "(SELECT 2)", "beyond": "id - least"}
    for selection in ("id > (SELECT 2)", "beyond > 0"):
        with pytest.raises(ConfigurationError, match="again by a subquery"):
            replace_monday(store, monday, tables, computed_fields=fields, filter=selection)
    replace_monday(store, monday, tables, computed_fields=fields, filter="id > 2")
    assert ids(store, tables) == ([3], [])
