"""Spark: a session or a DataFrame, in this process or over Spark Connect."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from threading import Lock
from typing import Any, ClassVar
from uuid import uuid4
from weakref import WeakKeyDictionary
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.arithmetic import ArithmeticEngine
from airflow_dq_provider.core.engines.base import BATCH_ROWS, Row
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.sql.columns import Column, Kind, Relation

_EPOCH = "TIMESTAMP_NTZ '1970-01-01 00:00:00'"
# Unsupported features, subqueries, bad data, syntax and names, limits, and raise_error.
_FAULT_OF_THE_STATEMENT = re.compile("SQLSTATE: (0A|21|22|42|54|P0)")
# Where PySpark has no class for a failure, the first lines name only the Java call or the gRPC object.
_PREAMBLE = re.compile(r"^An error occurred while calling .*\n: |^<\w+ of RPC that .*\n.*\n\s*details = ")
_MOST_DIGITS = 38
_TURNS: WeakKeyDictionary[Any, Lock] = WeakKeyDictionary()


class SparkSQL(ArithmeticEngine):
    """The SQL that Spark and Databricks share. It means the same with ANSI mode on and off."""

    sqlglot_dialect = "spark"
    # Selecting from a row of values starts no job.
    clock_source = " FROM VALUES (1)"
    kinds: ClassVar = {
        "timestamp_ntz": Kind.WALL_CLOCK,
        "timestamp(_ltz)?": Kind.INSTANT,
        "date": Kind.DATE,
        "(tiny|small|big)?int": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "float": Kind.SINGLE,
        "string|(var)?char|void": Kind.TEXT,
        "boolean": Kind.BOOLEAN,
    }
    conversions: ClassVar = {
        "string collate": "({0} COLLATE UTF8_BINARY)",
        "binary": "HEX({0})",
        "array|map|struct": "TO_JSON({0}, MAP('timeZone', 'UTC'))",
    }

    text_escapes = BACKSLASH_ESCAPES | {"${": r"$\{"}  # Spark would fill in ${name}, even inside a string.
    integer_sum = "SUM(CAST({0} AS DECIMAL(38, 0)))"  # Without ANSI mode a sum of BIGINT wraps around.
    float_sum = two_part_sum("COALESCE(TRY_CAST({0} AS DECIMAL(27, 9)), 0)")
    same = "{0} <=> {1}"
    # The optimiser may work out a repeated expression ahead of the CASE that guards it.
    as_integer = "TRY_CAST({0} AS BIGINT)"
    as_small_integer = "TRY_CAST({0} AS INT)"
    parse_number = "TRY_CAST({0} AS DOUBLE)"
    parse_wall_clock = "TRY_CAST({0} AS TIMESTAMP_NTZ)"
    divide_whole = "({0} DIV {1})"
    as_text = "CAST({0} AS STRING)"
    regex_group = "$"
    regex_boundary = ASCII_BOUNDARY
    regex_ignore_case = "(?iu)"
    wall_clock_literal = "TIMESTAMP_NTZ '{0}'"
    instant_literal = "TIMESTAMP '{0}Z'"
    date_to_wall_clock = "CAST({0} AS TIMESTAMP_NTZ)"
    time_as_text: ClassVar = {
        Kind.INSTANT: f"(CAST({_EPOCH} + INTERVAL '0.000001' SECOND * UNIX_MICROS({{0}}) AS STRING) || 'Z')"
    }
    epoch_micros = f"CAST(CAST({{0}} - {_EPOCH} AS DECIMAL(20, 6)) * 1000000 AS BIGINT)"
    instant_epoch_micros = "UNIX_MICROS({0})"
    instant_from_micros = "TIMESTAMP_MICROS({0})"

    def is_trouble(self, error: Exception) -> bool:
        return not _FAULT_OF_THE_STATEMENT.search(str(error))

    def column(self, name: str, kind: Kind, type_name: str, sql: str | None = None) -> Column:
        column = super().column(name, kind, type_name, sql)
        if kind is not Kind.DECIMAL:
            return column
        precision, scale = map(int, re.findall(r"\d+", type_name))
        return replace(column, digits=(precision - scale, scale))

    def number_against(self, column: Column, other: Column) -> str:
        """Where two decimals need over 38 digits between them, Spark rounds the fraction away."""
        if not (column.digits and other.digits) or column.digits[0] + other.digits[1] <= _MOST_DIGITS:
            return column.sql
        # What does not fit the other's scale lies beyond its values, and the largest decimal stands in.
        scale = other.digits[1]
        largest = f"{'9' * (_MOST_DIGITS - scale)}.{'9' * scale}"
        beyond = f"CASE WHEN {column.sql} > 0 THEN {largest} WHEN {column.sql} < 0 THEN -{largest} END"
        return f"COALESCE(TRY_CAST({column.sql} AS DECIMAL({_MOST_DIGITS}, {scale})), {beyond})"

    def parse_aware(self, text: str) -> tuple[str, Kind]:
        # The cast reads an offset only after seconds.
        padded = f"SUBSTR({text}, 1, 16) || ':00' || SUBSTR({text}, 17)"
        return f"TRY_CAST(IF(SUBSTR({text}, 17, 1) = ':', {text}, {padded}) AS TIMESTAMP_LTZ)", Kind.INSTANT

    def parse_naive(self, text: str) -> str:
        return self.parse_wall_clock.format(text)

    def tables(self, wanted: Sequence[str]) -> Sequence[Row]:
        rows = self.fetch(f"SHOW TABLES IN {self.quote(*wanted[:-1])}" if wanted[:-1] else "SHOW TABLES")
        return [(*wanted[-2:-1], name) for _, name, temporary in rows if not (temporary and wanted[:-1])]

    def wall_clock_micros(self, wall_clock: str, zone: ZoneInfo | str) -> str:
        # Java resolves repeated and skipped times as zoneinfo does.
        name = zone if isinstance(zone, str) else self.literal(zone.key)
        return self.epoch_micros.format(f"CONVERT_TIMEZONE({name}, 'UTC', {wall_clock})")


class Spark(SparkSQL):
    """``connection`` is a session, or a DataFrame."""

    name = "spark"

    def start(self, cleanup: ExitStack) -> None:
        is_frame = hasattr(type(self.connection), "sparkSession")
        self._session = self.connection.sparkSession if is_frame else self.connection
        self._tag = f"dq_{uuid4().hex}"
        self._view = self._tag if is_frame else None
        self._take_turn(cleanup)
        self._silence_failures(cleanup)
        with self.guarded():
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

    def reason(self, error: Exception) -> str:
        return super().reason(Exception(_PREAMBLE.sub("", str(error))))

    def fetch(self, sql: str) -> Sequence[Row]:
        with self.guarded():
            return list(self._session.sql(sql).collect())

    def stream(self, sql: str) -> Iterator[Sequence[Row]]:
        with self.guarded():
            rows = self._session.sql(sql).toLocalIterator()
            while batch := list(islice(rows, BATCH_ROWS)):
                self.cancellation.raise_if_requested()
                yield batch

    def describe(self, source: str) -> list[Column]:
        with self.guarded():
            fields = self._session.sql(f"SELECT * FROM {source}").schema.fields
        return [self.typed_column(each.name, each.dataType.simpleString()) for each in fields]

    def default_relation(self) -> Relation | None:
        if self._view is None:
            return None
        return self.relation("DataFrame", self.quote(self._view), self.quote(self._view))
