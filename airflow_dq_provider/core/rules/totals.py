"""Rules that measure the whole table, and hold the figure to a range or to its own past."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import (
    read_number,
)
from airflow_dq_provider.core.basics.times import read_instant
from airflow_dq_provider.core.config.arguments import Moment, Name, Number, Sql
from airflow_dq_provider.core.config.tolerances import NumberTolerance
from airflow_dq_provider.core.rules.base import Check, verify_order
from airflow_dq_provider.core.rules.support.aggregates import (
    Function,
    Outcome,
    aggregate_expression,
    aggregate_field,
)
from airflow_dq_provider.core.rules.support.bounds import Bounds
from airflow_dq_provider.core.rules.support.drift import Drift
from airflow_dq_provider.core.rules.support.earlier_results import WHOLE_TABLE, EarlierResults
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.table import Table


class Total(Check):
    """One figure, which must be ``value``, or from ``min`` to ``max``; with ``change``, its change must."""

    fails_when_empty = True

    value: Number | None = None
    tolerance: NumberTolerance = 0
    min: Number | None = None
    max: Number | None = None
    change: Literal["absolute", "percent"] | None = None
    lookback: Annotated[int, Field(ge=1, le=100)] = 1
    baseline_since: Moment | None = None

    def measure(self, table: Table) -> Measuring[Outcome]:
        raise NotImplementedError

    def subject(self) -> str:
        raise NotImplementedError

    def verify(self) -> None:
        if (self.value is None) == (self.min is None and self.max is None):
            raise ValueError("give either value, or min, max or both")
        if self.value is None and self.tolerance:
            raise ValueError("tolerance goes with value")
        if self.change is None and (self.lookback != 1 or self.baseline_since is not None):
            raise ValueError("lookback and baseline_since go with change")
        verify_order(self.min, self.max, read_number)

    @property
    def history_needed(self) -> int:
        return self.lookback if self.change else 0

    @property
    def counts(self) -> bool:
        """Whether the figure is a number of things."""
        return False

    def examine(self, table: Table) -> Examination:
        finding = Finding(fields=[table.column(name).name for name in self.field_names])
        figure = yield from self.measure(table)
        if not isinstance(figure, Decimal):
            finding.empty = figure is None
            reason = figure or "there are no values"
            finding.anomaly = f"{about(finding.fields)}, {self.subject()} cannot be worked out: {reason}"
            return finding
        unit = "%" if self.change == "percent" else ""
        if self.value is None:
            bounds = Bounds.between(self.min, self.max, unit)
        else:
            bounds = Bounds.around(self.value, self.tolerance, unit)
        if self.change:
            since = None if self.baseline_since is None else read_instant(self.baseline_since, table.zone)
            since = max(filter(None, (since, table.past.accepted_since)), default=None)
            zero_is_a_level = not (unit or self.counts or self.on_empty == "pass")
            drift = Drift(bounds, bool(unit), self.lookback, zero_is_a_level)
            verdict = drift.judge(figure, EarlierResults(table.past.points(since)).of(WHOLE_TABLE))
        else:
            verdict = bounds.judge(figure)
        facts = verdict.facts()
        finding.observed, finding.baseline, finding.expected = (
            facts["observed"],
            facts["baseline"],
            facts["expected"],
        )
        finding.note, finding.unjudged = verdict.note, verdict.unjudged
        if verdict.complaint:
            finding.anomaly = f"{about(finding.fields)}, {self.subject()} is {verdict.describe()}"
        return finding


class RowCount(Total):
    """The number of rows."""

    rule = "rowCount"

    @property
    def counts(self) -> bool:
        return True

    def subject(self) -> str:
        return "the row count"

    def measure(self, table: Table) -> Measuring[Outcome]:
        [rows] = yield [table.count()]
        return Decimal(rows)


class Volumetric(RowCount):
    """``rowCount`` under the name that some teams know it by."""

    rule = "volumetric"


class FieldCount(Total):
    """The number of columns."""

    rule = "fieldCount"

    def subject(self) -> str:
        return "the number of fields"

    def measure(self, table: Table) -> Measuring[Outcome]:
        if measures := table.soundness():
            yield measures
        return Decimal(len(table.relation.columns))


class Sum(Total):
    """The sum of a field."""

    rule = "sum"

    field: Name

    def subject(self) -> str:
        return "the sum"

    def measure(self, table: Table) -> Measuring[Outcome]:
        return aggregate_field(table, self.field, "sum")


class DistinctCount(Total):
    """The exact number of different values in a field, leaving out NULL."""

    rule = "distinctCount"

    field: Name

    def subject(self) -> str:
        return "the number of distinct values"

    def measure(self, table: Table) -> Measuring[Outcome]:
        return aggregate_field(table, self.field, "distinct")


class Metric(Total):
    """An ``aggregate`` of a field, or the number that a SQL ``expression`` of aggregates gives."""

    rule = "metric"

    field: Name | None = None
    aggregate: Function | None = None
    expression: SqlText | None = None

    def verify(self) -> None:
        super().verify()
        if (self.expression is None) == (self.field is None) or (self.field is None) != (
            self.aggregate is None
        ):
            raise ValueError("give either field and aggregate, or expression")

    def subject(self) -> str:
        return self.expression or f"the {self.aggregate}"

    def measure(self, table: Table) -> Measuring[Outcome]:
        if self.field and self.aggregate:
            return aggregate_field(table, self.field, self.aggregate)
        return aggregate_expression(table, str(self.expression))
