"""What the user's SQL may read, where its words do not say."""

import json

import pytest

from airflow_dq_provider.core.rules import IsCreditCard, MaxLength


def shown(store, expression):
    table = store.table({"card": "text", "note": "text"}, [("4111111111111112", "a note")])
    name = table.rpartition("/")[2].removesuffix(".parquet")
    checks = [IsCreditCard(field="card"), MaxLength(field="made", value=1)]
    report = store.evaluate(table, checks, computed_fields={"made": expression.format(t=name)})
    [record] = report.checks[1].record_anomalies
    assert record["row"]["id"] == 1
    assert "1112" not in json.dumps(report.to_dict()["checks"])
    return record["row"]["made"]


@pytest.mark.parametrize(
    ("engine", "expression"),
    [
        ("postgres", "to_jsonb({t})::text"),
        ("postgres", "ROW({t}.*)::text"),
        ("postgres", "card({t})"),
        ("postgres", 'U&"c\\0061rd"'),
        ("postgres", "(SELECT max(o::text) FROM {t} o)"),
        ("duck", "CAST({t} AS VARCHAR)"),
        ("duck", "#2"),
        ("parquet", "CONCAT(*COLUMNS('^ca'))"),
        ("sqlite", "{t}.'card'"),
        ("sqlite", "[CARD]"),
    ],
)
def test_a_card_number_is_masked_by_whatever_way_it_is_reached(request, engine, expression):
    assert shown(request.getfixturevalue(engine), expression) == "****"


def test_what_its_words_show_to_be_apart_is_not_masked(postgres):
    assert shown(postgres, "{t}.note || (id * 2) || (SELECT COUNT(*) FROM pg_am WHERE false)") == "a note20"
