"""Fields inside structs, maps and JSON, on every engine."""

import json

from airflow_dq_provider.core import evaluate
from tests.conformance.scenes import NOW
from tests.stores import STORES

DOCUMENTS = [
    {
        "address": {"zip": "01067"},
        "age": 30,
        "seen": "2025-03-01T10:00:00Z",
        "a.b": "x",
        "it's": 1,
        "none": None,
    },
    {"address": {"zip": "null"}, "age": -1.5, "seen": "2031-01-01T00:00:00Z"},
    {"address": {"zip": None}, "age": "tbd"},
    {"address": "unknown"},
    None,
]
AS_JSON = {
    "duckdb": "CAST(doc AS JSON)",
    "postgresql": "CAST(doc AS JSON)",
    "mysql": "CAST(doc AS JSON)",
    "trino": "JSON_PARSE(doc)",
    "spark": "PARSE_JSON(doc)",
    "snowflake": "PARSE_JSON(doc)",
    "bigquery": "PARSE_JSON(doc)",
}
DUCKDB_STRUCT = "{'address': {'zip': zip}, 'age': age, 'tags': MAP {'zip': zip}}"
SPARK_STRUCT = "NAMED_STRUCT('address', NAMED_STRUCT('zip', zip), 'age', age, 'tags', MAP('zip', zip))"
JSON_OBJECT = "{0}('address', {0}('zip', zip), 'age', age, 'tags', {0}('zip', zip))"
AS_STRUCT = {
    # These have no structs, and JSON stands in.
    **dict.fromkeys(["sqlite", "mariadb", "mysql"], JSON_OBJECT.format("JSON_OBJECT")),
    "snowflake": JSON_OBJECT.format("OBJECT_CONSTRUCT_KEEP_NULL"),
    "duckdb": DUCKDB_STRUCT,
    "postgresql": "ROW(ROW(zip)::address, age, JSONB_BUILD_OBJECT('zip', zip))::buyer",
    "trino": "CAST(ROW(ROW(zip), age, MAP(ARRAY['zip'], ARRAY[zip]))"
    " AS ROW(address ROW(zip VARCHAR), age BIGINT, tags MAP(VARCHAR, VARCHAR)))",
    "spark": SPARK_STRUCT,
    "databricks": SPARK_STRUCT,
    "bigquery": "STRUCT(STRUCT(zip) AS address, age, JSON_OBJECT('zip', zip) AS tags)",
}


def name_of(store):
    return next(name for name, kind in STORES.items() if kind is type(store))


def outcomes(report):
    return [
        check.error or sorted(record["row"]["id"] for record in check.record_anomalies)
        for check in report.checks
    ]


def as_column(store, table, expression, name):
    """The source and options of a query that stores the expression, so that the engine describes it."""
    source, _ = store.locate(table)
    return source, {"query": f"SELECT id, {expression} AS {name} FROM {table}", "key_columns": ["id"]}


def test_json(store):
    rows = [each and json.dumps(each) for each in DOCUMENTS]
    table = store.table({"doc": "text"}, rows)
    cases = [
        ({"rule": "notNull", "field": "doc.address.zip"}, [3, 4, 5]),
        ({"rule": "matchesPattern", "field": "DOC.address.zip", "pattern": "^[0-9]{5}$"}, [2]),
        ({"rule": "notNegative", "field": "doc.age"}, [2, 3]),
        ({"rule": "notFuture", "field": "doc.seen"}, [2]),
        ({"rule": "notNull", "field": "doc.address"}, [5]),
        ({"rule": "notNull", "field": 'doc."a.b"'}, [2, 3, 4, 5]),
        ({"rule": "notNull", "field": "doc.it's"}, [2, 3, 4, 5]),
        ({"rule": "notNull", "field": "doc.none"}, [1, 2, 3, 4, 5]),
        ({"rule": "unique", "field": "doc.age", "filter": "id < 5"}, []),
    ]
    checks = [*(check for check, _ in cases), {"rule": "maxLength", "field": "doc.address.zap", "value": 5}]
    reports = [store.evaluate(table, checks, now=NOW)]
    if as_json := AS_JSON.get(name_of(store)):
        source, options = as_column(store, table, as_json, "doc")
        reports.append(evaluate(source, checks, now=NOW, **options))
    for report in reports:
        *found, misspelt = outcomes(report)
        assert found == [bad for _, bad in cases]
        assert "there is no field 'doc.address.zap' in any row" in misspelt.lower()


def test_text_that_is_not_json_is_no_null(store):
    table = store.table({"doc": "text"}, ['{"v": 1}', '{"v": -1 CANARY'])
    [result] = store.evaluate(table, [{"rule": "notNegative", "field": "doc.v"}]).checks
    assert result.status == "error"


def test_structs_and_maps(store):
    table = store.table({"zip": "text", "age": "int"}, [("01067", 30), (None, -1), ("01067", None)])
    if name_of(store) == "postgresql":
        store.execute(
            "CREATE TYPE address AS (zip TEXT)",
            "CREATE TYPE buyer AS (address address, age BIGINT, tags JSONB)",
        )
    checks = [
        {"rule": "notNull", "field": "buyer.address.zip"},
        {"rule": "unique", "field": "buyer.tags.zip"},
        {"rule": "notNegative", "field": "buyer.age"},
        {"rule": "notNull", "field": "buyer.address.zap"},
        {"rule": "maxLength", "field": "buyer.tags.zap", "value": 5},
        {"rule": "notNull", "field": "buyer.age.years"},
    ]
    if struct := AS_STRUCT.get(name_of(store)):
        source, options = as_column(store, table, struct, "buyer")
        report = evaluate(source, checks, **options)
    else:
        report = store.evaluate(table, checks, computed_fields={"buyer": DUCKDB_STRUCT})
    found = outcomes(report)
    assert found[:3] == [[2], [1, 3], [2]]
    assert list(report.checks[2].record_anomalies[0]["row"].values()) == [2, -1]
    for check, error in zip(checks[3:], found[3:], strict=True):
        assert f"there is no field '{check['field']}'" in error.lower()
