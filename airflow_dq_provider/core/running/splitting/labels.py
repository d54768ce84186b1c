"""Which rows a split takes in, and which checks each of them fails."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.rules.support.findings import Finding
from airflow_dq_provider.core.sql.columns import Column, stored_column
from airflow_dq_provider.core.sql.conditions import ALWAYS, NEVER, all_of, any_of, flag, when
from airflow_dq_provider.core.sql.value import Derived, Sql, Stored, all_needs, sql
from airflow_dq_provider.core.table.scan import Scan
from airflow_dq_provider.core.table.table import Table

FAILED_CHECKS, RUN_ID = "dq_failed_checks", "dq_run_id"


class Counts(NamedTuple):
    valid: int
    rejected: int

    def confirm(self, taken: Sequence[int]) -> None:
        """Raise unless the outputs took just the rows that were counted."""
        if tuple(taken) != self:
            raise SourceError(
                f"Nothing was published: the checks found {self.valid} valid and {self.rejected} rejected"
                f" rows, but {taken[0]} and {taken[1]} were then written. The source has changed meanwhile,"
                " or its SQL does not give the same rows each time"
            )


class Gate(NamedTuple):
    """A check that rejects rows."""

    name: str
    rejects: Sql
    has_violations: bool


@dataclass(frozen=True)
class Labels:
    table: Table
    """The run's filter and window."""
    gates: Sequence[Gate]
    takes_strays: bool
    """Whether a check on the window's field rejects rows that no window can hold."""
    run_id: str

    @classmethod
    def of(cls, table: Table, findings: dict[str, Finding], run_id: str) -> Labels:
        tests = {}
        for name, finding in findings.items():
            view, test = finding.table, finding.test
            if view is None or test is None or view.relation is not table.relation:
                raise ConfigurationError(
                    f"{name} cannot reject rows, since it is not worked out inside the source's own engine."
                    " Give it severity 'warn', or run it in a task of its own"
                )
            fields = filter(None, (*test.fields, test.against))
            sees_strays = any(table.is_window_field(values.name) for values in fields)
            tests[name] = (all_of(view.scope, test.condition), sees_strays)
        takes_strays = any(sees_strays for _, sees_strays in tests.values())
        gates = [
            Gate(
                name,
                all_of(table.in_window, rejects) if takes_strays and not sees_strays else rejects,
                bool(findings[name].violations),
            )
            for name, (rejects, sees_strays) in tests.items()
        ]
        return cls(table, gates, takes_strays, run_id)

    def as_measured(self) -> Labels:
        """For rows that cannot have changed since: a check that found nothing need not be tried again."""
        return replace(self, gates=[gate for gate in self.gates if gate.has_violations])

    @property
    def dialect(self) -> Dialect:
        return self.table.dialect

    @property
    def scan(self) -> Scan:
        return (self.table.with_stray_rows() if self.takes_strays else self.table).scan

    @property
    def numbers_copies(self) -> bool:
        """Of two copies that tie, each statement might keep another."""
        needs = all_needs([self.is_rejected])
        return any(isinstance(need, Derived) and need.among is not None for need in needs)

    # Conditions on the rows of ``scan``

    @property
    def in_window(self) -> Sql:
        return all_of(self.table.in_window) if self.takes_strays else ALWAYS

    @property
    def is_rejected(self) -> Sql:
        return any_of(*(gate.rejects for gate in self.gates))

    @property
    def is_valid(self) -> Sql:
        # Not NOT: a condition that is NULL rejects nothing.
        passes = ALWAYS if self.is_rejected is NEVER else sql("{} = 0", flag(self.is_rejected))
        return all_of(self.in_window, passes)

    @property
    def is_either(self) -> Sql:
        return any_of(self.in_window, self.is_rejected) if self.takes_strays else ALWAYS

    # Columns

    @property
    def failed_checks(self) -> Sql:
        """Their names as a JSON list, or NULL for a valid row."""
        literal, concat = self.dialect.literal, self.dialect.concat
        names = [
            sql("CASE WHEN {} THEN {} ELSE '' END", gate.rejects, literal(f", {_json(gate.name)}"))
            for gate in self.gates
        ]
        listed = sql("SUBSTR({}, 3)", self._concatenated(names or [literal("")]))
        return when(self.is_rejected, concat(concat(literal("["), listed), literal("]")))

    def _concatenated(self, texts: Sequence[Sql]) -> Sql:
        if not (middle := len(texts) // 2):
            return texts[0]
        return self.dialect.concat(self._concatenated(texts[:middle]), self._concatenated(texts[middle:]))

    @property
    def added(self) -> dict[str, Sql]:
        """The columns that rejected rows gain."""
        return {FAILED_CHECKS: self.failed_checks, RUN_ID: self.dialect.literal(self.run_id)}

    @property
    def columns(self) -> list[Column]:
        """The source's own. Rejected rows that were mended and sent again lose the two that they gained."""
        columns = [each for each in self.table.relation.columns if not is_added(each.name)]
        for column in columns:
            if column.error:
                raise ConfigurationError(f"The rows cannot be written whole. {column.error}")
        return columns

    def as_stored(self, column: Column) -> Sql:
        """Without the conversion through which checks read some types."""
        names = [need.name for need in column.sql.needs if isinstance(need, Stored)]
        name = names[0] if len(names) == 1 else column.name
        return stored_column(self.table.relation.alias, self.dialect.quote(name), name)

    def select(self, outputs: dict[str, Sql], where: Sql) -> Sql:
        named = [sql("{} AS {}", value, self.dialect.quote(name)) for name, value in outputs.items()]
        return self.scan.select(named, where)

    @property
    def stored(self) -> dict[str, Sql]:
        return {column.name: self.as_stored(column) for column in self.columns}

    def labelled_rows(self) -> Sql:
        """Both parts, as they are stored, with the added columns."""
        return self.select(self.stored | self.added, self.is_either)


def is_added(name: object) -> bool:
    return str(name).lower() in (FAILED_CHECKS, RUN_ID)


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
