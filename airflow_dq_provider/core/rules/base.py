"""What all rules share. A rule says what to measure, how to judge it and how to word it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from reprlib import repr as brief
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field

from airflow_dq_provider.core.basics.numbers import format_percent, read_number
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.config.arguments import (
    Arguments,
    Coverage,
    Metadata,
    Moment,
    Name,
    Names,
    SqlText,
    attempt,
)
from airflow_dq_provider.core.config.options import ExportPath
from airflow_dq_provider.core.errors import CheckError, ConfigurationError
from airflow_dq_provider.core.rules.support.allowances import Allowance
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, RowTest, about
from airflow_dq_provider.core.rules.support.groups import judge_rows_by_group
from airflow_dq_provider.core.sql.conditions import all_of, is_not
from airflow_dq_provider.core.sql.value import ROW_COUNT, aliased
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.table import Table

RULES: dict[str, type[Check]] = {}
"""Every rule that has been defined, ours and the user's, by its name."""


def _verify_json(metadata: Metadata) -> Metadata:
    json.dumps(dict(metadata), default=str, allow_nan=False, skipkeys=True)
    return metadata


class Check(Arguments):
    """A rule with its arguments. Subclasses set ``rule`` and write ``examine``."""

    rule: ClassVar[str]
    fails_when_empty: ClassVar[bool] = False
    masks_its_fields: ClassVar[bool] = False

    name: Name | None = None
    filter: SqlText | None = None
    severity: Literal["fail", "warn"] = "fail"
    on_empty: Literal["fail", "pass"] | None = None
    windowed: bool = True
    muted_until: Moment | None = None
    assignee: str | None = None
    tags: Names = ()
    description: str | None = None
    metadata: Annotated[Metadata, AfterValidator(_verify_json)] | None = None

    _each_field: Sequence[str] | None = None

    def __init__(self, /, **arguments: Any) -> None:
        if "fields" not in arguments or not self.repeats_for_fields():
            super().__init__(**arguments)
            return
        fields = arguments.pop("fields")
        if isinstance(fields, str) and not is_deferred(fields):
            fields = [fields]
        if "field" in arguments:
            raise ConfigurationError(f"{self.label()}give either field or fields")
        if not isinstance(fields, list | tuple) or not fields:
            raise ConfigurationError(
                f"{self.label()}fields: each makes a check, so list one or more, not {brief(fields)}"
            )
        super().__init__(field=fields[0], **arguments)
        self._each_field = list(fields)
        self.for_each_field()  # Which validates the others.

    @classmethod
    def repeats_for_fields(cls) -> bool:
        """Whether ``fields`` stands for one check on each, since the rule gives it no meaning of its own."""
        return "field" in cls.model_fields and "fields" not in cls.model_fields

    def for_each_field(self) -> list[Self]:
        """The checks that this one stands for."""
        if self._each_field is None:
            return [self]
        shared = {name: value for name, value in self.arguments.items() if name != "fields"}
        return [
            type(self)(**shared | {"field": field} | ({"name": f"{self.name}:{field}"} if self.name else {}))
            for field in self._each_field
        ]

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if rule := cls.__dict__.get("rule"):
            # A DAG file that defines a rule is imported under a new module name each time.
            if rule in RULES and RULES[rule].__module__.startswith(__package__ or ""):
                raise TypeError(f"{cls.__name__} cannot be called {rule!r}: that is a built-in rule")
            RULES[rule] = cls

    @classmethod
    def label(cls) -> str:
        return f"{getattr(cls, 'rule', cls.__name__)}: "

    @property
    def field_names(self) -> Sequence[str]:
        """The fields that the check is about, as the user named them."""
        several, one = getattr(self, "fields", None), getattr(self, "field", None)
        if isinstance(several, list | tuple):
            return several
        return [each for each in (one, several) if each is not None]

    @property
    def history_needed(self) -> int:
        """How many earlier runs the check compares with."""
        return 0

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that were given."""
        given = {name: value for name, value in self if name in self.model_fields_set}
        if self._each_field is not None:
            del given["field"]
            given["fields"] = self._each_field
        return given

    def to_dict(self) -> dict[str, Any]:
        """The check as plain data, which ``build_check`` turns back into it."""
        rule = getattr(self, "rule", "")
        if RULES.get(rule) is not type(self):
            raise ConfigurationError(
                f"{type(self).__name__} needs a name of its own, as in rule = 'myRule': as plain data,"
                f" {rule!r} stands for another class"
            )
        return {"rule": rule} | self.arguments

    def examine(self, table: Table) -> Examination:
        raise NotImplementedError


class Tolerant(Check):
    """A check under which some share of what it counts may be bad."""

    coverage: Coverage = 1.0

    @property
    def tolerated(self) -> Fraction:
        return 1 - Fraction(read_number(self.coverage))


class RowCheck(Tolerant):
    """A check that each row passes or fails. Subclasses write ``test``."""

    records_below_full_coverage: ClassVar[bool] = True

    max_violations: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    known_violations_table: Name | None = None
    known_violations_path: ExportPath | None = None
    record_anomalies: bool | None = None
    anomaly_message_field: Name | None = None
    group_by: Names = ()

    def __init__(self, /, **arguments: Any) -> None:
        super().__init__(**arguments)
        # Not in ``verify``, which each rule writes anew.
        if self.max_violations is not None and "coverage" in self.model_fields_set:
            raise ConfigurationError(f"{self.label()}give coverage or max_violations, not both")
        if self.known_violations_table is not None and self.known_violations_path is not None:
            raise ConfigurationError(f"{self.label()}give known_violations_table or its path, not both")

    def test(self, table: Table) -> RowTest:
        raise NotImplementedError

    @property
    def wants_records(self) -> bool:
        if self.record_anomalies is None:
            return self.records_below_full_coverage or not (self.tolerated or self.max_violations)
        return self.record_anomalies

    def examine(self, table: Table) -> Examination:
        return self.judge(*self.view_and_test(table))

    def judge(self, table: Table, test: RowTest) -> Examination:
        if self.anomaly_message_field:
            table.column(self.anomaly_message_field)
        known = None
        if self.known_violations_table or self.known_violations_path:
            test, known = yield from _excuse(table, test)
        finding = Finding(fields=[values.name for values in test.fields], test=test, table=table, known=known)
        if table.relation.is_listable:
            finding.sql = table.select([table.scan.every_column], test.condition)
        allowance = Allowance(self.tolerated, self.max_violations or 0)
        if self.group_by:
            yield from judge_rows_by_group(table, self.group_by, test, allowance, finding)
        else:
            evaluated, violations = yield from _count(table, test)
            finding.evaluated, finding.violations = evaluated, violations
            if allowance.is_exceeded(violations, evaluated):
                share = f"{format_percent(violations, evaluated)} of {evaluated} records ({violations})"
                finding.anomaly = f"{about(finding.fields)}, {share} are {test.complaint}{test.margin}"
        if not finding.evaluated:
            finding.mark_empty()
        finding.allows_no_rows = bool(finding.violations)
        return finding

    def view_and_test(self, table: Table) -> tuple[Table, RowTest]:
        """A check on the window's own field also sees the rows that no window can hold."""
        test = self._adopted_test(table)
        if not any(
            table.is_window_field(values.name) for values in filter(None, (*test.fields, test.against))
        ):
            return table, test
        table = table.with_stray_rows()
        return table, self._adopted_test(table)

    def _adopted_test(self, table: Table) -> RowTest:
        test = self.test(table)
        return replace(test, violation=[table.adopt(condition) for condition in test.conditions])


def _excuse(table: Table, test: RowTest) -> Measuring[tuple[RowTest, dict[str, int]]]:
    """The test that only new violations fail, and what has become of the known ones."""
    if (is_known := table.is_known) is None:
        raise CheckError("Known violations cannot be excused where the reference is in another database")
    counters = [ROW_COUNT, table.dialect.count_where(test.condition)]
    [[(listed, excused)]] = yield [table.query(table.select(aliased(counters, "m"), is_known))]
    new = [all_of(condition, is_not(is_known)) for condition in test.conditions]
    counts = {"excused": int(excused or 0), "now_passing": int(listed) - int(excused or 0)}
    return replace(test, violation=new, count=None, joins=True), counts


def _count(table: Table, test: RowTest) -> Measuring[tuple[int, int]]:
    """How many rows there are, and how many are bad."""
    if test.proof:
        [evaluated] = yield [table.count()]
        return evaluated, 0
    if test.count is None:
        evaluated, violations = yield [table.count(), table.count(test.condition)]
    elif test.counts_all:
        [[(violations, evaluated)]] = yield [test.count]
    else:
        evaluated, [(violations,)] = yield [table.count(), test.count]
    return int(evaluated or 0), int(violations or 0)


class FieldCheck(RowCheck):
    """A row check on one field."""

    field: Name


class FieldsCheck(RowCheck):
    """A row check on ``field``, or on several ``fields``."""

    field: Name | None = None
    fields: Names | None = None

    def verify(self) -> None:
        if (self.field is None) == (self.fields is None or self.fields == []):
            raise ValueError("give either field or fields")


def verify_order(low: object, high: object, read: Callable[[Any], Any], *, closed: bool = True) -> None:
    """Refuse bounds that nothing could meet. One that is absent, or still a template, is let be."""
    first, second = attempt(read, low), attempt(read, high)
    if first is not None and second is not None and (first > second or (first == second and not closed)):
        raise ValueError(f"no value can lie between min ({low}) and max ({high})")
