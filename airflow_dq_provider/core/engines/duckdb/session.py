"""Running SQL in DuckDB."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar

import duckdb

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.duckdb.catalogue import DuckDBCatalogue
from airflow_dq_provider.core.engines.duckdb.dialect import DuckDBDialect
from airflow_dq_provider.core.engines.duckdb.named_files import names_file
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError, SourceError
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Relation
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import Sql

_ABOUT_THE_SESSION = (
    duckdb.IOException,
    duckdb.OutOfMemoryException,
    duckdb.ConnectionException,
    duckdb.InterruptException,
)
_TROUBLE = (*_ABOUT_THE_SESSION, duckdb.FatalException)
_DEFINITIONS = """
SELECT view_name, sql FROM duckdb_views() WHERE NOT internal
UNION ALL SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal
UNION ALL SELECT name, '''' || replace(value, '''', '''''') || '''' FROM duckdb_variables()
"""
_COMMIT_FIRST = (
    "{} cannot run in the transaction that is open on this connection: if it failed on a row,"
    " DuckDB would roll back all of that. Commit first"
)


class DuckDBSession(Session):
    dialect = DuckDBDialect()
    catalogue_class = DuckDBCatalogue
    has_snapshot = True
    set_zone = "SET SESSION TimeZone ="
    survives_errors: ClassVar[bool] = False

    def start(self, cleanup: ExitStack) -> None:
        [(zone, first)] = self.fetch(Rowless("SELECT current_setting('TimeZone'), txid_current()"))
        self.holds_callers_work = self.fetch("SELECT txid_current()") == [(first,)]
        self.switch_zone(zone, cleanup)
        if self.holds_callers_work:
            # BEGIN would abort the caller's transaction, and so by default would a misspelt name.
            policy = "current_transaction_invalidation_policy"
            [(before,)] = self.fetch(f"SELECT current_setting('{policy}')")
            self.execute(Rowless(f"SET {policy} = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'"))
            cleanup.callback(self.undo, f"SET {policy} = {self.dialect.literal(before)}")
        else:
            self.execute("BEGIN TRANSACTION READ ONLY")
            cleanup.callback(self.undo, "ROLLBACK")

    @cached_property
    def _users_sql(self) -> list[str]:
        """The fragments and the tables' names of this run, any of which may lead to a file."""
        return []

    def admit(self, fragment: Fragment, columns: Collection[Column] | None) -> None:
        if self.holds_callers_work:
            raise CheckError(_COMMIT_FIRST.format("SQL of your own"))
        self._users_sql.append(fragment.text)

    def _table_relation(self, name: str, parts: Sequence[str]) -> Relation:
        relation = super()._table_relation(name, parts)
        is_named = f"lower(table_name) = lower({self.dialect.literal(parts[-1])})"
        if self.holds_callers_work and not self.fetch(f"FROM duckdb_tables() WHERE {is_named}"):
            raise SourceError(_COMMIT_FIRST.format(f"The view '{name}'"))
        self._users_sql.append(relation.sql)
        return relation

    def reads(self, file_system: Any, path: str) -> bool:
        if not self._users_sql:
            return False
        databases = self.fetch("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL")
        [(folders,)] = self.fetch("SELECT current_setting('file_search_path')")
        texts = [*self._users_sql, *map(self.dialect.literal, [*self.parameters.values(), *databases])]
        address = file_system.unstrip_protocol(path) if file_system else path
        return names_file(address, texts, self.fetch(_DEFINITIONS), folders.split(","))

    def undo(self, sql: str) -> None:
        self.quietly(self.connection.execute, sql)

    def now(self) -> datetime:
        return datetime.now(UTC)

    def interrupt(self) -> None:
        self.connection.interrupt()

    def is_trouble(self, error: Exception) -> bool:
        return isinstance(error, _TROUBLE)

    def quotes_no_cell(self, error: Exception) -> bool:
        return isinstance(error, _ABOUT_THE_SESSION)

    def compile(self, sql: str) -> None:
        # EXPLAIN would also optimise it, which works expressions out on the statistics' values.
        self.connection.execute(f"DESCRIBE {sql}")

    def recover(self) -> None:
        try:
            self.connection.execute("SELECT 1")
        except duckdb.TransactionException:
            if self.holds_callers_work:
                raise
            self.connection.execute("ROLLBACK; BEGIN TRANSACTION READ ONLY")

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        # A cursor would be another connection, without this one's zone, transaction or temporary tables.
        with self.guarded(sql):
            yield self.connection.execute(sql)

    def describe(self, source: Sql) -> list[ColumnType]:
        return [
            self.dialect.typed(name, type_name)
            for name, type_name, *_ in self.fetch(Rowless(f"DESCRIBE SELECT * FROM {source}"))
        ]

    def describe_query(self, query: Sql, source: Sql) -> list[ColumnType]:
        """DuckDB calls the second ``v`` of a subquery ``v_1``."""
        columns = self.describe(source)
        names = [name for name, *_ in self.fetch(f"DESCRIBE {query}")]
        return [column._replace(name=name) for column, name in zip(columns, names, strict=True)]

    def primary_key(self, parts: Sequence[str]) -> Sequence[str]:
        return [
            name
            for name, _, _, key, *_ in self.fetch(f"DESCRIBE {self.dialect.quote(*parts)}")
            if key == "PRI"
        ]
