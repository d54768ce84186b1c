"""Every family of rules under filters, windows, groups, computed fields and an export."""

import json
import re
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from random import Random
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from tests.conformance.oracle.judging import Expectation, differing, disagreements, observes

# Berlin's clocks go back within this window.
START, END = datetime(2025, 10, 25, 22, tzinfo=UTC), datetime(2025, 10, 26, 23, tzinfo=UTC)
NOW, TICK = END + timedelta(hours=3), timedelta(microseconds=1)
COLUMNS = {
    "seen": ("instant", [START - TICK, START, START + timedelta(hours=3), END - TICK, END, NOW, NOW + TICK]),
    "due": ("date", [date(2025, 10, 25), date(2025, 10, 26), date(2025, 10, 27)]),
    "shop": ("nocase", ["a", "A", "a ", "b"]),
    "n": ("int", [-1, 0, 1, 2, 2**53 + 1]),
    "price": ("cents", [Decimal(each) for each in ("-0.01", "0", "0.1", "1", "2.4")]),
    "rate": ("float", [-0.0, 0.0, 0.1, 1.0, 2.4]),
    "code": ("text", ["", "1", "1.0", "x", "X", "é😀", "2.40", "a@b.co"]),
    "paid": ("bool", [True, False]),
}
FILTERS = {
    None: lambda row: True,
    "n < :limit OR n IS NULL": lambda row: row.n is None or row.n < 2,
    "twice >= 0": lambda row: row.twice is not None and row.twice >= 0,
    "id > 5 AND price IS NOT NULL": lambda row: row.id > 5 and row.price is not None,
}
OPTIONS = {
    "now": NOW,
    "parameters": {"limit": 2},
    "computed_fields": {"twice": "n * 2", "amount": {"field": "code", "type": "number"}},
}


def number_in(code):
    """Text that spells no number stands for itself."""
    return Decimal(code) if code and re.fullmatch(r"[\d.]+", code) else code


def fails(holds, *fields):
    """For a rule that NULL passes, and text in the place of a number does not."""

    def is_bad(row, peers):
        values = [getattr(row, name) for name in fields]
        is_unread = "amount" in fields and isinstance(row.amount, str)
        return None not in values and (is_unread or not holds(*values))

    return is_bad


def repeats(*fields):
    def key(row):
        return [getattr(row, name) for name in fields]

    return lambda row, peers: list(map(key, peers)).count(key(row)) > 1


def row_rules(zone, reference, known):
    """Each check, with a function of a row and its group that tells a bad one."""

    def exact(number):
        return Decimal(str(number))

    def midnight(day):
        return datetime.combine(day, time(), zone).astimezone(UTC)

    prices, shops = {row.price for row in known}, {row.shop for row in known}
    other = {"ref_table": reference}
    return [
        ("notNull", {"field": "seen"}, lambda row, _: row.seen is None),
        ("notNull", {"fields": ["n", "code"]}, lambda row, _: None in (row.n, row.code)),
        ("anyNotNull", {"fields": ["n", "paid"]}, lambda row, _: row.n is row.paid is None),
        ("notEmpty", {"field": "code"}, fails(bool, "code")),
        ("notFuture", {"field": "seen"}, fails(lambda seen: seen <= NOW, "seen")),
        ("afterDateTime", {"field": "due", "cutoff": START}, fails(lambda day: midnight(day) > START, "due")),
        (
            "lessThanField",
            {"field": "due", "other_field": "seen"},
            fails(lambda day, seen: midnight(day) < seen, "due", "seen"),
        ),
        ("positive", {"field": "rate"}, fails(lambda rate: rate > 0, "rate")),
        ("maxValue", {"field": "twice", "value": 2**54}, fails(lambda twice: twice <= 2**54, "twice")),
        ("between", {"field": "amount", "min": 1, "max": 2}, fails(lambda each: 1 <= each <= 2, "amount")),
        (
            "equalToField",
            {"field": "rate", "other_field": "price"},
            fails(lambda rate, price: exact(rate) == price, "rate", "price"),
        ),
        (
            "predictedBy",
            {"field": "amount", "expression": "price + 1", "tolerance": 1},
            fails(lambda amount, price: abs(amount - price - 1) <= 1, "amount", "price"),
        ),
        ("satisfiesExpression", {"expression": "n > 0 OR id < 0"}, fails(lambda n: n > 0, "n")),
        ("expectedValues", {"field": "shop", "values": ["a", "b"]}, fails({"a", "b"}.__contains__, "shop")),
        (
            "expectedValues",
            {"field": "code", "values": [1, "x"]},
            fails(lambda code: number_in(code) in (1, "x"), "code"),
        ),
        ("expectedValues", {"field": "paid", "values": [True]}, fails(bool, "paid")),
        ("unique", {"fields": ["shop", "rate"]}, repeats("shop", "rate")),
        ("unique", {"fields": ["amount", "paid"]}, repeats("amount", "paid")),
        ("unique", {"fields": ["seen", "due"]}, repeats("seen", "due")),
        ("maxLength", {"field": "code", "value": 2}, fails(lambda code: len(code) <= 2, "code")),
        ("matchesPattern", {"field": "shop", "pattern": "^[a-z]$"}, fails({"a", "b"}.__contains__, "shop")),
        ("isType", {"field": "code", "type": "integer"}, fails(str.isdigit, "code")),
        ("containsEmail", {"field": "code"}, fails(lambda code: "@" in code, "code")),
        (
            "existsIn",
            {"field": "rate", "ref_field": "price", **other},
            fails(lambda rate: exact(rate) in prices, "rate"),
        ),
        (
            "existsIn",
            {"field": "amount", "ref_field": "price", **other},
            fails(prices.__contains__, "amount"),
        ),
        ("notExistsIn", {"field": "shop", **other}, fails(lambda shop: shop not in shops, "shop")),
    ]


def present(rows, name):
    return [value for row in rows if (value := getattr(row, name)) is not None]


TOTALS = [
    ("rowCount", {}, len),
    ("sum", {"field": "twice"}, lambda rows: sum(present(rows, "twice")) if present(rows, "twice") else None),
    (
        "metric",
        {"field": "price", "aggregate": "max"},
        lambda rows: max(present(rows, "price"), default=None),
    ),
    ("metric", {"field": "code", "aggregate": "count"}, lambda rows: len(present(rows, "code"))),
    *(
        ("distinctCount", {"field": name}, lambda rows, name=name: len(set(present(rows, name))))
        for name in ("shop", "rate", "amount", "price", "due")
    ),
]


class Run:
    def __init__(self, store, seed):
        self.store, self.random = store, Random(seed)
        self.table, self.rows = self._make(40)
        self.reference, self.known = self._make(5)
        self.zone = ZoneInfo(["UTC", "Europe/Berlin"][seed % 2])
        self.filter = list(FILTERS)[seed % len(FILTERS)]
        self.has_window = seed % 3 > 0

    def _make(self, size):
        pick = self.random.choice
        cells = [tuple(pick([*values, None]) for _, values in COLUMNS.values()) for _ in range(size)]
        rows = [
            SimpleNamespace(id=n, **dict(zip(COLUMNS, row, strict=True))) for n, row in enumerate(cells, 1)
        ]
        for row in rows:
            row.twice, row.amount = row.n and row.n * 2, number_in(row.code)
        return self.store.table({name: kind for name, (kind, _) in COLUMNS.items()}, cells), rows

    @property
    def options(self):
        window = {"window_field": "seen", "window": (START, END)} if self.has_window else {}
        return {**OPTIONS, **window, "filter": self.filter, "timezone": self.zone.key}

    def _scoped(self, rule, arguments, *, sees_strays=False):
        """The check with a filter of its own, perhaps outside the window, and the rows that it then sees."""
        own, windowed = self.random.choice(list(FILTERS)), self.random.random() < 0.8
        rows = [row for row in self.rows if FILTERS[self.filter](row) and FILTERS[own](row)]
        if windowed:
            rows = [row for row in rows if self._in_window(row) or (sees_strays and _is_stray(row))]
        return {"rule": rule, **arguments, "filter": own, "windowed": windowed}, rows

    def _in_window(self, row):
        return not self.has_window or (row.seen is not None and START <= row.seen < END)

    def _grouped(self, rows):
        by = self.random.choice([[], [], ["shop"], ["paid", "rate"], ["amount"], ["due"]])
        groups = defaultdict(list)
        for row in rows:
            groups[tuple(getattr(row, name) for name in by)].append(row)
        return by, list(groups.values())

    def of_rows(self):
        for rule, arguments, is_bad in row_rules(self.zone, self.reference, self.known):
            check, rows = self._scoped(rule, arguments, sees_strays="'seen'" in str(arguments))
            by, groups = self._grouped(rows)
            coverage = self.random.choice(["1", "0.5"])
            bad = [[row.id for row in group if is_bad(row, group)] for group in groups]
            failed = sum(
                Fraction(len(ids), len(group)) > 1 - Fraction(coverage)
                for ids, group in zip(bad, groups, strict=True)
            )
            facts = {"evaluated": len(rows)}
            if rows:
                facts |= {
                    "status": "failed" if failed else "passed",
                    "groups": (len(groups), failed) if by else None,
                }
            check |= {"group_by": by, "coverage": coverage}
            yield Expectation(check, [each for ids in bad for each in ids], facts=facts)

    def of_totals(self):
        for rule, arguments, figure_of in TOTALS:
            check, rows = self._scoped(rule, {**arguments, "max": 2})
            by, groups = self._grouped(rows)
            figures = list(map(figure_of, groups))
            if by and rows:
                failed = sum(figure is None or figure > 2 for figure in figures)
                yield Expectation({**check, "group_by": by}, facts={"groups": (len(groups), failed)})
            elif rows:
                yield observes(check, figure_of(rows))

    def of_diffs(self):
        for fields in (["shop", "rate"], ["seen", "paid"], ["price"]):
            check, rows = self._scoped("dataDiff", {"fields": fields, "ref_table": self.reference})
            known = [row for row in self.known if self._in_window(row) or not check["windowed"]]
            if rows:
                yield observes(check, differing(*(map(attrgetter(*fields), side) for side in (rows, known))))


def _is_stray(row):
    return row.seen is None or row.seen > NOW


def compare_with_oracle(store, seed, export):
    run = Run(store, seed)
    expected = [*run.of_rows(), *run.of_totals(), *run.of_diffs()]
    if store.slow:
        expected = run.random.sample(expected, 10)
    for position, each in enumerate(expected):
        each.check["name"] = f"check {position}"
    wrong = disagreements(store, run.table, expected, anomalies_path=export, **run.options)
    exported = defaultdict(list)
    for line in map(json.loads, export.read_text().splitlines()):
        exported[line["check"]].append(line["row"].get("id"))
    return wrong + [
        f"{each.check}: exported {ids}, not {each.bad}"
        for each in expected
        if each.bad is not None and sorted(ids := exported[each.check["name"]]) != sorted(each.bad)
    ]


def test_a_run_agrees_with_the_oracle(store, tmp_path):
    wrong = compare_with_oracle(store, seed=1, export=tmp_path / "anomalies.jsonl")
    assert not wrong, "\n".join(wrong)
