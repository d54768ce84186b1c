"""What a rule hands back: which rows are bad, and what it made of its measurements."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from airflow_dq_provider.core.rules.support.differences import Differences
from airflow_dq_provider.core.sql.conditions import any_of
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.measures import Measure, Measuring
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Values


@dataclass(frozen=True)
class RowTest:
    """How to tell a bad row, and what to say about it."""

    fields: Sequence[Values]
    violation: Sql | Sequence[Sql]
    """SQL that is true for a bad row. With one for each field, only the fields at fault are named."""
    complaint: str
    """Ends both "which is ..." and "... records (K) are ..."."""
    against: Values | None = None
    """A second value, which the Record Anomaly quotes too."""
    margin: str = ""
    """The words for a tolerance, which follow that value."""
    count: Measure | None = None
    """A faster way to count the bad rows, for a test that needs a join. It gives one row."""
    counts_all: bool = False
    """Whether that row also has, second, the number of all rows."""
    joins: bool = False
    quotes_values: bool = True
    undecided: Sql | None = None
    """True for a row that the engine cannot judge exactly."""
    proof: str | None = None
    """What the engine enforces that rules out a bad row, so that none is looked for."""

    @property
    def conditions(self) -> Sequence[Sql]:
        return [self.violation] if isinstance(self.violation, str) else self.violation

    @property
    def condition(self) -> Sql:
        return any_of(*self.conditions)


@dataclass
class Finding:
    anomaly: str | None = None
    """The Shape Anomaly's message, without the window and filter. None where the check holds."""
    empty: bool = False
    """There was nothing to judge. ``anomaly`` says so, and ``on_empty`` decides whether it counts."""
    fields: Sequence[str] = ()
    evaluated: int | None = None
    violations: int | None = None
    observed: object = None
    baseline: object = None
    expected: dict[str, Any] | None = None
    """The ``min`` and ``max`` of what may be observed."""
    unjudged: bool = False
    """The check holds only because it has too little past to compare with."""
    on_holiday: bool = False
    allows_no_rows: bool = False
    """The rule has judged for itself whether a window may be empty."""
    only_warns: bool = False
    """The anomaly is too slight to fail the run, whatever the check's severity."""
    note: str | None = None
    groups: dict[str, Any] | None = None
    known: dict[str, int] | None = None
    test: RowTest | None = None
    table: Table | None = None
    """The view that ``test`` was applied to."""
    changes: dict[str, Any] | None = None
    differences: Differences | None = None
    """A diff's counts, and how to list its rows."""
    sql: Sql | None = None
    records: list[dict[str, Any]] = field(default_factory=list)

    def mark_empty(self, lack: str = "there are no rows to check") -> None:
        self.empty, self.anomaly = True, f"{about(self.fields)}, {lack}"


Examination = Measuring[Finding]


def beside(examination: Examination, measure: Measure) -> Measuring[tuple[Finding, Any]]:
    """The examination, with one more measure taken in the scan of its first ones."""
    *answers, answer = yield [*next(examination), measure]
    try:
        while True:
            answers = list((yield examination.send(answers)))
    except StopIteration as done:
        return done.value, answer


def about(fields: Sequence[str]) -> str:
    """How a Shape Anomaly begins."""
    return f"For {the_fields(fields)}" if fields else "For the table"


def the_fields(fields: Sequence[str]) -> str:
    return f"the {'fields' if len(fields) > 1 else 'field'} {quoted(fields)}"


def quoted(texts: Sequence[str]) -> str:
    return ", ".join(f"'{text}'" for text in texts)
