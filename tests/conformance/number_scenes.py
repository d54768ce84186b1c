"""Numbers of different types, at the places where an engine would round one to fit the other."""

from tests.conformance.scenes import Scene, errs, fails, flags, passes, rule

LONG, ROUNDED = 1234567890123456789, 1234567890123456700
INFINITY = float("inf")


def exists(field, **arguments):
    return rule("existsIn", field, ref_table="reference", **arguments)


def differs(field, rows):
    check = rule("dataDiff", fields=[field], key_fields=["id"], ref_table="reference")
    return fails(check, f"{rows} changed", observed=rows) if rows else passes(check)


def between_fields(name, field, other, **arguments):
    return rule(name, field, other_field=other, **arguments)


SCENES = [
    Scene(
        "long integers against digits in text",
        {"v": "int", "digits": "text"},
        [(LONG, str(ROUNDED)), (ROUNDED, str(ROUNDED)), (LONG, str(LONG))],
        [
            flags(exists("v"), [1, 3]),
            differs("v", 2),
            flags(rule("maxValue", "digits", value=ROUNDED), [3], record=f"has value '{LONG}'"),
            flags(rule("expectedValues", "digits", values=[ROUNDED]), [3]),
            flags(between_fields("equalToField", "v", "digits"), [1]),
            flags(between_fields("equalToField", "v", "digits", tolerance=88), [1]),
            flags(between_fields("equalToField", "v", "digits", tolerance=89), []),
            passes(rule("sum", "digits", value=LONG + 2 * ROUNDED)),
            passes(rule("metric", "digits", aggregate="max", value=LONG)),
        ],
        reference=({"v": "text"}, [str(ROUNDED)] * 3),
    ),
    Scene(
        "decimals of different scales",
        {"v": "whole", "n": "int"},
        [("2", 16777217), (None, 16777216)],
        [differs("v", 1), differs("n", 1), flags(exists("v"), [1]), flags(exists("n"), [1])],
        reference=({"v": "cents", "n": "single"}, [("2.40", 16777216.0), (None, 16777216.0)]),
    ),
    Scene(
        "a float is its shortest printed form",
        {"single": "single", "wide": "float"},
        [(0.1, 0.1), (3e10, 3e10), (0.5, 0.30000000000000004)],
        [
            flags(exists("single"), [3]),
            flags(exists("wide", ref_field="single"), [3]),
            flags(between_fields("equalToField", "single", "wide"), [3]),
            flags(rule("expectedValues", "wide", values=["0.1", 3e10, "0.30000000000000003"]), [3]),
        ],
        reference=({"single": "decimal"}, ["0.1", "30000000000", "0.3"]),
    ),
    Scene(
        "sums past the type's own range",
        {"v": "int"},
        [2**63 - 1, 2**63 - 3, -5, 1700000000000001, 1700000000000003],
        [
            passes(rule("metric", "v", aggregate="avg", min=0, filter="id > 3"), observed=1700000000000002),
            passes(rule("sum", "v", value=2**64 - 9, filter="id < 4")),
            passes(rule("metric", "v", aggregate="avg", value=2**63 - 2, filter="id < 3")),
        ],
    ),
    Scene(
        "no tolerance reaches infinity",
        {"a": "float", "b": "float", "n": "int"},
        [(5.0, -INFINITY, 5), (INFINITY, INFINITY, 5), (5.0, 5.005, 5), (-INFINITY, 5.0, 5)],
        [
            flags(between_fields("equalToField", "a", "b", tolerance=0.01), [1, 4]),
            flags(between_fields("equalToField", "a", "b", tolerance="1%"), [1, 4]),
            flags(between_fields("equalToField", "n", "b", tolerance=0.01), [1, 2]),
            flags(between_fields("lessThanField", "a", "b", tolerance=0.01), [1, 2]),
            flags(between_fields("greaterThanField", "a", "b", tolerance="1%", inclusive=True), [4]),
        ],
        needs=("infinite floats",),
    ),
    Scene(
        "not a number is found nowhere",
        {"v": "float"},
        [float("nan"), -0.0],
        [flags(exists("v"), [1]), differs("v", 0)],
        reference=({"v": "float"}, [float("nan"), 0.0]),
        needs=("nan",),
    ),
    Scene(
        "a close call between numbers that no decimal holds",
        {"a": "text", "b": "text"},
        [(f"{10**90}", f"{10**90 + 2}"), ("1", "3")],
        [
            errs(between_fields("equalToField", "a", "b", tolerance=1), "cannot compare them exactly"),
            flags(between_fields("equalToField", "a", "b", tolerance=1, filter="id = 2"), [2]),
            flags(between_fields("lessThanField", "a", "b"), []),
        ],
        needs=("a limit on digits",),
    ),
]
