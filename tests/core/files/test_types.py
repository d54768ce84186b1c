"""Types are inferred, but no value is changed to fit one, wherever in the file it is."""

import pytest

from airflow_dq_provider.core import evaluate, explain
from tests.core.files.reading import PAST_THE_SAMPLE, bad_rows, check, column, ending_in, rows_of

LAST = PAST_THE_SAMPLE + 1
AFTER = {"rule": "afterDateTime", "field": "v", "cutoff": "2025-04-04"}


def values_of(path, **options):
    return [row["v"] for row in rows_of(path, **options)]


def test_a_bad_date_deep_in_the_file_is_one_violation(write):
    path = write(column(*["2025-04-25"] * 30_000, "tbd"))
    result = check(path, "between", "v", min="2025-01-01", max="2026-01-01")
    assert (result["evaluated"], result["violations"]) == (30_001, 1)
    [record] = result["record_anomalies"]
    assert (record["row"], record["location"]) == ({"v": "tbd"}, {"file": path, "row": 30_001})


def test_ambiguous_dates_say_how_to_give_the_format(write):
    path = write(column("03/04/2025", "05/04/2025"))
    error = check(path, **AFTER)["error"]
    assert "day and month are ambiguous" in error
    assert "file_options={'date_format': '%d/%m/%Y'}" in error
    for given, rows in [({"date_format": "%d/%m/%Y"}, [1]), ({"day_first": True}, [1])]:
        assert bad_rows(check(path, **AFTER, options={"file_options": given})) == rows
    assert values_of(path, day_first=False) == ["2025-03-04", "2025-05-04"]


def test_one_date_settles_the_order(write):
    path = write(column("03/04/2025", "05/04/2025", "25/04/2025"))
    assert values_of(path) == ["2025-04-03", "2025-04-05", "2025-04-25"]


def test_only_what_interprets_an_ambiguous_column_is_refused(write):
    checks = [
        {"rule": "notNull", "field": "v"},
        {"rule": "maxValue", "field": "id", "value": 1},
        {"rule": "notNull", "field": "id", "filter": "v > '2025-01-01'"},
        {"rule": "isType", "field": "v", "type": "date"},
    ]
    report = evaluate(write(column("03/04/2025", "05/04/2025")), checks, source_columns="*")
    assert [each.status for each in report.checks] == ["passed", "failed", "error", "error"]
    assert report.checks[1].record_anomalies[0]["row"]["v"] == "05/04/2025"


@pytest.mark.parametrize(("last", "violations"), [("25/04/2025", 0), ("04/25/2025", PAST_THE_SAMPLE)])
def test_a_date_past_the_sample_settles_the_order(write, last, violations):
    path = write(ending_in("01/05/2025", last))
    assert check(path, **AFTER)["violations"] == violations
    assert explain(path, iter([AFTER]))


def test_a_large_file_may_stay_ambiguous(write):
    assert "ambiguous" in check(write(ending_in("01/05/2025", "99/05/2025")), **AFTER)["error"]


def test_one_slip_in_the_sample_does_not_decide_for_the_file(write):
    path = write(column("04/25/2025", *["01/05/2025"] * PAST_THE_SAMPLE, *["25/04/2025"] * 20))
    assert bad_rows(check(path, **AFTER)) == [1]


def test_a_mixture_of_orders_is_ambiguous(write):
    assert "ambiguous" in check(write(column("25/04/2025", "04/25/2025", "01/05/2025")), **AFTER)["error"]


@pytest.mark.parametrize(
    ("spelling", "shown"),
    [
        ("25.04.2025 10:00", "2025-04-25T08:00:00Z"),
        ("Apr 25, 2025", "2025-04-24T22:00:00Z"),
        ("Friday, 25th April 2025 at 1:05 pm", "2025-04-25T11:05:00Z"),
        ("25-APR-25", "2025-04-24T22:00:00Z"),
        ("4/25/25 12:30 AM", "2025-04-24T22:30:00Z"),
        ("2025/4/25 10:00:00.1234567", "2025-04-25T08:00:00.123456Z"),
        ("Fri, 25 Apr 2025 10:00:00 GMT", "2025-04-25T10:00:00Z"),
        ("2025-04-25T10:00:00+0530", "2025-04-25T04:30:00Z"),
        ("2025-04-25 10:00+02", "2025-04-25T08:00:00Z"),
        ("2025-10-26 02:30:00", "2025-10-26T00:30:00Z"),
        *((each, each) for each in ["epoch", "infinity", "2025-02-30 00:00:00", "2025-04-25 10:00:00 EST"]),
    ],
)
@pytest.mark.parametrize("before", [2, PAST_THE_SAMPLE])
def test_spellings_of_time(write, spelling, shown, before):
    path = write(column(*["2020-01-01 00:00:00"] * before, spelling))
    result = check(path, "beforeDateTime", "v", cutoff="2021-01-01", options={"timezone": "Europe/Berlin"})
    assert [record["row"]["v"] for record in result["record_anomalies"]] == [shown]


def test_a_time_of_day_past_a_sample_of_dates_is_kept(write):
    path = write(ending_in("2025-04-25", "2025-04-25 10:00"))
    assert bad_rows(check(path, "beforeDateTime", "v", cutoff="2025-04-25T09:00Z")) == [LAST]


def test_filters_read_mixed_times_as_checks_do(write):
    path = write(column("2025-10-26 02:30:00", "2025-10-26T01:30:00Z"))
    options = {"timezone": "Europe/Berlin", "filter": "v < TIMESTAMPTZ '2025-10-26 01:00:00+00'"}
    assert bad_rows(check(path, "maxValue", "id", value=0, options=options)) == [1]


@pytest.mark.parametrize(
    ("usual", "last", "bound"),
    [
        ("1", "1.4", "1"),
        ("1", "9007199254740993", "9007199254740992"),
        ("1", "123456789012345678901234567891", "123456789012345678901234567890"),
        ("1", "1e3", "999"),
        ("1", "1,234.5", "1234"),
        ("1.25", "1.2500001", "1.25"),
        ("0.1234567890123", "0.20000000000000000001", "0.2"),
        ("1.25", "1e40", "1e20"),
    ],
)
def test_a_number_past_the_sample_is_exact(write, usual, last, bound):
    path = write(ending_in(usual, last))
    assert bad_rows(check(path, "maxValue", "v", value=bound)) == [LAST]
    assert bad_rows(check(path, "minValue", "v", value=0)) == []


@pytest.mark.parametrize("usual", ["1", "1.25", "1e-3"])
def test_what_is_no_number_is_a_violation_shown_as_stored(write, usual):
    strays = ["0x10", "1_0", "12 kg", "NaN", "1.2.3", "-"]
    result = check(write(ending_in(usual, *strays, "n/a", " NULL ")), "notNegative", "v")
    assert [record["row"]["v"] for record in result["record_anomalies"]] == strays


def test_spellings_of_numbers(write):
    spellings = ["1,234.50", "$1,234.50", "1 234.5 €", "+1234.5", "(1,234.50)", "\u22121234.5", "1234.5-"]
    assert values_of(write(column(*spellings))) == [1234.5] * 4 + [-1234.5] * 3


@pytest.mark.parametrize(("delimiter", "spelling"), [(";", "1.234"), (";", "1,234"), (",", "1,234")])
def test_an_ambiguous_mark_says_how_to_give_it(write, delimiter, spelling):
    path = write(column(spelling, "5", delimiter=delimiter))
    assert "file_options={'decimal': ','}" in check(path, "notNegative", "v")["error"]
    both = {values_of(path, decimal=mark)[0] for mark in ".,"}
    assert both == {1.234, 1234}


def test_another_column_settles_the_mark(write):
    assert rows_of(write("n;price\n1.234;2,50\n")) == [{"n": 1234, "price": 2.5}]


def test_a_mark_past_a_sample_of_integers_is_not_guessed(write):
    path = write(column(*["5"] * PAST_THE_SAMPLE, "1.234", delimiter=";"))
    assert "ambiguous" in check(path, "notNegative", "v")["error"]


@pytest.mark.parametrize("place", [0, PAST_THE_SAMPLE])
def test_a_stray_mark_does_not_change_how_the_column_is_read(write, place):
    values = ["1.25"] * PAST_THE_SAMPLE
    values.insert(place, "1,5")
    assert bad_rows(check(write(column(*values)), "between", "v", min=1, max=2)) == [place + 1]


def test_leading_zeros_make_text(write):
    assert values_of(write(column("007", "7"))) == ["007", "7"]
    assert check(write(ending_in("7", "007")), "distinctCount", "v", value=2)["observed"] == 2


def test_versions_are_no_dates(write):
    assert values_of(write(column("1.2.10", "1.13.11"))) == ["1.2.10", "1.13.11"]


def test_text_rules_see_the_text_as_stored(write):
    assert bad_rows(check(write(column("1.50", "1.5")), "matchesPattern", "v", pattern=r"\.\d\d$")) == [2]


def test_a_column_that_is_empty_in_the_sample(write):
    path = write(ending_in("", "25.04.2025", "NA"))
    assert bad_rows(check(path, "beforeDateTime", "v", cutoff="2025-01-01")) == [LAST]
    assert check(path, "notNull", "id", filter="v > DATE '2025-01-01'")["evaluated"] == 1
    assert check(path, "notNull", "v")["violations"] == LAST
    assert check(path, "expectedSchema", columns={"id": "integer", "v": "date"})["status"] == "passed"


def test_na_is_a_value_in_text_that_starts_past_the_sample(write):
    assert check(write(ending_in("NA", "EU")), "notNull", "v")["violations"] == 0


def test_a_column_with_no_values_compares_with_anything(write):
    result = check(write("a,b\n2025-01-01,\n"), "satisfiesExpression", expression="b > a")
    assert result["status"] == "passed"
