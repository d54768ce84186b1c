"""Imported tests give the verdicts of real dbt, on generated data."""

import json
import random
from collections import Counter
from itertools import count

import pytest

from airflow_dq_provider.cli import main
from tests.servers import ServerMissingError
from tests.servers.dbt import DbtProject, installed_dbt
from tests.servers.postgresql import connect

pytestmark = pytest.mark.slow

SIZES = {"none": 0, "few": 4, "many": 40}
CONFIGS = [
    {},
    {"severity": "WARN", "where": "n > 1"},
    {"error_if": ">2"},
    {"error_if": ">=4", "warn_if": "> 3"},
    {"severity": "warn", "warn_if": ">2", "error_if": ">0"},
    {"error_if": "between 2 and 3", "warn_if": "=0", "limit": 3},
]
TESTS = [
    ("n", "unique", {}),
    ("word", "not_null", {}),
    ("word", "accepted_values", {"values": ["a", "it''s"]}),
    ("n", "relationships", {"to": "ref('few')", "field": "n"}),
]
ODD_TESTS = [
    ("lower(word)", "unique", {}, {}),
    ("n", "unique", {}, {"fail_calc": "coalesce(sum(n_records), 0)", "error_if": ">20"}),
    ("n", "accepted_values", {"values": list(range(8)), "quote": False}, {}),
    ("n", "accepted_values", {"values": [1, "{{ var('other', 2) }}"]}, {"where": "n < 3"}),
    ("n", "relationships", {"to": "source('raw', 'fresh')", "field": "n"}, {}),
    ("n", "is_even", {}, {}),
]
HOURS_OLD = {"fresh": 1, "late": 15, "stale": 40, "ahead": -40, "blank": None}


def fill(database):
    chance = random.Random(7)
    database.execute("CREATE SCHEMA imported")
    for table, size in SIZES.items():
        database.execute(f"CREATE TABLE imported.{table} (n int, word text)")
        for _ in range(size):
            row = (
                chance.choice([None, None, *range(8)]),
                chance.choice([None, "a", "A", "it's", "b", "b ", ""]),
            )
            database.execute(f"INSERT INTO imported.{table} VALUES (%s, %s)", row)
    for table, hours in HOURS_OLD.items():
        loaded = "NULL::timestamptz" if hours is None else f"now() - interval '{hours} hours'"
        database.execute(f"CREATE TABLE imported.{table} AS SELECT 1 AS n, {loaded} AS loaded_at")


def describe(project):
    numbers = count()

    def tests(cases):
        return [
            {
                kind: {
                    "name": f"{kind}_{next(numbers)}",
                    "arguments": {"column_name": on, **given},
                    "config": config,
                }
            }
            for on, kind, given, config in cases
        ]

    cases = [(*test, config) for test in TESTS for config in CONFIGS]
    models = [{"name": name, "data_tests": tests(cases + ODD_TESTS)} for name in SIZES]
    models.append({"name": "passing_through", "data_tests": tests(cases[:1])})
    for name in SIZES:
        project.write(f"models/{name}.sql", "select 1")
    project.write(
        "models/passing_through.sql", "{{ config(materialized='ephemeral') }} select * from {{ ref('many') }}"
    )
    limits = {"warn_after": {"count": 12, "period": "hour"}, "error_after": {"count": 1, "period": "day"}}
    source = {
        "name": "raw",
        "schema": "imported",
        "config": {"freshness": limits, "loaded_at_field": "loaded_at"},
        "tables": [
            {"name": name, "columns": [{"name": "loaded_at", "data_tests": ["not_null"]}]}
            for name in HOURS_OLD
        ],
    }
    project.write("models/schema.yml", {"version": 2, "models": models, "sources": [source]})
    project.write(
        "macros/is_even.sql",
        "{% test is_even(model, column_name) %}"
        " select * from {{ model }} where {{ column_name }} % 2 = 1 {% endtest %}",
    )
    project.write("tests/no_sevens.sql", "select n, n from {{ ref('many') }} where n = 7 -- unlucky")
    project.write("tests/no_table.sql", "select 1 where {% raw %}'{{1},{2}}'{% endraw %}::int[] is null")


def test_every_verdict_is_dbts(postgres_url, tmp_path, capsys):
    try:
        project = DbtProject(installed_dbt(), tmp_path, postgres_url, "imported")
    except ServerMissingError as missing:
        pytest.skip(str(missing))
    with connect(postgres_url) as database:
        fill(database)
    describe(project)
    project.run("source", "freshness")
    project.run("test")

    suite = str(tmp_path / "suite.yml")
    assert main(["import", "dbt", str(project.manifest), "-o", suite]) == 0
    assert "not carried over" not in capsys.readouterr().err
    main(["run", suite, "--source", postgres_url, "--json"])
    tables = json.loads(capsys.readouterr().out)["tables"].values()
    ours = {check["name"]: check["error"] or check["status"] for table in tables for check in table["checks"]}

    for result in project.results("sources.json"):
        name = f"source_freshness_raw_{result['unique_id'].rpartition('.')[2]}"
        expected = {"pass": ("passed", "passed"), "warn": ("passed", "warned"), "error": ("failed", "warned")}
        assert (ours.pop(name), ours.pop(f"{name}_warn")) == expected[result["status"]], name
    assert ours == project.verdicts()
    assert min(Counter(ours.values())[status] for status in ("passed", "warned", "failed")) >= 10
