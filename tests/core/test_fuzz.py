"""No input may escape its literal, or end in anything but one of our own errors."""

import re
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.basics.times import format_duration, is_iso, read_duration, read_moment
from airflow_dq_provider.core.checks.building import build_check
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import RULES, ExpectedValues, MatchesPattern, NotNull


def made_of(*pieces, most=8):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


HOSTILE = (
    "'",
    '"',
    "\\",
    "`",
    ";",
    "(",
    ")",
    "--",
    "/*",
    "*/",
    "\n",
    "\r",
    "%",
    ":p",
    "$$",
    "{0}",
    "é",
    " ",
    "#",
)
hostile_text = made_of(*HOSTILE, "a", " OR 1=1")
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=12)
    | hostile_text
    | st.datetimes(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.fixture(params=["sqlite", "duck", "postgres"], scope="module")
def engine(request):
    return request.getfixturevalue(request.param)


@settings(max_examples=300)
@given(data=st.data(), rule=st.sampled_from(sorted(RULES)))
def test_any_arguments_build_a_check_or_are_refused(data, rule):
    names = st.sampled_from(sorted(RULES[rule].model_fields))
    with suppress(ConfigurationError):
        check = build_check(
            {"rule": rule, "field": "v", **data.draw(st.dictionaries(names, anything, max_size=3))}
        )
        assert build_check(check.to_dict()).rule == rule


@given(
    made_of("2025", "0001", "9999", "-", "01", "31", "T", " ", ":", "23", "59", ".", "Z", "+", "٢", most=14)
)
def test_cutoffs_are_read_or_refused(text):
    with suppress(ValueError):
        moment = read_moment(text)
        assert read_moment(moment.isoformat()) == moment


@given(made_of("P", "T", "1", "999999999999", ".", "5", "d", "D", "H", "h", "m", "M", "s", "W", " ", "-"))
def test_durations_are_read_or_refused(text):
    try:
        duration = read_duration(text)
    except ValueError:
        return
    assert read_duration(format_duration(duration)) == duration


@given(
    year=st.integers(0, 9999) | st.sampled_from([1900, 2000, 2024]),
    month=st.integers(0, 13),
    day=st.integers(27, 32),
)
def test_the_iso_pattern_admits_real_dates_only(year, month, day):
    text = f"{year:04}-{month:02}-{day:02}"
    try:
        real = bool(datetime.fromisoformat(text))
    except ValueError:
        real = False
    assert bool(is_iso(text)) == real


@given(
    moment=st.datetimes(datetime(1969, 1, 1), datetime(2068, 1, 1)),
    format=st.sampled_from(["%d.%m.%y %H:%M:%S.%f", "%B %d, %Y %I:%M%p", "%Y%m%d", "(%d|%b) %Y %%"]),
)
def test_formats_read_as_strptime_does(moment, format):
    text, steps = moment.strftime(format), TimeFormat(format)
    iso = text.upper()
    for pattern, replacement in steps.rewrites:
        iso = re.sub(pattern, replacement, iso)
    for word, digits in steps.words.items():
        iso = iso.replace(word, digits)
    assert datetime.fromisoformat(iso) == datetime.strptime(text, format)


@settings(max_examples=25)
@given(text=hostile_text)
def test_values_and_names_stay_text(engine, text):
    table = engine.table({text + "x": "text"}, [text, text + "'", "other"])
    checks = [
        ExpectedValues(field=text + "x", values=[text]),
        NotNull(field="id", filter=":p = :p AND id = 1"),
    ]
    first, second = engine.evaluate(table, checks, parameters={"p": text}).checks
    assert [record["row"][text + "x"] for record in first.record_anomalies] == [text + "'", "other"]
    assert second.evaluated == 1


@settings(max_examples=60)
@given(middle=made_of(*HOSTILE, "E'", "[", "]", " OR 1=1 ", "'a'", most=6), end=made_of(*HOSTILE, most=2))
def test_a_filter_cannot_reach_outside_its_brackets(engine, middle, end):
    table = engine.table({}, [(), ()])
    with suppress(ConfigurationError):
        check = NotNull(field="id", filter=f"1=1 {middle}) OR (1=1 {end}")
        [result] = engine.evaluate(table, [check], filter="id = 1").checks
        assert result.evaluated in (None, 0, 1)


TEXTS = ["", "ab", "a-b", "a\nb", "A1", "]", "a.b", "&", "\\", "b{2}"]


@pytest.mark.filterwarnings("ignore:Possible:FutureWarning")
@settings(max_examples=12)
@given(
    st.lists(
        made_of(
            *[
                r"a",
                r"b",
                r".",
                r"^",
                r"$",
                r"|",
                r"*",
                r"+",
                r"?",
                r"(",
                r")",
                r"[",
                r"]",
                r"[^",
                r"-",
                r"&",
                r"\d",
                r"\W",
                r"\s",
                r"\.",
                r"\\",
                r"\]",
                r"\b",
                r"{2}",
                r"{,1}",
                r"{",
                r"(?:",
                r"\x41",
            ],
            most=5,
        ),
        min_size=25,
        max_size=25,
    )
)
def test_a_pattern_finds_what_python_finds(engine, patterns):
    checks = []
    for pattern in ["a", *patterns]:
        with suppress(ConfigurationError), final_values():
            checks.append(MatchesPattern(field="v", pattern=pattern))
    for check, result in zip(
        checks, engine.evaluate(engine.table({"v": "text"}, TEXTS), checks).checks, strict=True
    ):
        if result.status != "error":
            missed = [text for text in TEXTS if not re.search(check.pattern, text, re.ASCII)]
            assert result.violations == len(missed), check.pattern
