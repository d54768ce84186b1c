"""What a file format has to offer. Listing, partitions and pruning are done for it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.sql.columns import Column


@dataclass(frozen=True)
class FileScan:
    """What one statement needs."""

    files: Sequence[File]
    """Some of those that the reader was opened on, and at least one."""
    columns: frozenset[str]
    file_column: str | None = None
    """If given, the name under which to add the name of each row's file."""
    row_column: str | None = None
    """If given, the name under which to add each row's number in its file, from 1."""


class Reader(ABC):
    """The rows of some files of one format. ``Relation`` says what the flags mean."""

    columns: Sequence[Column]
    costly = False
    may_be_malformed = False
    prunes = False
    shows_sql = True
    """Whether a user could run what ``select`` gives, once the run has ended."""

    @abstractmethod
    def select(self, scan: FileScan) -> str:
        """A whole SELECT."""

    def names_in_use(self) -> Collection[str]:
        """Every name that ``select`` may give to an output."""
        return [column.name for column in self.columns]

    def expect_scans(self, count: int) -> None:  # noqa: B027
        """Notice that so many statements are about to read the files."""

    def raise_if_at_fault(self, error: str) -> None:  # noqa: B027
        """Given DuckDB's error in full: if these files caused it, say why."""
