"""A read-only session on one source, over its DB-API connection."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.basics.times import from_micros
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError, DataQualityError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.sql.columns import Column, Kind, Relation

Row = Sequence[Any]
T = TypeVar("T")
BATCH_ROWS = 10_000
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`([^`]+)`|([^.]+)')


class Engine(Dialect):
    """Subclasses say how to start a snapshot, name column types, and interrupt a query."""

    max_outputs = 1000
    """How many measures one SELECT may hold."""
    billed_by_scan = False
    shows_sql = True
    """Whether a user could run our statements as they stand."""
    has_indexes = False
    survives_errors = True
    """Whether the snapshot outlives a statement that failed."""
    current_instant = "CURRENT_TIMESTAMP"
    clock_source = ""
    tables_query = "SELECT table_schema, table_name FROM information_schema.tables"
    kinds: ClassVar[Mapping[str, Kind]] = {}
    """Patterns for the first words of a type's name. The first that fits counts."""
    conversions: ClassVar[Mapping[str, str]] = {}
    """By the same patterns: how to read the types that cannot be compared or shown as they are."""
    second_connection: Callable[[], AbstractContextManager[Any]]
    """Opens one, for an engine whose queries can only be stopped from outside."""

    def __init__(
        self, connection: Any, zone: ZoneInfo, cancellation: Cancellation, secrets: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.connection = connection
        self.zone = zone
        self.cancellation = cancellation
        self.secrets = secrets
        self.running_cursor: Any = None

    @classmethod
    def open_file(cls, path: Path) -> Any:
        """A read-only connection to an embedded database."""
        raise NotImplementedError

    def start(self, cleanup: ExitStack) -> None:
        """Make the session read-only and set its zone. ``cleanup`` leaves the connection as it was."""

    def now(self) -> datetime:
        """The database's clock. It is read once the snapshot is open."""
        [(micros,)] = self.fetch(
            f"SELECT {self.micros(self.current_instant, Kind.INSTANT)}{self.clock_source}"
        )
        return from_micros(int(micros))

    def interrupt(self) -> None:
        """Stop the running statement. This is called from another thread."""
        self.running_cursor.cancel()

    def is_trouble(self, error: Exception) -> bool:
        """Whether the database or the way to it is at fault, rather than the statement."""
        return isinstance(error, OSError) or type(error).__name__ in ("OperationalError", "InterfaceError")

    def recover(self) -> None:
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

    def switch_zone(self, assignment: str, before: str, cleanup: ExitStack) -> None:
        """Give the session the run's zone until the run ends. ``assignment`` lacks only the zone's name."""
        if before != self.zone.key:
            self.execute(f"{assignment} {self.literal(self.zone.key)}")
            cleanup.callback(self.undo, f"{assignment} {self.literal(before)}")

    def fetch(self, sql: str) -> Sequence[Row]:
        with self.executing(sql) as cursor:
            return list(cursor.fetchall())

    def reads(self, file_system: Any, path: str) -> bool:
        """Whether this file is a part of the source."""
        return False

    def expect_scans(self, count: int) -> None:
        """Notice that so many statements are about to read the table."""

    def fetch_measures(self, sql: str, count: int) -> Row:
        """The one row of a scan that takes ``count`` measures."""
        return self.fetch(sql)[0]

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        """The rows in batches, never all in memory at once."""
        with self.executing(sql) as cursor:
            while batch := cursor.fetchmany(BATCH_ROWS):
                self.cancellation.raise_if_requested()
                yield batch

    def describe(self, source: str) -> list[Column]:
        """The columns of what follows FROM."""
        raise NotImplementedError

    def typed_column(self, name: str, type_name: str) -> Column:
        return self.column(name, _for_type(self.kinds, type_name, Kind.OTHER), type_name)

    def column(self, name: str, kind: Kind, type_name: str, sql: str | None = None) -> Column:
        """The column of that name or, given ``sql``, an expression that stands in for one."""
        conversion = _for_type(self.conversions, type_name, "{0}")
        return Column(name, kind, type_name, conversion.format(sql or self.quote(name)))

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
        relation = self.relation(name, self.quote(*parts), self.quote(parts[-1]))
        return replace(relation, key=self.primary_key(parts))

    def relation(self, name: str, sql: str, alias: str) -> Relation:
        return Relation(name, sql, alias, self.describe(sql), costly=self.billed_by_scan)


def _for_type(by_pattern: Mapping[str, T], type_name: str, default: T) -> T:
    fitting = (each for pattern, each in by_pattern.items() if re.match(rf"(?i)({pattern})(?!\w)", type_name))
    return next(fitting, default)
