"""No argument may end in anything but a check, or one of our own errors."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import RULES
from tests.core.strategies import awkward_text

EXAMPLES = yaml.safe_load((Path(__file__).parents[3] / "scripts/rule_examples.yml").read_text())["checks"]

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.datetimes() | st.text(max_size=12)
anything = st.recursive(
    scalars | awkward_text,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def build_or_refusal(arguments):
    try:
        return build_check(arguments)
    except ConfigurationError as refusal:
        return refusal


@pytest.mark.parametrize("sound", EXAMPLES, ids=lambda example: example["rule"])
@settings(max_examples=15)
@given(data=st.data())
def test_a_sound_check_with_any_arguments_changed_is_built_or_refused(sound, data):
    rule = type(build_check(sound))
    assert rule is RULES[sound["rule"]]
    changes = data.draw(st.dictionaries(st.sampled_from(sorted(rule.model_fields)), anything, max_size=2))
    outcome = build_or_refusal({**sound, **changes})
    if isinstance(outcome, ConfigurationError):
        assert str(outcome).startswith(f"{sound['rule']}: ")
    else:
        # By repr, as NaN is not equal to itself.
        assert repr(build_check(outcome.to_dict()).to_dict()) == repr(outcome.to_dict())
