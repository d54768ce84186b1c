"""A read-only session on one source, over its DB-API connection."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.names import find_name, name_parts, suggest_names
from airflow_dq_provider.core.basics.times import from_micros
from airflow_dq_provider.core.engines.catalogue import Catalogue
from airflow_dq_provider.core.engines.driver import BATCH_ROWS, Driver, Row, Rowless, StatementError
from airflow_dq_provider.core.errors import CheckError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Kind, Relation, stored_column
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import Mark, Sql, aliased

__all__ = ["BATCH_ROWS", "NOT_GRANTED", "Row", "Rowless", "Session"]

NOT_GRANTED = "The role has no permission to read the column '{}'"


class Session(Driver, ABC):
    """Subclasses say how to start a snapshot, describe columns and interrupt a query."""

    catalogue_class: ClassVar[type[Catalogue]] = Catalogue
    max_outputs: ClassVar[int] = 1000
    """How many measures one SELECT may hold."""
    billed_by_scan: ClassVar[bool] = False
    has_indexes: ClassVar[bool] = False
    has_snapshot = False
    """Whether every statement sees the data as it was when the clock was read."""
    survives_errors: ClassVar[bool] = True
    """Whether the snapshot outlives a statement that failed."""
    set_zone: ClassVar[str | None] = "SET TIME ZONE"
    """The statement that gives a session its zone, less the zone's name."""
    clock_source: ClassVar[str] = ""
    tables_query: ClassVar[str] = "SELECT table_schema, table_name FROM information_schema.tables"

    holds_callers_work = False
    """Whether the connection came with a transaction that closing it would undo."""

    def __init__(
        self, connection: Any, zone: ZoneInfo, cancellation: Cancellation, secrets: Sequence[str] = ()
    ) -> None:
        super().__init__(connection, cancellation, secrets)
        self.zone = zone
        self.parameters: Mapping[str, object] = {}
        """The values of the ``:names`` in the user's SQL."""

    @abstractmethod
    def start(self, cleanup: ExitStack) -> None:
        """Make the session read-only and set its zone. ``cleanup`` leaves the connection as it was."""

    @abstractmethod
    def describe(self, source: Sql) -> list[ColumnType]:
        """The columns of what follows FROM."""

    @property
    def catalogue(self) -> Catalogue:
        return self.catalogue_class(self.dialect, self.fetch)

    def now(self) -> datetime:
        """The database's clock. It is read once the snapshot is open."""
        clock = self.dialect.micros(self.dialect.current_instant, Kind.INSTANT)
        [(micros,)] = self.fetch(Rowless(f"SELECT {clock}{self.clock_source}"))
        return from_micros(int(micros))

    def plain_settings(self, *, zone_matters: bool) -> list[str]:
        """What a plain client must run first, to read a statement as this session does."""
        needed = zone_matters and self.set_zone
        return [f"{self.set_zone} {self.dialect.literal(self.zone.key)}"] if needed else []

    def switch_zone(self, before: str, cleanup: ExitStack) -> None:
        """Give the session the run's zone until the run ends."""
        if before != self.zone.key:
            self.execute(Rowless(f"{self.set_zone} {self.dialect.literal(self.zone.key)}"))
            cleanup.callback(self.undo, f"{self.set_zone} {self.dialect.literal(before)}")

    def admit(self, fragment: Fragment, columns: Collection[Column] | None) -> None:
        """Is shown the user's SQL before it runs, and may refuse it. A whole query comes with no columns."""

    def reads(self, file_system: Any, path: str) -> bool:
        """Whether this file is a part of the source."""
        return False

    def fetch_measures(self, sql: Sql, count: int) -> Row:
        """The one row of a scan that takes ``count`` measures."""
        return self.fetch(sql)[0]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        return ()

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        """The name, in parts, of each table and view that the wanted one could be a misspelling of."""
        return self.fetch(Rowless(self.tables_query))

    def tables_near(self, wanted: Sequence[str] = ("table",)) -> list[tuple[str, ...]]:
        """``tables``, or none where there is no such schema. By default, those that need no schema named."""
        try:
            return [tuple(table) for table in self.tables(wanted)]
        except CheckError:
            return []

    def default_relation(self) -> Relation | None:
        """What to check when neither a table nor a query is named: the file or data frame itself."""
        return None

    def provisional_relation(self) -> Relation | None:
        """``default_relation``, for a caller who will look into its ``doubt``."""
        return self.default_relation()

    def table_relation(self, name: str) -> Relation:
        parts = name_parts(name)
        try:
            return self._table_at(name, parts)
        except StatementError as error:
            failure = error
        # A table's own name may hold a dot, so the whole of the name is a candidate too.
        tables = self.tables_near(parts)
        known = {".".join(table[-count:]): table[-count:] for table in tables for count in (1, 2)}
        known |= {".".join([*parts[:-2], *table[-2:]]): (*parts[:-2], *table[-2:]) for table in tables}
        match = find_name(".".join(parts), known)
        if match is None:
            hint = suggest_names(name, [each for each in known if len(known[each]) == len(parts)])
            raise self.unknown_table(name, failure, hint)
        try:
            return self._table_at(name, known[match])
        except CheckError:
            raise SourceError(f"The table '{name}' cannot be read: {failure}") from None

    def unknown_table(self, name: str, failure: StatementError, hint: str) -> SourceError:
        """A catalogue also hides what may not be read, and a sensor must not wait for that."""
        if self.is_missing(failure):
            return SourceNotFoundError(f"There is no table '{name}'{hint}")
        return SourceError(f"The table '{name}' cannot be read: {failure}")

    def _table_at(self, name: str, parts: Sequence[str]) -> Relation:
        relation = self._table_relation(name, parts)
        return relation if any(column.error for column in relation.columns) else replace(relation, path=parts)

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        relation = self.relation(name, self.dialect.quote(*parts), parts[-1])
        return replace(relation, key=self.primary_key(parts))

    def query_relation(self, fragment: Fragment, parameters: Mapping[str, Sql]) -> Relation:
        self.admit(fragment, None)
        query = fragment.bracketed(parameters).marked(Mark.SEES_ZONE)
        source = self.dialect.table_alias(query, self.dialect.quote("query"))
        relation = self.relation("query", source, "query", self.describe_query(query, source))
        as_compared = str.lower if self.dialect.fold("") is None else str
        counts = Counter(as_compared(column.name) for column in relation.columns)
        repeated = [column.name for column in relation.columns if counts[as_compared(column.name)] > 1]
        if not repeated:
            return relation
        return self.without(relation, repeated, "The query gives more than one column called '{}'")

    def describe_query(self, query: Sql, source: Sql) -> list[ColumnType]:
        """The columns by the names that the query gives them, even if it gives one name twice."""
        return self.describe(source)

    def without(self, relation: Relation, names: Collection[str], reason: str) -> Relation:
        """Put columns out of reach, of ``*`` too. What names one gets the reason, with the name at ``{}``."""
        columns = [
            replace(column, error=reason.format(column.name)) if column.name in names else column
            for column in relation.columns
        ]
        kept = [self.dialect.quote(column.name) for column in columns if not column.error]
        rest = self.dialect.select(kept or aliased([Sql("1")], "c"), relation.sql)
        key = () if set(relation.key) & set(names) else relation.key
        return replace(relation, sql=self.dialect.subquery(rest, relation.alias), columns=columns, key=key)

    def relation(
        self, name: str, source: Sql, bare_name: str, types: Sequence[ColumnType] | None = None
    ) -> Relation:
        """``source`` follows FROM, and goes by ``bare_name`` there."""
        alias = self.dialect.quote(bare_name)
        columns = [
            self.dialect.column(typed, stored_column(alias, self.dialect.quote(typed.name), typed.name))
            for typed in (self.describe(source) if types is None else types)
        ]
        return Relation(name, source, alias, bare_name, columns, costly=self.billed_by_scan)
