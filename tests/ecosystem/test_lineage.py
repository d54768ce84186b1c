import json
import os
from types import SimpleNamespace

import pytest

from airflow_dq_provider.core import Report
from airflow_dq_provider.core.engines import trino
from airflow_dq_provider.ecosystem import lineage_for
from tests.core.results.html.summaries import check, summary

pytest.importorskip("airflow.providers.openlineage")


def inputs_of(result=None, **source):
    arguments = {"conn_id": "lineage", "table": None, "query": None, "path": None, **source}
    return lineage_for(
        SimpleNamespace(dag_id="shop", task_id="orders", **arguments), result and Report.from_dict(result)
    ).inputs


def names(inputs):
    return [(dataset.namespace, dataset.name) for dataset in inputs]


@pytest.fixture
def connect(monkeypatch):
    return lambda **connection: monkeypatch.setenv("AIRFLOW_CONN_LINEAGE", json.dumps(connection))


def test_only_a_passed_check_is_a_success():
    statuses = ("passed", "empty", "warned", "failed", "error")
    [dataset] = inputs_of(summary(*(check(status=status) for status in statuses)), path="orders.csv")

    assertions = dataset.inputFacets["dataQualityAssertions"].assertions
    assert [(each.success, each.status, each.severity) for each in assertions] == [
        (True, "pass", "error"),
        (False, "skip", "error"),
        (False, "fail", "warn"),
        (False, "fail", "error"),
        (False, "error", "error"),
    ]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("orders.csv", ("file", os.path.abspath("orders.csv"))),
        ("file:///data/*.csv", ("file", "/data/*.csv")),
        ("s3://aws_default@lake/orders/2026.parquet", ("s3://lake", "orders/2026.parquet")),
    ],
)
def test_files(path, expected):
    [dataset] = inputs_of(path=path)

    assert names([dataset]) == [expected]
    assert not dataset.inputFacets


@pytest.mark.parametrize(
    ("table", "name"),
    [("orders", "shop.public.orders"), ('sales."Orders"', "shop.sales.Orders"), ("a.b.c", "a.b.c")],
)
def test_tables_are_named_as_airflows_sql_operators_name_them(connect, monkeypatch, table, name):
    hooks = pytest.importorskip("airflow.providers.postgres.hooks.postgres")
    # The one question that the hook would put to the server.
    monkeypatch.setattr(hooks.PostgresHook, "get_openlineage_default_schema", lambda hook: "public")
    connect(conn_type="postgres", host="127.0.0.1", login="me", password="secret", schema="shop")

    assert names(inputs_of(table=table)) == [("postgres://127.0.0.1:5432", name)]


def test_tables_in_one_file_are_separate_datasets():
    assert names(inputs_of(path="/data/shop.db", table="orders")) == [("file", "/data/shop.db#orders")]


def test_a_querys_assertions_stay_off_the_tables_that_it_reads(connect):
    connect(conn_type="sqlite", host="/data/shop.db?mode=ro")
    result, table = inputs_of(summary(check()), query="SELECT * FROM orders WHERE id > :least")

    assert names([result, table]) == [
        ("sqlite:///data/shop.db", "query:shop.orders"),
        ("sqlite:///data/shop.db", "orders"),
    ]
    assert result.inputFacets
    assert not table.inputFacets


def test_the_names_come_from_the_hook_that_the_run_used(connect, monkeypatch):
    # The type's own hook runs no SQL, as with google_cloud_platform and databricks.
    pytest.importorskip("airflow.providers.trino.hooks.trino")
    monkeypatch.setitem(trino.ENGINE.hooks, "http", trino.ENGINE.hooks["trino"])
    connect(conn_type="http", host="127.0.0.1", port=8080, schema="sales", extra={"catalog": "lake"})

    assert names(inputs_of(table="orders")) == [("trino://127.0.0.1:8080", "lake.sales.orders")]


def test_each_reference_follows_the_checked_dataset_once(connect):
    connect(conn_type="sqlite", host="/data/shop.db")
    customers = {"rule": "existsIn", "ref_conn_id": "lineage", "ref_table": "customers"}
    checks = [
        {"rule": "notNull"},
        customers,
        {"rule": "dataDiff", "ref_conn_id": "unknown", "ref_table": "orders"},
        {**customers, "rule": "notExistsIn"},
        {"rule": "dataDiff", "ref_path": "s3://aws@lake/old.parquet"},
        {"rule": "existsIn", "ref_table": "codes.csv"},
    ]

    assert names(inputs_of(path="/in/orders.csv", checks=checks)) == [
        ("file", "/in/orders.csv"),
        ("sqlite:///data/shop.db", "customers"),
        ("s3://lake", "old.parquet"),
        ("file", "/in/codes.csv"),
    ]
