"""SQLite. It has no time types and no regular expressions, so it calls back into Python for those."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.base import Engine
from airflow_dq_provider.core.engines.dialect import Share
from airflow_dq_provider.core.engines.sqlite_functions import register_functions
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, TIME_KINDS, Column, Kind, Reading

_KINDS_BY_DECLARATION = {
    "TIMESTAMPTZ|WITH TIME ZONE": Kind.INSTANT,
    "DATETIME|TIMESTAMP": Kind.WALL_CLOCK,
    "DATE": Kind.DATE,
    "BOOL": Kind.BOOLEAN,
    "INT": Kind.INTEGER,
    "CHAR|CLOB|TEXT|STRING|UUID|JSON|TIME": Kind.TEXT,
    "REAL|FLOA|DOUB|DEC|NUM": Kind.FLOAT,
}
_FAULTS_OF_THE_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)

# Text that survives a round trip through SQLite's own functions is a real time, and they are four times
# faster than Python. The modifier is what makes them notice the 30th of February.
_IS_PLAIN = (
    "{0} >= '0001-' AND {0} = CASE LENGTH({0}) WHEN 10 THEN DATE({0}, '+0 days')"
    " WHEN 19 THEN DATETIME({0}, '+0 days') END"
)
_IS_PLAIN_UTC = (
    "LENGTH({0}) = 20 AND {0} >= '0001-' AND {0} = REPLACE(DATETIME({0}, '+0 days'), ' ', 'T') || 'Z'"
)
_NATIVE_MICROS = "(CAST(JULIANDAY({0}) * 86400 + 0.5 AS INTEGER) - 210866760000) * 1000000"
# One character or class, and how often it repeats: what a regular expression and a GLOB have in common.
_FIXED_PIECE = re.compile(r"(\[(?:\w-\w|\w)+\]|[\w @:/-])(?:\{(\d\d?)\})?", re.ASCII)


class SQLite(Engine):
    name = "sqlite"
    sqlglot_dialect = "sqlite"
    has_indexes = True
    tables_query = (
        "SELECT 'main', name FROM sqlite_master WHERE type IN ('table', 'view')"
        " UNION ALL SELECT 'temp', name FROM sqlite_temp_master WHERE type IN ('table', 'view')"
    )

    count_where = "COUNT(*) FILTER (WHERE {0})"
    float_sum = "dq_sum({0})"
    fence = " LIMIT -1 OFFSET 0"
    fence_copies_all = True
    same = "{0} IS {1}"
    as_wide_number = "{0}"
    is_nan = None
    parse_number = "CAST({0} AS NUMERIC)"
    as_text = "CAST({0} AS TEXT)"
    exact_text = "CAST({0} AS TEXT) COLLATE BINARY"
    regex_search = "dq_search({0}, {1})"
    regex_replace = "dq_replace({0}, {1}, {2})"
    regex_end = r"\Z"
    date_literal = wall_clock_literal = instant_literal = "'{0}'"
    instant_from_micros = "dq_wall_text({0}, 'UTC')"

    @classmethod
    def open_file(cls, path: Path) -> sqlite3.Connection:
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)

    def start(self, cleanup: ExitStack) -> None:
        register_functions(self.connection)
        self._query_only = cleanup.enter_context(ExitStack())
        self._forbid_writes()
        if not self.connection.in_transaction:
            self.execute("BEGIN")
            cleanup.callback(self.connection.rollback)

    def _forbid_writes(self) -> None:
        [(before,)] = self.fetch("PRAGMA query_only")
        self.execute("PRAGMA query_only = 1")
        self._query_only.callback(self.connection.execute, f"PRAGMA query_only = {before}")

    def now(self) -> datetime:
        self.fetch("SELECT 1 FROM sqlite_master LIMIT 1")  # The first read takes the snapshot.
        return datetime.now(UTC)

    def interrupt(self) -> None:
        self.connection.interrupt()

    def is_trouble(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF not in _FAULTS_OF_THE_STATEMENT

    def reason(self, error: Exception) -> str:
        # The rest of this message is the cell itself.
        return super().reason(error).partition(" with text '")[0]

    def cursor(self) -> sqlite3.Cursor:
        cursor: sqlite3.Cursor = self.connection.cursor()
        cursor.row_factory = None
        return cursor

    def describe(self, source: str) -> list[Column]:
        self.fetch(f"SELECT * FROM {source} LIMIT 0")
        # The driver hides declared types, but a view shows them. A temporary one is not in the source.
        self._query_only.close()
        with self.guarded(), closing(self.cursor()) as cursor:
            cursor.execute(f"CREATE TEMP VIEW _dq_described AS SELECT * FROM {source}")
            declared = cursor.execute("SELECT name, type FROM pragma_table_info('_dq_described')").fetchall()
            cursor.execute("DROP VIEW temp._dq_described")
        self._forbid_writes()
        return [
            self.column(name, self._kind(name, type_name, source), type_name) for name, type_name in declared
        ]

    def _kind(self, name: str, type_name: str, source: str) -> Kind:
        for declaration, kind in _KINDS_BY_DECLARATION.items():
            if re.search(declaration, type_name.upper()):
                return kind
        values = f"SELECT typeof({self.quote(name)}) AS held FROM {source} LIMIT 1000"
        held = {each for (each,) in self.fetch(f"SELECT DISTINCT held FROM ({values}) WHERE held <> 'null'")}
        if held and held <= {"integer", "real"}:
            return Kind.FLOAT if "real" in held else Kind.INTEGER
        return Kind.OTHER if held == {"blob"} else Kind.TEXT

    def column(self, name: str, kind: Kind, type_name: str, sql: str | None = None) -> Column:
        column = super().column(name, kind, type_name or kind.value, sql)
        if kind in NUMBER_KINDS:
            # Any column can hold text, and text sorts after every number.
            return replace(column, unreadable=f"{column.sql} >= ''")
        return column

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        table = self.literal(parts[::-1])
        return [
            name for (name,) in self.fetch(f"SELECT name FROM pragma_table_info{table} WHERE pk ORDER BY pk")
        ]

    def iso_text(self, column: Column) -> str:
        return column.sql

    def readings(self, column: Column, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        assert column.kind in TIME_KINDS | {Kind.TEXT}
        return self.read_iso(column.sql, zone, share)

    def read_iso(self, text: str, zone: ZoneInfo, share: Share) -> tuple[Reading, ...]:
        micros = f"dq_micros({text}, {self.literal(zone.key)})"
        if text.startswith('"'):
            as_utc = local = _NATIVE_MICROS.format(text)
            if zone.key != "UTC":
                offset = f"dq_day_offset(SUBSTR({text}, 1, 10), {self.literal(zone.key)})"
                local = f"COALESCE({as_utc} - {offset}, {micros})"
            micros = (
                f"CASE WHEN {_IS_PLAIN.format(text)} THEN {local}"
                f" WHEN {_IS_PLAIN_UTC.format(text)} THEN {as_utc} ELSE {micros} END"
            )
        return (Reading(share(micros), Kind.EPOCH, zone),)

    def search(self, text: str, pattern: str) -> str:
        """A code such as ``^[A-Z]{2}-[0-9]{4}$`` is found four times faster by GLOB, which stops at a NUL."""
        body = pattern.removeprefix("^").removesuffix(self.regex_end)
        if len(body) > 200 or _FIXED_PIECE.sub("", body):
            return super().search(text, pattern)
        pieces = "".join(piece * int(times or 1) for piece, times in _FIXED_PIECE.findall(body))
        glob = "*" * (not pattern.startswith("^")) + pieces + "*" * (not pattern.endswith(self.regex_end))
        found = f"{text} GLOB {self.literal(glob)} AND NOT INSTR({text}, CHAR(0))"
        return f"(({found}) OR {super().search(text, pattern)})"

    def replace_words(self, text: str, words: dict[str, str]) -> str:
        # The parser's stack holds only some twenty nested calls.
        if len(words) <= 2:
            return super().replace_words(text, words)
        return f"dq_replace_words({text}, {self.literal(json.dumps(words))})"

    def date_from_reading(self, reading: Reading) -> str:
        return f"SUBSTR(dq_wall_text({reading.sql}, {self.literal(reading.zone.key)}), 1, 10)"

    def micros_in_row_zone(self, column: Column, zone: ZoneInfo, zone_sql: str) -> str:
        return f"dq_micros({column.sql}, {zone_sql})"
