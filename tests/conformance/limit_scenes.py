"""Figures by group and by earlier window."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tests.conformance.scenes import Scene, errs, fails, passes, rule

BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = datetime(2025, 3, 31)
"""The day after the clocks went forward."""
WRITTEN = {
    "instant": lambda wall: wall.replace(tzinfo=BERLIN).isoformat(),
    "wall": datetime.isoformat,
    "text": lambda wall: wall.replace(tzinfo=BERLIN).isoformat(),
    "date": lambda wall: wall.date().isoformat(),
}


def learned(name, field=None, **arguments):
    return rule(name, field, limits="learned", **arguments)


def three_weeks(kind):
    """Each Monday, `a` sends in the day's first and last minutes, and `b` at noon. Today `b` has not."""
    rows = []
    for age in range(-1, 22):
        day = MONDAY - timedelta(age)
        sent = [(0, "a", 10), (1439, "a", 20), (720, "test", 9000)] if age % 7 == 0 else [(0, "a", 1000)]
        if age in (7, 14, 21):
            sent.append((720, "b", 70))
        rows += [(WRITTEN[kind](day + timedelta(minutes=minute)), *rest) for minute, *rest in sent]
    return rows


def days(kind):
    return Scene(
        f"learning from earlier days, of {kind}",
        {"ts": kind, "partner": "text", "amount": "int"},
        three_weeks(kind),
        [
            passes(learned("rowCount"), observed=2, baseline=3),
            fails(
                learned("sum", "amount"), "the sum is 30, which is below the expected range of", baseline=100
            ),
            passes(learned("sum", "amount", filter="partner = 'a'"), observed=30, baseline=30),
            passes(learned("distinctCount", "partner"), observed=1, baseline=2),
            fails(learned("metric", expression="MAX(amount)"), "is 20, which is below", baseline=70),
            fails(learned("rowCount", group_by="partner"), "1 of 2 groups by partner are out of range"),
            fails(rule("rowCount", min=1, group_by="partner"), "the row count: partner = b (no rows)"),
        ],
        {
            "timezone": "Europe/Berlin",
            "window_field": "ts",
            "window": ("2025-03-31", "2025-04-01"),
            "filter": "partner <> 'test'",
        },
    )


def hours(kind):
    return Scene(
        f"learning from the same hour, of {kind}",
        {"ts": kind, "partner": "text", "amount": "float"},
        three_weeks(kind),
        [passes(learned("sum", "amount"), observed=10, baseline=10)],
        {
            "timezone": "Europe/Berlin",
            "window_field": "ts",
            "window": ("2025-03-31T00:00+02:00", "2025-03-31T01:00+02:00"),
        },
    )


SCENES = [
    *map(days, WRITTEN),
    *map(hours, ("instant", "text")),
    Scene(
        "figures by group",
        {"partner": "nocase", "due": "date", "v": "float", "price": "decimal", "code": "text"},
        [
            ("a", "2025-01-01", 0.1, "1.10", "1"),
            ("a", "2025-01-01", 0.2, "2.20", "x"),
            ("a", "2025-01-02", None, None, "X"),
            ("A", "2025-01-01", 5.0, "3.30", "2"),
            (None, None, None, "3.30", "3"),
        ],
        [
            fails(
                rule("rowCount", min=2, group_by="partner"),
                "2 of 3 groups by partner are out of range for the row count: partner = A (1, which is below"
                " the minimum of 2); partner = NULL (1,",
            ),
            fails(rule("rowCount", max=1, group_by=["partner", "due"]), "partner = a, due = 2025-01-01 (2,"),
            passes(rule("sum", "price", value="3.3", group_by="partner")),
            passes(rule("sum", "v", value="0.3", group_by="partner", filter="id < 4")),
            fails(
                rule("metric", "v", aggregate="avg", min=0, group_by="partner"), "NULL (there are no values)"
            ),
            fails(rule("sum", "code", min=0, group_by="partner"), "a (2 of its values are not numbers)"),
            fails(rule("distinctCount", "code", max=2, group_by="partner"), "partner = a (3, which is above"),
            fails(rule("metric", expression="SUM(id) * 2", max=10, group_by="partner"), "partner = a (12,"),
            errs(rule("rowCount", min=1, group_by="nobody"), "There is no field 'nobody'"),
        ],
    ),
]
