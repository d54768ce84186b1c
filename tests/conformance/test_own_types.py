"""Types that only some engines have, each made in its engine's own SQL."""

from datetime import timedelta
from itertools import count
from uuid import UUID

import pytest

from tests.conformance.scenes import disagreement, errs, flags, passes, rule, summarised

ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
OTHER_ID = "b0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
_numbers = count(1)
on = pytest.mark.on


def verify(store, values, cases, *, declared=None, texts=None):
    """The table has the values as ``v``, the first of them as ``w``, and ``texts`` as ``t``."""
    rows = [
        [str(number), value, values[0], store.literal(text or "", "text")]
        for number, (value, text) in enumerate(zip(values, texts or [None] * len(values), strict=True), 1)
    ]
    name = f"own{next(_numbers)}"
    if declared:
        store.execute(
            f"CREATE TABLE {name} (id INTEGER, v {declared}, w {declared}, t TEXT)",
            f"INSERT INTO {name} VALUES ({'), ('.join(map(', '.join, rows))})",
        )
        table = name
    else:
        selects = ("SELECT {} AS id, {} AS v, {} AS w, {} AS t".format(*row) for row in rows)
        table = store.create_from(name, " UNION ALL ".join(selects))
    checks = [
        {**case.check, "ref_table": table} if "ref_filter" in case.check else case.check for case in cases
    ]
    wrong = list(filter(None, map(disagreement, cases, summarised(store.evaluate(table, checks)))))
    assert not wrong, "\n".join(wrong)


def first_two_are_equal():
    """Of four values, the third differs and the fourth is NULL."""
    return [
        flags(rule("equalToField", "v", other_field="w"), [3]),
        flags(rule("existsIn", "v", ref_filter="id = 1"), [3]),
        flags(rule("unique", "v"), [1, 2]),
        flags(rule("notNull", "v"), [4]),
        passes(rule("distinctCount", "v", value=2)),
        passes(rule("dataDiff", fields=["v"], filter="id = 1", ref_filter="id = 2")),
    ]


@on(
    {
        "postgresql duckdb": ["INTERVAL '1 day'", "INTERVAL '24 hours'", "INTERVAL '-90.5 seconds'"],
        "trino spark": ["INTERVAL '1' DAY", "INTERVAL '24' HOUR", "INTERVAL '-90.5' SECOND"],
        "bigquery": ["INTERVAL 1 DAY", "INTERVAL 24 HOUR", "INTERVAL '-90.5' SECOND"],
        "mariadb mysql": ["TIME '1 00:00:00'", "TIME '24:00:00'", "TIME '-00:01:30.5'"],
    }
)
def test_durations_have_bounds(store, spelling):
    cases = [
        flags(rule("maxValue", "v", value="23h"), [1, 2], "not less than or equal to 23h", "has value '1d'"),
        flags(rule("maxValue", "v", value=timedelta(days=1)), []),
        flags(rule("lessThan", "v", value="PT24H"), [1, 2]),
        flags(rule("minValue", "v", value="-90.5s"), []),
        flags(rule("positive", "v"), [3], record="has value '-1m 30.5s'"),
        flags(rule("between", "v", min=0, max="1d"), [3], "not between 0s and 1d (both included)"),
        flags(rule("equalTo", "v", value="23h", tolerance="1h"), [3]),
        flags(rule("expectedValues", "v", values=["24 hours"]), [3]),
        flags(rule("expectedValues", "v", values=[timedelta(seconds=-90.5)]), [1, 2]),
        flags(rule("lessThanField", "v", other_field="w"), [1, 2]),
        flags(rule("equalToField", "v", other_field="w", tolerance="1d 90.5s"), []),
        errs(rule("maxValue", "v", value=5), "give a duration"),
        errs(rule("maxValue", "id", value="5h"), "give a number"),
        errs(rule("equalToField", "v", other_field="id"), "cannot be compared"),
    ]
    verify(store, [*spelling, "NULL"], [*first_two_are_equal(), *cases])


@on({"postgresql duckdb bigquery": None})
def test_a_month_is_thirty_days(store, spelling):
    values = ["INTERVAL '1' YEAR", "INTERVAL '360' DAY", "INTERVAL '365' DAY", "NULL"]
    verify(store, values, [*first_two_are_equal(), flags(rule("maxValue", "v", value="360d"), [3])])


@on(
    {
        "postgresql duckdb mysql": "CAST('{}' AS JSON)",
        "trino bigquery": "JSON '{}'",
        "spark": "PARSE_JSON('{}')",
        "sqlite mariadb": "'{}'",
    }
)
def test_json_compares_by_what_it_says(store, spelling):
    documents = ['{"a": 2, "b": [1.50, "2.0"]}', '{"b":[1.5,"2.0"],"a":2.0}', '{"a": 2, "b": [1.5, "2"]}']
    declared = "JSON" if spelling == "'{}'" else None
    listed = flags(rule("expectedValues", "v", values=['{"b": [1.5, "2.0"], "a": 2}', "other"]), [3])
    verify(
        store, [*map(spelling.format, documents), "NULL"], [*first_two_are_equal(), listed], declared=declared
    )
    empties = [spelling.format(each) for each in ("{ }", "[]", "[0]")]
    verify(store, empties, [flags(rule("notEmpty", "v"), [1, 2])], declared=declared)


@on(
    {
        "duckdb": ["MAP {'a': 1, 'b': 2}", "MAP {'b': 2, 'a': 1}", "MAP {'a': 1}"],
        "trino": [f"MAP(ARRAY[{keys}], ARRAY[0, 0])" for keys in ("'a', 'b'", "'b', 'a'", "'a', 'c'")],
        "spark": ["MAP('a', 1, 'b', 2)", "MAP('b', 2, 'a', 1)", "MAP('a', 1)"],
        "postgresql": ["ARRAY[1.0, 2]", "ARRAY[1.00, 2]", "ARRAY[2, 1.0]"],
    }
)
def test_collections_compare_by_what_they_hold(store, spelling):
    verify(store, [*spelling, "NULL"], first_two_are_equal())


@on({"postgresql duckdb trino": None, "mariadb sqlite": "UUID"})
def test_a_uuid_has_no_case(store, spelling):
    ids = [f"'{each}'" if spelling else f"CAST('{each}' AS UUID)" for each in (ID, ID.upper(), OTHER_ID)]
    cases = [
        flags(rule("expectedValues", "v", values=[ID.upper()]), [3]),
        flags(rule("expectedValues", "v", values=[UUID(ID)]), [3]),
        flags(rule("expectedValues", "t", values=[UUID(ID)]), [4]),
        flags(rule("equalToField", "v", other_field="t"), [3]),
        flags(rule("existsIn", "t", ref_field="v", ref_filter="id = 1"), [4]),
        flags(rule("matchesPattern", "v", pattern="(?i)^a0eebc99-"), [3]),
    ]
    texts = [ID.upper(), ID, ID, "none"]
    verify(store, [*ids, "NULL"], [*first_two_are_equal(), *cases], declared=spelling, texts=texts)


@on(
    {
        "postgresql": [("BYTEA", "''", "'[]'"), ("INT[]", "'{}'", "'{NULL}'"), ("HSTORE", "''", "'a=>1'")],
        "duckdb": [
            ("BLOB", "''", "'[]'"),
            ("INT[]", "[]", "[NULL]"),
            ("MAP(INT, INT)", "MAP {}", "MAP {1: 1}"),
        ],
        "mariadb mysql": [("VARBINARY(9)", "''", "'[]'")],
        "sqlite": [("BLOB", "X''", "X'00'")],
        "trino spark": [(None, "X''", "X'00'")],
        "bigquery": [(None, "b''", "b'[]'"), (None, "ARRAY<INT64>[]", "[0]")],
    }
)
def test_empty_binaries_and_collections_are_empty(store, spelling):
    for declared, empty, full in spelling:
        if declared == "HSTORE":
            store.execute("CREATE EXTENSION IF NOT EXISTS hstore")
        verify(store, [empty, full], [flags(rule("notEmpty", "v"), [1])], declared=declared)


@on({"postgresql": "CREATE TYPE two_texts AS (a TEXT, b TEXT)"})
def test_a_composite_with_a_null_field_is_not_null(store, spelling):
    store.execute(spelling)
    values = ["ROW('x', 'y')", "ROW(NULL, 'y')", "ROW('x', NULL)", "ROW(NULL, NULL)", "NULL"]
    cases = [
        passes(rule("distinctCount", "v", value=4)),
        passes(rule("metric", "v", aggregate="count", value=4)),
        flags(rule("notNull", "v"), [5]),
        flags(rule("unique", "v"), []),
        flags(rule("existsIn", "v", ref_filter="id = 2"), [1, 3, 4]),
    ]
    verify(store, values, cases, declared="two_texts")


@on({"postgresql": "MONEY"})
def test_money_is_a_number(store, spelling):
    cases = [
        flags(rule("between", "v", min=0, max=1234.5), [2], record="has value '-0.01'"),
        flags(rule("greaterThanField", "v", other_field="id"), [2]),
        passes(rule("sum", "v", value=1234.49)),
    ]
    verify(store, ["1234.50", "-0.01", "NULL"], cases, declared=spelling)


@on({"mariadb mysql": "YEAR"})
def test_a_year_has_four_digits(store, spelling):
    cases = [
        flags(rule("expectedValues", "v", values=[24]), [1]),
        flags(rule("maxValue", "v", value=30), [1]),
    ]
    verify(store, ["2024"], cases, declared=spelling)


@on({"sqlite": "TEXT"})
def test_a_nul_does_not_end_a_text(store, spelling):
    cases = [flags(rule("maxLength", "v", value=3), [1]), flags(rule("minLength", "v", value=4), [2])]
    verify(store, ["'ä' || CHAR(0) || 'bc'", "'ä' || CHAR(0) || 'b'"], cases, declared=spelling)


@on({"bigquery": "NUMERIC '9e28'"})
def test_a_sum_may_outgrow_its_decimal(store, spelling):
    verify(store, [spelling, spelling], [passes(rule("sum", "v", value=18 * 10**28))])


@on({"sqlite": "INTEGER"})
def test_a_sum_may_outgrow_its_integer(store, spelling):
    cases = [
        passes(rule("sum", "v", value=6000 * 1700000000000002)),
        passes(rule("metric", "v", aggregate="avg", value=1700000000000002)),
    ]
    verify(store, ["1700000000000001", "1700000000000003"] * 3000, cases, declared=spelling)


@on({"duckdb": None})
def test_integers_wider_than_any_decimal(store, spelling):
    unsigned = store.create_from("unsigned", f"SELECT 1 AS id, CAST('{2**127}' AS UHUGEINT) AS v")
    cases = [
        flags(rule("minValue", "v", value=2**127), [1]),
        flags(rule("expectedValues", "v", values=[2**127 - 1, 2**128]), []),
        flags(rule("existsIn", "v", ref_table=unsigned), [1]),
    ]
    verify(store, [f"CAST('{2**127 - 1}' AS HUGEINT)"], cases)
    verify(store, [f"CAST('{2**127}' AS UHUGEINT)"], [flags(rule("minValue", "v", value=-1), [])])


@on({"sqlite": "INTEGER"})
def test_text_in_a_column_of_numbers_equals_only_itself(store, spelling):
    cases = [
        flags(rule("existsIn", "v", ref_filter="id = 1"), [2]),
        flags(rule("existsIn", "v", ref_field="t", ref_filter="id > 0"), [1]),
    ]
    verify(store, ["'A7'", "5"], cases, declared=spelling, texts=["0", "5.0"])


@on({"postgresql": "BIGINT"})
def test_the_least_integer_is_within_a_tolerance_of_its_digits(store, spelling):
    cases = [flags(rule("equalToField", "v", other_field="t", tolerance="0.75"), [2])]
    verify(store, [str(-(2**63)), "5"], cases, declared=spelling, texts=[f"{-(2**63)}.5", "6"])
