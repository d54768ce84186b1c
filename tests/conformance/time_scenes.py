from datetime import UTC, date, datetime, timedelta, timezone

from tests.conformance.scenes import Case, Scene, errs, fails, flags, passes, rule

CUTOFF = "2025-12-01T06:15:00Z"
BERLIN = {"timezone": "Europe/Berlin"}


def after(cutoff, field="ts", **arguments):
    return rule("afterDateTime", field, cutoff=cutoff, **arguments)


def before(cutoff, field="ts", **arguments):
    return rule("beforeDateTime", field, cutoff=cutoff, **arguments)


def boundary_scene(kind, suffix):
    times = ["2025-11-30T10:00:00", "2025-12-01T06:15:00", "2025-12-01T06:15:00.000001", None]
    ends = {"min": "2025-11-30T10:00:00Z", "max": "2025-12-01T06:15:00.000001Z"}
    return Scene(
        f"boundaries of {kind}",
        {"ts": kind},
        [time and time + suffix for time in times],
        [
            flags(
                after(CUTOFF),
                [1, 2],
                f"For the field 'ts', 50.000% of 4 records (2) are not later than {CUTOFF}",
                f"The field 'ts' has value '2025-11-30T10:00:00Z', which is not later than {CUTOFF}",
                evaluated=4,
            ),
            flags(after(CUTOFF, inclusive=True), [1]),
            flags(after("2025-11-30"), []),
            flags(before(CUTOFF), [2, 3], f"(2) are not earlier than {CUTOFF}"),
            flags(before(CUTOFF, inclusive=True), [3], record="'2025-12-01T06:15:00.000001Z'"),
            flags(before("9999-12-31T23:59:59.999999Z"), []),
            flags(after("0001-01-01T00:00:00Z"), []),
            flags(
                rule("between", "ts", **ends),
                [1, 3],
                "00:00Z and 2025-12-01T06:15:00.000001Z (both excluded)",
            ),
            flags(rule("between", "ts", **ends, inclusive_min=True), [3], "(upper bound excluded)"),
            flags(rule("betweenTimes", "ts", **ends), []),
            flags(rule("betweenTimes", "ts", min=CUTOFF, max=CUTOFF), [1, 3], "(both included)"),
            flags(rule("notFuture", "ts"), [3], "(1) are in the future"),
            flags(rule("notFuture", "ts", tolerance="0.000001s"), []),
            flags(rule("notNull", "ts"), [4]),
            passes(
                rule("freshness", "ts", max_age="1s"), observed="2025-12-01T06:15:00.000001Z", evaluated=None
            ),
            passes(rule("freshness", "ts", max_age="20h15m", filter="id = 1")),
            fails(
                rule("freshness", "ts", max_age="PT20H14M59S", filter="id = 1"),
                "the newest value is '2025-11-30T10:00:00Z', which is 20h 15m old",
            ),
        ],
        {"now": CUTOFF},
    )


def offsets_scene(zone):
    spellings = [
        "2025-06-10T00:00Z",
        "2025-06-10 00:00",
        datetime(2025, 6, 10),
        datetime(2025, 6, 10, tzinfo=UTC),
        datetime(2025, 6, 10, 9, tzinfo=timezone(timedelta(hours=9))),
    ]
    rows = ["2025-06-10T01:30+02:00", "2025-06-09T21:00-04:00"]
    cases = [flags(after(cutoff), [1], record="'2025-06-09T23:30:00Z'") for cutoff in spellings]
    return Scene(f"offsets in {zone}", {"ts": "instant"}, rows, cases, {"timezone": zone})


def bare_date_scene(zone):
    cases = [
        flags(before("2026-01-01"), [2], record="has value '2026-01-01'"),
        flags(after(date(2025, 12, 31)), [1]),
        flags(before("2026-01-01", inclusive=True), []),
    ]
    return Scene(
        f"bare dates in {zone}", {"ts": "date"}, ["2025-12-31", "2026-01-01"], cases, {"timezone": zone}
    )


def hours(start, count, kind):
    first = datetime.fromisoformat(start)
    return [(first + timedelta(hours=hour)).isoformat() + "Z" * (kind == "instant") for hour in range(count)]


def distribution(interval, **arguments):
    return rule("timeDistributionSize", "ts", interval=interval, **arguments)


SCENES = [
    Scene(
        "clocks still change in far years",
        {"wall": "wall", "spelt": "text"},
        [("2150-03-29 01:59", "2150-03-29T00:59Z"), ("2150-03-29 03:00", "2150-03-29T01:00Z")],
        [flags(rule("equalToField", "wall", other_field="spelt"), [])],
        options={"timezone": "Europe/Berlin"},
    ),
    boundary_scene("instant", "Z"),
    boundary_scene("wall", ""),
    boundary_scene("text", "+00:00"),
    *map(offsets_scene, ["UTC", "America/Denver"]),
    *map(bare_date_scene, ["Europe/Berlin", "UTC", "America/Denver"]),
    Scene(
        "a repeated hour",
        {"ts": "wall", "instant": "instant"},
        [("2025-10-26 02:30", "2025-10-26T00:30Z"), ("2025-10-26 03:00", "2025-10-26T01:30Z")],
        [
            flags(before("2025-10-26T01:00Z"), [2]),
            flags(after("2025-10-26T00:30Z"), [1], record="'2025-10-26T00:30:00Z'"),
            flags(after("2025-10-26T01:00Z", "instant"), [1]),
            flags(before("2025-10-26T01:30Z", "instant"), [2], record="'2025-10-26T01:30:00Z'"),
            flags(rule("equalToField", "ts", other_field="instant"), [2]),
        ],
        BERLIN,
    ),
    Scene(
        "a skipped hour",
        {"ts": "wall"},
        ["2025-03-30 02:10", "2025-03-30 02:30", "2025-03-30 03:05", "2025-03-30 03:20"],
        [
            flags(after("2025-03-30T01:15Z"), [1, 3], record="'2025-03-30T01:10:00Z'"),
            flags(before("2025-03-30T01:15Z"), [2, 4]),
            passes(rule("freshness", "ts", max_age="35m"), observed="2025-03-30T01:30:00Z"),
            fails(rule("freshness", "ts", max_age="29m"), "'2025-03-30T01:30:00Z', which is 30m old"),
        ],
        {**BERLIN, "now": "2025-03-30T02:00Z"},
        needs=("skipped wall clock",),
    ),
    Scene(
        "a date starts at midnight in the zone",
        {"ts": "date", "instant": "instant"},
        [("2025-06-10", "2025-06-09T15:00:00Z"), (None, None)],
        [
            flags(after("2025-06-09T15:00:00Z"), [1], record="has value '2025-06-10'"),
            flags(after("2025-06-09T14:59:59Z"), []),
            flags(rule("equalToField", "ts", other_field="instant"), []),
            flags(rule("lessThanField", "ts", other_field="instant"), [1]),
            passes(rule("freshness", "ts", max_age="61m"), observed="2025-06-10"),
            fails(rule("freshness", "ts", max_age="59m"), "'2025-06-10', which is 1h old"),
            flags(rule("expectedValues", "ts", values=["2025-06-10"]), []),
            errs(distribution("hour", min=1), "holds dates"),
        ],
        {"timezone": "Asia/Tokyo", "now": "2025-06-10T16:00Z"},
    ),
    Scene(
        "time as text",
        {"ts": "text"},
        [
            *(
                "2025-06-10 08:00:01",
                "2025-06-10T07:00:00",
                "2025-06-10 09:00:00+02:00",
                "soon",
                "2025-02-30",
            ),
            *("2028-02-29", "2100-02-29", "epoch", "2025-06-10 24:00:00", "2025-06-10T08:00:00.0000009Z"),
            *("2025-06-10T05:01-0300", "2025-06-11\n", "0000-01-01", "", None),
        ],
        [
            flags(after("2025-06-10T08:00Z"), [2, 3, 4, 5, 7, 8, 9, 10, 12, 13, 14]),
            flags(before("2030-01-01"), [4, 5, 7, 8, 9, 12, 13, 14], record="has value 'soon'"),
            passes(rule("freshness", "ts", max_age="4h"), observed="2025-06-10T08:01:00Z"),
            fails(distribution("year", max=10), "8 values cannot be read as times"),
        ],
        needs=("raw text",),
    ),
    Scene(
        "infinity",
        {"ts": "instant", "other": "instant"},
        [("2025-06-01T00:00Z",) * 2, ("infinity", "2025-06-01T00:00Z"), ("-infinity", "2025-06-01T00:00Z")],
        [
            flags(rule("notFuture", "ts"), [2], record="has value 'infinity'"),
            fails(rule("freshness", "ts", max_age="1d"), "9d 12h old"),
            flags(rule("equalToField", "ts", other_field="other", tolerance="1d"), [2, 3]),
        ],
        needs=("infinity",),
    ),
    Scene(
        "a far-off row cannot hide a stale table",
        {"ts": "wall"},
        ["2025-06-01 00:00", "9999-12-31 23:59:59", "2025-06-10 06:05:01"],
        [
            fails(rule("freshness", "ts", max_age="1d"), "'2025-06-01T06:00:00Z'"),
            flags(rule("notFuture", "ts", tolerance="1h"), [2], record="has value '9999-12-31"),
            flags(before("9999-12-31T23:59:59Z"), [2]),
            fails(rule("freshness", "ts", max_age="1d", filter="id = 0"), "there are no rows"),
            passes(rule("freshness", "ts", max_age="1d", filter="id = 0", on_empty="pass")),
            errs(distribution("minute", min=1, filter="id < 0 OR nowhere = 1"), "query failed"),
        ],
        {"timezone": "America/Denver"},
    ),
    Scene(
        "only NULLs",
        {"ts": "instant"},
        [None, None],
        [
            flags(rule("notNull", "ts"), [1, 2], "100.000% of 2 records (2) are null"),
            flags(after(CUTOFF), [], evaluated=2),
            fails(rule("freshness", "ts", max_age="1d"), "no value", observed=None),
            Case(distribution("day", min=1), "empty"),
        ],
    ),
    Scene(
        "wrong types",
        {"n": "int", "b": "bool", "ts": "instant"},
        [(1, True, "2025-06-01T00:00Z")],
        [
            errs(after(CUTOFF, "n"), "computed_fields"),
            errs(rule("freshness", "b", max_age="1d"), "computed_fields"),
            errs(rule("between", "n", min="2025-01-01", max="2026-01-01"), "computed_fields"),
            errs(rule("between", "ts", min=1, max=2), "needs a number"),
            errs(rule("equalToField", "n", other_field="ts"), "cannot be compared"),
            errs(rule("equalToField", "ts", other_field="ts", tolerance=5), "tolerance"),
            errs(after(CUTOFF, "tss"), "did you mean 'ts'"),
            flags(after(CUTOFF, "TS"), [1], fields=["ts"]),
        ],
    ),
    Scene(
        "every hour across the spring change",
        {"ts": "instant"},
        hours("2025-03-29T23:00", 23, "instant"),
        [
            passes(distribution("hour", min=1, max=1)),
            passes(distribution("day", min=23, max=23)),
            fails(
                distribution("day", min=24),
                "of 1 days (1) have a row count that is not at least 24: 2025-03-30 (23)",
            ),
            fails(distribution("hour", min=1, filter="id <> 3"), "2025-03-30T01:00:00Z (0)", observed=1),
            passes(distribution("hour", min=1, filter="id <> 3", coverage=0.95)),
        ],
        BERLIN,
    ),
    Scene(
        "every hour across the autumn change",
        {"ts": "instant", "wall": "wall"},
        list(
            zip(
                hours("2025-10-25T22:00", 6, "instant"),
                [*hours("2025-10-26T00:00", 5, "wall"), None],
                strict=True,
            )
        ),
        [
            passes(distribution("hour", min=1, max=1)),
            passes(rule("timeDistributionSize", "wall", interval="hour", min=1, max=1)),
            fails(distribution("week", max=5), "2025-10-20 (6)"),
        ],
        BERLIN,
    ),
    Scene(
        "days in a half-hour zone",
        {"ts": "instant"},
        ["2025-01-31T18:29:59Z", "2025-01-31T18:30:00Z", "2025-04-01T00:00Z", None],
        [
            fails(
                distribution("month", min=1, max=1),
                "25.000% of 4 months (1) have a row count that is not from 1 to 1: 2025-03-01 (0)",
            )
        ],
        {"timezone": "Asia/Kolkata"},
    ),
    Scene(
        "casts",
        {"raw": "text", "zone_name": "text", "seconds": "int", "named": "text", "wall": "wall"},
        [
            ("10.06.2025 17:00", "Asia/Tokyo", 1749542400, "Jun 10, 25 8:00 AM", "2025-10-26 02:30"),
            ("10.6.2025 17:01", "CET", 1749542401, "JUN 10, 25 12:00 pm", "2025-10-26 02:30"),
            ("31.06.2025 17:00", "Asia/Tokyo", 2**62, "Jun 10, 69 8:00 PM", None),
            ("11.06.2025 17:00", "Mars/Olympus", None, "Juni 10, 25 9:00 AM", "2025-10-26 02:30"),
            (None, None, None, None, None),
        ],
        [
            flags(after("2025-06-10T08:00Z", "tokyo"), [1, 3], record="has value '2025-06-10T08:00:00Z'"),
            flags(before("2030-01-01", "tokyo"), [3], record="has value '31.06.2025 17:00'"),
            flags(rule("notNull", "tokyo"), [5]),
            flags(after("2025-06-10T08:00Z", "epoch"), [1, 3]),
            flags(after("2025-06-10T08:00Z", "spelt"), [1, 3, 4]),
            flags(rule("equalToField", "tokyo", other_field="epoch", tolerance="58s"), [2, 3]),
            flags(rule("notNull", "seconds", filter="tokyo IS NOT NULL"), [4], evaluated=3),
            flags(rule("maxValue", "twice", value=4), [3, 4, 5]),
            flags(rule("maxValue", "chained", value=9), [5]),
            errs(rule("notNull", "broken"), "The computed field 'broken'"),
        ],
        {
            "computed_fields": {
                "tokyo": {
                    "field": "raw",
                    "type": "timestamp",
                    "format": "%d.%m.%Y %H:%M",
                    "timezone": "Asia/Tokyo",
                },
                "epoch": {"field": "seconds", "type": "timestamp", "unit": "s"},
                "spelt": {"field": "named", "type": "timestamp", "format": "%b %d, %y %I:%M %p"},
                "twice": "id * 2",
                "chained": "twice + 1",
                "broken": "no_such_column + 1",
            }
        },
    ),
    Scene(
        "a zone for each row",
        {"raw": "text", "zone_name": "text"},
        [
            ("2025-06-10 17:00", "Asia/Tokyo"),
            ("2025-06-10 10:00", "CET"),
            ("2025-10-26 02:30", "Europe/Berlin"),
            ("2025-06-10 08:00", "Mars/Olympus"),
            ("2025-06-10 08:00", None),
            ("2025-06-10 10:00+02:00", None),
            (None, "UTC"),
        ],
        [
            flags(
                rule("betweenTimes", "ts", min="2025-06-10T08:00Z", max="2025-06-10T08:00Z"),
                [3, 4, 5],
                record="'2025-10-26T00:30:00Z'",
            ),
        ],
        {"computed_fields": {"ts": {"field": "raw", "type": "timestamp", "timezone_field": "zone_name"}}},
        needs=("zone for each row",),
    ),
    Scene(
        "every spelling of one instant",
        {"ts": "text"},
        [
            *(
                f"2025-06-10T00:00{rest}"
                for rest in ("Z", ":00Z", ":00.000000999Z", "+00:00", ":00.0-00", "")
            ),
            *(f"2025-06-10 05:{rest}" for rest in ("00+05", "00:00+05", "45+0545", "45:00.000+05:45")),
            *(f"2025-06-09T{rest}" for rest in ("21:00-03", "20:30-0330", "20:30:00-03:30", "08:01:00-1559")),
            "2025-06-10",
            "2025-06-10T00:00:00.000001+00:00",
            "2025-06-09 20:29:59.9999999-0330",
        ],
        [flags(rule("betweenTimes", "ts", min="2025-06-10", max="2025-06-10"), [16, 17])],
    ),
    Scene(
        "the greatest text is not the newest time",
        {"ts": "text"},
        [
            "2025-06-08T23:00-15:00",
            "2025-06-10T01:00+15:00",
            "2025-06-11T00:00Z",
            "2025-06-10 soon",
            "2025-06-0x",
            "2025-01-02T01:00+09:00",
            "2025-01-01T23:00Z",
            "9999-01-01",
        ],
        [
            passes(rule("freshness", "ts", max_age="52w", filter=f"id IN {ids}"), observed=newest)
            for ids, newest in {
                (1, 2, 3, 8): "2025-06-09T14:00:00Z",
                (3, 6, 7): "2025-01-01T23:00:00Z",
                (4, 6): "2025-01-01T16:00:00Z",
                (5, 7): "2025-01-01T23:00:00Z",
            }.items()
        ],
    ),
]
