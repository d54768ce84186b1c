"""The table as a rule sees it: its fields, and the measures that can be asked of it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from datetime import datetime
from typing import TYPE_CHECKING, Self

from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.config.options import Cast
from airflow_dq_provider.core.errors import CheckError, SourceNotFoundError
from airflow_dq_provider.core.sql import fragments
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, TIME_KINDS, Column, Kind, Relation
from airflow_dq_provider.core.sql.conditions import all_of
from airflow_dq_provider.core.table.casts import cast_column, text_as_number
from airflow_dq_provider.core.table.measures import Aggregate, Count, Query
from airflow_dq_provider.core.table.past import Past
from airflow_dq_provider.core.table.scan import Scan, mentions
from airflow_dq_provider.core.table.values import Booleans, Cell, Numbers, Texts, Times, Values

if TYPE_CHECKING:
    from airflow_dq_provider.core.running.run import Run


class Table:
    """Each check gets its own view, in which counts and statements keep to the check's filter."""

    past: Past
    """The earlier results of the check whose view this is."""

    def __init__(self, run: Run, relation: Relation) -> None:
        self.run = run
        self.engine = run.engine
        self.zone = run.engine.zone
        self.relation = relation
        self.scan = Scan(run.engine, relation, run.aliases)
        self.scope: str | None = None
        self.masked: set[str] = set()
        self._columns = {column.name: column for column in relation.columns}
        self._broken: dict[str, str] = {}

    @property
    def now(self) -> datetime:
        return self.run.now

    def narrowed(self, filter: str | None) -> Self:
        view = copy(self)
        view.scope = self.expression(filter, "filter") if filter else None
        return view

    def other(self, name: str, filter: str | None = None) -> Table:
        """Another table of the same source, or another file."""
        try:
            return Table(self.run, self.run.relation_named(name)).narrowed(filter)
        except SourceNotFoundError as error:
            raise CheckError(str(error)) from None

    # Fields

    @property
    def field_names(self) -> list[str]:
        return list(self._columns)

    def column(self, name: str) -> Column:
        if found := self.find(name):
            return self._columns[found]
        if found := find_name(name, self._broken):
            raise CheckError(self._broken[found])
        raise CheckError(
            f"There is no field '{name}' in {self.relation.name}{suggest_names(name, self._columns)}"
        )

    def find(self, name: str) -> str | None:
        by_alias = (column.name for column in self._columns.values() if column.alias == name.lower())
        return find_name(name, self._columns) or next(by_alias, None)

    def values(self, field: str | Column) -> Values:
        """The field as whatever its column holds."""
        column = self._resolve(field)
        if column.kind in TIME_KINDS:
            return self.times(column)
        if column.kind in NUMBER_KINDS:
            return self.numbers(column)
        return {Kind.TEXT: Texts, Kind.BOOLEAN: Booleans}.get(column.kind, Values)(self.engine, column)

    def times(self, field: str | Column) -> Times:
        """The field as times. Text is read as ISO 8601."""
        column = self._resolve(field).settled()
        if column.kind not in TIME_KINDS and column.kind is not Kind.TEXT:
            raise _wrong_type(column, "a date or timestamp; read it as one through computed_fields")
        readings = column.readings or self.engine.readings(column, self.zone, self.scan.share)
        return Times(self.engine, column, readings)

    def numbers(self, field: str | Column) -> Numbers:
        """The field as numbers. Text is read as decimal digits."""
        column = self._resolve(field).settled()
        if column.kind is Kind.TEXT:
            column = text_as_number(self.engine, column, self.scan.share)
        elif column.kind not in NUMBER_KINDS:
            raise _wrong_type(column, "a number")
        return Numbers(self.engine, column)

    def text(self, field: str | Column) -> Texts:
        """The field as text: what was stored before any conversion, or an integer's digits."""
        column = self._resolve(field)
        if column.kind not in (Kind.TEXT, Kind.INTEGER) and not column.stored:
            raise _wrong_type(column, "text")
        digits = self.engine.as_text.format(column.sql) if column.kind is Kind.INTEGER else column.sql
        return Texts(self.engine, Column(column.name, Kind.TEXT, column.type_name, column.stored or digits))

    def cell(self, values: Values, *, cut: bool = True) -> Cell:
        """How to show a value. A masked one never leaves the database."""
        return values.masked_cell() if values.name in self.masked else values.cell(cut=cut)

    def refuse_masked(self, fields: Sequence[str]) -> None:
        """For a check that would report a value worked out from these fields."""
        for name in self.masked.intersection(fields):
            raise CheckError(
                f"The field '{name}' is masked in this run, and this check would show its values"
            )

    def _resolve(self, field: str | Column) -> Column:
        return self.column(field) if isinstance(field, str) else field

    # The user's SQL

    def expression(self, sql: str, what: str = "expression") -> str:
        for name, reason in self._broken.items():
            if mentions(sql, name):
                raise CheckError(reason)
        try:
            prepared = self.run.prepare(sql)
        except ValueError as error:
            raise CheckError(f"The {what} is refused: {error}") from None
        if any(column.settle for column in self._columns.values()):
            for name in self.fields_in(sql):
                self._columns[name].settled()
        return prepared

    def fields_in(self, sql: str) -> list[str]:
        words = fragments.words_in(sql, self.engine.sqlglot_dialect)
        return list(dict.fromkeys(filter(None, map(self.find, words))))

    def expression_column(self, sql: str, name: str | None = None) -> Column:
        """An expression as a column, of the type that the engine gives it."""
        expression = self.expression(sql)
        query = f"(SELECT {expression} AS _dq_value FROM {self.scan.with_computed(expression)}) AS _dq_typed"
        [typed] = self.engine.describe(self.run.fill(query))
        return self.engine.column(name or sql, typed.kind, typed.type_name, expression)

    def add_computed(self, name: str, definition: str | Cast) -> None:
        try:
            if isinstance(definition, Cast):
                column, sql = cast_column(self, name, definition)
            else:
                typed = self.expression_column(definition, name)
                column, sql = (
                    self.engine.column(name, typed.kind, typed.type_name),
                    self.expression(definition),
                )
        except CheckError as error:
            self._broken[name] = f"The computed field '{name}' cannot be worked out: {error}"
        else:
            self._columns[name] = column
            self.scan.add_computed(name, sql)

    # Measures

    def count(self, where: str | None = None) -> Count:
        return Count(self.scope, where)

    def soundness(self) -> list[Count]:
        """What a rule that reads no rows must ask all the same, so that a broken file does not pass it."""
        return [self.count()] if self.relation.may_be_malformed else []

    def aggregate(
        self, template: str, argument: str, where: str | None = None, *, indexable: bool = False
    ) -> Aggregate:
        """An aggregate such as ``SUM({0})`` that shares the scan."""
        return Aggregate(self.scope, template, argument, where, indexable)

    def select(self, outputs: Sequence[str], where: str | None = None, tail: str = "") -> str:
        return self.scan.select(outputs, all_of(self.scope, where) if self.scope or where else None, tail)

    def query(self, outputs: Sequence[str], where: str | None = None, tail: str = "") -> Query:
        return Query(self.select(outputs, where, tail))


def _wrong_type(column: Column, wanted: str) -> CheckError:
    return CheckError(
        f"The field '{column.name}' is of type {column.type_name}, and this check needs {wanted}"
    )
