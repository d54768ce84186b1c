"""What an engine tells the core about a table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import ClassVar, Literal, NamedTuple
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.zones import EARLIEST, LATEST
from airflow_dq_provider.core.sql.value import ColumnName, Sql, Stored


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
Family = Literal["text", "number", "time", "boolean"]


class Use(Flag):
    """What of a column a check depends on."""

    VALUES = auto()
    TYPE = auto()
    ORDER = auto()


@dataclass(frozen=True)
class Reading:
    """One way in which a column holds time. ISO text has two: with an offset and without."""

    sql: Sql
    kind: Kind
    zone: ZoneInfo
    span: tuple[int, int] = (EARLIEST, LATEST)
    """The microseconds that a literal compared with it may have."""
    indexed: Sql | None = None
    """The instant column that ``sql`` is worked out from, on which a looser bound can use an index."""


class ColumnType(NamedTuple):
    """A column as the engine describes it."""

    name: str
    kind: Kind
    type_name: str


class Verbatim(NamedTuple):
    """A cell of a text file, just as it is written there."""

    text: Sql
    is_native: Sql | None
    """Where the format has types of its own: whether the cell is other than a string."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    type_name: str
    sql: Sql
    stored: Sql | None = None
    """Where ``sql`` is a conversion that gives NULL on failure: the value before it, as text."""
    unreadable: Sql | None = None
    """True for a value that does not belong in the column's type, such as MySQL's zero date."""
    readings: tuple[Reading, ...] = ()
    """The time in the column, where ``kind`` alone does not say how to read it."""
    digits: tuple[int, int] | None = None
    """A decimal's digits before and after the point, on an engine that would round it to fit another."""
    text_key: Sql | None = None
    """Where the type is inferred from text: what tells ``1.1`` from ``1.10``, which may be codes."""
    reread: Callable[[Family | None], "Column"] | None = None
    verify_use: Callable[[Use], None] | None = None
    """Raises ``CheckError`` where the use would rest on a guess."""
    alias: str | None = None
    """A second name, in lower case: a file's header ``Created At`` also answers to ``created_at``."""
    verbatim: Verbatim | None = None

    error: str | None = None
    """Why the column, though it is there, cannot be read."""

    def read_as(self, family: Family | None) -> "Column":
        """A file's text as the numbers or times that it spells; with None, as whichever it has more of."""
        return self.reread(family) if self.reread else self

    def used_for(self, use: Use) -> "Column":
        if self.verify_use:
            self.verify_use(use)
        return self


def stored_column(alias: Sql, quoted: Sql, name: str) -> Sql:
    """A relation's column. It is always qualified, so that no other name can be taken for it."""
    return ColumnName(f"{alias}.{quoted}", frozenset({Stored(name)}))


class RowLocation(NamedTuple):
    """Where in which file a row is."""

    file: Sql
    row: Sql


@dataclass(frozen=True, eq=False)
class Relation:
    """A table, view, query or set of files."""

    name: str
    sql: Sql
    """What follows FROM."""
    alias: Sql
    """What qualifies its columns."""
    bare_name: str
    """The alias without its quotes, by which the user's SQL can name a whole row."""
    columns: Sequence[Column]
    key: Sequence[str] = ()
    path: Sequence[str] = ()
    """The parts of its name, where it is a table or view that may be read whole."""
    pseudo_columns: Sequence[Column] = ()
    """Those that can be named, but that ``*`` leaves out."""
    source_has_pseudo_columns: ClassVar[bool] = False
    """Whether ``source`` gives those that are asked for as it does any other column."""
    location: RowLocation | None = None
    prunes: bool = False
    """Whether block statistics let a comparison on a bare column skip most of the data."""
    counts_rows_apart: bool = False
    """Whether it pays to count all rows apart, so that only the bad ones reach the other counters."""
    may_be_malformed: bool = False
    """Whether a fault further down, which only a scan would find, could make the whole of it unreadable."""
    is_listable: bool = True
    """False where no statement on it can be listed for a person to run, so none is worth building."""
    costly: bool = False
    """Whether each scan is billed or parsed anew, so that there must be as few as possible."""

    def source(self, columns: frozenset[str], conditions: Sequence[Sql]) -> Sql:
        """What follows FROM in a statement that reads only these columns, of rows that meet all these."""
        return self.sql

    def doubt(self, statements: Iterable[Sql]) -> Sql | None:
        """Where the types are provisional: true for a row that contradicts those which these rely on."""
        return None
