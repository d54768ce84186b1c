"""Rules that measure the whole table, and hold the figure to a range or to its own past."""

from __future__ import annotations

from decimal import Decimal
from statistics import median
from typing import Annotated, Literal

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import (
    WIDE,
    format_number,
    format_percent,
    json_number,
    read_number,
)
from airflow_dq_provider.core.basics.times import read_instant
from airflow_dq_provider.core.config.arguments import Moment, Name, Number, SqlText
from airflow_dq_provider.core.config.tolerances import Margin, NumberTolerance
from airflow_dq_provider.core.rules.base import Check, verify_order
from airflow_dq_provider.core.rules.support.aggregates import (
    Function,
    Outcome,
    aggregate_expression,
    aggregate_field,
)
from airflow_dq_provider.core.rules.support.drift import earlier_values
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

    def examine(self, table: Table) -> Examination:
        finding = Finding(fields=[table.column(name).name for name in self.field_names])
        figure = yield from self.measure(table)
        start = f"{about(finding.fields)}, {self.subject()}"
        if not isinstance(figure, Decimal):
            finding.empty = figure is None
            finding.anomaly = f"{start} cannot be worked out: {figure or 'there are no values'}"
            return finding
        finding.observed = json_number(figure)
        judged, told = figure, f"{start} is {format_number(figure)}"
        if self.change:
            since = None if self.baseline_since is None else read_instant(self.baseline_since, table.zone)
            past = earlier_values(table.past, since, self.lookback)
            if not past:
                finding.note = "There is no earlier run to compare with"
                finding.unjudged = True
                return finding
            baseline = median(past)
            finding.baseline = json_number(baseline)
            judged, change = self._change(baseline, figure)
            told += f", a change of {change} from {format_number(baseline)}"
        if complaint := self._complaint(judged):
            finding.anomaly = f"{told}, which is {complaint}"
        return finding

    def _change(self, baseline: Decimal, figure: Decimal) -> tuple[Decimal, str]:
        step = WIDE.subtract(figure, baseline)
        plus = "+" * (step > 0)
        if self.change == "absolute" or not step:
            return step, plus + format_number(step) + "%" * (self.change == "percent")
        if not baseline:
            return Decimal("Infinity").copy_sign(step), plus + format_number(step)
        return WIDE.divide(step * 100, abs(baseline)), plus + format_percent(step, abs(baseline))

    def _complaint(self, figure: Decimal) -> str | None:
        unit = "%" * (self.change == "percent")
        if self.value is not None:
            value, margin = read_number(self.value), Margin(self.tolerance)
            off = WIDE.subtract(figure, value).copy_abs() > margin.around(value)
            return f"not {format_number(value)}{unit}{margin}" if off else None
        if self.min is not None and figure < (low := read_number(self.min)):
            return f"below the minimum of {format_number(low)}{unit}"
        if self.max is not None and figure > (high := read_number(self.max)):
            return f"above the maximum of {format_number(high)}{unit}"
        return None


class RowCount(Total):
    """The number of rows."""

    rule = "rowCount"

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
