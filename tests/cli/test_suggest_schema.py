import random
from datetime import date, timedelta

import duckdb
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.checks.suites import read_suite
from airflow_dq_provider.core.suggest import suggest, suggest_schema
from tests.cli.conftest import execute
from tests.servers.postgresql import connect

DAYS = [date(2024, 1, 1) + timedelta(number) for number in range(60)]
DECLARED = """
CREATE TABLE {0}parents (a INT, b INT, label VARCHAR(9) UNIQUE, PRIMARY KEY (a, b));
CREATE TABLE {0}children (x INT, y INT, FOREIGN KEY (x, y) REFERENCES {0}parents (a, b));
INSERT INTO {0}parents VALUES (1, 2, 'one'); INSERT INTO {0}children VALUES (1, 2);
"""


def test_a_schema_gives_keys_links_a_window_and_limits_that_do_not_cry_wolf(dqcheck):
    chance = random.Random(1)
    codes = [f"S{letter}" for letter in "ABCDEFGHIJKL"]
    readings = [
        f"('{code}', '{day} {hour:02}:00:00', {chance.uniform(5, 20)}, 7,"
        f" {'NULL' if chance.random() < (0.3 if day.day % 9 == 0 else 0.01) else 3})"
        for day in DAYS
        for code in codes
        for hour in (6, 12, 18)
    ]
    execute(
        f"CREATE TABLE stations (sign TEXT);"
        f"INSERT INTO stations VALUES {', '.join(f'({c!r})' for c in codes)};"
        "CREATE TABLE tenants (id INTEGER PRIMARY KEY); INSERT INTO tenants VALUES (7);"
        "CREATE TABLE readings (site TEXT, taken TIMESTAMP, temp REAL, tenant_id INT, wind INT);"
        f"INSERT INTO readings VALUES {', '.join(readings)}"
    )
    assert dqcheck("suggest", "--source", "shop.db", "--schema", "main", "-o", "suite.yml").code == 0
    assert (
        dqcheck("run", "suite.yml", "--source", "shop.db").out.splitlines()[-1].startswith("PASSED 4 tables")
    )

    [table] = read_suite("suite.yml").select("readings")
    assert table.options == {"table": "readings", "window_field": "taken"}
    found = {(check["rule"], check.get("field")): check for check in table.checks}
    assert found["unique", None]["fields"] == ["site", "taken"]
    assert found["existsIn", "site"]["ref_table"] == "stations"
    assert found["existsIn", "tenant_id"]["ref_table"] == "tenants"
    assert ("notNegative", "temp") not in found
    limits = [check for check in table.checks if "coverage" in check or "limits" in check]
    assert [check["rule"] for check in limits] == ["rowCount", "notNull"]

    def status(day):
        return evaluate("shop.db", limits, window=(day, day + timedelta(1)), **table.options).status

    assert {status(day) for day in DAYS if day.day % 9 == 0} == {"passed"}
    execute(f"DELETE FROM readings WHERE taken > '{DAYS[-1]} 07'")
    assert status(DAYS[-1]) == "warned"


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgresql"])
def test_declared_keys_are_used(engine, shop, request):
    if engine == "sqlite":
        source, schema = "shop.db", "main"
        execute(DECLARED.format("").replace("parents (a, b))", "parents)"))
    elif engine == "duckdb":
        source, schema = duckdb.connect().execute("CREATE SCHEMA keyed;" + DECLARED.format("keyed.")), "keyed"
    else:
        source, schema = request.getfixturevalue("postgres_url"), "keyed"
        with connect(source) as database:
            database.execute("CREATE SCHEMA keyed;" + DECLARED.format("keyed."))
    text, problems = suggest_schema(source, schema)
    assert problems == []
    for part in ("fields: [a, b]", "fields: [label]", "fields: [x, y]", "ref_fields: [a, b]"):
        assert f" {part}\n" in text
    assert "ref_fields: [a, b]" in suggest(source, table=f"{schema}.children")


def test_a_schema_that_is_not_there_is_refused(dqcheck):
    assert "did you mean 'main'" in dqcheck("suggest", "--source", "shop.db", "--schema", "mian").err
