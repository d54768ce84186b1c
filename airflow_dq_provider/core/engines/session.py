"""A read-only session on one source, over its DB-API connection."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.basics.times import from_micros
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError, DataQualityError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.sql.columns import ColumnType, Kind, Relation, stored_column
from airflow_dq_provider.core.sql.value import Sql

Row = Sequence[Any]

BATCH_ROWS = 10_000
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|([^.]+)')


class Session(ABC):
    """Subclasses say how to start a snapshot, describe columns and interrupt a query."""

    dialect: Dialect
    """A subclass names it or, where it depends on the server, chooses it in ``start``."""
    max_outputs: ClassVar[int] = 1000
    """How many measures one SELECT may hold."""
    billed_by_scan: ClassVar[bool] = False
    has_indexes: ClassVar[bool] = False
    has_snapshot: ClassVar[bool] = False
    """Whether every statement sees the data as it was when the clock was read."""
    survives_errors: ClassVar[bool] = True
    """Whether the snapshot outlives a statement that failed."""
    set_zone: ClassVar[str | None] = "SET TIME ZONE"
    """The statement that gives a session its zone, less the zone's name."""
    clock_source: ClassVar[str] = ""
    tables_query: ClassVar[str] = "SELECT table_schema, table_name FROM information_schema.tables"

    second_connection: Callable[[], AbstractContextManager[Any]]
    """Opens one, for an engine whose queries can only be stopped from outside."""

    def __init__(
        self, connection: Any, zone: ZoneInfo, cancellation: Cancellation, secrets: Sequence[str] = ()
    ) -> None:
        self.connection = connection
        self.zone = zone
        self.cancellation = cancellation
        self.secrets = secrets
        self.running_cursor: Any = None

    @abstractmethod
    def start(self, cleanup: ExitStack) -> None:
        """Make the session read-only and set its zone. ``cleanup`` leaves the connection as it was."""

    @abstractmethod
    def describe(self, source: Sql) -> list[ColumnType]:
        """The columns of what follows FROM."""

    @property
    def name(self) -> str:
        return self.dialect.name

    def now(self) -> datetime:
        """The database's clock. It is read once the snapshot is open."""
        clock = self.dialect.micros(self.dialect.current_instant, Kind.INSTANT)
        [(micros,)] = self.fetch(f"SELECT {clock}{self.clock_source}")
        return from_micros(int(micros))

    def interrupt(self) -> None:
        """Stop the running statement. This is called from another thread."""
        self.running_cursor.cancel()

    def is_trouble(self, error: Exception) -> bool:
        """Whether the database or the way to it is at fault, rather than the statement."""
        return isinstance(error, OSError) or type(error).__name__ in ("OperationalError", "InterfaceError")

    def recover(self) -> None:  # noqa: B027
        """Make the session usable again after a statement has failed."""

    def reason(self, error: Exception) -> str:
        """The cause in one line. The lines after it tend to quote the statement, or a row."""
        return first_line(error)

    def cursor(self) -> Any:
        return self.connection.cursor()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Talk to the driver inside: it can be cancelled there, and its errors become ours."""
        try:
            with self.cancellation.watching(self.interrupt):
                yield
                self.cancellation.raise_if_requested()  # Some drivers end a stopped query as if it were done.
        except DataQualityError:
            raise
        except Exception as error:
            reason = scrub(self.reason(error), self.secrets)
            try:
                if self.is_trouble(error):
                    raise
                self.recover()
            except Exception:
                raise SourceError(f"{self.name} could not finish the query: {reason}") from None
            raise CheckError(reason) from None

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        with self.guarded():
            self.running_cursor = cursor = self.cursor()
            try:
                cursor.execute(sql)
                yield cursor
            except BaseException:
                self.quietly(cursor.close)  # If that fails too, its error must not replace the cause.
                raise
            cursor.close()

    def execute(self, sql: str) -> None:
        with self.executing(sql):
            pass

    def quietly(self, step: Callable[..., object], *arguments: object) -> None:
        """Take a step of tidying up. A connection that is lost has nothing left to tidy."""
        with suppress(Exception):
            step(*arguments)

    def undo(self, sql: str) -> None:
        """Run a statement that puts the session back, even if the run was cancelled."""
        with suppress(Exception), closing(self.cursor()) as cursor:
            cursor.execute(sql)

    def plain_settings(self, *, zone_matters: bool) -> list[str]:
        """What a plain client must run first, to read a statement as this session does."""
        needed = zone_matters and self.set_zone
        return [f"{self.set_zone} {self.dialect.literal(self.zone.key)}"] if needed else []

    def switch_zone(self, before: str, cleanup: ExitStack) -> None:
        """Give the session the run's zone until the run ends."""
        if before != self.zone.key:
            self.execute(f"{self.set_zone} {self.dialect.literal(self.zone.key)}")
            cleanup.callback(self.undo, f"{self.set_zone} {self.dialect.literal(before)}")

    def fetch(self, sql: str) -> Sequence[Row]:
        with self.executing(sql) as cursor:
            return list(cursor.fetchall())

    def reads(self, file_system: Any, path: str) -> bool:
        """Whether this file is a part of the source."""
        return False

    def fetch_measures(self, sql: Sql, count: int) -> Row:
        """The one row of a scan that takes ``count`` measures."""
        return self.fetch(sql)[0]

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        """The rows in batches, never all in memory at once."""
        with self.executing(sql) as cursor:
            while batch := cursor.fetchmany(BATCH_ROWS):
                self.cancellation.raise_if_requested()
                yield batch

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        return ()

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        """The name, in parts, of each table and view that the wanted one could be a misspelling of."""
        return self.fetch(self.tables_query)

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
        parts = [double.replace('""', '"') or back or bare for double, back, bare in _NAME_PART.findall(name)]
        try:
            return self._table_relation(name, parts or [name])
        except CheckError as error:
            failure = error
        # A table's own name may hold a dot, so the whole of the name is a candidate too.
        tables = self.tables_near(parts or [name])
        known = {".".join(table[-count:]): table[-count:] for table in tables for count in (1, 2)}
        known |= {".".join([*parts[:-2], *table[-2:]]): (*parts[:-2], *table[-2:]) for table in tables}
        match = find_name(".".join(parts), known)
        if match is None and "denied" in str(failure).lower():  # The catalogue hides what may not be read.
            raise SourceError(f"The table '{name}' cannot be read: {failure}")
        if match is None:
            hint = suggest_names(name, [each for each in known if len(known[each]) == len(parts)])
            raise SourceNotFoundError(f"There is no table '{name}'{hint}")
        try:
            return self._table_relation(name, known[match])
        except CheckError:
            raise SourceError(f"The table '{name}' cannot be read: {failure}") from None

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        relation = self.relation(name, self.dialect.quote(*parts), parts[-1])
        return replace(relation, key=self.primary_key(parts))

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
