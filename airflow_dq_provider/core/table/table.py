"""The table as a rule sees it: its fields, and the measures that can be asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TypeVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.config.windows import Window
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column, Relation
from airflow_dq_provider.core.sql.conditions import all_of, any_of
from airflow_dq_provider.core.sql.value import AS_IT_IS, Mark, Need, Sql, Template
from airflow_dq_provider.core.table.clock import Clock
from airflow_dq_provider.core.table.fields import Fields
from airflow_dq_provider.core.table.measures import Aggregate, Count, Query
from airflow_dq_provider.core.table.past import NoPast, Past
from airflow_dq_provider.core.table.scan import Scan
from airflow_dq_provider.core.table.sources import NoSources, Reference, Sources
from airflow_dq_provider.core.table.values import (
    Cell,
    Numbers,
    Texts,
    Times,
    Values,
    as_numbers,
    as_text,
    as_times,
    as_values,
)

V = TypeVar("V", bound=Values)


@dataclass(frozen=True, eq=False)
class Table:
    """Each check gets a view of its own, whose measures keep to the filters and the window."""

    fields: Fields
    clock: Clock
    sources: Sources = field(default_factory=NoSources)
    run_filter: Sql | None = None
    window: Window | None = None
    in_window: Sql | None = None
    scope: Sql | None = None
    """The check's own filter."""
    past: Past = field(default_factory=NoPast)
    """The earlier results of the check whose view this is."""
    shown_fields: Sequence[str] = ()
    """Those that every Record Anomaly shows: the key and the source columns."""
    is_known: Sql | None = None
    """True for a row on the check's list of known violations."""
    _handed_out: list[Values] = field(default_factory=list, init=False)

    @property
    def session(self) -> Session:
        return self.fields.session

    @property
    def dialect(self) -> Dialect:
        return self.fields.session.dialect

    engine = dialect
    """What the manual of custom rules calls it."""

    @property
    def relation(self) -> Relation:
        return self.fields.relation

    @property
    def zone(self) -> ZoneInfo:
        return self.fields.session.zone

    @property
    def now(self) -> datetime:
        return self.clock.now

    @cached_property
    def scan(self) -> Scan:
        return Scan(self.fields.session, self.relation, all_of(self.run_filter, self.in_window))

    # Other views

    def narrowed(self, filter: str | None) -> Table:
        return replace(self, scope=self.fields.expression(filter, "filter") if filter else None)

    def within(self, window: Window) -> Table:
        times = self.times(window.field)
        exact = times.within(times.where(">=", window.start), times.where("<", window.end))
        in_window = all_of(exact, *times.roughly_between(window.start, window.end))
        return replace(self, window=window, in_window=in_window)

    def unwindowed(self) -> Table:
        return replace(self, window=None, in_window=None)

    def is_window_field(self, name: str) -> bool:
        return self.window is not None and self.fields.find(self.window.field) == self.fields.find(name)

    def with_stray_rows(self) -> Table:
        """With the rows that no window can hold: those whose time is NULL, unreadable or in the future."""
        assert self.window is not None
        times = self.times(self.window.field)
        stray = any_of(times.is_null, times.fails("<=", self.now))
        return replace(self, in_window=any_of(self.in_window, stray))

    def other(self, name: str | Reference, filter: str | None = None) -> Table:
        """A bare name is of another table of the same source, or of another file."""
        fields = Fields(*self.sources.open(Reference(name) if isinstance(name, str) else name))
        fields.mask_like(self.fields)
        other = Table(fields, self.clock, self.sources).narrowed(filter)
        if other.scope:
            # Inside a statement on this table, a column that the other lacks could be taken from this one.
            try:
                fields.type_of(Sql("1"), replace(other.scan, where=other.scope))
            except CheckError as error:
                raise CheckError(f"The filter cannot run on {fields.relation.name}: {error}") from None
        return other

    # Fields

    def column(self, name: str) -> Column:
        column = self.fields.column(name)
        for nested in self.fields.nested_behind(column.name):
            nested.verify(self.scan)
        return column

    def values(self, field: str | Column) -> Values:
        """The field as whatever its column holds."""
        return self._hand_out(as_values(self.dialect, self._resolve(field), self.zone))

    def times(self, field: str | Column) -> Times:
        return self._hand_out(as_times(self.dialect, self._resolve(field), self.zone))

    def numbers(self, field: str | Column) -> Numbers:
        return self._hand_out(as_numbers(self.dialect, self._resolve(field)))

    def text(self, field: str | Column) -> Texts:
        return self._hand_out(as_text(self.dialect, self._resolve(field)))

    def expression_column(self, text: str) -> Column:
        """The user's expression as a column, of the type that the engine gives it."""
        expression = self.fields.expression(text)
        return self.dialect.column(self.fields.type_of(expression, self.scan)._replace(name=text), expression)

    def cell(self, values: Values, *, cut: bool = True) -> Cell:
        """How to show a value. A masked one never leaves the database."""
        return values.masked_cell() if values.name in self.fields.masked else values.cell(cut=cut)

    def refuse_masked(self, fields: Iterable[str]) -> None:
        """For a check that would report a value worked out from these fields."""
        for name in sorted(self.fields.masked.intersection(fields)):
            raise CheckError(
                f"The field '{name}' is masked in this run, and this check would show its values"
            )

    def adopt(self, condition: str) -> Sql:
        """A custom rule's plain string is bracketed, and may need any field that this view has handed out."""
        if isinstance(condition, Sql) and Mark.UNKNOWN not in condition.needs:
            return condition
        needs: set[Need] = {Mark.EVERY_COLUMN, *getattr(condition, "needs", ())}
        needs.update(*(values.needs for values in self._handed_out))
        return Sql(f"({condition}\n)", frozenset(needs - {Mark.UNKNOWN}))

    def _resolve(self, field: str | Column) -> Column:
        return self.column(field) if isinstance(field, str) else field

    def _hand_out(self, values: V) -> V:
        self._handed_out.append(values)
        return values

    # Measures

    def count(self, where: Sql | None = None) -> Count:
        return Count(self.scan, self.scope, where)

    def soundness(self) -> list[Count]:
        """What a rule that reads no rows must ask all the same, so that a broken file does not pass it."""
        return [self.count()] if self.relation.may_be_malformed else []

    def aggregate(
        self,
        function: Template,
        argument: Sql,
        where: Sql | None = None,
        *,
        finish: Template = AS_IT_IS,
        indexable: bool = False,
    ) -> Aggregate:
        return Aggregate(self.scan, self.scope, where, function, argument, finish, indexable)

    def select(
        self,
        outputs: Sequence[Sql],
        where: Sql | None = None,
        *,
        group_by: Sequence[Sql] = (),
        having: Sql | None = None,
        limit: int | None = None,
        distinct: bool = False,
    ) -> Sql:
        where = all_of(self.scope, where)
        return self.scan.select(
            outputs, where, group_by=group_by, having=having, limit=limit, distinct=distinct
        )

    def query(self, statement: Sql) -> Query:
        """A statement of its own, which ``select`` has written or is a part of."""
        return Query(self.scan, statement)
