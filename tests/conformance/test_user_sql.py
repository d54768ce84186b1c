"""The user's names and SQL beside ours, on every engine."""

import json

import pytest

from airflow_dq_provider.core import evaluate, explain
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import (
    ExistsIn,
    IsCreditCard,
    MaxLength,
    MaxValue,
    Metric,
    NotNull,
    Unique,
)

CARD = "4111 1111 1111 1112"


def statements(store, table, checks, **options):
    source, where = store.locate(table)
    return explain(source, checks, **where, **options)


def counts(report):
    return [check.error or (check.evaluated, check.violations) for check in report.checks]


@pytest.mark.parametrize("name", ["n", "_dq_key0", "_dq_k0", "_dq_m0"])
def test_a_column_may_have_any_name_that_our_statements_use(store, name):
    table = store.table({name: "int", "t": "text"}, [(None, "1"), (5, "2"), (5, "x"), (6, "3")])
    checks = [
        NotNull(field=name),
        Unique(field=name, filter=f"{store.quote(name)} IS NULL OR id > 0"),
        ExistsIn(field=name, ref_table=table, ref_field="id"),
        MaxValue(field="t", value=2, group_by=[name]),
    ]
    report = store.evaluate(table, checks)
    assert counts(report) == [(4, 1), (4, 2), (4, 3), (4, 2)]
    assert [len(check.record_anomalies) for check in report.checks] == [1, 2, 3, 2]


def test_a_column_may_have_its_tables_name(store):
    table = store.create("revenue", {"id": "int", "revenue": "int"}, [(1, None), (2, 5), (3, 5)])
    assert counts(store.evaluate(table, [NotNull(field="revenue"), Unique(field="revenue")])) == [
        (3, 1),
        (3, 2),
    ]


def test_a_query_may_have_a_column_called_query(store):
    table = store.table({"query": "int"}, [None, 5, 5])
    source, where = store.locate(table)
    if "table" in where:  # A file takes no query.
        where = {"query": f"SELECT * FROM {table}"}
    report = evaluate(source, [NotNull(field="query"), Unique(field="query")], **where)
    assert counts(report) == [(3, 1), (3, 2)]


def test_a_filter_may_start_with_a_word_that_is_also_a_command(store):
    table = store.table({"a": "text", "reset": "int"}, [("xyz", 1), ("x", 2)])
    filters = ["REPLACE(a, 'x', '') = :rest", "reset = :one"]
    checks = [NotNull(field="a", filter=each) for each in filters]
    assert counts(store.evaluate(table, checks, parameters={"rest": "yz", "one": 1})) == [(1, 0), (1, 0)]
    with pytest.raises(ConfigurationError, match="unbalanced"):
        store.evaluate(table, checks, filter="REPLACE(a, 'x', '') = 'x') OR (1 = 1")


def test_what_is_computed_from_a_card_number_is_masked(store, tmp_path):
    table = store.table({"card": "text", "note": "text"}, [(CARD, "kept")])
    computed = {
        "digits": "REPLACE(card, ' ', '')",
        "trimmed": f"TRIM({store.quote('card')})",
        "again": "UPPER(digits)",
        "shout": "UPPER(note)",
    }
    checks = [IsCreditCard(field="card"), *(MaxLength(field=name, value=1) for name in computed)]
    report = store.evaluate(table, checks, computed_fields=computed, anomalies_path=tmp_path / "all.jsonl")
    assert counts(report) == [(1, 1)] * 5
    told = json.dumps(report.to_dict()["checks"]) + (tmp_path / "all.jsonl").read_text()
    assert "1112" not in told
    assert "KEPT" in told


def test_a_broken_computed_field_troubles_only_what_names_it(store):
    table = store.table({"status": "text"}, ["paid", "new"])
    checks = [
        NotNull(field="status", filter="status = 'paid'"),
        NotNull(field="status", filter="status = :paid"),
        NotNull(field="status", filter="paid > 0"),
    ]
    report = store.evaluate(
        table, checks, computed_fields={"paid": "nothing + 1"}, parameters={"paid": "new"}
    )
    assert counts(report)[:2] == [(1, 0), (1, 0)]
    assert "The computed field 'paid' cannot be worked out" in report.checks[2].error


@pytest.mark.parametrize("spelling", ["Cents", "cents", "CENTS"])
def test_a_filter_finds_a_computed_field_in_whatever_case_the_engine_folds_to(store, spelling):
    table = store.table({"v": "int"}, [1, -1])
    report = store.evaluate(
        table, [NotNull(field="v")], computed_fields={"Cents": "v * 100"}, filter=f"{spelling} > 0"
    )
    assert counts(report) == [(1, 0)]


def test_a_references_filter_cannot_see_the_checked_table(store):
    table, reference = store.table({"active": "int"}, [1]), store.table({}, [()])
    [check] = store.evaluate(
        table, [ExistsIn(field="id", ref_table=reference, ref_filter="active = 1")]
    ).checks
    assert check.status == "error"
    assert "active" in check.error.lower()


def test_a_chain_of_computed_fields_does_not_grow_exponentially(store):
    table = store.table({"f0": "int"}, [1])
    computed = {f"f{n}": f"f{n - 1} + f{n - 1}" for n in range(1, 25)}
    checks = [MaxValue(field="f16", value=2**16 - 1), MaxValue(field="f24", value=2**24, filter="f24 > 0")]
    for found, expected in zip(
        counts(store.evaluate(table, checks, computed_fields=computed)), [(1, 1), (1, 0)], strict=True
    ):
        assert found == expected or "and the limit on" in found


@pytest.mark.needs("zone for each row")
def test_casts_that_a_filter_names_keep_a_statement_short(store):
    table = store.table({"at": "text", "place": "text"}, [("25.04.2025 10:00", "Asia/Tokyo")])
    cast = {"field": "at", "format": "%d.%b.%y %I:%M %p", "timezone_field": "place"}
    computed = {"a": cast, "b": cast | {"format": "%d.%m.%Y %H:%M"}, "c": cast | {"format": "%B %d %Y"}}
    options = {"computed_fields": computed, "filter": "a IS NULL AND b IS NOT NULL AND c IS NULL"}
    assert counts(store.evaluate(table, [NotNull(field="id")], **options)) == [(1, 0)]
    assert max(map(len, statements(store, table, [NotNull(field="id")], **options))) < 100_000


def test_checks_with_the_same_groups_share_a_statement(store):
    rows = [(tenant, None if tenant % 3 == 0 else tenant) for tenant in range(40)] + [(1, 99)]
    table = store.table({"tenant": "int", "v": "int"}, rows)
    checks = [
        NotNull(field="v", group_by=["tenant"]),
        MaxValue(field="v", value=36, group_by=["tenant"]),
        MaxValue(field="v", value=1, group_by=["tenant"], filter="tenant < 5"),
        NotNull(field="v", group_by=["tenant"], filter="tenant > 99"),
    ]
    assert len(statements(store, table, checks)) == 1
    together = store.evaluate(table, checks, max_record_anomalies=0).checks
    assert [(each.groups["total"], each.groups["failed"]) for each in together] == [
        (40, 14),
        (40, 3),
        (5, 3),
        (0, 0),
    ]
    for check, result in zip(checks, together, strict=True):
        [alone] = store.evaluate(table, [check], max_record_anomalies=0).checks
        assert (alone.groups, alone.evaluated, alone.violations) == (
            result.groups,
            result.evaluated,
            result.violations,
        )


def test_metric_expressions_share_a_statement_and_fail_apart(store):
    table = store.table({"v": "int"}, [1, 2, 4])
    checks = [Metric(expression=each, min=0) for each in ("SUM(v)", "MAX(v) - MIN(v)", "COUNT(DISTINCT v)")]
    assert len(statements(store, table, checks)) == 1
    checks += [Metric(expression="SUM(nothing)", min=0), Metric(expression="SUM(v)", min=0, filter="v > 1")]
    report = store.evaluate(table, checks)
    assert [check.observed for check in report.checks] == [7, 3, 3, None, 6]
    assert report.checks[3].status == "error"


@pytest.mark.on(
    {
        "mysql": "n / SUM(n)",
        "sqlite mariadb": "n / SUM(n) + ROW_NUMBER() OVER ()",
        "duckdb postgresql": "UNNEST(CASE WHEN n > 0 THEN ARRAY[1, 2, 3] END)",
        "parquet": "COLUMNS('id|n')",
    }
)
def test_a_computed_field_cannot_change_the_rows_of_other_checks(store, spelling):
    table = store.table({"n": "int"}, [1, None, 3])
    checks = [NotNull(field="n"), NotNull(field="odd"), NotNull(field="total")]
    report = store.evaluate(table, checks, computed_fields={"odd": spelling, "total": "SUM(n)"})
    plain, odd, total = counts(report)
    assert plain == (3, 1)
    assert "The computed field 'odd' cannot be worked out" in odd
    assert "one value for each row" in total


@pytest.mark.on({"sqlite": "TOTAL(n) FILTER (WHERE id > 0)", "mariadb mysql duckdb postgresql": "SUM(n)"})
def test_a_figure_is_never_taken_from_just_any_row(store, spelling):
    table = store.table({"n": "int"}, [1, 2, 3])
    bare = ["n", "SUM(n) - id", "ABS(n)"]
    sound = [spelling, "SUM(n * :one)", f"MAX(n) + (SELECT MAX(n) FROM {table})"]
    checks = [Metric(expression=each, min=-9) for each in [*bare, *sound]]
    report = store.evaluate(table, checks, parameters={"one": 1})
    assert ["aggregate" in check.error for check in report.checks[:3]] == [True] * 3
    assert [check.observed for check in report.checks[3:]] == [6, 6, 6]


def test_a_window_function_sees_the_whole_table_whatever_else_is_checked(store):
    table = store.table({"n": "int"}, [1, 1, 2, 2])
    computed = {"place": "ROW_NUMBER() OVER (PARTITION BY n ORDER BY id)"}
    own_filter = MaxValue(field="place", value=1, filter="id > 1")
    for checks, options in [
        ([own_filter], {}),
        ([own_filter, NotNull(field="place")], {}),
        ([MaxValue(field="place", value=1)], {"filter": "id > 1"}),
    ]:
        result = store.evaluate(table, checks, computed_fields=computed, **options).checks[0]
        assert (result.evaluated, result.violations) == (3, 2)
        assert sorted(record["row"]["id"] for record in result.record_anomalies) == [2, 4]
