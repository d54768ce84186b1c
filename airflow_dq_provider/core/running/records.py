"""Turning bad rows into Record Anomalies, a batch at a time. Samples and exports both read through this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from airflow_dq_provider.core.engines.session import Row
from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.rules.support.findings import Finding, RowTest, quoted, the_fields
from airflow_dq_provider.core.sql.conditions import all_of, flag
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Cell, Values
from airflow_dq_provider.core.table.values.base import as_message_text


@dataclass(eq=False)
class Offenders:
    """The rows that fail one check: how to find them, and what to show of them."""

    name: str
    rule: RowCheck
    table: Table
    test: RowTest
    finding: Finding
    suffix: str
    key_columns: Sequence[str]
    source_columns: Sequence[str]

    @property
    def violations(self) -> int:
        return self.finding.violations or 0

    @cached_property
    def condition(self) -> Sql:
        return all_of(self.table.scope, self.test.condition)

    @cached_property
    def checked(self) -> dict[str, Values]:
        other = self.test.against
        is_field = other is not None and other.name in self.table.fields.names
        return {
            values.name: values for values in (*self.test.fields, *([other] if other and is_field else []))
        }

    @cached_property
    def shown(self) -> dict[str, Values]:
        """All that a record's ``row`` holds."""
        table = self.table
        groups = [table.column(name).name for name in self.rule.group_by]
        names = [*self.key_columns, *groups, *self.checked, *self.source_columns]
        return {name: self.checked.get(name) or table.values(name) for name in names}


class RecordReader:
    """Works out what to select for some checks, and reads the rows that come back."""

    def __init__(self, checks: Sequence[Offenders], others: Sequence[Offenders] = (), *, cut: bool) -> None:
        """For ``others`` it only reads whether a row fails them too, and the fields that they check."""
        self._table, self._cut = checks[0].table, cut
        self._positions: dict[Sql, int] = {}
        self._cells: dict[Values, Cell] = {}
        self._custom: dict[Offenders, Values] = {}
        self._flags: dict[Offenders, list[int]] = {}
        for check in checks:
            if name := check.rule.anomaly_message_field:
                self._custom[check] = check.table.values(name)
            self._select(*check.shown.values(), check.test.against, self._custom.get(check))
        for check in others:
            self._select(*check.checked.values())
        everyone = [*checks, *others]
        for check in everyone:
            if len(everyone) > 1 or len(check.test.conditions) > 1:
                conditions = [flag(all_of(check.table.scope, each)) for each in check.test.conditions]
                self._flags[check] = [self._position(each) for each in conditions]
        location = self._table.relation.location
        located = location._asdict() if location else {}
        self._location = {name: self._position(sql) for name, sql in located.items()}

    @property
    def outputs(self) -> list[Sql]:
        return list(self._positions) or [Sql("1")]

    def flag_positions(self, check: Offenders) -> list[int]:
        return self._flags.get(check, [])

    def failing(self, check: Offenders, rows: Sequence[Row]) -> Sequence[int]:
        """The indexes of the rows that fail the check."""
        if check not in self._flags:
            return range(len(rows))
        return sorted({index for at in self._flags[check] for index, row in enumerate(rows) if row[at]})

    def column(self, values: Values, rows: Sequence[Row]) -> list[Any]:
        cell = self._cells[values]
        outputs = [[row[at] for row in rows] for at in map(self._position, cell.outputs)]
        return (cell.render_plain and cell.render_plain(outputs[0])) or list(map(cell.render, *outputs))

    def locations(self, rows: Sequence[Row]) -> dict[str, list[Any]]:
        """For files: the column of each row's ``file``, and that of its ``row`` number."""
        return {name: [row[at] for row in rows] for name, at in self._location.items()}

    def fields_at_fault(self, check: Offenders, rows: Sequence[Row]) -> list[list[str]]:
        names = [values.name for values in check.test.fields]
        if len(check.test.conditions) == 1:
            return [names] * len(rows)
        flags = list(zip(names, self._flags[check], strict=True))
        return [[name for name, position in flags if row[position]] for row in rows]

    def messages(
        self, check: Offenders, rows: Sequence[Row], columns: dict[str, list[Any]], at_fault: list[list[str]]
    ) -> list[str]:
        complaint = check.test.complaint
        if not check.test.quotes_values:
            messages = [_message(fields, None, complaint) for fields in at_fault]
        elif len(check.test.fields) == 1:
            name = check.test.fields[0].name
            start, end = f"The field '{name}' has value '", f"', which is {complaint}"
            messages = [
                f"{start}{each if type(each) is str else as_message_text(each)}{end}"
                for each in columns[name]
            ]
        else:
            messages = [
                _message(fields, [as_message_text(columns[name][index]) for name in fields], complaint)
                for index, fields in enumerate(at_fault)
            ]
        if check.test.against:
            others = map(as_message_text, self.column(check.test.against, rows))
            messages = [
                f"{message} ('{other}'){check.test.margin}"
                for message, other in zip(messages, others, strict=True)
            ]
        if check.suffix:
            messages = [message + check.suffix for message in messages]
        if check in self._custom:
            own = self.column(self._custom[check], rows)
            return [
                usual if text in (None, "") else str(text) for text, usual in zip(own, messages, strict=True)
            ]
        return messages

    def _select(self, *fields: Values | None) -> None:
        for values in filter(None, fields):
            self._cells[values] = cell = self._table.cell(values, cut=self._cut)
            for sql in cell.outputs:
                self._position(sql)

    def _position(self, sql: Sql) -> int:
        return self._positions.setdefault(sql, len(self._positions))


def _message(fields: Sequence[str], values: Sequence[str] | None, complaint: str) -> str:
    if not fields:
        return f"The record is {complaint}"
    has, is_ = ("has value", "is") if len(fields) == 1 else ("have values", "are")
    subject = f"T{the_fields(fields)[1:]}"
    return (
        f"{subject} {has} {quoted(values)}, which {is_} {complaint}"
        if values
        else f"{subject} {is_} {complaint}"
    )
