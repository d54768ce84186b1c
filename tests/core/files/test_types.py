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
    assert "order of day, month and year is ambiguous" in error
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


@pytest.mark.parametrize("others", [0, PAST_THE_SAMPLE])
def test_a_mixture_of_orders_is_ambiguous(write, others):
    path = write(column(*["25/04/2025"] * others, "25/04/2025", "04/25/2025", "01/05/2025"))
    assert "ambiguous" in check(path, **AFTER)["error"]
    assert bad_rows(check(path, **AFTER, options={"file_options": {"day_first": True}})) == [others + 2]


@pytest.mark.parametrize("american", [["04/25/2025", "05/03/2025"], ["05/03/2025"]])
def test_each_file_must_show_its_own_order(write, tmp_path, american):
    write(ending_in("25/04/2025"), "uk.csv")
    write(column(*american), "us.csv")
    assert "'date_format'" in check(tmp_path, **AFTER)["error"]


def test_a_short_year_may_come_first(write):
    path = write(column("25/04/03", "25/04/28", "25/05/01"))
    assert "'date_format'" in check(path, **AFTER)["error"]
    assert values_of(path, date_format="%y/%m/%d") == ["2025-04-03", "2025-04-28", "2025-05-01"]


@pytest.mark.parametrize("options", [{}, {"date_format": "%d/%m/%y"}, {"day_first": True}])
def test_a_short_year_far_ahead_needs_its_century(write, options):
    path = write(column(*["25/04/99"] * PAST_THE_SAMPLE, "25/04/65"))
    assert "'last_year'" in check(path, **AFTER, options={"file_options": options})["error"]
    path = write(column("25/04/65", "25/04/99", "25/04/25"))
    assert values_of(path, **options, last_year=2025) == ["1965-04-25", "1999-04-25", "2025-04-25"]


@pytest.mark.parametrize("reverse", [False, True])
def test_placeholders_before_the_dates_are_the_only_violations(write, reverse):
    values = ["tbd"] * 400 + ["25/04/2025"] * 5000
    assert check(write(column(*values[:: -1 if reverse else 1])), **AFTER)["violations"] == 400


@pytest.mark.parametrize(
    ("value", "format"),
    [
        ("2025-04-25 10:00:00 CEST", "%Y-%m-%d %H:%M:%S CEST"),
        ("25-APR-25 10.00.00.000000 AM", "%d-%b-%y %I.%M.%S.%f %p"),
        ("Fri Apr 25 10:00:00 UTC 2025", "%b %d %H:%M:%S UTC %Y"),
    ],
)
def test_a_column_of_no_known_spelling_names_the_option(write, value, format):
    path = write(column(value, value))
    assert "'date_format'" in check(path, **AFTER)["error"]
    assert check(path, "isType", "v", type="timestamp")["violations"] == 2
    assert values_of(path, date_format=format) == ["2025-04-25T10:00:00Z"] * 2
    wrong = {"file_options": {"date_format": {"v": "%Y%m%d"}}}
    assert "'date_format'" in check(path, **AFTER, options=wrong)["error"]


def test_a_column_with_no_number_says_so(write):
    path = write(column("12%", "7%"))
    assert "computed_fields" in check(path, "notNegative", "v")["error"]
    options = {"computed_fields": {"share": "RTRIM(v, '%')"}}
    assert bad_rows(check(path, "maxValue", "share", value=10, options=options)) == [1]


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
        ("1.5e0", "1234567890123456789", "1234567890123456788"),
    ],
)
def test_a_number_past_the_sample_is_exact(write, usual, last, bound):
    path = write(ending_in(usual, last))
    assert bad_rows(check(path, "maxValue", "v", value=bound)) == [LAST]
    assert bad_rows(check(path, "minValue", "v", value=0)) == []


@pytest.mark.parametrize("usual", ["1", "1.25", "1e-3"])
def test_what_is_no_number_is_a_violation_shown_as_stored(write, usual):
    strays = ["0x10", "1_0", "1_0.50", "12 kg", "NaN", "1.2.3", "-"]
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


def test_a_column_with_no_values_is_of_any_type(write):
    for type in ("number", "text", "timestamp"):
        assert (
            check(write("id,gust\n1,\n"), "expectedSchema", columns={"id": None, "gust": type})["error"]
            is None
        )
        assert (
            check(write(ending_in("")), "expectedSchema", columns={"id": None, "v": type})["status"]
            == "passed"
        )


def test_the_schema_is_that_of_all_rows(write):
    result = check(write(ending_in("1", "A7")), "expectedSchema", columns={"id": "integer", "v": "integer"})
    assert "'v' is VARCHAR" in result["shape_anomaly"]["message"]


@pytest.mark.parametrize("reverse", [False, True])
def test_codes_after_numbers_stay_in_a_filter(write, reverse):
    rows = [f"{n},1\n" for n in range(1, 301)] + [f"A{n},-1\n" for n in range(700)]
    path = write("sku,price\n" + "".join(rows[:: -1 if reverse else 1]))
    assert check(path, "notNegative", "price", filter="sku IS NOT NULL")["violations"] == 700
    assert check(path, "notNegative", "price", options={"filter": "sku IS NOT NULL"})["violations"] == 700


def test_a_code_among_numbers_is_found(write):
    path, _ = (write(column("101", "102", "A7"), name) for name in ("a.csv", "b.csv"))
    assert bad_rows(check(path, "existsIn", "v", ref_table="b.csv")) == []
    assert bad_rows(check(path, "expectedValues", "v", values=["A7"])) == [1, 2]


@pytest.mark.parametrize("codes", [("12E3", "12000"), ("1.1", "1.10"), ("true", "TRUE")])
def test_texts_of_one_value_are_different_keys(write, codes):
    path = write(column(*codes))
    write(column(codes[0]), "known.csv")
    assert bad_rows(check(path, "unique", "v")) == []
    assert bad_rows(check(path, "existsIn", "v", ref_table="known.csv")) == [2]


def test_an_expected_text_is_compared_as_text(write):
    path = write(column("1.1", "1.10"))
    assert bad_rows(check(path, "expectedValues", "v", values=["1.10"])) == [1]
    assert bad_rows(check(path, "expectedValues", "v", values=[1.1])) == []


def test_a_declared_type_makes_keys_of_the_values(write):
    options = {"file_options": {"types": {"v": "number"}}}
    assert bad_rows(check(write(column("1.1", "1.10")), "unique", "v", options=options)) == [1, 2]


def test_integers_that_pandas_wrote_as_floats_are_found(write):
    write(column("5", "6"), "known.csv")
    assert bad_rows(check(write(column("5.0", "", "7.0")), "existsIn", "v", ref_table="known.csv")) == [3]


@pytest.mark.parametrize("content", ["v,ip\n1.250,192.168.100.200\n", "v\n1.250\n192.168.100.200\n"])
def test_an_address_does_not_make_points_part_thousands(write, content):
    assert (
        check(write(content), "metric", "v", aggregate="sum", min=0, filter="v::TEXT < '19'")["observed"]
        == 1.25
    )


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_one_decimal_comma_does_not_make_points_part_thousands(write, delimiter):
    path = write(column("1.125", "2.375", "2,5", delimiter=delimiter))
    assert "'decimal'" in check(path, "maxValue", "v", value=10)["error"]


def test_a_json_number_is_not_read_by_the_strings_beside_it(write):
    path = write('{"v": 2.375}\n{"v": "40,42"}\n', "a.jsonl")
    assert check(path, "metric", "v", aggregate="sum", min=0)["observed"] == 42.795


def test_json_strings_are_text_until_a_rule_asks(write):
    path = write('{"a": "25.04.2025", "b": "2025-04-24", "c": "NA", "d": "5"}\n', "a.jsonl")
    assert check(path, "expectedSchema", columns=dict.fromkeys("abcd", "text"))["status"] == "passed"
    assert bad_rows(check(path, "notNull", "c")) == []
    assert bad_rows(check(path, "beforeDateTime", "a", cutoff="2025-04-25")) == [1]
    assert bad_rows(check(path, "greaterThanField", "a", other_field="b")) == []
    assert bad_rows(check(path, "maxValue", "d", value=4, filter="b > '2025-01-01'")) == [1]
    assert "'types'" in check(path, "notNull", "c", filter="a > '2025-01-01'")["error"]


@pytest.mark.parametrize("before", [1, PAST_THE_SAMPLE])
def test_na_in_text_is_ambiguous_where_numbers_use_it(write, before):
    path = write("tail,delay\n" + "N14228,5\n" * before + "NA,NA\n")
    assert "'null_values'" in check(path, "notNull", "tail")["error"]
    assert check(path, "notNull", "delay", options={"source_columns": "*"})["violations"] == 1
    for given, violations in [({"null_values": ["NA"]}, 1), ({"types": {"tail": "text"}}, 0)]:
        assert check(path, "notNull", "tail", options={"file_options": given})["violations"] == violations


@pytest.mark.parametrize("usual", ["1.25", "1_0.50"])
def test_digits_with_an_underscore_are_no_number(write, usual):
    result = check(write(ending_in(usual, "1_0.50")), "isType", "v", type="number")
    assert result["violations"] == (1 if usual == "1.25" else LAST)


def test_a_filter_leaves_out_a_row_of_totals(write):
    path = write("id,amount\n1,5\n2,6\nTotal,11\n")
    result = check(path, "maxValue", "amount", value=10, options={"filter": "id <> 'Total' AND amount > 0"})
    assert (result["status"], result["evaluated"]) == ("passed", 2)


@pytest.mark.parametrize(
    ("values", "filter", "type"),
    [
        (["10", "9", "tbd"], "v > '9'", "number"),
        (["25/04/2025", "25/03/2025", "tbd"], "v >= '2025-04-01'", "date"),
    ],
)
def test_sql_does_not_order_numbers_or_times_as_text(write, values, filter, type):
    path = write(column(*values))
    assert "'types'" in check(path, "notNull", "id", filter=filter)["error"]
    options = {"file_options": {"types": {"v": type}}}
    assert check(path, "notNull", "id", filter=filter, options=options)["evaluated"] == 1


def test_a_date_that_does_not_exist_stays_in_a_filter(write):
    path = write(ending_in("2025-04-25", "2025-02-30", "2025-01-01"))
    assert bad_rows(check(path, **AFTER, filter="v IS NOT NULL")) == [LAST, LAST + 1]


def test_codes_of_one_value_are_different_groups(write):
    result = check(write(column("1.1", "1.10")), "rowCount", min=2, group_by="v")
    assert sorted(group["key"]["v"] for group in result["groups"]["worst"]) == ["1.1", "1.10"]


@pytest.mark.parametrize("copies", [1, PAST_THE_SAMPLE])
def test_an_expression_on_whole_rows_sees_every_column(write, copies):
    path = write("id,v\n" + "1,a\n1,b\n2,b\n" * copies, "orders.csv")
    assert check(path, "metric", expression="COUNT(DISTINCT orders)", min=0)["observed"] == 3


def test_a_column_of_decimal_commas_settles_the_thousands_of_a_large_file(write):
    path = write("n;price\n" + "1.234;2,50\n" * PAST_THE_SAMPLE)
    assert bad_rows(check(path, "minValue", "n", value=1234)) == []


@pytest.mark.parametrize("filter", ["v = 'NA'", "V IN :regions"])
def test_a_filter_does_not_silently_miss_a_column_that_is_all_na(write, filter):
    def result(*values, **file_options):
        options = {"parameters": {"regions": ["NA"]} if ":" in filter else {}, "file_options": file_options}
        return check(write(column(*values)), "notNull", "id", filter=filter, options=options)

    assert "{'types': {'v': 'text'}}" in result("NA", "NA")["error"]
    assert result("NA", "NA", types={"v": "text"})["evaluated"] == 2
    assert result(*["NA"] * PAST_THE_SAMPLE, "EU")["evaluated"] == PAST_THE_SAMPLE
