"""What all the checks of one run share: the table, the clock and the window."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.basics.times import read_instant
from airflow_dq_provider.core.config.options import Cast, Options
from airflow_dq_provider.core.config.windows import window_of
from airflow_dq_provider.core.errors import CheckError, ConfigurationError
from airflow_dq_provider.core.running.planner import Progress
from airflow_dq_provider.core.running.references import OpenSources
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.clock import Clock
from airflow_dq_provider.core.table.fields import Fields
from airflow_dq_provider.core.table.table import Table


class Run:
    def __init__(
        self,
        sources: OpenSources,
        options: Options,
        progress: Progress | None = None,
        *,
        provisional: bool = False,
    ) -> None:
        self.sources = sources
        self.session = session = sources.main
        self.options = options
        self.progress = progress or (lambda _: None)
        parameters = sources.parameters(session)
        fields = Fields(session, self._main_relation(parameters, provisional), parameters)
        read_clock = cache(session.now)
        self.window = window_of(options, read_clock)
        self.clock = self._clock(read_clock() if options.now is None else self._given_now())
        try:
            self.table = self._table(fields)
            fields.mask(self._names(options.masked_fields, ()))
            self.key_columns = self._names(options.key_columns, fields.relation.key)
            wanted = options.source_columns
            self.source_columns = fields.names if wanted == ["*"] else self._names(wanted, ())
            self.table = replace(self.table, shown_fields=[*self.key_columns, *self.source_columns])
        except CheckError as error:
            raise ConfigurationError(str(error)) from None

    def table_like(self, name: str) -> Table:
        """Another table with the source's columns, under the run's computed fields, filter and window."""
        return self._table(
            Fields(self.session, self.session.table_relation(name), self.table.fields.parameters)
        )

    def _table(self, fields: Fields) -> Table:
        self._add_computed_fields(fields)
        run_filter = fields.expression(self.options.filter, "filter") if self.options.filter else None
        table = Table(fields, self.clock, self.sources, run_filter)
        return table.within(self.window) if self.window else table

    def _main_relation(self, parameters: Mapping[str, Sql], provisional: bool) -> Relation:
        options, session = self.options, self.session
        if relation := session.provisional_relation() if provisional else session.default_relation():
            if options.table or options.query:
                raise ConfigurationError("A file or data frame is the table, so it takes no table or query")
            return relation
        if options.table:
            return session.table_relation(options.table)
        if not options.query:
            tables = suggest_names("", [table[-1] for table in session.tables_near()])
            raise ConfigurationError(f"Give table or query, to say what to check{tables}")
        try:
            return session.query_relation(Fragment(options.query, session.dialect.syntax), parameters)
        except (CheckError, ValueError) as error:
            raise ConfigurationError(f"The query cannot run: {error}") from None

    def _given_now(self) -> datetime:
        try:
            return read_instant(self.options.now, self.session.zone)
        except OverflowError:
            raise ConfigurationError("now or window reaches outside the years 1 to 9999") from None

    def _clock(self, now: datetime) -> Clock:
        if self.options.now is not None:
            return Clock(now, now)
        read_again = None if self.session.has_snapshot else self.session.now
        return Clock(now, self.window.end if self.window else now, read_again)

    def _add_computed_fields(self, fields: Fields) -> None:
        taken = {column.name.casefold() for column in fields.relation.columns}
        for name, definition in (self.options.computed_fields or {}).items():
            if name.casefold() in taken:
                raise CheckError(f"The computed field '{name}' has the name of another field")
            taken.add(name.casefold())
            fields.add_computed(name, definition if isinstance(definition, str) else Cast(**definition))

    def _names(self, given: Sequence[str] | None, default: Sequence[str]) -> list[str]:
        return [self.table.column(name).name for name in (default if given is None else given)]
