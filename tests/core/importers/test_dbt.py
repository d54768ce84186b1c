"""The packages' tests on worked examples, and what is said of those that cannot be carried over."""

import json
from pathlib import Path

from airflow_dq_provider.core.importers.dbt.translations import TRANSLATIONS

AMOUNT, STATUS = {"column_name": "amount"}, {"column_name": "status"}
PAIR = {"column_A": "amount", "column_B": "tenant"}
# Arguments with which a test fails on the shop's orders, and the change with which it passes.
EXAMPLES = {
    "accepted_range": ({**AMOUNT, "min_value": -5, "inclusive": False}, {"inclusive": True}),
    "at_least_one": ({"column_name": "NULLIF(id, id)"}, STATUS),
    "expression_is_true": ({**STATUS, "expression": "= 'open'"}, {"expression": "<> '{x}'"}),
    "not_accepted_values": ({**STATUS, "values": ["open"]}, {"values": ["OPEN"]}),
    "not_constant": ({"column_name": "id - id"}, STATUS),
    "not_empty_string": ({"column_name": "' '"}, {"trim_whitespace": False}),
    "not_null_proportion": ({**STATUS, "at_least": 0.67}, {"at_least": 0.66}),
    "relationships_where": (
        {"column_name": "id", "to": "ref('orders')", "field": "id", "to_condition": "tenant = 7"},
        {"from_condition": "id <> 2"},
    ),
    "unique_combination_of_columns": (
        {"combination_of_columns": ["tenant"]},
        {"combination_of_columns": ["tenant", "status"]},
    ),
    "expect_column_values_to_not_be_null": (STATUS, {"row_condition": "id < 3"}),
    "expect_column_values_to_be_null": (STATUS, {"row_condition": "id = 3"}),
    "expect_column_values_to_be_in_set": (
        {**STATUS, "value_set": ["open"]},
        {"value_set": ["open", "shipped"]},
    ),
    "expect_column_values_to_not_be_in_set": ({**STATUS, "value_set": ["open"]}, {"value_set": ["lost"]}),
    "expect_column_values_to_be_between": (
        {**AMOUNT, "max_value": 30, "strictly": True},
        {"strictly": False},
    ),
    "expect_column_value_lengths_to_be_between": ({**STATUS, "min_value": 5}, {"min_value": 4}),
    "expect_column_value_lengths_to_equal": ({**STATUS, "value": 4}, {"row_condition": "id > 1"}),
    "expect_column_pair_values_A_to_be_greater_than_B": (PAIR, {"column_A": "tenant", "or_equal": True}),
    "expect_column_pair_values_to_be_equal": (PAIR, {"column_A": "tenant"}),
    "expect_column_min_to_be_between": ({**AMOUNT, "min_value": 0}, {"row_condition": "id > 9"}),
    "expect_column_max_to_be_between": ({**AMOUNT, "max_value": 29}, {"max_value": 30}),
    "expect_column_sum_to_be_between": ({**AMOUNT, "max_value": 44}, {"max_value": 45}),
    "expect_column_mean_to_be_between": ({**AMOUNT, "min_value": 16}, {"min_value": 15}),
    "expect_table_row_count_to_be_between": ({"min_value": 1, "row_condition": "id > 9"}, {"min_value": 0}),
    "expect_table_row_count_to_equal": ({"value": 2}, {"value": 3}),
}
PACKAGES = {name: package for package, tests in TRANSLATIONS.items() for name in tests if package != "dbt"}


def generic(name, kind, arguments, **more):
    return {
        "name": name,
        "resource_type": "test",
        "attached_node": "model.orders",
        "depends_on": {"nodes": ["model.orders"]},
        "config": {},
        "test_metadata": {"name": kind, "namespace": PACKAGES.get(kind), "kwargs": arguments},
        **more,
    }


def manifest(*tests, **more):
    orders = {"unique_id": "model.orders", "resource_type": "model", "name": "orders"}
    nodes = {"model.orders": orders | {"relation_name": '"main"."orders"'}, **dict(enumerate(tests))}
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "project_name": "shop",
    }
    return json.dumps({"metadata": metadata, "nodes": nodes, **more})


def test_each_translated_test_fails_and_passes_where_it_should(imported):
    assert EXAMPLES.keys() == PACKAGES.keys()
    tests, expected = [], {}
    for kind, (failing, change) in EXAMPLES.items():
        tests += [
            generic(f"{kind} bad", kind, failing),
            generic(f"{kind} good", kind, failing | change),
            generic(f"{kind} mild", kind, failing, config={"error_if": ">9"}),
        ]
        expected |= {f"{kind} bad": "failed", f"{kind} good": "passed", f"{kind} mild": "warned"}
    assert imported("dbt", manifest(*tests))[0] == expected


def test_nothing_is_dropped_silently(imported):
    verdicts, notes = imported(
        "dbt",
        manifest(
            generic("twin", "not_null", STATUS),
            generic("twin", "unique", STATUS, config={"store_failures": True}),
            generic("grouped", "not_constant", {**STATUS, "group_by_columns": ["tenant"]}),
            generic("broken", "own", {}, compiled_code="select 1; select 2"),
            disabled={"x": [generic("off", "unique", STATUS)]},
            unit_tests={"x": {"name": "unit"}},
        ),
    )
    assert verdicts == {"twin": "failed", "twin_2": "passed"}
    said = {line.partition(":")[0] for line in notes.splitlines()}
    assert said >= {"twin", "grouped", "broken", "off", "unit", "store_failures of twin"}


def test_a_macro_that_the_project_replaces_has_the_last_word(imported):
    test = generic("own", "not_null", STATUS, compiled_code="select 1 where length('{{1}} {#') <> 8")
    macros = {"x": {"name": "default__test_not_null", "package_name": "shop"}}
    assert imported("dbt", manifest(test, macros=macros))[0] == {"own": "passed"}


def test_other_files_are_refused(dqcheck):
    for text in ("", "[]", "{}", manifest({"resource_type": "test"}), manifest().replace("v12", "v4")):
        Path("given").write_text(text)
        code, _, err = dqcheck("import", "dbt", "given")
        assert (code, err.count("\n")) == (2, 1)
