"""The one door through which anything is written to a database.

A writer is a session like any other, and read-only, until ``begin_writing``. What it writes from then on
counts only if it gets as far as ``commit``.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import ClassVar, NamedTuple

from airflow_dq_provider.core.engines.driver import Rowless, StatementError
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.columns import ColumnType, Relation
from airflow_dq_provider.core.sql.value import Sql, joined, sql

STAGE = Sql("_dq_stage")


class Insert(NamedTuple):
    """Which of the staged rows go into which table."""

    table: Sql
    columns: Sequence[Sql]
    where: Sql

    @property
    def statement(self) -> Sql:
        columns = joined(self.columns)
        return sql(
            "INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}", self.table, columns, STAGE, self.where
        )


class Writer(Session, ABC):
    keeps_snapshot: ClassVar[bool] = False
    """Whether it writes from the very rows that the checks saw."""
    any_text: ClassVar[Sql] = Sql("CAST(NULL AS TEXT)")
    """Gives a new column the type of text of any length."""
    drop_stage: ClassVar[str] = f"DROP TABLE IF EXISTS temp.{STAGE}"

    def start(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        super().start(cleanup)  # type: ignore[safe-super]
        if self.is_in_callers_transaction():
            raise ConfigurationError("Commit first: tables are written in a transaction of their own")

    def is_in_callers_transaction(self) -> bool:
        return self.holds_callers_work

    @abstractmethod
    def begin_writing(self) -> None: ...

    def commit(self) -> None:
        self.execute("COMMIT")

    # Tables

    @cached_property
    def inputs(self) -> list[Sql]:
        """A query on each table, view and query that has been opened."""
        return []

    def relation(
        self, name: str, source: Sql, bare_name: str, types: Sequence[ColumnType] | None = None
    ) -> Relation:
        self.inputs.append(sql("SELECT 1 FROM {}", source))
        return super().relation(name, source, bare_name, types)

    @abstractmethod
    def tables_read(self, query: Sql) -> set[tuple[str, ...]]:
        """The tables that a query reads, through views too, each by the engine's one name for it."""

    def exists(self, table: Sql) -> bool:
        try:
            self.fetch(Rowless(f"SELECT 1 FROM {table} LIMIT 0"))
        except StatementError as error:
            if not self.is_missing(error):
                raise
            return False
        return True

    def create_like(self, table: Sql, query: Sql) -> None:
        """Make an empty table with the query's columns and types."""
        self.execute(Rowless(f"CREATE TABLE {table} AS SELECT * FROM ({query}) AS _dq_rows LIMIT 0"))

    def verify_undoable(self, parts: Sequence[str]) -> None:
        """Refuse a table that a rollback would not put back as it was."""

    # Rows

    def distribute(self, rows: Sql, inserts: Sequence[Insert]) -> list[int]:
        """Work the rows out once, so that none can go two ways. Give the number that each table took."""
        self.stage(rows)
        counts = [self.insert(each.statement) for each in inserts]
        self.execute(Rowless(self.drop_stage))
        return counts

    def stage(self, rows: Sql) -> None:
        self.execute(Rowless(self.drop_stage))
        self.execute(f"CREATE TEMPORARY TABLE {STAGE} AS {rows}")

    def insert(self, statement: Sql) -> int:
        with self.executing(statement) as cursor:
            return int(cursor.rowcount)
