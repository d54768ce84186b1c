"""What a file format has to offer. Listing, partitions and pruning are done for it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.value import Sql


class TableName(NamedTuple):
    name: str
    """As messages give it."""
    alias: Sql
    """What qualifies the table's columns."""
    is_main: bool
    """False for a second table, such as a ``ref_table``, of whose layout ``file_options`` says nothing."""
    may_be_provisional: bool = False
    """Whether the types may come from the first rows, because the caller will look into ``Reader.doubt``."""


@dataclass(frozen=True)
class FileScan:
    """What one statement needs."""

    files: Sequence[File]
    """Some of those that the reader was opened on, and at least one."""
    columns: frozenset[str]
    """The names in the ``Stored`` needs of the reader's columns. There may be none."""
    file_column: str | None = None
    """If given, the name under which to add the name of each row's file."""
    row_column: str | None = None
    """If given, the name under which to add each row's number in its file, from 1."""


class Reader(ABC):
    """The rows of some files of one format. ``Relation`` says what the flags mean."""

    columns: Sequence[Column]
    costly = False
    is_listable = True
    may_be_malformed = False
    prunes = False

    @abstractmethod
    def select(self, scan: FileScan) -> Sql:
        """A whole SELECT."""

    def doubt(self, statements: Iterable[Sql]) -> Sql | None:
        """See ``Relation.doubt``."""
        return None

    def verify_texts(self, names: Collection[str], texts: Collection[str]) -> None:
        """Raise ``CheckError`` where the user's SQL, with these names and texts in it, rests on a guess."""
        return

    def names_in_use(self) -> Collection[str]:
        """Every name that ``select`` may give to an output."""
        return [column.name for column in self.columns]
