"""Running statements over a DB-API connection, and wording their errors so that no cell gets out.

An engine's message may quote the value that it choked on. So it is shown only where it cannot: when the
statement reads no rows, when the same error arises from merely compiling it, or when its code is one of a
few that are about the session. Of any other, only the code and a known phrase are shown.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, ClassVar

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.reasons import first_line, known_cause, scrub
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError, DataQualityError, SourceError

Row = Sequence[Any]

BATCH_ROWS = 10_000
_SAYS_MISSING = re.compile("(?i)does not exist|no such table|not found|cannot be found")


class Rowless(str):
    """A statement that reads only settings, types or the catalogue, so that its errors can be shown whole."""


NO_ROWS = Rowless()
"""Stands for a call to the driver that is no statement, and reads no rows."""


class StatementError(CheckError):
    """The engine refused a statement, or gave up on it."""

    def __init__(self, reason: str, code: str = "") -> None:
        super().__init__(reason)
        self.code = code


class Driver:
    """The half of a session that talks to the connection."""

    dialect: Dialect
    """A subclass names it or, where it depends on the server, chooses it in ``start``."""
    second_connection: Callable[[], AbstractContextManager[Any]]
    """Opens one, for an engine whose queries can only be stopped from outside."""
    any_thread: ClassVar[bool] = False
    """Whether a statement may run on another thread than the one that connected."""
    side = ""
    """What errors call it, in a run that has several sources."""

    def __init__(self, connection: Any, cancellation: Cancellation, secrets: Sequence[str]) -> None:
        self.connection = connection
        self.cancellation = cancellation
        self.secrets = secrets
        self.running_cursor: Any = None

    @property
    def name(self) -> str:
        return self.dialect.name

    # Statements

    def cursor(self) -> Any:
        return self.connection.cursor()

    def interrupt(self) -> None:
        """Stop the running statement. This is called from another thread."""
        self.running_cursor.cancel()

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        with self.guarded(sql):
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

    def fetch(self, sql: str) -> Sequence[Row]:
        with self.executing(sql) as cursor:
            return list(cursor.fetchall())

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        """The rows in batches, never all in memory at once."""
        with self.executing(sql) as cursor:
            while batch := cursor.fetchmany(BATCH_ROWS):
                self.cancellation.raise_if_requested()
                yield batch

    def quietly(self, step: Callable[..., object], *arguments: object) -> None:
        """Take a step of tidying up. A connection that is lost has nothing left to tidy."""
        with suppress(Exception):
            step(*arguments)

    def undo(self, sql: str) -> None:
        """Run a statement that puts the session back, even if the run was cancelled."""
        with suppress(Exception), closing(self.cursor()) as cursor:
            cursor.execute(sql)

    # What an engine knows about its errors

    def is_trouble(self, error: Exception) -> bool:
        """Whether the database or the way to it is at fault, rather than the statement."""
        return isinstance(error, OSError) or type(error).__name__ in ("OperationalError", "InterfaceError")

    def quotes_no_cell(self, error: Exception) -> bool:
        """Whether an error of this sort is about the session, and never about a value."""
        return isinstance(error, OSError)

    def is_missing(self, failure: StatementError) -> bool:
        """Whether the engine says that there is no such table or schema."""
        return bool(_SAYS_MISSING.search(str(failure)))

    def code(self, error: Exception) -> str:
        """The engine's name or number for this sort of error."""
        return type(error).__name__

    def reason(self, error: Exception) -> str:
        """The engine's own words, in one line. The lines after the first tend to quote the statement."""
        return first_line(error)

    def compile(self, sql: str) -> None:
        """Have the engine check a query without reading a row, and let the driver's error through."""
        with closing(self.cursor()) as cursor:
            cursor.execute(f"EXPLAIN {sql}")
            cursor.fetchall()

    def recover(self) -> None:
        """Make the session usable again after a statement has failed."""

    @contextmanager
    def guarded(self, sql: str | None = None) -> Iterator[None]:
        """Talk to the driver inside: it can be cancelled there, and its errors become ours."""
        try:
            with self.cancellation.watching(self.interrupt):
                yield
                self.cancellation.raise_if_requested()  # Some drivers end a stopped query as if it were done.
        except DataQualityError:
            raise
        except Exception as error:
            raise self._failure(error, sql) from None

    def _failure(self, error: Exception, sql: str | None) -> DataQualityError:
        can_go_on = not self.is_trouble(error) and self._recovers()
        if isinstance(sql, Rowless) or self.quotes_no_cell(error):
            reason = self.reason(error)
        elif can_go_on and sql and (refusal := self._refusal(sql)) and self.code(refusal) == self.code(error):
            reason = self.reason(refusal)
        else:
            reason = known_cause(self.reason(error), self.code(error))
        reason = scrub(reason, self.secrets)
        if can_go_on:
            return StatementError(reason, self.code(error))
        return SourceError(f"{self.side or self.name} could not finish the query: {reason}")

    def _refusal(self, sql: str) -> Exception | None:
        try:
            self.compile(sql)
        except Exception as error:
            self._recovers()
            return error
        return None

    def _recovers(self) -> bool:
        try:
            self.recover()
        except Exception:
            return False
        return True
