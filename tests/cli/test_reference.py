"""The documents that describe the rules and the command line must not drift from them."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from airflow_dq_provider.core.config.options import Options
from scripts import reference
from tests.cli.conftest import DOCS

STALE = "run `python -m scripts.reference`"


@pytest.fixture(scope="module")
def validator():
    return Draft7Validator(json.loads(reference.SCHEMA.read_text()))


def test_the_committed_schema_is_current(validator):
    assert validator.schema == json.loads(reference.schema_text()), STALE
    Draft7Validator.check_schema(validator.schema)


def test_the_rule_reference_is_current():
    assert sorted(example["rule"] for example in reference.examples()) == sorted(reference.BUILT_IN)
    assert reference.PAGE.read_text() == reference.page_text(), STALE


def test_the_introduction_names_every_rule_and_explains_every_argument():
    introduction = reference.PAGE.read_text().partition(reference.MARKER)[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", introduction, re.MULTILINE))
    arguments = {name for rule in reference.BUILT_IN.values() for name in rule.model_fields}
    assert set(re.findall(r"`(\w+)`", first_cells)) == arguments
    families = " ".join(re.findall(r"^\| \[.*?\) \| (.*) \|", introduction, re.MULTILINE))
    assert set(re.findall(r"\w+", families)) == set(reference.BUILT_IN)


def test_the_schema_takes_every_example_and_a_template_for_any_argument(validator):
    templated = [
        {"rule": name, **dict.fromkeys(rule.model_fields, "{{ x }}")}
        for name, rule in reference.BUILT_IN.items()
    ]
    one_for_a_list = {"rule": "unique", "fields": "id", "tags": "keys"}
    validator.validate({"checks": [*reference.examples(), *templated, one_for_a_list]})


@pytest.mark.parametrize(
    "check",
    [
        {"rule": "notNul", "field": "a"},
        {"field": "a"},
        {"rule": "notNull", "feild": "a"},
        {"rule": "between", "field": "a", "min": 1},
        {"rule": "notNull", "field": "a", "severity": "loud"},
        {"rule": "minLength", "field": "a", "value": -1},
        {"rule": "rowCount", "min": 1, "coverage": 0.5},
    ],
)
def test_the_schema_flags_mistakes(validator, check):
    assert not validator.is_valid({"checks": [check]})


def test_every_flag_is_documented_and_every_option_has_a_flag(dqcheck):
    commands = [
        "run",
        "explain",
        "suggest",
        "schema",
        "incidents",
        "incidents mute",
        "results prune",
        "results forget",
    ]
    usage = "".join(dqcheck(*command.split(), "--help").out for command in commands)
    flags = set(re.findall(r"^  (?:-o FILE, |-o, )?(--[a-z-]+)", usage, re.MULTILINE))
    assert flags == set(re.findall(r"`(--[a-z-]+)", (DOCS / "command-line.md").read_text()))
    singular = {"parameters": "param", "computed_fields": "computed_field", "file_options": "file_option"}
    assert flags >= {f"--{singular.get(name, name).replace('_', '-')}" for name in Options.model_fields}
