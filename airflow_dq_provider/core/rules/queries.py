"""The rule that a query finds nothing, or not too much."""

from decimal import Decimal

from airflow_dq_provider.core.basics.numbers import format_number, json_number
from airflow_dq_provider.core.config.arguments import SqlText
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Check
from airflow_dq_provider.core.rules.support.aggregates import of_expression
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.table.sources import Reference
from airflow_dq_provider.core.table.table import Table

_COUNT = "the number of failing rows"


class FailingRows(Check):
    """The SQL ``query`` gives no rows, or so few that their number does not meet ``fail_if``."""

    rule = "failingRows"

    query: SqlText
    figure: SqlText = "COUNT(*)"
    fail_if: SqlText = "<> 0"
    warn_if: SqlText | None = None

    def verify(self) -> None:
        if self.filter is not None:
            raise ValueError("filter: it would not reach the query, so write it there")

    def examine(self, table: Table) -> Examination:
        try:
            rows = table.other(Reference(None, self.query, None, None, None), None)
        except CheckError as error:
            raise CheckError(str(error).removeprefix("ref_")) from None
        limits = [self.fail_if] if self.warn_if is None else [self.fail_if, self.warn_if]
        tests = [f"CASE WHEN {self.figure}\n{limit}\nTHEN 1 ELSE 0 END" for limit in limits]
        formulas = [of_expression(rows, expression) for expression in (self.figure, *tests)]
        measured, *verdicts = yield [part for formula in formulas for part in formula.parts]
        figure = formulas[0].read(measured)
        if not isinstance(figure, Decimal):
            raise CheckError(f"{self.figure} of the query cannot be judged: {figure or 'it is NULL'}")
        finding = Finding(observed=json_number(figure), sql=rows.select([rows.scan.every_column]))
        if met := [limit for limit, is_met in zip(limits, verdicts, strict=True) if is_met]:
            subject = f"{self.figure} of the query" if "figure" in self.model_fields_set else _COUNT
            finding.anomaly = f"{about(())}, {subject} is {format_number(figure)}, which is {met[0]}"
            finding.only_warns, finding.allows_no_rows = not verdicts[0], True
        return finding
