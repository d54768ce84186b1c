"""A check keeps its name, and so its past, through every edit that leaves what it measures alone."""

import itertools
import json
import sqlite3
from pathlib import Path

import pytest

from airflow_dq_provider.core import evaluate

DRIFT = {"rule": "rowCount", "change": "percent", "min": -10}
LOOSE_DRIFT = {**DRIFT, "min": -50, "severity": "warn"}
FLOOR = {"rule": "rowCount", "min": 1}
EU, US = ({**DRIFT, "filter": f"region = '{region}'"} for region in ("eu", "us"))


class Runs:
    """Daily runs on a table with so many rows in each region. Each is given all the earlier ones."""

    def __init__(self, history=()):
        self.history = list(history)

    def __call__(self, checks, eu=100, us=0, **arguments):
        database = sqlite3.connect(":memory:")
        database.execute("CREATE TABLE orders (region TEXT)")
        database.executemany("INSERT INTO orders VALUES (?)", [("eu",)] * eu + [("us",)] * us)
        database.commit()
        now = f"2026-01-{len(self.history) + 1:02}"
        report = evaluate(database, checks, table="orders", now=now, history=self.history, **arguments)
        self.history.append(json.loads(json.dumps(report.to_dict())))
        return report.checks


@pytest.mark.parametrize(
    "edited",
    [DRIFT, {**DRIFT, "severity": "warn"}, {**DRIFT, "min": -20}, {**DRIFT, "max": 5, "lookback": 3}],
)
@pytest.mark.parametrize("neighbours", [[], [FLOOR], [FLOOR, EU], [{**FLOOR, "min": 0}, FLOOR]])
def test_neighbours_and_thresholds_change_neither_name_nor_past(edited, neighbours):
    run = Runs()
    run([DRIFT])
    for checks in ([*neighbours, edited], [edited, *neighbours], [DRIFT]):
        result = run(checks, eu=1)[checks.index(edited if edited in checks else DRIFT)]
        assert (result.name, result.baseline, result.is_anomalous) == ("rowCount", 100, True)


def test_checks_that_differ_only_in_threshold_stay_apart():
    run = Runs()
    strict, loose = (result.name for result in run([DRIFT, LOOSE_DRIFT]))
    assert strict != loose
    edited = run([{**LOOSE_DRIFT, "min": -60}, {**DRIFT, "min": -5}])
    assert [result.name for result in edited] == [loose, strict]
    assert [result.name for result in run([LOOSE_DRIFT])] == [loose]


def test_a_new_check_does_not_take_the_past_of_one_that_measured_something_else():
    run = Runs()
    run([EU, FLOOR], us=5)
    assert [result.baseline for result in run([US, FLOOR], us=5)] == [None, None]
    assert [result.baseline for result in run([EU, US], us=5)] == [100, 5]


def test_the_only_check_of_its_kind_may_have_another_filter_in_each_run():
    run = Runs()
    run([{**DRIFT, "filter": "1 = 1"}])
    assert run([{**DRIFT, "filter": "2 = 2"}], eu=1)[0].status == "failed"


def test_a_templated_check_is_known_by_its_template():
    run = Runs()
    written = [{**check, "filter": check["filter"] + " AND {{ n }} > 0"} for check in (EU, US)]
    for day, order in enumerate(([0, 1], [1, 0]), 1):
        as_written = [written[index] for index in order]
        filled = [{**check, "filter": check["filter"].replace("{{ n }}", str(day))} for check in as_written]
        results = run(filled, us=5, as_written=as_written)
    assert [result.baseline for result in results] == [5, 100]


def test_a_check_that_loses_its_own_name_does_not_keep_it():
    run = Runs()
    run([{**DRIFT, "name": "volume"}])
    assert run([DRIFT])[0].name == "rowCount"


@pytest.mark.parametrize("edit", [{}, {"min": -20}, {"severity": "warn"}])
@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_summaries_of_the_first_release_are_the_past_of_edited_checks(edit, order):
    """They hold DRIFT alone, then twice FLOOR, DRIFT, EU and US, on 100 rows in the EU and 5 in the US."""
    stored = json.loads(Path(__file__).with_name("history_v1.json").read_text())
    checks = [{**check, **edit} for check in (DRIFT, EU, US)]
    results = Runs(stored)([FLOOR, *(checks[index] for index in order)], eu=1)[1:]
    assert [result.baseline for result in results] == [(105, 100, 5)[index] for index in order]
    assert [result.name for result in results] == [stored[-1]["checks"][1 + index]["name"] for index in order]


def test_a_lone_check_of_the_first_release_is_found_among_new_neighbours():
    stored = json.loads(Path(__file__).with_name("history_v1.json").read_text())[:1]
    results = Runs(stored)([FLOOR, EU, DRIFT], eu=1)
    assert [result.baseline for result in results] == [None, None, 105]
