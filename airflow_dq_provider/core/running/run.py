"""What all the checks of one run share: the table, the clock, the window and the past."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.times import format_instant, read_duration, read_instant
from airflow_dq_provider.core.config.options import Cast, Options
from airflow_dq_provider.core.errors import CheckError, ConfigurationError
from airflow_dq_provider.core.sql import fragments
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.conditions import all_of
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import MASK

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Engine, Row

Summary = Mapping[str, Any]
Progress = Callable[[str], object]


@dataclass(frozen=True)
class Window:
    field: str
    start: datetime
    end: datetime

    def __str__(self) -> str:
        return f"{self.field} from {format_instant(self.start)} to {format_instant(self.end)}"

    def to_dict(self) -> dict[str, str]:
        return {"field": self.field, "start": format_instant(self.start), "end": format_instant(self.end)}


class Run:
    def __init__(
        self, engine: Engine, options: Options, history: Sequence[Summary], progress: Progress | None
    ) -> None:
        self.engine = engine
        self.options = options
        self.history = history
        self.progress = progress or (lambda _: None)
        self.aliases = (f"_dq_{number}" for number in count(1))
        self._literals = {name: engine.literal(value) for name, value in (options.parameters or {}).items()}
        self._relations: dict[str, Relation] = {}
        self.table = Table(self, self._main_relation())
        self.now, self.window = self._read_clock()
        try:
            self._add_computed_fields()
            self.table.scan.where = self._shared_condition()
            self.key_columns = self._names(options.key_columns, self.table.relation.key)
            wanted = options.source_columns
            self.source_columns = self.table.field_names if wanted == ["*"] else self._names(wanted, ())
        except CheckError as error:
            raise ConfigurationError(str(error)) from None

    def prepare(self, sql: str) -> str:
        return fragments.prepare(sql, self.engine.sqlglot_dialect, self._literals)

    def fill(self, statement: str) -> str:
        return fragments.fill(statement, self._literals)

    def fetch(self, statement: str) -> Sequence[Row]:
        return self.engine.fetch(self.fill(statement))

    def relation_named(self, name: str) -> Relation:
        if name not in self._relations:
            self._relations[name] = self.engine.table_relation(name)
        return self._relations[name]

    def mask(self, fields: Sequence[str]) -> None:
        """Hide these fields, the fields that they are computed from, and those computed from either."""
        table = self.table
        table.masked.update(filter(None, map(table.find, fields)))
        if not table.masked:
            return
        computed = self.options.computed_fields or {}
        families = [{name, *self._inputs(computed[name])} for name in computed if name in table.field_names]
        for _ in families:
            table.masked.update(*(family for family in families if family & table.masked))

    def safe_reason(self, error: CheckError) -> str:
        """A database's error may quote the value that it choked on, which must not be a masked one."""
        return re.sub(r"\d[\d -]{5,}\d", MASK, str(error)) if self.table.masked else str(error)

    def _inputs(self, definition: str | Mapping[str, str]) -> list[str]:
        if isinstance(definition, str):
            return self.table.fields_in(definition)
        return [self.table.column(definition["field"]).name]

    def _main_relation(self) -> Relation:
        options = self.options
        if relation := self.engine.default_relation():
            if options.table or options.query:
                raise ConfigurationError("A file or data frame is the table, so it takes no table or query")
            return relation
        if options.table:
            return self.relation_named(options.table)
        if not options.query:
            tables = suggest_names("", [table[-1] for table in self.engine.tables_near()])
            raise ConfigurationError(f"Give table or query, to say what to check{tables}")
        try:
            alias = self.engine.quote("query")
            source = f"{self.prepare(options.query)} AS {alias}"
            return replace(self.engine.relation("query", self.fill(source), alias), sql=source)
        except (CheckError, ValueError) as error:
            raise ConfigurationError(f"The query cannot run: {error}") from None

    def _read_clock(self) -> tuple[datetime, Window | None]:
        options, zone = self.options, self.engine.zone
        if options.window_field and options.window is None:
            raise ConfigurationError("window_field needs window: a start and an end, or a duration")
        try:
            now = None if options.now is None else read_instant(options.now, zone)
            if isinstance(options.window, list | tuple):
                start, end = (read_instant(each, zone) for each in options.window)
            else:
                end = now or self.engine.now()
                start = end - read_duration(options.window or 0)
        except OverflowError:
            raise ConfigurationError("now or window reaches outside the years 1 to 9999") from None
        if not options.window_field:
            return end.astimezone(UTC), None
        window = Window(options.window_field, start, end)
        if start >= end:
            raise ConfigurationError(f"The window, {window}, has no length")
        # Measured from the window's end, a rerun or a backfill gives the verdict of the first run.
        return now or end, window

    def _add_computed_fields(self) -> None:
        for name, definition in (self.options.computed_fields or {}).items():
            if name.casefold() in map(str.casefold, self.table.field_names):
                raise CheckError(f"The computed field '{name}' has the name of another field")
            self.table.add_computed(name, definition if isinstance(definition, str) else Cast(**definition))

    def _shared_condition(self) -> str | None:
        conditions = []
        if self.options.filter:
            conditions.append(self.table.expression(self.options.filter, "filter"))
        if window := self.window:
            times = self.table.times(window.field)
            conditions.append(times.within(times.where(">=", window.start), times.where("<", window.end)))
            conditions += times.roughly_between(window.start, window.end)
        return all_of(*conditions) if conditions else None

    def _names(self, given: Sequence[str] | None, default: Sequence[str]) -> list[str]:
        return [self.table.column(name).name for name in (default if given is None else given)]
