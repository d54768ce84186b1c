"""One operator for each of the time-boundary rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from airflow_dq_provider.operators.base import BaseDataQualityOperator, Duration, Instant, renderable

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context, XComArg

CHECK_ARGUMENTS = (
    "field",
    "coverage",
    "max_violations",
    "known_violations_table",
    "known_violations_path",
    "severity",
    "on_empty",
    "windowed",
    "record_anomalies",
    "anomaly_message_field",
    "group_by",
    "muted_until",
    "assignee",
    "tags",
    "description",
    "metadata",
)


class OneRuleOperator(BaseDataQualityOperator):
    """The arguments that every check has. The other arguments are `BaseDataQualityOperator`'s.

    All but `name` are templated.

    :param field: The column or computed field to check.
    :param name: The check's identity across runs. By default the rule and the field.
    :param coverage: The share of rows that must pass. 1 by default.
    :param max_violations: In place of `coverage`, how many rows may fail.
    :param known_violations_table: A table with the keys of rows that are excused.
    :param known_violations_path: The same as a file, which `dqcheck accept` writes.
    :param severity: `fail` (the default) or `warn`.
    :param on_empty: `fail` or `pass`, for when there are no rows.
    :param windowed: `False` lets the check see the whole table, whatever the run's window.
    :param record_anomalies: Whether to report offending rows, overriding the rule's default.
    :param anomaly_message_field: A column whose value replaces the Record Anomaly's message.
    :param group_by: Columns whose groups are each judged by themselves.
    :param muted_until: Until then, an anomaly is only a warning, and sends no alert.
    :param assignee: Who owns the check; alerts are routed by it.
    :param tags: Labels, by which alerts are routed too.
    :param description: What the check is for, shown in alerts.
    :param metadata: Anything else to carry into the summary.
    """

    rule: ClassVar[str]
    rule_arguments: ClassVar[tuple[str, ...]]
    template_fields: Sequence[str] = (*BaseDataQualityOperator.template_fields, *CHECK_ARGUMENTS)

    def __init__(
        self,
        *,
        field: str | XComArg | None = None,
        name: str | None = None,
        coverage: float | Decimal | str | XComArg | None = None,
        max_violations: int | str | XComArg | None = None,
        known_violations_table: str | XComArg | None = None,
        known_violations_path: str | Path | XComArg | None = None,
        severity: str | XComArg | None = None,
        on_empty: str | XComArg | None = None,
        windowed: bool | str | XComArg | None = None,
        record_anomalies: bool | str | XComArg | None = None,
        anomaly_message_field: str | XComArg | None = None,
        group_by: Sequence[str] | XComArg | None = None,
        muted_until: Instant | XComArg | None = None,
        assignee: str | XComArg | None = None,
        tags: Sequence[str] | XComArg | None = None,
        description: str | XComArg | None = None,
        metadata: Mapping[str, Any] | XComArg | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.field = field
        self.name = name
        self.coverage = coverage
        self.max_violations = max_violations
        self.known_violations_table = known_violations_table
        self.known_violations_path = renderable(known_violations_path)
        self.severity = severity
        self.on_empty = on_empty
        self.windowed = windowed
        self.record_anomalies = record_anomalies
        self.anomaly_message_field = anomaly_message_field
        self.group_by = group_by
        self.muted_until = muted_until
        self.assignee = assignee
        self.tags = tags
        self.description = description
        self.metadata = metadata

    def _check(self) -> dict[str, Any]:
        return {"rule": self.rule, **self._given(["name", *CHECK_ARGUMENTS, *self.rule_arguments])}

    def _rendered_checks(self, context: Context) -> Sequence[Mapping[str, Any]]:
        return [self._check()]


class _CutoffOperator(OneRuleOperator):
    rule_arguments = ("cutoff", "inclusive")
    template_fields: Sequence[str] = (*OneRuleOperator.template_fields, *rule_arguments)

    def __init__(
        self, *, cutoff: Instant | XComArg, inclusive: bool | str | XComArg = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.cutoff = cutoff
        self.inclusive = inclusive
        self._declare([self._check()])


class AfterDateTimeOperator(_CutoffOperator):
    """Every value is later than a cutoff.

    :param cutoff: An instant (UTC unless it has an offset), or a date, which starts in `timezone`.
    :param inclusive: Whether the cutoff itself passes.
    """

    rule = "afterDateTime"


class BeforeDateTimeOperator(_CutoffOperator):
    """Every value is earlier than a cutoff.

    :param cutoff: An instant (UTC unless it has an offset), or a date, which starts in `timezone`.
    :param inclusive: Whether the cutoff itself passes.
    """

    rule = "beforeDateTime"


class BetweenOperator(OneRuleOperator):
    """Every value lies between two times, both excluded, or two numbers, both included.

    :param min: The lower bound.
    :param max: The upper bound.
    :param inclusive_min: Whether `min` itself passes.
    :param inclusive_max: Whether `max` itself passes.
    """

    rule = "between"
    rule_arguments = ("min", "max", "inclusive_min", "inclusive_max")
    template_fields: Sequence[str] = (*OneRuleOperator.template_fields, *rule_arguments)

    def __init__(
        self,
        *,
        min: Instant | float | Decimal | XComArg,
        max: Instant | float | Decimal | XComArg,
        inclusive_min: bool | str | XComArg | None = None,
        inclusive_max: bool | str | XComArg | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.min = min
        self.max = max
        self.inclusive_min = inclusive_min
        self.inclusive_max = inclusive_max
        self._declare([self._check()])


class NotFutureOperator(OneRuleOperator):
    """No value is later than now.

    :param tolerance: How far ahead a value may be, to allow for clock skew.
    """

    rule = "notFuture"
    rule_arguments = ("tolerance",)
    template_fields: Sequence[str] = (*OneRuleOperator.template_fields, *rule_arguments)

    def __init__(self, *, tolerance: Duration | int | XComArg = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.tolerance = tolerance
        self._declare([self._check()])


class NotNullOperator(OneRuleOperator):
    """No value is NULL.

    :param fields: Several columns, in place of `field`.
    """

    rule = "notNull"
    rule_arguments = ("fields",)
    template_fields: Sequence[str] = (*OneRuleOperator.template_fields, *rule_arguments)

    def __init__(self, *, fields: Sequence[str] | XComArg | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields = fields
        self._declare([self._check()])


class FreshnessOperator(OneRuleOperator):
    """The newest value is recent enough.

    :param max_age: How old the newest value may be.
    :param expected_by: A cron expression in `timezone`. The age is measured from its latest due time.
    :param holidays: Days on which nothing is due.
    :param forget_after: How long a group that sends nothing is still expected. 30 days by default.
    """

    rule = "freshness"
    rule_arguments = ("max_age", "expected_by", "holidays", "forget_after")
    template_fields: Sequence[str] = (*OneRuleOperator.template_fields, *rule_arguments)

    def __init__(
        self,
        *,
        max_age: Duration | XComArg,
        expected_by: str | XComArg | None = None,
        holidays: Sequence[date | str] | XComArg = (),
        forget_after: Duration | XComArg | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.max_age = max_age
        self.expected_by = expected_by
        self.holidays = holidays
        self.forget_after = forget_after
        self._declare([self._check()])
