"""The diff against a model in Python, on small tables full of NULLs and repeats."""

from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.rules import DataDiff

SCHEMA = pa.schema({"k": pa.int64(), "v": pa.string()})
tables = st.lists(st.tuples(st.sampled_from([None, 1, 2]), st.sampled_from([None, "", "a", "A"])), max_size=8)


def frame(rows):
    return pa.Table.from_pylist([{"k": key, "v": value} for key, value in rows], SCHEMA)


@settings(max_examples=25)
@given(tables, tables, st.sampled_from([[], ["k"]]))
def test_the_records_turn_the_reference_into_the_table(new, old, key_fields):
    check = DataDiff(key_fields=key_fields, ref_conn_id="old")
    [result] = evaluate(frame(new), [check], connections={"old": frame(old)}).checks
    records = result.record_anomalies
    came = [each["row"] for each in records if each["change"] != "removed"]
    went = [each["row"] | each["reference"] for each in records if each["change"] != "added"]

    assert Counter((row["k"], row["v"]) for row in came) == Counter(new) - Counter(old)
    assert Counter((row["k"], row["v"]) for row in went) == Counter(old) - Counter(new)
    assert result.violations == len(records)
    for change in ("added", "removed", "changed"):
        assert result.changes[change] == sum(each["change"] == change for each in records)
