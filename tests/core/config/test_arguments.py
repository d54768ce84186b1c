"""Bad input gets one sentence that names the cause, before anything runs."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pendulum
import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.basics.spans import format_duration, read_duration
from airflow_dq_provider.core.basics.times import read_moment
from airflow_dq_provider.core.checks.building import build_check, check_names
from airflow_dq_provider.core.config.options import OptionArguments, Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import AfterDateTime, Between, FieldCheck, NotNull

AFTER = {"rule": "afterDateTime", "field": "ts", "cutoff": "2025-01-01"}
BETWEEN = {"rule": "between", "field": "v"}
FRESH = {"rule": "freshness", "field": "ts", "max_age": "1h"}


@pytest.mark.parametrize(
    "cutoff",
    [
        "",
        "None",
        "06:15",
        "01/02/2025",
        "now",
        "2025",
        "P1D",
        "2025-02-30",
        "2025-01-01+02:00",
        None,
        1.5,
        True,
    ],
)
def test_a_cutoff_that_is_no_time_is_refused_by_name(cutoff):
    with pytest.raises(
        ConfigurationError, match=f"^afterDateTime: cutoff: {cutoff!r} is not".replace("+", r"\+")
    ):
        AfterDateTime(field="ts", cutoff=cutoff)


@pytest.mark.parametrize(
    ("given", "moment"),
    [
        ("2025-12-01 06:15:00", datetime(2025, 12, 1, 6, 15, tzinfo=UTC)),
        ("2025-12-01 07:15:00.000001+01:00", datetime(2025, 12, 1, 6, 15, 0, 1, tzinfo=UTC)),
        ("20251201T061500", datetime(2025, 12, 1, 6, 15, tzinfo=UTC)),
        (20251201, date(2025, 12, 1)),
        (pendulum.datetime(2025, 12, 1, 15, 15, tz="Asia/Tokyo"), datetime(2025, 12, 1, 6, 15, tzinfo=UTC)),
        (
            datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("CET")),
            datetime(2025, 10, 26, 1, 30, tzinfo=UTC),
        ),
    ],
)
def test_cutoffs(given, moment):
    assert read_moment(given) == moment


@pytest.mark.parametrize(
    ("given", "shown"),
    [("90m", "1h 30m"), ("PT2H", "2h"), ("1d 12h", "1d 12h"), ("P1W", "7d"), ("1.5s", "1.5s"), (0, "0s")],
)
def test_durations(given, shown):
    assert format_duration(read_duration(given)) == shown


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ({**AFTER, "coverage": 99.5}, "coverage: 99.5 is not a fraction from 0 to 1"),
        ({**AFTER, "coverage": float("nan")}, "coverage: nan is not a finite number"),
        ({**AFTER, "severity": "loud"}, "severity: input should be 'fail' or 'warn', not 'loud'"),
        ({**AFTER, "filter": "1=1); DROP TABLE t; --"}, "filter: it holds a second statement"),
        ({**AFTER, "filter": "a = 1) OR (1 = 1"}, "filter: its brackets are unbalanced"),
        ({**AFTER, "filter": "a = 'open"}, "filter: it has a quote or a comment that is never closed"),
        ({**AFTER, "filter": " "}, "filter: it is empty"),
        ({**AFTER, "filter": "a = '\0'"}, "NUL"),
        ({**AFTER, "filter": "(" * 101 + "a" + ")" * 101}, "nest more than 100 deep"),
        ({**AFTER, "filter": "a OR " * 50_000 + "a"}, "the limit is 250,000"),
        ({**AFTER, "metadata": {"x": float("nan")}}, "metadata"),
        (
            {"rule": "afterDateTime", "field": "ts", "cutof": "2025-01-01"},
            "no argument 'cutof'; did you mean 'cutoff'",
        ),
        ({"rule": "afterDateTime", "field": "ts"}, "cutoff is required"),
        ({"rule": "afterDatetime"}, "no rule 'afterDatetime'; did you mean 'afterDateTime'"),
        ({"field": "ts"}, "a dict with the key 'rule'"),
        ({**BETWEEN, "min": 5, "max": 4}, r"no value can lie between min \(5\) and max \(4\)"),
        ({**BETWEEN, "min": 5, "max": 5, "inclusive_max": False}, "no value can lie between"),
        ({**BETWEEN, "min": "2025-01-01", "max": "2025-01-01"}, "no value can lie between"),
        ({**BETWEEN, "min": 5, "max": 4, "filter": "day = '{{ ds }}'"}, "no value can lie between"),
        ({**BETWEEN, "min": 5, "max": "2025-01-01"}, "both be numbers or both be times"),
        ({**FRESH, "max_age": 5}, "5 is not a duration"),
        ({**FRESH, "max_age": "P1M"}, "'P1M' is not a duration"),
        ({**FRESH, "max_age": timedelta(hours=-1)}, "is not a duration"),
        ({**FRESH, "expected_by": "0 6 30 2 *"}, "not a cron schedule"),
        ({**FRESH, "holidays": ["2025-01-01"]}, "holidays needs expected_by"),
        ({"rule": "notNull"}, "either field or fields"),
        ({"rule": "rowCount"}, "either value, or min, max or both"),
        ({"rule": "rowCount", "min": 1, "lookback": 3}, "go with change"),
        ({"rule": "metric", "field": "v", "min": 1}, "either field and aggregate, or expression"),
        ({"rule": "matchesPattern", "field": "v", "pattern": "(a"}, "not a regular expression"),
        (
            {"rule": "matchesPattern", "field": "v", "pattern": r"(a)\1"},
            "does not mean the same on every engine",
        ),
        ({"rule": "matchesPattern", "field": "v", "pattern": "[[:digit:]]"}, "POSIX"),
    ],
)
def test_a_bad_check_is_refused(check, cause):
    with pytest.raises(ConfigurationError, match=cause) as refusal:
        build_check(check)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timezone": "Europe/Berln"}, "not an IANA time zone; did you mean 'Europe/Berlin'"),
        ({"timezone": "localtime"}, "not an IANA time zone"),
        ({"timezone": "../etc/passwd"}, "not an IANA time zone"),
        ({"table": "t", "query": "SELECT 1"}, "table or query, not both"),
        ({"parameters": {"a": object()}}, "is not text, a number"),
        ({"parameters": {"a": []}}, "empty list"),
        ({"window": "1d"}, "window needs window_field"),
        ({"anomalies_path": "out.txt"}, "must end in one of"),
        ({"computed_fields": {"t": {"field": "raw", "format": "%j"}}}, "cannot use '%j'"),
        ({"computed_fields": {"t": {"field": "raw", "unit": "s", "timezone": "UTC"}}}, "already an instant"),
        ({"tabel": "t"}, "did you mean 'table'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ConfigurationError, match=cause):
        Options(**options)


def test_the_typed_keywords_are_the_options():
    assert list(OptionArguments.__annotations__) == list(Options.model_fields)


@pytest.mark.parametrize("checks", [[], "checks.yml", AFTER, [AFTER] * 10_001])
def test_checks_must_be_a_list_of_sensible_length(checks):
    with pytest.raises(ConfigurationError, match="checks"):
        evaluate("never-opened.db", checks)


def test_a_template_waits_for_rendering_but_never_reaches_the_database():
    check = Between(field="ts", min="{{ data_interval_start }}", max="2020-01-01")
    with pytest.raises(ConfigurationError, match="data_interval_start"):
        evaluate("never-opened.db", [check])


@pytest.mark.parametrize("options", [{"filter": "day = '{{ ds }}'"}, {"parameters": {"day": "{{ ds }}"}}])
def test_an_unfilled_template_does_not_filter_out_every_row(options):
    with pytest.raises(ConfigurationError, match="nothing has filled in"):
        evaluate("never-opened.db", [AFTER], **options)


def test_names_are_unique_and_survive_reordering():
    checks = [
        AFTER,
        {**AFTER, "cutoff": "{{ ds }}"},
        NotNull(fields=["a", "b"]),
        AFTER,
        {**FRESH, "name": "own"},
    ]
    names = check_names(checks)
    assert len(set(names)) == len(checks)
    assert (names[2], names[4]) == ("notNull:a,b", "own")
    assert check_names([checks[1], {**AFTER, "description": "new"}]) == [names[1], names[0]]
    with pytest.raises(ConfigurationError, match="both named 'own'"):
        check_names([checks[4], {**AFTER, "name": "own"}])


def test_a_built_in_rule_cannot_be_replaced():
    with pytest.raises(TypeError, match="built-in"):

        class Impostor(FieldCheck):
            rule = "notNull"
