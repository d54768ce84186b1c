from tests.conformance.scenes import disagreement, flags, rule, summarised


def assert_cases(store, columns, rows, cases):
    results = summarised(store.evaluate(store.table(columns, rows), [case.check for case in cases]))
    wrong = list(filter(None, map(disagreement, cases, results)))
    assert not wrong, "\n".join(wrong)


def test_nulls_can_be_ignored(store):
    rows = [(1, "x"), (1, None), (1, None), (None, "x"), (None, "x"), (2, "y"), (2, "y")]
    cases = [
        flags(rule("unique", "a", nulls="ignore"), [1, 2, 3, 6, 7], evaluated=7),
        flags(rule("unique", fields=["a", "b"], nulls="ignore"), [6, 7]),
        flags(rule("unique", fields=["a", "b"]), [2, 3, 4, 5, 6, 7]),
        flags(rule("unique", "a", group_by="b", nulls="ignore"), [2, 3, 6, 7]),
    ]
    assert_cases(store, {"a": "int", "b": "text"}, rows, cases)


def test_one_copy_can_be_kept(store):
    days = ["2025-06-02", "2025-06-01", None, "2025-06-09", "2025-06-03"]
    rows = list(zip([1, 1, 1, None, None], days, [10, 9, 11, 1, 2], strict=True))
    cases = [
        flags(rule("unique", "a", keep="first", order_by="day"), [1, 3, 4]),
        flags(rule("unique", "a", keep="last", order_by="day"), [2, 3, 5]),
        flags(rule("unique", "a", keep="first", order_by="n", nulls="ignore"), [1, 3]),
        flags(rule("unique", "a", keep="first", order_by="n", filter="id <> 2"), [3, 5]),
    ]
    assert_cases(store, {"a": "int", "day": "date", "n": "int"}, rows, cases)
