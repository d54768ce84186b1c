from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate, from_payload
from airflow_dq_provider.core.errors import ConfigurationError
from tests.cli.test_check_files import ODD_VALUES

EXPORTED = """
rule_type: afterDateTime
description: After the cutover
container: orders
fields: [created_at]
coverage: 0.9
filter: tenant = 7
anomaly_message_field: null
properties: {datetime: 2025-06-02T00:00:00Z}
tags: [cutover]
status: Active
additional_metadata: {_qualytics_check_uid: orders__afterdatetime__created_at}
"""
REF = {"ref_container_name": "b"}
ALL_CHANGES = ["changed", "added", "removed"]
TRANSLATIONS = [
    ("beforeDateTime", {"datetime": "2025-01-01"}, {"cutoff": "2025-01-01"}),
    (
        "betweenTimes",
        {"min_time": "2025-01-01", "max_time": "2025-02-01"},
        {"min": "2025-01-01", "max": "2025-02-01"},
    ),
    (
        "between",
        {"min_value": 1, "max": 2, "inclusive_max": False},
        {"min": 1, "max": 2, "inclusive_max": False},
    ),
    ("greaterThan", {"value": 0, "numeric_comparator": {"epsilon": 0}}, {"value": 0}),
    ("notNull", {"is_element_context": False}, {}),
    (
        "equalToField",
        {"field_name": "b", "inclusive": True, "numeric_comparator": {"epsilon": 0.5}},
        {"other_field": "b", "tolerance": 0.5},
    ),
    (
        "lessThanField",
        {"field_name": "b", "duration_comparator": {"millis": 1500}},
        {"other_field": "b", "tolerance": "1.5s"},
    ),
    ("predictedBy", {"expression": "b * 2", "tolerance": 1}, {"expression": "b * 2", "tolerance": 1}),
    ("expectedValues", {"list": ["x"]}, {"values": ["x"]}),
    ("requiredValues", {"list": ["x"]}, {"values": ["x"]}),
    ("isType", {"field_type": "Fractional"}, {"type": "number"}),
    ("isType", {"field_type": "Date"}, {"type": "date"}),
    ("existsIn", {**REF, "field_name": "id", "ref_container_id": 4}, {"ref_table": "b", "ref_field": "id"}),
    ("distinctCount", {"comparison": "eq", "value": 5}, {"value": 5}),
    ("distinctCount", {"comparison": "gt", "value": 5}, {"min": 6}),
    ("distinctCount", {"comparison": "gte", "value": 5}, {"min": 5}),
    ("distinctCount", {"comparison": "lt", "value": 5}, {"max": 4}),
    ("distinctCount", {"comparison": "lte", "value": 5}, {"max": 5}),
    ("sum", {"value": 10}, {"value": 10}),
    ("timeDistributionSize", {"interval_name": "Daily", "min_size": 1}, {"interval": "day", "min": 1}),
    ("freshness", {"maximum_age": 2, "unit": "Hours"}, {"max_age": "2h"}),
    ("metric", {"comparison": "Absolute Value", "max_value": 3}, {"aggregate": "avg", "max": 3}),
]
WITHOUT_A_FIELD = [
    ("satisfiesExpression", {"expression": "a > 0"}, {"expression": "a > 0"}),
    ("fieldCount", {"value": 5}, {"value": 5}),
    (
        "expectedSchema",
        {"list": ["a"], "allow_other_fields": True},
        {"columns": ["a"], "allow_other_fields": True},
    ),
    (
        "volumetric",
        {"comparison": "Percentage Change", "min": -5, "measurement_period_days": 7},
        {"change": "percent", "min": -5, "lookback": 7},
    ),
    (
        "aggregationComparison",
        {**REF, "expression": "SUM(a)", "comparison": "lte"},
        {"ref_table": "b", "expression": "SUM(a)", "comparison": "lte"},
    ),
    (
        "dataDiff",
        {**REF, "id_field_names": ["id"], "diff_change_types": ALL_CHANGES},
        {"ref_table": "b", "fields": ["a"], "key_fields": ["id"]},
    ),
]
CASES = [(rule, theirs, {"field": "a", **ours}) for rule, theirs, ours in TRANSLATIONS] + WITHOUT_A_FIELD


def payload(rule, properties=None, **more):
    return {
        "rule": rule,
        "fields": ["a"],
        "coverage": None,
        "container_id": 1,
        "properties": properties,
        **more,
    }


def test_an_exported_check_runs(shop):
    [result] = evaluate("shop.db", [from_payload(yaml.safe_load(EXPORTED))], table="orders").checks
    assert result.shape_anomaly["message"] == (
        "For the field 'created_at', 50.000% of 2 records (1) are not later than 2025-06-02T00:00:00Z"
        " [filter: tenant = 7]"
    )
    assert (result.coverage, result.tags, result.description) == (0.9, ["cutover"], "After the cutover")
    assert result.metadata == {"_qualytics_check_uid": "orders__afterdatetime__created_at"}


@pytest.mark.parametrize(("rule", "properties", "arguments"), CASES)
def test_properties_become_arguments(rule, properties, arguments):
    assert from_payload(payload(rule, properties)).to_dict() == {"rule": rule, **arguments}


def test_a_reference_may_be_in_the_datastore_that_the_caller_names():
    replica = payload("isReplicaOf", {**REF, "ref_datastore_name": "shop"}, coverage=1)
    assert from_payload(replica, datastore="shop").to_dict() == {
        "rule": "dataDiff",
        "coverage": 1,
        "fields": ["a"],
        "ref_table": "b",
    }
    with pytest.raises(ConfigurationError, match="ref_datastore_name is 'shop'"):
        from_payload(replica, datastore="lake")


@pytest.mark.parametrize(
    ("refused", "named"),
    [
        ({"fields": ["a"]}, "'rule' or 'rule_type'"),
        (payload("isAddress"), "'isAddress' is not supported"),
        (payload("notNul"), "did you mean 'notNull'"),
        (payload("notNull", rule_type="unique"), "disagree"),
        (payload("notNull", status="Draft"), "'Draft'"),
        (payload("notNull", filtre="a > 0"), "did you mean 'filter'"),
        (payload("notNull", filter="a IN (SELECT a FROM {{ _qualytics_self }})"), "{{ _qualytics_self }}"),
        (payload("satisfiesExpression", {"expression": "a > {{ least }}"}), "{{ least }}"),
        (payload("notNull", {"is_element_context": True}), "is_element_context"),
        (payload("notNull", {"severity": "warn"}), "no property 'severity'"),
        (payload("positive", fields=["a", "b"]), "exactly one field"),
        (payload("afterDateTime", {"date_time": "2025-01-01"}), "did you mean 'datetime'"),
        (payload("between", {"min": 1, "min_value": 2, "max": 3}), "give min different values"),
        (payload("sum", {"value": 1}, coverage=0.9), "coverage below 1"),
        (payload("sum", {"value": 1}, anomaly_message_field="b"), "anomaly_message_field"),
        (payload("distinctCount", {"value": 1}), "comparison must be one of"),
        (payload("existsIn", {"ref_container_id": 4}), "ref_container_id"),
        (payload("existsIn", {**REF, "ref_datastore_id": 2}), "ref_datastore_id is 2"),
        (payload("greaterThan", {"value": 1, "numeric_comparator": {"epsilon": 1}}), "numeric_comparator"),
        (
            payload("equalToField", {"numeric_comparator": {"epsilon": 1, "as_absolute": False}}),
            "as_absolute",
        ),
        (payload("equalToField", {"string_comparator": {"ignore_whitespace": True}}), "ignore_whitespace"),
        (payload("dataDiff", {**REF, "diff_change_types": ["added"]}), "diff_change_types"),
        (payload("dataDiff", {**REF, "passthrough_field_names": ["b"]}), "passthrough_field_names"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(refused, named):
    with pytest.raises(ConfigurationError) as refusal:
        from_payload(refused)
    assert named in str(refusal.value)


@given(st.sampled_from(CASES), st.data(), ODD_VALUES)
def test_a_damaged_payload_is_read_or_refused_but_never_crashes(case, data, value):
    rule, properties, _ = case
    damaged = payload(rule, dict(properties))
    assert from_payload(damaged).rule == rule
    part = data.draw(st.sampled_from([damaged, damaged["properties"]]))
    part[data.draw(st.sampled_from(list(part)))] = value
    with suppress(ConfigurationError):
        assert from_payload(damaged).rule == rule
