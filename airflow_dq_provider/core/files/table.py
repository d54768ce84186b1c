"""Files as a relation, which reads in each statement only the files and columns that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from airflow_dq_provider.core.files.filters import Shapes
from airflow_dq_provider.core.files.locations import File, Location
from airflow_dq_provider.core.files.names import unused_name
from airflow_dq_provider.core.files.reader import FileScan, Reader, TableName
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Column, Relation, RowLocation, stored_column
from airflow_dq_provider.core.sql.conditions import all_of
from airflow_dq_provider.core.sql.value import Sql


class FileTable(ABC):
    """What a path names: plain files, or a lake table."""

    reader: Reader

    def __init__(self, workspace: Workspace, name: str, bare_name: str, *, is_main: bool) -> None:
        self.workspace = workspace
        self.bare_name = bare_name
        self.table = TableName(name, workspace.dialect.quote(bare_name), is_main)

    @abstractmethod
    def select(self, columns: frozenset[str], condition: Sql) -> Sql:
        """A SELECT of these columns, from all the files that may hold a row that meets the condition."""

    @abstractmethod
    def covers(self, location: Location) -> bool:
        """Whether writing a file there would change what this table, or its next run, reads."""

    @property
    def columns(self) -> Sequence[Column]:
        return self.reader.columns

    @property
    def pseudo_columns(self) -> Sequence[Column]:
        return ()

    def names_in_use(self) -> Collection[str]:
        return self.reader.names_in_use()

    @cached_property
    def file_column(self) -> str:
        return unused_name("_dq_file", [*self.names_in_use(), *self.workspace.computed_names])

    @cached_property
    def row_column(self) -> str:
        return unused_name("_dq_row", [*self.names_in_use(), *self.workspace.computed_names])

    @cached_property
    def hidden_names(self) -> set[str]:
        """Of the columns that go by another name in SQL."""
        return {column.name for column in self.columns}.difference(self.names_in_use())

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self.table.alias, [*self.columns, *self.pseudo_columns])

    def relation(self) -> Relation:
        name, alias, *_ = self.table
        hidden = [self.file_column, self.row_column]
        return _FileRelation(
            name,
            alias,
            alias,
            self.bare_name,
            self.columns,
            pseudo_columns=self.pseudo_columns,
            location=RowLocation(
                *(stored_column(alias, self.workspace.dialect.quote(each), each) for each in hidden)
            ),
            prunes=self.reader.prunes,
            may_be_malformed=self.reader.may_be_malformed,
            is_listable=self.reader.is_listable,
            costly=self.reader.costly,
            files=self,
        )

    def scan(self, files: Sequence[File], columns: frozenset[str]) -> FileScan:
        file, row = self.file_column, self.row_column
        return FileScan(
            files, columns - {file, row}, file if file in columns else None, row if row in columns else None
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _FileRelation(Relation):
    files: FileTable
    source_has_pseudo_columns = True

    def doubt(self, statements: Iterable[Sql]) -> Sql | None:
        return self.files.reader.doubt(statements)

    def source(self, columns: frozenset[str], conditions: Sequence[Sql]) -> Sql:
        query = self.files.select(columns - self.files.hidden_names, all_of(*conditions))
        return self.files.workspace.dialect.subquery(query, self.alias)
