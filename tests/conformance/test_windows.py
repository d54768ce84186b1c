"""Windows and the clock, on every engine."""

from datetime import UTC, datetime, timedelta

import pytest

from airflow_dq_provider.core.rules import (
    AggregationComparison,
    DataDiff,
    Freshness,
    IsType,
    NotFuture,
    NotNull,
    RowCount,
    TimeDistributionSize,
    Unique,
)

MARCH_1 = {"window_field": "at", "window": ("2025-03-01", "2025-03-02")}
IN_2031 = "2031-01-01T00:00Z"


def bad_ids(result):
    assert result.error is None
    ids = sorted(record["row"]["id"] for record in result.record_anomalies)
    assert len(ids) == result.violations
    return ids


def test_the_future_is_measured_from_the_clock_and_age_from_the_windows_end(store):
    columns = {"at": "instant", "shipped": "instant", "loaded": "instant"}
    noon = "2025-03-01T12:00Z"
    table = store.table(columns, [(noon, "2025-03-03T00:00Z", "2025-03-02T00:10Z"), (noon, IN_2031, None)])
    checks = [
        NotFuture(field="shipped"),
        Freshness(field="loaded", max_age="1h"),
        Freshness(field="at", max_age="1h"),
    ]
    shipped, loaded, at = store.evaluate(table, checks, **MARCH_1).checks
    assert bad_ids(shipped) == [2]
    assert (loaded.status, loaded.observed) == ("passed", "2025-03-02T00:10:00Z")
    assert "which is 12h old" in at.shape_anomaly["message"]
    assert bad_ids(store.evaluate(table, checks[:1], now="2025-03-02", **MARCH_1).checks[0]) == [1, 2]


def test_a_check_on_the_windows_field_sees_the_rows_that_no_window_holds(store, tmp_path):
    times = ["2025-03-01T12:00Z", None, "soon", IN_2031, "2025-02-27T00:00Z", "2025-03-05T00:00Z"]
    table = store.table({"at": "text", "v": "int"}, [(time, None) for time in times])
    checks = [
        NotNull(field="at"),
        IsType(field="at", type="timestamp"),
        NotFuture(field="at"),
        NotNull(field="v"),
    ]
    report = store.evaluate(table, checks, anomalies_path=tmp_path / "all.jsonl", **MARCH_1)
    assert list(map(bad_ids, report.checks)) == [[2], [3], [3, 4], [1]]
    assert [check.evaluated for check in report.checks] == [4, 4, 4, 1]
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 5


def test_stray_rows_fail_even_where_an_empty_window_may_pass(store):
    table = store.table({"at": "instant", "v": "int"}, [(None, 1), (IN_2031, 1), ("2025-01-01T00:00Z", 1)])
    checks = [
        NotNull(field="at", on_empty="pass"),
        NotFuture(field="at", on_empty="pass", group_by=["v"]),
        NotNull(field="v", on_empty="pass"),
    ]
    assert [check.status for check in store.evaluate(table, checks, **MARCH_1).checks] == [
        "failed",
        "failed",
        "passed",
    ]


def test_one_check_may_see_the_whole_table(store):
    rows = [
        ("2025-02-01T00:00Z", 7),
        ("2025-03-01T00:00Z", 7),
        ("2025-03-01T00:00Z", 8),
        ("2025-02-01T00:00Z", 8),
    ]
    table = store.table({"at": "instant", "v": "int"}, rows)
    checks = [Unique(field="v"), Unique(field="v", windowed=False), RowCount(value=3, windowed=False)]
    inside, whole, rows = store.evaluate(table, checks, filter="id < 4", **MARCH_1).checks
    assert (bad_ids(inside), bad_ids(whole), rows.status) == ([], [1, 2], "passed")
    assert "window" not in whole.shape_anomaly["message"]
    empty = {"window_field": "at", "window": ("2020-01-01", "2020-01-02")}
    assert store.evaluate(table, [RowCount(value=4, windowed=False)], **empty).passed


def test_a_group_that_falls_silent_is_expected_until_it_is_forgotten(store):
    busy = [(1, f"2025-03-0{day}T23:00Z") for day in range(1, 7)]
    table = store.table(
        {"tenant": "int", "at": "instant"}, [*busy, (2, "2025-03-01T05:00Z"), (3, "2024-01-01T00:00Z")]
    )

    def on(day, **arguments):
        check = Freshness(field="at", max_age="3h", group_by=["tenant"], **arguments)
        window = (f"2025-03-0{day}", f"2025-03-0{day + 1}")
        return store.evaluate(table, [check], window_field="at", window=window).checks[0]

    for result in (on(1), on(2), on(6), on(3, forget_after="2d")):
        assert (result.status, result.groups["total"]) == ("failed", 2)
        assert [group["key"][next(iter(group["key"]))] for group in result.groups["worst"]] == [2]
    forgotten = on(4, forget_after="2d")
    assert (forgotten.status, forgotten.groups["total"]) == ("passed", 1)
    assert [list(key.values()) for key in forgotten.groups["forgotten"]] == [[2]]
    assert "Forgotten" in forgotten.note
    assert on(8, on_empty="pass").groups["failed"] == 2
    assert on(8, on_empty="pass").status == "failed"


@pytest.mark.parametrize("length", ["1d", "P1D", timedelta(days=1)])
def test_a_day_is_the_calendars(store, length):
    table = store.table({"at": "date"}, ["2025-10-25", "2025-10-26", "2025-10-27"])
    options = {"window_field": "at", "window": length, "timezone": "Europe/Berlin"}
    for day in (26, 27, 28):
        assert store.evaluate(table, [RowCount(value=1)], now=f"2025-10-{day}", **options).passed


def test_a_reference_gets_the_same_window(store):
    rows = [("2025-02-28T12:00Z", 1), ("2025-03-01T12:00Z", 2), ("2025-03-02T12:00Z", 4)]
    table, copy = (store.table({"at": "instant", "v": "int"}, rows) for _ in range(2))
    renamed = store.table({"made": "instant", "v": "int"}, rows)

    def statuses(reference, window=MARCH_1, **arguments):
        checks = [
            DataDiff(ref_table=reference, fields=["id", "v"], **arguments),
            AggregationComparison(expression="SUM(v)", ref_table=reference, **arguments),
        ]
        return {check.error or check.status for check in store.evaluate(table, checks, **window).checks}

    assert statuses(copy) == statuses(renamed, ref_window_field="made") == {"passed"}
    assert statuses(renamed, windowed=False) == {"passed"}
    [error] = statuses(renamed)
    assert "ref_window_field" in error
    # The table lacks a day that the reference has.
    later = store.table({"at": "instant", "v": "int"}, [*rows, ("2025-03-05T00:00Z", 8)])
    assert statuses(
        later, {"window_field": "at", "window": ("2025-03-05", "2025-03-06")}, on_empty="pass"
    ) == {"failed"}


def test_an_interval_that_the_window_cuts_is_not_too_small(store):
    start = datetime(2025, 3, 1, tzinfo=UTC)
    table = store.table(
        {"at": "instant"}, [(start + n * timedelta(minutes=10)).isoformat() for n in range(48)]
    )

    def status(window, **bounds):
        check = TimeDistributionSize(field="at", interval="hour", **bounds)
        return store.evaluate(table, [check], window_field="at", window=window).status

    window = ("2025-03-01T02:30Z", "2025-03-01T06:30Z")
    assert (status(window, min=6), status(window, min=7)) == ("passed", "failed")
    part = ("2025-03-01T02:10Z", "2025-03-01T02:50Z")
    assert (status(part, max=3), status(part, min=6)) == ("failed", "error")
