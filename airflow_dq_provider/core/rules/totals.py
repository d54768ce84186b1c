"""Rules that take one figure from the table, and hold it to a range or to its own past."""

from decimal import Decimal

from airflow_dq_provider.core.config.arguments import Name, SqlText
from airflow_dq_provider.core.rules.figures import Aggregation, Total
from airflow_dq_provider.core.rules.support.aggregates import (
    Formula,
    Function,
    Outcome,
    of_expression,
    of_field,
    row_count,
)
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.table import Table


class RowCount(Aggregation):
    """The number of rows."""

    rule = "rowCount"

    @property
    def counts(self) -> bool:
        return True

    def subject(self) -> str:
        return "the row count"

    def formula(self, table: Table) -> Formula:
        return row_count(table)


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


class Sum(Aggregation):
    """The sum of a field."""

    rule = "sum"

    field: Name

    @property
    def zero(self) -> Decimal:
        return Decimal()

    def subject(self) -> str:
        return "the sum"

    def formula(self, table: Table) -> Formula:
        return of_field(table, self.field, "sum")


class DistinctCount(Aggregation):
    """The exact number of different values in a field, leaving out NULL."""

    rule = "distinctCount"

    field: Name

    @property
    def counts(self) -> bool:
        return True

    def subject(self) -> str:
        return "the number of distinct values"

    def formula(self, table: Table) -> Formula:
        return of_field(table, self.field, "distinct")


class Metric(Aggregation):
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

    @property
    def counts(self) -> bool:
        return self.aggregate in ("count", "distinct")

    @property
    def zero(self) -> Decimal | None:
        return Decimal() if self.aggregate == "sum" else super().zero

    def subject(self) -> str:
        return self.expression or f"the {self.aggregate}"

    def formula(self, table: Table) -> Formula:
        if self.field and self.aggregate:
            return of_field(table, self.field, self.aggregate)
        return of_expression(table, str(self.expression), self.group_by)
