"""No value, name or filter may reach outside its quotes or brackets."""

from contextlib import suppress

from hypothesis import example, given, settings

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import ExpectedValues, NotNull
from tests.core.strategies import SQL_SYMBOLS, awkward_text, made_of, on_each_database


def rows_seen(store, condition):
    """How many of three rows a check with this filter looks at, in a run that is confined to the first."""
    table = store.table({}, [(), (), ()])
    [result] = store.evaluate(table, [NotNull(field="id", filter=condition)], filter="id = 1").checks
    return result.evaluated


@on_each_database
@settings(max_examples=25)
@given(text=awkward_text)
def test_values_and_names_stay_text(request, database, text):
    store = request.getfixturevalue(database)
    table = store.table({text + "x": "text"}, [text, text + "'", "other"])
    checks = [
        ExpectedValues(field=text + "x", values=[text]),
        NotNull(field="id", filter=":p = :p AND id = 1"),
    ]
    first, second = store.evaluate(table, checks, parameters={"p": text}).checks
    assert [record["row"][text + "x"] for record in first.record_anomalies] == [text + "'", "other"]
    assert second.evaluated == 1


@on_each_database
@settings(max_examples=20)
@given(text=awkward_text)
@example(text=") OR (1=1")
def test_a_filter_may_hold_anything_in_a_literal_or_a_comment(request, database, text):
    literal, remark = text.replace("'", "''"), " ".join(text.split())
    assert rows_seen(request.getfixturevalue(database), f"id = 2 OR '{literal}' <> '' -- {remark}") == 1


@on_each_database
@settings(max_examples=40)
@given(
    before=made_of(*SQL_SYMBOLS, "E'", "[", "]", " OR 1=1 ", "'a'", most=6),
    after=made_of(*SQL_SYMBOLS, most=2),
)
@example(before="", after="")
@example(before="/* ( */", after="/* ) */")
@example(before="-- (\n", after="-- )")
@example(before="AND '(' <> ''", after="AND ')' <> ''")
def test_a_filter_cannot_reach_outside_its_brackets(request, database, before, after):
    with suppress(ConfigurationError):
        assert rows_seen(request.getfixturevalue(database), f"1=1 {before}) OR (1=1 {after}") in (None, 0, 1)
