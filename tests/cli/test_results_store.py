import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.conftest import ON_ORDERS, execute, write_checks
from tests.servers import free_port

FAILS = "{rule: notNegative, field: amount}"
DRIFT = "{rule: rowCount, change: percent, min: -25, max: 25}"


@pytest.fixture
def run_on(dqcheck, monkeypatch):
    monkeypatch.setenv("DQCHECK_RESULTS", "results.db")

    def run(day, *checks):
        return dqcheck("run", write_checks(*checks), *ON_ORDERS, "--now", f"2025-07-{day:02}")

    return run


def test_an_incident_from_its_opening_to_its_end(dqcheck, run_on):
    assert [run_on(day, FAILS).code for day in (1, 2)] == [1, 1]
    assert dqcheck("incidents").out.splitlines()[2].split() == (
        ["1", "FAILED", "orders", "notNegative:amount", "2025-07-01T00:00:00Z", "2"]
    )
    dqcheck("incidents", "acknowledge", "1", "--by", "ana")
    dqcheck("incidents", "assign", "1", "[red]bo\x1b[2J", "--by", "ana")
    shown = dqcheck("incidents", "mute", "1", "--until", "2d", "--reason", "a refund", "--by", "bo").out
    assert r"Assignee: [red]bo\x1b[2J" in shown
    assert "acknowledged by ana, muted until" in shown

    muted = run_on(3, FAILS)
    assert (muted.code, "bo: a refund" in muted.out) == (0, True)
    dqcheck("incidents", "unmute", "1", "--by", "bo")
    assert run_on(4, FAILS).code == 1

    execute("UPDATE orders SET amount = 1")
    assert run_on(5, FAILS).code == 0
    assert dqcheck("incidents").out == "There are no open incidents\n"
    [incident] = json.loads(dqcheck("incidents", "--all", "list", "--json").out)
    assert (incident["resolved_at"], len(incident["failures"])) == ("2025-07-05T00:00:00Z", 4)
    assert [each["action"] for each in incident["actions"]] == ["acknowledge", "assign", "mute", "unmute"]
    assert json.loads(dqcheck("incidents", "show", "1", "--json").out) == incident
    assert dqcheck("incidents", "--all", "--dag", "shop").out == "There are no incidents\n"


def test_an_accepted_level_becomes_the_baseline(dqcheck, run_on, monkeypatch):
    monkeypatch.setenv("LOGNAME", "ana")
    assert [run_on(day, DRIFT).code for day in (1, 2)] == [0, 0]
    execute("DELETE FROM orders WHERE id > 1")
    assert [run_on(day, DRIFT).code for day in (3, 4)] == [1, 1]
    accepted = json.loads(dqcheck("incidents", "accept", "1", "--reason", "a tenant left", "--json").out)
    assert (accepted["resolution"], accepted["actions"][0]["by"]) == ("accepted", "ana")
    assert run_on(5, DRIFT).code == 0
    execute("INSERT INTO orders (id) VALUES (2), (3)")
    assert run_on(6, DRIFT).code == 1


def test_each_check_file_has_its_own_past_unless_a_series_is_named(dqcheck, shop):
    Path("strict.yml").write_text("checks: [{rule: minValue, field: id, value: 2}]")
    Path("loose.yml").write_text("checks: [{rule: minValue, field: id, value: 0}]")
    for store, series, open_incidents in [("apart.db", [], 1), ("shared.db", ["--series", "orders"], 0)]:
        for name in ("strict.yml", "loose.yml"):
            dqcheck("run", name, *ON_ORDERS, "--results", store, *series)
        assert len(json.loads(dqcheck("incidents", "--results", store, "--json").out)) == open_incidents


def test_pruning_and_forgetting(dqcheck, run_on):
    for day in (1, 2, 3):
        run_on(day, FAILS)
    assert dqcheck("results", "prune", "--older-than", "30d").out == "Removed 2 runs and 0 incidents\n"
    assert "no such runs" in dqcheck("results", "forget", "--dag", "orders").err
    assert "notNegative" in dqcheck("incidents").out
    assert dqcheck("results", "forget", "--source", "orders").out == "Forgot 1 series of runs\n"
    assert dqcheck("incidents", "--all").out == "There are no incidents\n"


@pytest.mark.parametrize("place", range(3))
def test_the_store_may_be_named_before_or_after_a_command(dqcheck, place):
    dqcheck("--results", "results.db", "run", write_checks(FAILS), *ON_ORDERS)
    words = ["incidents", "list"]
    assert "notNegative" in dqcheck(*words[:place], "--results", "results.db", *words[place:]).out


def test_a_store_that_is_down_hides_no_verdict(dqcheck):
    down = ("--results", f"postgresql://ana:S3cret@127.0.0.1:{free_port()}/dq")
    outcome = dqcheck("run", write_checks(FAILS), *ON_ORDERS, *down)
    assert (outcome.code, "This run was not stored. Could not connect" in outcome.err) == (1, True)
    assert "S3cret" not in outcome.out + outcome.err
    assert dqcheck("run", write_checks(DRIFT), *ON_ORDERS, *down).code == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("incidents", "--results", "reslts.db"), "There is no results store in"),
        (("incidents", "show", "7"), "There is no incident 7"),
        (("incidents", "mute", "1", "--until", "1d"), "--reason"),
        (("incidents", "mute", "1", "--until", "monday", "--reason", "x"), "'monday' is not a time"),
        (("run", "checks.yml", *ON_ORDERS, "--html", "./results.db"), "which is the results store"),
        (("suggest", *ON_ORDERS, "-o", "results.db", "--force"), "which is the results store"),
        (("run", "checks.yml", *ON_ORDERS, "--results", "shop.db"), "a file of its own"),
    ],
)
def test_a_mistake_gets_its_cause_and_changes_no_file(dqcheck, run_on, shop, arguments, cause):
    run_on(1, FAILS)
    before = {path: path.read_bytes() for path in shop.iterdir()}
    outcome = dqcheck(*arguments)
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
    assert {path: path.read_bytes() for path in shop.iterdir()} == before


@pytest.mark.slow
def test_with_no_store_named_it_is_that_of_airflow(dqcheck, shop):
    dqcheck("run", write_checks(FAILS), *ON_ORDERS, "--results", "results.db")
    command = [sys.executable, "-m", "airflow_dq_provider.cli", "incidents", "--json"]
    unset = subprocess.run(command, capture_output=True, text=True)
    assert (unset.returncode, "Name the results store" in unset.stderr) == (2, True)
    configured = {
        "AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": "dq",
        "AIRFLOW_CONN_DQ": json.dumps({"conn_type": "sqlite", "host": str(Path("results.db").resolve())}),
    }
    found = subprocess.run(command, env=os.environ | configured, capture_output=True, text=True, check=True)
    assert [each["check_name"] for each in json.loads(found.stdout)] == ["notNegative:amount"]
