"""An item of a mapped task's list has a key that no other item has, and that its place does not change."""

import pytest

from airflow_dq_provider.core.rules import NotNull, RowCount
from airflow_dq_provider.operators.mapping import item_key


def keys(items):
    return [item_key(items, position) for position in range(len(items))]


def with_checks(table, *checks):
    return {"table": table, "checks": list(checks)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"table": "a"}, {"table": "b"}],) * 2,
        ([{"parameters": {"tenant": 1}}, {"parameters": {"tenant": 2}}],) * 2,
        (
            [{"path": f"s3://lake/2026-01-31/{name}.csv"} for name in "ab"],
            [{"path": f"s3://lake/2026-02-01/{name}.csv"} for name in "ab"],
        ),
        (
            [{"parameters": {"day": day}} for day in ("2026-01-30", "2026-01-31")],
            [{"parameters": {"day": day}} for day in ("2026-01-31", "2026-02-01")],
        ),
        (
            [with_checks(table, RowCount(min=1)) for table in "ab"],
            [with_checks(table, NotNull(field="id"), RowCount(min=5)) for table in "ab"],
        ),
        (
            [with_checks("a", RowCount(min=1, filter=region)) for region in ("eu", "us")],
            [with_checks("a", RowCount(min=5, filter=region, severity="warn")) for region in ("eu", "us")],
        ),
        ([{"field": name, "max": 1} for name in "ab"], [{"field": name, "max": 2} for name in "ab"]),
        tuple([{"parameters": {"tenant": n, "token": token}} for n in (1, 2)] for token in ("old", "new")),
        ([{"max": 1}, {"max": 2}],) * 2,
    ],
)
def test_keys_differ_and_outlast_edits_and_new_neighbours(before, after):
    assert len(set(keys(before))) == 2
    assert keys([{"table": "new"}, *reversed(after)])[1:] == keys(before)[::-1]


def test_identical_items_are_still_apart():
    assert len(set(keys([{"table": "a"}] * 3))) == 3
