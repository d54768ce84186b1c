"""Setting what the checks found against what an oracle expects."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal


@dataclass
class Expectation:
    check: dict
    bad: list | None = None
    """The ids of the offending rows."""
    either_way: Sequence = ()
    """The ids of rows on which both verdicts are right."""
    facts: dict = field(default_factory=dict)
    """Other keys of the check's summary. ``groups`` is how many there are, and how many fail."""
    may_refuse: bool = False
    """Whether the engine may say that it has too few digits."""

    def disagreement(self, result):
        if result.error:
            return None if self.may_refuse and "cannot compare them exactly" in result.error else result.error
        for key, wanted in self.facts.items():
            actual = getattr(result, key)
            if (actual and (actual["total"], actual["failed"]) if key == "groups" else actual) != wanted:
                return f"{key} is {actual}, not {wanted}"
        if self.bad is None:
            return None
        found = {record["row"]["id"]: record["message"] for record in result.record_anomalies}
        if result.violations != len(found):
            return f"{result.violations} violations, and {len(found)} rows"
        wrong = set(found).symmetric_difference(self.bad).difference(self.either_way)
        return "; ".join(f"row {n}: {found.get(n, 'missed')}" for n in sorted(wrong))


def observes(check, figure):
    return Expectation(check, facts={"observed": float(figure) if isinstance(figure, Decimal) else figure})


def differing(ours, theirs):
    """How many rows the one list has more often than the other, both ways."""
    here, there = Counter(ours), Counter(theirs)
    return (here - there).total() + (there - here).total()


def disagreements(store, table, expected, **options):
    checks = [each.check for each in expected]
    results = store.evaluate(table, checks, max_record_anomalies=100, **options).checks
    return [
        f"{each.check}: {fault}"
        for each, result in zip(expected, results, strict=True)
        if (fault := each.disagreement(result))
    ]
