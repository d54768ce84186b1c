"""Counts and rows against a few lines of ``zoneinfo``, around clock changes of every awkward kind."""

import operator
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

CLOCK_CHANGES = [
    ("UTC", "2025-01-01T00:00Z"),
    ("Asia/Kolkata", "2025-05-31T18:30Z"),
    ("Europe/Berlin", "2025-03-30T01:00Z"),
    ("Europe/Berlin", "2025-10-26T01:00Z"),
    ("America/St_Johns", "2025-11-02T04:30Z"),
    ("Australia/Lord_Howe", "2025-04-05T15:00Z"),  # by half an hour
    ("Australia/Lord_Howe", "2025-10-04T15:30Z"),
    ("America/Havana", "2025-03-09T05:00Z"),  # midnight is skipped
    ("America/Havana", "2025-11-02T05:00Z"),  # midnight comes twice
    ("America/Sao_Paulo", "2018-02-18T02:00Z"),  # from midnight back into the day before
    ("Pacific/Apia", "2011-12-30T10:00Z"),  # a whole day is skipped
]
PASSES = {
    ("afterDateTime", False): operator.gt,
    ("afterDateTime", True): operator.ge,
    ("beforeDateTime", False): operator.lt,
    ("beforeDateTime", True): operator.le,
}
COLUMNS = {"instant": "instant", "wall": "wall", "day": "date", "spelt": "text"}

nearby = st.builds(
    lambda quarters, micros: timedelta(minutes=15 * quarters, microseconds=micros),
    st.integers(-6, 6) | st.integers(-110, 110),
    st.sampled_from([0, 0, -1, 1]),
)


def instant_of(value, zone):
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    if not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return (value if value.tzinfo else value.replace(tzinfo=zone, fold=0)).astimezone(UTC)


def row_at(change, step, zone):
    # Counted on from the clock before the change, so that skipped times come up too.
    wall = (change - timedelta(hours=2)).astimezone(zone).replace(tzinfo=None) + timedelta(hours=2) + step
    spelt = (change + step).astimezone(zone) if step.seconds % 1800 else wall
    return change + step, wall, wall.date(), spelt.isoformat()


def ids(result):
    assert result.error is None
    found = sorted(record["row"]["id"] for record in result.record_anomalies)
    assert result.violations == len(found)
    return found


@pytest.mark.needs("skipped wall clock")
def test_counts_and_rows_agree_with_the_oracle(store):
    for place, moment in CLOCK_CHANGES:
        compare_with_oracle(store, ZoneInfo(place), datetime.fromisoformat(moment))


def compare_with_oracle(store, zone, change):
    @seed(int(change.timestamp()))
    @settings(max_examples=2 if store.slow else 3)
    @given(
        steps=st.lists(nearby, min_size=12, max_size=12, unique=True),
        cutoffs=st.lists(nearby, min_size=3, max_size=3, unique=True),
        alone=st.booleans(),
    )
    def compare(steps, cutoffs, alone):
        rows = [row_at(change, step, zone) for step in steps]
        instants = {name: [instant_of(row[at], zone) for row in rows] for at, name in enumerate(COLUMNS)}
        table = store.table(COLUMNS, [*rows, (None,) * len(COLUMNS)])
        checks, expected = [], []
        for name in COLUMNS:
            for index, cutoff in enumerate([*(change + step for step in cutoffs), rows[0][2]]):
                for (rule, inclusive), passes in list(PASSES.items())[index % 2 :: 2]:
                    checks.append({"rule": rule, "field": name, "cutoff": cutoff, "inclusive": inclusive})
                    limit = instant_of(cutoff, zone)
                    expected.append(
                        [n for n, value in enumerate(instants[name], 1) if not passes(value, limit)]
                    )
            checks.append({"rule": "greaterThanField", "field": name, "other_field": "instant"})
            pairs = enumerate(zip(instants[name], instants["instant"], strict=True), 1)
            expected.append([n for n, (value, other) in pairs if not value > other])

        together = store.evaluate(table, checks, timezone=zone.key, max_record_anomalies=20).checks
        assert list(map(ids, together)) == expected
        if alone and not store.slow:
            # By itself a check gets another plan: its condition moves to WHERE.
            for index in range(0, len(checks), 7):
                assert (
                    ids(store.evaluate(table, [checks[index]], timezone=zone.key).checks[0])
                    == expected[index]
                )

    compare()
