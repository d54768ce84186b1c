"""Fields inside the structs and JSON of files and frames."""

import pandas
import polars
import pyarrow
import pytest

from airflow_dq_provider.core import evaluate
from tests.core.files.reading import check

BUYERS = [
    {"card": "4111111111111112", "address": {"zip": "01067"}},
    {"card": None, "address": {"zip": None}},
    None,
]


def test_files(save):
    path = save("a", "SELECT 1 AS id, TO_JSON(UNNEST([{'a': {'v': 1}}, {'a': {'v': -1}}, NULL])) AS s")
    assert [check(path, rule, "s.a.v")["violations"] for rule in ("notNegative", "notNull")] == [1, 1]


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, pyarrow.table])
def test_frames(frame):
    assert check(frame({"buyer": BUYERS}), "notNull", "buyer.address.zip")["violations"] == 2


def test_a_column_of_the_very_name_wins():
    frame = pyarrow.table({"a": [{"b": {"c": 1}, "d": -1}], "a.d": [1], "a.b": [{"c": -1}]})
    assert [check(frame, "notNegative", name)["violations"] for name in ("a.d", "a.b.c")] == [0, 1]


def test_a_nested_field_serves_wherever_a_field_is_named():
    events = ['{"on": "25.04.2025", "shop": "a"}', '{"on": "26.04.2025", "shop": "b"}']
    options = {
        "computed_fields": {"day": {"field": "event.on", "type": "date", "format": "%d.%m.%Y"}},
        "window_field": "day",
        "window": ("2025-04-26", "2025-04-27"),
        "key_columns": ["event.shop"],
    }
    result = check(pyarrow.table({"event": events, "v": [-1, -1]}), "notNegative", "v", options=options)
    assert [record["row"] for record in result["record_anomalies"]] == [{"event.shop": "b", "v": -1}]


def test_a_key_that_only_rows_outside_the_filter_have_is_null():
    frame = pyarrow.table({"id": [1, 2], "doc": ['{"coupon": "x"}', "{}"]})
    assert check(frame, "notNull", "doc.coupon", options={"filter": "id = 2"})["violations"] == 1


@pytest.mark.parametrize(("masked", "shown"), [("buyer.card", "buyer"), ("BUYER.card", "buyer.card")])
def test_a_masked_value_is_masked_in_all_that_holds_it(masked, shown):
    checks = [
        {"rule": "isCreditCard", "field": masked},
        {"rule": "satisfiesExpression", "expression": "1 = 0"},
    ]
    report = evaluate(pyarrow.table({"buyer": BUYERS}), checks, source_columns=[shown])
    assert [each.violations for each in report.checks] == [1, 3]
    assert "4111" not in str(report.to_dict())
