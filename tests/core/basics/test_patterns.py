import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import MatchesPattern
from tests.core.strategies import made_of, on_each_database

TEXTS = ["", "ab", "a-b", "a\nb", "ab\nc", "A1", "٢", "]", "a.b", "&", "\\", "b{2}"]
PIECES = [*"ab.^$|*+?()[]-&{", "[^", "{2}", "{,1}", "(?:", *(f"\\{each}" for each in "dWs.\\]b"), r"\x41"]
PORTABLE = [
    "a.b",
    "b$",
    r"\d",
    r"\W",
    r"a\sb",
    r"a\b",
    "[]&]",
    "^a{,1}b",
    r"(?:\x41|\\)",
    r"b\{2}",
    "[^a-b]+?",
]


def assert_finds_what_python_finds(store, checks):
    report = store.evaluate(store.table({"v": "text"}, TEXTS), checks)
    for check, result in zip(checks, report.checks, strict=True):
        missed = [text for text in TEXTS if not re.search(check.pattern, text, re.ASCII)]
        assert (result.error, result.violations) == (None, len(missed)), check.pattern


@on_each_database
def test_each_kind_of_syntax_finds_what_python_finds(request, database):
    checks = [MatchesPattern(field="v", pattern=pattern) for pattern in PORTABLE]
    assert_finds_what_python_finds(request.getfixturevalue(database), checks)


@pytest.mark.filterwarnings("ignore:Possible:FutureWarning")
@on_each_database
@settings(max_examples=12)
@given(patterns=st.lists(made_of(*PIECES, most=5), min_size=25, max_size=25))
def test_any_pattern_is_refused_or_finds_what_python_finds(request, database, patterns):
    checks = [MatchesPattern(field="v", pattern="a")]
    for pattern in patterns:
        with suppress(ConfigurationError), final_values():
            checks.append(MatchesPattern(field="v", pattern=pattern))
    assert_finds_what_python_finds(request.getfixturevalue(database), checks)
