"""Every rule that compares numbers, on every pair of types, against Python's exact arithmetic."""

import operator
from fractions import Fraction
from itertools import product
from random import Random

from tests.conformance.oracle.edges import KINDS, anchor, meaning, near, rows_near
from tests.conformance.oracle.judging import Expectation, differing, disagreements, observes
from tests.stores.files import Csv

ROWS = 24
COLUMNS = {f"c{at}": kind for at, kind in enumerate(KINDS)}
FLOATS = {"float", "single"}
BOUNDS = {
    "greaterThan": operator.gt,
    "minValue": operator.ge,
    "lessThan": operator.lt,
    "maxValue": operator.le,
    "equalTo": operator.eq,
}
BETWEEN_FIELDS = [
    ({"rule": "equalToField"}, lambda gap, slack: abs(gap) <= slack),
    ({"rule": "greaterThanField"}, lambda gap, slack: gap > -slack),
    ({"rule": "greaterThanField", "inclusive": True}, lambda gap, slack: gap >= -slack),
    ({"rule": "lessThanField"}, lambda gap, slack: gap < slack),
    ({"rule": "lessThanField", "inclusive": True}, lambda gap, slack: gap <= slack),
]


def is_in(cell, values):
    return cell in values


def is_not_in(cell, values):
    return cell not in values


class Sample:
    """A table, and a reference whose columns have the same names and other types."""

    def __init__(self, store, seed):
        self.store, self.random = store, Random(seed)
        self.anchors = [anchor(self.random) for _ in range(ROWS)]
        self.table, self.cells = self._make(COLUMNS)
        # The types that are declared for a file of text hold for its reference too.
        turn = 0 if isinstance(store, Csv) else 1 + seed % (len(KINDS) - 1)
        self.ref_columns = dict(zip(COLUMNS, KINDS[turn:] + KINDS[:turn], strict=True))
        self.reference, self.ref_cells = self._make(self.ref_columns)

    def _make(self, columns):
        rows = rows_near(self.random, self.store, self.anchors, list(columns.values()))
        cells = {name: [meaning(row[at]) for row in rows] for at, name in enumerate(columns)}
        return self.store.table(columns, rows), cells

    def constant(self):
        return (
            near(self.random, self.random.choice(self.anchors), self.random.choice(["text", "float", "fine"]))
            or 0
        )

    def are_numbers(self, *kinds):
        """Text equals text byte for byte, and in a file of text any column can be text."""
        if isinstance(self.store, Csv):
            return bool(FLOATS.intersection(kinds))
        return set(kinds) != {"text"}

    def flags(self, check, name, holds, operand):
        """The rows for whose cell ``holds(cell, operand)`` is false."""
        cells = enumerate(self.cells[name], 1)
        bad = [n for n, cell in cells if cell is not None and not holds(cell, operand)]
        return Expectation({**check, "field": name}, bad)

    def against_constants(self):
        for name, (rule, holds) in product(COLUMNS, BOUNDS.items()):
            bound = self.constant()
            yield self.flags({"rule": rule, "value": bound}, name, holds, bound)
        for name in COLUMNS:
            values = [self.constant() for _ in range(25)]
            yield self.flags({"rule": "expectedValues", "values": values}, name, is_in, values)
            for wanted in (set(values[:5]), set(values)):
                check = {"rule": "requiredValues", "field": name, "values": sorted(wanted)}
                yield observes(check, len(wanted & set(self.cells[name])))

    def between_fields(self):
        for (one, kind), (other, other_kind) in product(COLUMNS.items(), repeat=2):
            for tolerance in (0, self.random.choice(["1", "0.01", "0.000001", "1%", "0.000000000000001%"])):
                check, holds = self.random.choice(BETWEEN_FIELDS)
                if check["rule"] != "equalToField" or tolerance or self.are_numbers(kind, other_kind):
                    check = {**check, "field": one, "other_field": other, "tolerance": tolerance}
                    yield self._gaps(check, holds, {kind, other_kind})

    def _gaps(self, check, holds, kinds):
        tolerance = str(check["tolerance"])
        bad, close = [], []
        for n, pair in enumerate(
            zip(self.cells[check["field"]], self.cells[check["other_field"]], strict=True), 1
        ):
            if None not in pair:
                one, other = map(Fraction, pair)
                slack = Fraction(tolerance.rstrip("%")) * (abs(other) / 100 if "%" in tolerance else 1)
                if not holds(one - other, slack):
                    bad.append(n)
                # A float's gap may be off by its own error.
                error = (abs(other) + slack) * Fraction("5e-7" if kinds == {"single"} else "1e-15")
                is_rough = kinds & FLOATS or self.store.lacks.get("wide decimals")
                if is_rough and slack and one != other and abs(abs(one - other) - slack) <= error:
                    close.append(n)
        return Expectation(check, bad, either_way=close, may_refuse=tolerance != "0")

    def against_the_reference(self):
        reference = {"ref_table": self.reference}
        for (name, kind), (ref_name, ref_kind) in product(COLUMNS.items(), self.ref_columns.items()):
            if not self.are_numbers(kind, ref_kind):
                continue
            rule, holds = ("existsIn", is_in) if self.random.random() < 0.7 else ("notExistsIn", is_not_in)
            check = {"rule": rule, "ref_field": ref_name, **reference}
            yield self.flags(check, name, holds, self.ref_cells[ref_name])
            if name == ref_name:
                check = {"rule": "dataDiff", "fields": [name], **reference}
                ours, theirs = self.cells[name], self.ref_cells[name]
                yield observes(check, differing(ours, theirs))
                yield observes({**check, "key_fields": ["id"]}, sum(map(operator.ne, ours, theirs)))

    def of_a_cast(self):
        cells = self.cells["c7"]
        repeated = [n for n, cell in enumerate(cells, 1) if cells.count(cell) > 1]
        yield Expectation({"rule": "unique", "field": "parsed"}, repeated)
        yield observes({"rule": "distinctCount", "field": "parsed", "min": 0}, len(set(cells) - {None}))


def compare_with_oracle(store, seed, share):
    sample = Sample(store, seed)
    families = (
        sample.against_constants,
        sample.between_fields,
        sample.against_the_reference,
        sample.of_a_cast,
    )
    expected = []
    for family in families:
        cases = list(family())
        expected += sample.random.sample(cases, max(2, int(len(cases) * share)))
    computed = {"parsed": {"field": "c7", "type": "number"}}
    return disagreements(store, sample.table, expected, computed_fields=computed)


def test_numbers_compare_as_exact_arithmetic_says(store):
    wrong = compare_with_oracle(store, seed=1, share=0.05 if store.slow else 0.2)
    assert not wrong, "\n".join(wrong)
