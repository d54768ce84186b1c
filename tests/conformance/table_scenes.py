from tests.conformance.scenes import Case, Scene, errs, fails, flags, passes, rule

EARLY, LATE, CUTOFF = "2025-01-01T00:00:00Z", "2025-06-10T11:00:00Z", "2025-06-01T00:00:00Z"


def after(**arguments):
    return rule("afterDateTime", "ts", cutoff=CUTOFF, **arguments)


def before(**arguments):
    return rule("beforeDateTime", "ts", cutoff=CUTOFF, **arguments)


def across(name, field=None, **arguments):
    return rule(name, field, ref_table="reference", **arguments)


def stale_groups(*groups):
    worst = [
        {"key": {"tenant": key}, "evaluated": None, "violations": None, "observed": newest}
        for key, newest in groups
    ]
    return {"by": ["tenant"], "total": 4, "failed": len(groups), "worst": worst}


def two_failing_rows(**arguments):
    return rule("failingRows", query="SELECT 3 AS n UNION ALL SELECT 4", **arguments)


SCENES = [
    Scene(
        "failing rows",
        {"v": "int"},
        [1],
        [
            passes(two_failing_rows(fail_if="> 2"), observed=2),
            fails(two_failing_rows(), "the number of failing rows is 2, which is <> 0"),
            Case(two_failing_rows(fail_if="> 2", warn_if="> 1"), "warned", says="which is > 1"),
            fails(two_failing_rows(figure="SUM(n)", fail_if="> 6", warn_if="> 1"), "is 7, which is > 6"),
            errs(two_failing_rows(figure="MAX(CASE WHEN n > 9 THEN n END)"), "it is NULL"),
        ],
    ),
    Scene(
        "coverage",
        {"ts": "instant", "v": "int"},
        [(EARLY if row < 7 else LATE, None if row < 8 else 1) for row in range(100)],
        [
            flags(after(coverage=0.93), list(range(1, 8)), status="passed"),
            flags(after(coverage="0.9300001"), list(range(1, 8)), "7.000% of 100 records (7)"),
            flags(rule("notNull", "v", coverage=0.93), list(range(1, 9))),
            flags(after(severity="warn"), list(range(1, 8)), status="warned", says="(7) are not later"),
            fails(after(record_anomalies=False), "(7)", record_anomalies=[], records_truncated=False),
            fails(before(coverage=0.5), "93.000% of 100 records (93)", record_anomalies=[]),
            flags(before(coverage=0.5, record_anomalies=True), list(range(8, 101))),
            passes(before(coverage=0), violations=93),
        ],
    ),
    Scene(
        "the run's filter and a check's",
        {"batch": "int", "region": "text", "v": "int"},
        [(2, "n", 5), (1, "s", None), (2, "s", None)],
        [
            flags(
                rule("notNull", "v", filter="region = 'n' OR region = 's'"),
                [3],
                "of 2 records (1) are null [filter: (batch = :batch) AND (region = 'n' OR region = 's')]",
                "[filter: (batch = :batch) AND (region = 'n' OR region = 's')]",
            ),
            flags(rule("notNull", "v", filter="region IN :regions -- the north"), [], evaluated=1),
            flags(rule("notNull", "v", filter="region = :hostile"), [], status="empty", evaluated=0),
            fails(rule("notNull", "v", filter="id = 0", on_empty="fail"), "there are no rows"),
            passes(rule("notNull", "v", filter="id = 0", on_empty="pass")),
            flags(rule("notNull", "v", filter="id-:negative = 4"), [3]),
            errs(rule("notNull", "v", filter="batch = :bach"), "no value for :bach; did you mean 'batch'"),
            errs(rule("notNull", "v", filter="no_such_column = 1"), "query failed"),
            passes(rule("rowCount", value=2)),
        ],
        {
            "filter": "batch = :batch",
            "parameters": {"batch": 2, "regions": ["n", "e"], "hostile": "\\' OR 1=1 --", "negative": -1},
        },
    ),
    Scene(
        "filters go in as written",
        {"tag": "text", "ts": "instant", "why": "text"},
        [
            ("5% :off", EARLY, "Loaded twice"),
            ("web-1", EARLY, None),
            ("shop", EARLY, ""),
            ("a;(b", EARLY, None),
        ],
        [
            flags(after(filter="tag = '5% :off' OR tag LIKE 'web%'"), [1, 2], "100.000% of 2 records (2)"),
            flags(after(filter="tag = 'a;(b' /* ); */"), [4]),
            flags(after(anomaly_message_field="why"), [1, 2, 3, 4], "For the field 'ts'", "Loaded twice"),
            flags(
                after(anomaly_message_field="why", filter="id = 2"), [2], record="The field 'ts' has value"
            ),
            flags(
                after(anomaly_message_field="why", filter="id = 3"), [3], record="The field 'ts' has value"
            ),
            errs(after(anomaly_message_field="wy"), "did you mean 'why'"),
        ],
    ),
    Scene(
        "one check's failure at run time spares the others",
        {"v": "text"},
        ["1", "x", None],
        [
            flags(rule("notNull", "v"), [3]),
            errs(rule("notNull", "id", filter="CAST(v AS INTEGER) > 0"), "query failed"),
            flags(rule("maxValue", "id", value=1), [2, 3]),
        ],
        needs=("runtime errors",),
    ),
    Scene(
        "awkward names",
        {"select": "int", "Mixed Case": "int", "50%:x": "int", 'say "hi"': "int"},
        [(1, None, 1, 1), (None, 1, None, None)],
        [
            flags(rule("notNull", "select"), [2]),
            flags(rule("notNull", "mixed case"), [1], fields=["Mixed Case"]),
            flags(rule("notNull", fields=["50%:x", 'say "hi"']), [2]),
        ],
        needs=("awkward names",),
    ),
    Scene(
        "the whole table",
        {"name": "text", "day": "date"},
        [("a", "2025-01-01"), (None, None)],
        [
            passes(rule("rowCount", min=2, max=2), observed=2, evaluated=None),
            fails(
                rule("rowCount", min=3), "For the table, the row count is 2, which is below the minimum of 3"
            ),
            passes(rule("volumetric", min=1, max=2)),
            fails(rule("volumetric", max=1), "above the maximum of 1"),
            passes(rule("fieldCount", value=3)),
            fails(rule("fieldCount", value=2), "the number of fields is 3, which is not 2"),
            passes(rule("expectedSchema", columns={"id": "integer", "NAME": "text", "day": "date"})),
            passes(rule("expectedSchema", columns=["day"], allow_other_fields=True)),
            fails(rule("expectedSchema", columns=["id", "day", "x"]), "(missing: 'x'; unexpected: 'name')"),
            fails(rule("expectedSchema", columns={"day": "text"}, allow_other_fields=True), ", not text"),
        ],
    ),
    Scene(
        "across tables",
        {"code": "nocase", "amount": "decimal", "day": "date"},
        [
            ("a", "0.1", "2025-06-10"),
            ("B", "0.2", "2025-06-11"),
            (None, None, None),
            ("a", "0.1", "2025-06-10"),
        ],
        [
            flags(across("existsIn", "code"), [2], "(1) are not in the field 'code' of"),
            flags(across("existsIn", "code", filter="id <> 2"), []),
            flags(across("existsIn", "code", ref_filter="id > 1"), [1, 2, 4]),
            flags(across("existsIn", "day", ref_field="ts"), [2]),
            flags(across("notExistsIn", "code"), [1, 4]),
            flags(across("notExistsIn", "code", ref_filter="id > 1"), []),
            fails(across("existsIn", "code", group_by=["day"]), "1 of 3 groups by day"),
            passes(across("aggregationComparison", expression="SUM(amount)", filter="id < 4"), observed=0.3),
            fails(across("aggregationComparison", expression="SUM(amount)"), "is 0.4, which is not equal to"),
            passes(across("aggregationComparison", expression="SUM(amount)", tolerance=0.1)),
            passes(across("aggregationComparison", expression="COUNT(*)", comparison="gt")),
            fails(
                across(
                    "aggregationComparison",
                    expression="COUNT(code)",
                    ref_expression="COUNT(*)",
                    comparison="lt",
                ),
                "(3)",
            ),
            fails(
                across("aggregationComparison", expression="SUM(amount)", ref_filter="id = 3"), "no values"
            ),
            passes(across("dataDiff", fields=["id", "amount"], filter="id < 4")),
            fails(across("dataDiff", fields=["amount"]), "(1 only here, 0 only there; 4 rows against 3)"),
            fails(across("dataDiff", fields=["id", "code"]), "(2 only here, 1 only there;", observed=3),
            fails(
                across("dataDiff", fields=["code"], key_fields=["id"]),
                "(1 only here, 0 only there, 1 changed;",
            ),
            errs(across("dataDiff"), "There is no field 'day'"),
            errs(rule("existsIn", "code", ref_table="nowhere"), "'nowhere'"),
        ],
        {"timezone": "Asia/Tokyo"},
        reference=(
            {"code": "nocase", "amount": "decimal", "ts": "instant"},
            [("a", "0.1", "2025-06-09T15:00Z"), ("b", "0.2", "2025-06-11T00:00Z"), (None, None, None)],
        ),
    ),
    Scene(
        "groups",
        {"tenant": "int", "ts": "instant", "v": "int"},
        [
            *[(1, LATE, 1), (1, EARLY, 1), (1, LATE, 2), (1, LATE, None)],
            *[(2, EARLY, 1), (2, "2030-01-01T00:00Z", None)],
            (3, None, 3),
            (None, LATE, 4),
        ],
        [
            passes(rule("freshness", "ts", max_age="2h")),
            fails(
                rule("freshness", "ts", max_age="2h", group_by=["tenant"]),
                "2 of 4 groups by tenant are stale, more than the limit of 2h:"
                f" tenant = 3 (no value); tenant = 2 (newest '{EARLY}'",
                groups=stale_groups((3, None), (2, EARLY)),
            ),
            passes(rule("freshness", "ts", max_age="2h", group_by=["tenant"], filter="tenant = 1")),
            flags(rule("notNull", "v", coverage=0.75), [4, 6], status="passed"),
            flags(
                rule("notNull", "v", coverage=0.75, group_by=["tenant"]),
                [4, 6],
                "1 of 4 groups by tenant have too many records that are null:"
                " tenant = 2 (1 of 2 records, 50.000%)",
                evaluated=8,
            ),
            flags(rule("notNull", "v", coverage=0.5, group_by=["tenant"]), [4, 6], status="passed"),
            flags(rule("unique", "v", group_by=["tenant"]), [1, 2], "tenant = 1 (2 of 4 records"),
            flags(rule("notNull", "ts", group_by=["tenant", "v"]), [7], "of 7 groups by tenant, v"),
            Case(rule("notNull", "v", group_by=["tenant"], filter="id = 0"), "empty"),
        ],
    ),
    Scene(
        "a window on the day of a clock change",
        {"loaded_at": "wall", "v": "int"},
        [
            ("2025-10-25 23:59:59.999999", None),
            ("2025-10-26 00:00", None),
            ("2025-10-26 23:59:59.999999", 1),
            ("2025-10-27 00:00", None),
            (None, None),
        ],
        [
            flags(
                rule("notNull", "v", filter="id > 0"),
                [2],
                "of 2 records (1) are null"
                " [window: loaded_at from 2025-10-25T22:00:00Z to 2025-10-26T23:00:00Z] [filter: id > 0]",
                "[window: loaded_at from",
            ),
            passes(rule("freshness", "loaded_at", max_age="1s")),
            passes(rule("rowCount", value=2)),
            fails(rule("timeDistributionSize", "loaded_at", interval="hour", min=1), "of 24 hours (22)"),
            Case(rule("notNull", "v", filter="id = 0"), "empty"),
        ],
        {
            "timezone": "Europe/Berlin",
            "window_field": "loaded_at",
            "window": ("2025-10-26", "2025-10-27"),
            "now": None,
        },
    ),
    Scene(
        "a window on text whose date is not that of its instant",
        {"loaded_at": "text", "v": "int"},
        [
            ("2025-06-09T08:00:59-15:59", None),
            ("2025-06-09T08:01:00-15:59", None),
            ("2025-06-11 15:58:59+15:59", None),
            ("2025-06-11 15:59:00+15:59", None),
            ("2025-06-11", None),
            ("2025-06-10 soon", None),
        ],
        [flags(rule("notNull", "v"), [2, 3, 5], "of 3 records (3)")],
        {
            "timezone": "Pacific/Kiritimati",
            "filter": "id > 0",
            "window_field": "loaded_at",
            "window": ("2025-06-10T00:00Z", "2025-06-11T00:00Z"),
        },
    ),
    Scene(
        "a window with no rows",
        {"loaded_at": "instant"},
        [EARLY],
        [
            fails(rule("notNull", "id"), "there are no rows in the window"),
            fails(rule("rowCount", max=5), "there are no rows in the window"),
            passes(rule("notNull", "id", on_empty="pass")),
        ],
        {"window_field": "loaded_at", "window": "1d"},
    ),
    Scene(
        "the calendar, on a Sunday",
        {"ts": "wall"},
        ["2025-06-06 05:00"],
        [
            passes(rule("freshness", "ts", max_age="6h", expected_by="0 6 * * 1-5")),
            fails(
                rule("freshness", "ts", max_age="6h", expected_by="0 6 * * *"), "due at 2025-06-08T04:00:00Z"
            ),
            passes(
                rule(
                    "freshness",
                    "ts",
                    max_age="6h",
                    expected_by="0 6 * * *",
                    holidays=["2025-06-07", "2025-06-08"],
                )
            ),
        ],
        {"timezone": "Europe/Berlin", "now": "2025-06-08T12:00Z"},
    ),
    Scene(
        "drift",
        {},
        [(), (), ()],
        [
            passes(rule("rowCount", name="rows", change="percent", max=50), baseline=2),
            fails(
                rule("volumetric", name="strict", change="percent", max=49),
                "is 3, a change of +50.000% from 2",
            ),
            fails(
                rule("metric", "id", name="top", aggregate="max", change="absolute", min=0),
                "a change of -1 from 4",
            ),
            passes(
                rule("rowCount", name="new", change="absolute", max=0),
                note="There is no earlier run to compare with",
            ),
        ],
        {
            "history": [
                {
                    "evaluated_at": EARLY,
                    "checks": [
                        {"name": name, "status": "passed", "observed": observed}
                        for name, observed in [("rows", 2), ("strict", 2), ("top", 4)]
                    ],
                }
            ]
        },
    ),
]
