"""Columns of every type of number, whose values crowd around the places where types part ways."""

import math
import struct
from decimal import Context, Decimal

from tests.stores.embedded import SQLite
from tests.stores.files import Csv

EXACT = Context(prec=500)
SIZES = {"int": (19, 0), "whole": (38, 0), "decimal": (24, 6), "cents": (8, 2), "fine": (8, 30)}
KINDS = [*SIZES, "float", "single", "text"]
ANCHORS = [
    *("0", "0.1", "1", "2.4", "0.30000000000000004", "1e-7", "2097152.25", "16777216", "99999999.99", "3e10"),
    *(2**53, 1234567890123456789, 2**63 - 1, "1e15", "1e23", "2e23", "12345678901234567890.000001"),
    *(10**38 - 1, "1e60"),
]


def single(number):
    """The shortest form of the nearest single-precision float."""
    stored = struct.pack("f", number)
    forms = (f"{struct.unpack('f', stored)[0]:.{length}g}" for length in range(1, 10))
    return next(Decimal(form) for form in forms if struct.pack("f", float(form)) == stored)


def anchor(random):
    number = Decimal(random.choice(ANCHORS))
    return number.copy_negate() if number and random.random() < 0.3 else number


def near(random, number, kind):
    """A value of that type at the number or next to it, or None if it has none."""
    step = random.choice([0, 0, 0, 1, -1])
    if kind == "float":
        beside = math.nextafter(float(number), step * math.inf) if step and number else float(number)
        return Decimal(repr(beside))
    if kind == "single":
        return single(float(number) * (1 + step * 2**-23)) if abs(number) < 1e38 else None
    if kind == "text":
        like = near(random, number, random.choice(KINDS[:-1]))
        return EXACT.add(number, Decimal(step).scaleb(-25)) if like is None else like
    whole, scale = SIZES[kind]
    unit = Decimal(1).scaleb(-scale)
    value = EXACT.add(number.quantize(unit, context=EXACT), step * unit)
    return value if value.copy_abs() < (2**63 if kind == "int" else 10**whole) else None


def written(random, store, value, kind):
    """What to give the store, or None where it would keep some other number."""
    if value is None or (kind == "whole" and "wide integers" in store.lacks and abs(value) >= 2**63):
        return None
    if kind == "int":
        return int(value)
    if kind in ("float", "single"):
        return float(value)
    plain = f"{value.normalize(EXACT):f}"
    if kind != "text":
        is_kept = (
            not isinstance(store, SQLite) or len(plain.replace(".", "").strip("-0")) <= 15 > value.adjusted()
        )
        return plain if is_kept else None
    padded = f"{plain}0" if "." in plain else f"{plain}.0"
    return plain if isinstance(store, Csv) else random.choice([plain, plain, padded, f"{value:E}"])


def rows_near(random, store, anchors, kinds):
    """For each anchor a row of cells, one in ten of them NULL."""
    values = (
        [near(random, each, kind) if random.random() < 0.9 else None for kind in kinds] for each in anchors
    )
    return [
        tuple(written(random, store, value, kind) for value, kind in zip(row, kinds, strict=True))
        for row in values
    ]


def meaning(cell):
    """The exact number that a cell stands for. Python prints a float in its shortest form."""
    return None if cell is None else Decimal(str(cell))
