"""What an engine tells the core about a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.zones import EARLIEST, LATEST

FILE_COLUMN = "_dq_file"
ROW_COLUMN = "_dq_row"


class Kind(Enum):
    INSTANT = "timestamp with time zone"
    WALL_CLOCK = "timestamp"
    DATE = "date"
    EPOCH = "microseconds since 1970"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    SINGLE = "single-precision float"
    TEXT = "text"
    BOOLEAN = "boolean"
    OTHER = "other"


TIME_KINDS = frozenset({Kind.INSTANT, Kind.WALL_CLOCK, Kind.DATE})
FLOAT_KINDS = frozenset({Kind.FLOAT, Kind.SINGLE})
NUMBER_KINDS = FLOAT_KINDS | {Kind.INTEGER, Kind.DECIMAL}


@dataclass(frozen=True)
class Reading:
    """One way in which a column holds time. ISO text has two: with an offset and without."""

    sql: str
    kind: Kind
    zone: ZoneInfo
    span: tuple[int, int] = (EARLIEST, LATEST)
    """The microseconds that a literal compared with it may have."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    type_name: str
    sql: str
    stored: str | None = None
    """Where ``sql`` is a conversion that gives NULL on failure: the value before it, as text."""
    unreadable: str | None = None
    """True for a value that does not belong in the column's type, such as MySQL's zero date."""
    readings: tuple[Reading, ...] = ()
    """The time in the column, where ``kind`` alone does not say how to read it."""
    digits: tuple[int, int] | None = None
    """A decimal's digits before and after the point, on an engine that would round it to fit another."""
    settle: Callable[[], object] | None = None
    """For text whose meaning is in doubt. It is called before the text is interpreted, and raises."""
    alias: str | None = None
    """A second name, in lower case: a file's header ``Created At`` also answers to ``created_at``."""

    def settled(self) -> "Column":
        if self.settle:
            self.settle()
        return self


@dataclass(frozen=True)
class Relation:
    """A table, view, query or set of files."""

    name: str
    sql: str
    """What follows FROM. Its columns can be qualified with ``alias``."""
    alias: str
    columns: Sequence[Column]
    key: Sequence[str] = ()
    located_sql: str | None = None
    """For files: ``sql`` with ``FILE_COLUMN`` and ``ROW_COLUMN`` added."""
    prunes: bool = False
    """Whether block statistics let a comparison on a bare column skip most of the data."""
    screens: bool = False
    """Whether it pays to count all rows apart, so that only the bad ones reach the other counters."""
    may_be_malformed: bool = False
    """Whether a fault further down, which only a scan would find, could make the whole of it unreadable."""
    costly: bool = False
    """Whether each scan is billed or parsed anew, so that there must be as few as possible."""
