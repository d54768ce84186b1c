"""Running SQL on Spark."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from threading import Lock
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import uuid4
from weakref import WeakKeyDictionary

from airflow_dq_provider.core.basics.reasons import one_line
from airflow_dq_provider.core.engines.driver import BATCH_ROWS, NO_ROWS, Row, Rowless
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.engines.spark.dialect import SparkDialect
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Mark, Sql

# Unsupported features, subqueries, bad data, syntax and names, limits, and raise_error.
_FAULT_OF_THE_STATEMENT = re.compile("SQLSTATE: (0A|21|22|42|54|P0)")
# Where PySpark has no class for a failure, the first lines name only the Java call or the gRPC object.
_PREAMBLE = re.compile(r"^An error occurred while calling .*\n: |^<\w+ of RPC that .*\n.*\n\s*details = ")
_OUT_OF_REACH = re.compile(r"<\w+ of RPC that .*\n\s*status = StatusCode.UNAVAILABLE")
_CONDITION = re.compile(r"\[([A-Z][A-Z_]+(?:\.[A-Z_]+)*)\]")
_ABOUT_THE_SESSION = ("INSUFFICIENT_PERMISSIONS", "RequestError")
# A cause may take several lines. The statement, the plan or the stack follows it.
_AFTER_THE_CAUSE = re.compile(r"(?<=SQLSTATE: \w{5})|;\n|\n\s*(\n|==|at |JVM stacktrace|debug_error_string)")
_TURNS: WeakKeyDictionary[Any, Lock] = WeakKeyDictionary()


class SparkSQLSession(Session):
    """What Spark and Databricks share."""

    # Selecting from a row of values starts no job.
    clock_source = " FROM VALUES (1)"

    def is_trouble(self, error: Exception) -> bool:
        return not _FAULT_OF_THE_STATEMENT.search(str(error))

    def quotes_no_cell(self, error: Exception) -> bool:
        is_out_of_reach = bool(_OUT_OF_REACH.match(str(error)))
        return is_out_of_reach or self.code(error) in _ABOUT_THE_SESSION or super().quotes_no_cell(error)

    def code(self, error: Exception) -> str:
        # Only at the very start: further on, a word in square brackets could be a cell.
        condition = _CONDITION.match(self.reason(error))
        return condition[1] if condition else super().code(error)

    def reason(self, error: Exception) -> str:
        cause = _AFTER_THE_CAUSE.split(_PREAMBLE.sub("", str(error)).strip(), maxsplit=1)[0]
        return one_line(cause) or type(error).__name__

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        rows = self.fetch(
            Rowless(f"SHOW TABLES IN {self.dialect.quote(*wanted[:-1])}" if wanted[:-1] else "SHOW TABLES")
        )
        return [(*wanted[-2:-1], name) for _, name, temporary in rows if not (temporary and wanted[:-1])]


class SparkSession(SparkSQLSession):
    """``connection`` is a session, or a DataFrame."""

    dialect = SparkDialect()

    def start(self, cleanup: ExitStack) -> None:
        is_frame = hasattr(type(self.connection), "sparkSession")
        self._session = self.connection.sparkSession if is_frame else self.connection
        self._tag = f"dq_{uuid4().hex}"
        self._view = self._tag if is_frame else None
        self._sources: list[Sql] = []
        self._take_turn(cleanup)
        self._silence_failures(cleanup)
        with self.guarded(NO_ROWS):
            if is_frame:
                # Dropping a view of the bare frame would also drop the frame from the cache.
                self.connection.where("true").createTempView(self._view)
                cleanup.callback(self.quietly, self._session.catalog.dropTempView, self._view)
            self._tag_jobs(cleanup)
            self._set("spark.sql.session.timeZone", self.zone.key, cleanup)
            self._set("spark.sql.parser.escapedStringLiterals", "false", cleanup)

    def _take_turn(self, cleanup: ExitStack) -> None:
        """A session has one zone at a time."""
        turn = _TURNS.setdefault(self._session, Lock())
        while not turn.acquire(timeout=0.1):
            self.cancellation.raise_if_requested()
        cleanup.callback(turn.release)

    def _tag_jobs(self, cleanup: ExitStack) -> None:
        session = self._session
        if type(session).__module__.startswith("pyspark.sql.connect"):
            add, remove, self._cancel = session.addTag, session.removeTag, session.interruptTag
        else:  # Here the session's own tags can be interrupted only by the thread that added them.
            context = session.sparkContext
            add, remove, self._cancel = context.addJobTag, context.removeJobTag, context.cancelJobsWithTag
        add(self._tag)
        cleanup.callback(self.quietly, remove, self._tag)

    def _silence_failures(self, cleanup: ExitStack) -> None:
        """PySpark logs each failure with the statement and the cell that caused it."""
        from pyspark.logger import PySparkLogger

        def drop(_: logging.LogRecord) -> bool:
            return False

        logger = PySparkLogger.getLogger("SQLQueryContextLogger")
        logger.addFilter(drop)
        cleanup.callback(logger.removeFilter, drop)

    def _set(self, name: str, value: str, cleanup: ExitStack) -> None:
        settings = self._session.conf
        if (before := settings.get(name)) != value:
            settings.set(name, value)
            cleanup.callback(self.quietly, settings.set, name, before)

    def interrupt(self) -> None:
        self._cancel(self._tag)

    def is_trouble(self, error: Exception) -> bool:
        is_analysis = any(kind.__name__ == "AnalysisException" for kind in type(error).__mro__)
        return not is_analysis and super().is_trouble(error)

    def compile(self, sql: str) -> None:
        _ = self._session.sql(sql).schema

    def reads(self, file_system: Any, path: str) -> bool:
        with self.guarded():
            frames = [self._session.sql(f"SELECT * FROM {source}") for source in self._sources]
            files = [urlsplit(unquote(file)) for frame in frames for file in frame.inputFiles()]
        if file_system:
            return path in (f"{file.netloc}{file.path}" for file in files)
        return os.path.realpath(path) in (os.path.realpath(file.path) for file in files)

    def frame_of(self, query: str) -> Any:
        return self._session.sql(query)

    def fetch(self, sql: str) -> Sequence[Row]:
        with self.guarded(sql):
            return list(self._session.sql(sql).collect())

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        with self.guarded(sql):
            rows = self._session.sql(sql).toLocalIterator()
            while batch := list(islice(rows, BATCH_ROWS)):
                self.cancellation.raise_if_requested()
                yield batch

    def describe(self, source: Sql) -> list[ColumnType]:
        with self.guarded(NO_ROWS):
            fields = self._session.sql(f"SELECT * FROM {source}").schema.fields
        self._sources.append(source)
        return [self.dialect.typed(each.name, each.dataType.simpleString()) for each in fields]

    def default_relation(self) -> Relation | None:
        if self._view is None:
            return None
        return self.relation(
            "DataFrame", self.dialect.quote(self._view).marked(Mark.SESSION_ONLY), self._view
        )
