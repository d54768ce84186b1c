"""Turning bad rows into Record Anomalies, a batch at a time. Samples and exports both read through this."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.rules.support.findings import Finding, RowTest, quoted, the_fields
from airflow_dq_provider.core.sql.columns import FILE_COLUMN, ROW_COLUMN
from airflow_dq_provider.core.sql.conditions import all_of, flag
from airflow_dq_provider.core.table.values import Cell, Values
from airflow_dq_provider.core.table.values.base import as_message_text

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Row
    from airflow_dq_provider.core.table.table import Table


@dataclass(eq=False)
class Case:
    """A row check that found violations."""

    name: str
    check: RowCheck
    table: Table
    test: RowTest
    finding: Finding
    suffix: str

    @property
    def violations(self) -> int:
        return self.finding.violations or 0

    @cached_property
    def condition(self) -> str:
        return all_of(self.table.scope, self.test.condition)

    @cached_property
    def checked(self) -> dict[str, Values]:
        other = self.test.against
        is_field = other is not None and other.name in self.table.field_names
        return {
            values.name: values for values in (*self.test.fields, *([other] if other and is_field else []))
        }

    @cached_property
    def shown(self) -> dict[str, Values]:
        """All that a record's ``row`` holds."""
        table, run = self.table, self.table.run
        groups = [table.column(name).name for name in self.check.group_by]
        names = [*run.key_columns, *groups, *self.checked, *run.source_columns]
        return {name: self.checked.get(name) or table.values(name) for name in names}


class RecordReader:
    """Works out what to select for some cases, and reads the rows that come back."""

    def __init__(self, cases: Sequence[Case], others: Sequence[Case] = (), *, cut: bool) -> None:
        """For ``others`` it only reads whether a row fails them too, and the fields that they check."""
        self._table, self._cut = cases[0].table, cut
        self._positions: dict[str, int] = {}
        self._cells: dict[Values, Cell] = {}
        self._custom: dict[Case, Values] = {}
        self._flags: dict[Case, list[int]] = {}
        for case in cases:
            if name := case.check.anomaly_message_field:
                self._custom[case] = case.table.values(name)
            self._select(*case.shown.values(), case.test.against, self._custom.get(case))
        for case in others:
            self._select(*case.checked.values())
        everyone = [*cases, *others]
        for case in everyone:
            if len(everyone) > 1 or len(case.test.conditions) > 1:
                conditions = [flag(all_of(case.table.scope, each)) for each in case.test.conditions]
                self._flags[case] = [self._position(each) for each in conditions]
        located = {"file": FILE_COLUMN, "row": ROW_COLUMN} if self._table.relation.located_sql else {}
        self._location = {name: self._position(sql) for name, sql in located.items()}

    @property
    def outputs(self) -> list[str]:
        return list(self._positions) or ["1"]

    def flag_positions(self, case: Case) -> list[int]:
        return self._flags.get(case, [])

    def failing(self, case: Case, rows: Sequence[Row]) -> Sequence[int]:
        """The indexes of the rows that fail the check."""
        if case not in self._flags:
            return range(len(rows))
        return sorted({index for at in self._flags[case] for index, row in enumerate(rows) if row[at]})

    def column(self, values: Values, rows: Sequence[Row]) -> list[Any]:
        cell = self._cells[values]
        outputs = [[row[at] for row in rows] for at in map(self._position, cell.outputs)]
        return (cell.render_plain and cell.render_plain(outputs[0])) or list(map(cell.render, *outputs))

    def locations(self, rows: Sequence[Row]) -> dict[str, list[Any]]:
        """For files: the column of each row's ``file``, and that of its ``row`` number."""
        return {name: [row[at] for row in rows] for name, at in self._location.items()}

    def fields_at_fault(self, case: Case, rows: Sequence[Row]) -> list[list[str]]:
        names = [values.name for values in case.test.fields]
        if len(case.test.conditions) == 1:
            return [names] * len(rows)
        flags = list(zip(names, self._flags[case], strict=True))
        return [[name for name, position in flags if row[position]] for row in rows]

    def messages(
        self, case: Case, rows: Sequence[Row], columns: dict[str, list[Any]], at_fault: list[list[str]]
    ) -> list[str]:
        complaint = case.test.complaint
        if not case.test.quotes_values:
            messages = [_message(fields, None, complaint) for fields in at_fault]
        elif len(case.test.fields) == 1:
            name = case.test.fields[0].name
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
        if case.test.against:
            others = map(as_message_text, self.column(case.test.against, rows))
            messages = [
                f"{message} ('{other}'){case.test.margin}"
                for message, other in zip(messages, others, strict=True)
            ]
        if case.suffix:
            messages = [message + case.suffix for message in messages]
        if case in self._custom:
            own = self.column(self._custom[case], rows)
            return [
                usual if text in (None, "") else str(text) for text, usual in zip(own, messages, strict=True)
            ]
        return messages

    def _select(self, *fields: Values | None) -> None:
        for values in filter(None, fields):
            self._cells[values] = cell = self._table.cell(values, cut=self._cut)
            for sql in cell.outputs:
                self._position(sql)

    def _position(self, sql: str) -> int:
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
