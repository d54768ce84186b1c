"""The same cases on every engine."""

import pytest

from airflow_dq_provider.core.rules import RULES, RowCheck
from tests.conformance import limit_scenes, number_scenes, table_scenes, time_scenes, value_scenes
from tests.conformance.scenes import NOW, disagreement, summarised

SCENES = [
    *time_scenes.SCENES,
    *value_scenes.SCENES,
    *table_scenes.SCENES,
    *number_scenes.SCENES,
    *limit_scenes.SCENES,
]
BUILT_IN = {name: rule for name, rule in RULES.items() if rule.__module__.startswith("airflow_dq_provider")}
# A row rule is `empty` on no rows. These have an answer all the same.
WHEN_EMPTY = {
    **dict.fromkeys(["freshness", "requiredValues", "sum", "metric", "aggregationComparison"], "failed"),
    **dict.fromkeys(["rowCount", "volumetric", "distinctCount", "dataDiff"], "failed"),
    **dict.fromkeys(["fieldCount", "expectedSchema", "failingRows"], "passed"),
}


def each_scene(scenes):
    return pytest.mark.parametrize(
        "scene",
        [pytest.param(scene, id=scene.name, marks=pytest.mark.needs(*scene.needs)) for scene in scenes],
    )


def run(store, scene, checks, **options):
    table = store.table(scene.columns, scene.rows)
    if scene.reference:
        reference = store.table(*scene.reference)
        checks = [
            {**each, "ref_table": reference} if each.get("ref_table") == "reference" else each
            for each in checks
        ]
    return summarised(store.evaluate(table, checks, **{"now": NOW, **scene.options, **options}))


@each_scene(SCENES)
def test_each_check_gives_the_expected_result(store, scene):
    results = run(store, scene, [case.check for case in scene.cases])
    wrong = list(filter(None, map(disagreement, scene.cases, results)))
    assert not wrong, "\n".join(wrong)


def test_every_rule_has_a_case_that_passes_and_one_that_fails():
    for status in ("passed", "failed"):
        assert {
            case.check["rule"] for scene in SCENES for case in scene.cases if case.status == status
        } == set(BUILT_IN)


def test_every_row_rule_meets_a_null():
    meets_null = {
        case.check["rule"]
        for scene in SCENES
        for case in scene.cases
        if case.bad is not None
        and any(None in (row if isinstance(row, tuple) else [row]) for row in scene.rows)
    }
    assert meets_null >= {name for name, rule in BUILT_IN.items() if issubclass(rule, RowCheck)}


def first_case_of_each_rule(scene):
    def is_sound(case):
        return case.status == "passed" and "on_empty" not in case.check

    earlier = {
        case.check["rule"] for each in SCENES[: SCENES.index(scene)] for case in each.cases if is_sound(case)
    }
    return {
        case.check["rule"]: case.check
        for case in scene.cases
        if is_sound(case) and case.check["rule"] not in earlier
    }


@each_scene(filter(first_case_of_each_rule, SCENES))
def test_no_rule_passes_on_no_rows(store, scene):
    checks = list(first_case_of_each_rule(scene).values())
    results = run(store, scene, checks, filter="id < 0")
    assert {each["rule"]: each["status"] for each in results} == {
        check["rule"]: WHEN_EMPTY.get(check["rule"], "empty") for check in checks
    }
