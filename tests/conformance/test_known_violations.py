import pytest

from airflow_dq_provider.core.running.accepting import accept

COLUMNS = {"id": "int", "shop": "text", "day": "date", "amount": "int"}


def orders(store, name, amounts):
    shops = ["=a", "'=a", "007", "b", "b"]
    rows = [(id, shops[id - 1], "2025-06-02", amount) for id, amount in enumerate(amounts, 1)]
    return store.create(name, COLUMNS, rows)


def assert_only_the_new_violation_counts(result):
    assert (result.status, [each["row"]["id"] for each in result.record_anomalies]) == ("failed", [4]), result
    assert (result.violations, result.known_violations) == (1, {"excused": 2, "now_passing": 1})


def test_a_table_excuses_its_rows_and_no_others(store):
    entries = [(1, "sign"), (1, "sign"), (2, "sign"), (3, "sign"), (None, "sign"), (4, "other")]
    listing = store.create("known_list", {"id": "int", "dq_check": "text"}, entries)
    check = {"rule": "positive", "field": "amount", "name": "sign", "known_violations_table": listing}
    [result] = store.evaluate(orders(store, "known_now", [-1, -1, 1, -1, 1]), [check]).checks
    assert_only_the_new_violation_counts(result)


@pytest.mark.parametrize(
    ("suffix", "key"), [("csv", ["id", "shop", "day"]), ("parquet", ["id"]), ("jsonl", ["shop", "id"])]
)
def test_what_was_accepted_is_excused(store, tmp_path, suffix, key):
    path = str(tmp_path / f"known.{suffix}")
    checks = [{"rule": "positive", "field": "amount", "known_violations_path": path}]
    source, where = store.locate(before := orders(store, f"before_{suffix}", [-1, -1, -1, 1, 1]))
    assert "'dqcheck accept' writes it" in store.evaluate(before, checks).checks[0].error
    assert accept(source, checks, checks, {**where, "key_columns": key}) == [("positive:amount", 3, path)]
    [result] = store.evaluate(
        orders(store, f"after_{suffix}", [-1, -1, 1, -1, 1]), checks, key_columns=key
    ).checks
    assert_only_the_new_violation_counts(result)
