"""Writing to SQLite, whose write lock is held from before the first check."""

from contextlib import ExitStack

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.engines.sqlite.session import SQLiteSession
from airflow_dq_provider.core.engines.writer import Writer
from airflow_dq_provider.core.sql.value import Sql


class SQLiteWriter(Writer, SQLiteSession):
    keeps_snapshot = True
    _is_writing = False

    def start(self, cleanup: ExitStack) -> None:
        super().start(cleanup)
        # A reader cannot become a writer once another has written.
        self._query_only.close()
        self.execute("ROLLBACK")
        self.execute("BEGIN IMMEDIATE")
        self._forbid_writes()

    def begin_writing(self) -> None:
        self._query_only.close()
        self._is_writing = True

    def _forbid_writes(self) -> None:
        if not self._is_writing:
            super()._forbid_writes()

    def tables_read(self, query: Sql) -> set[tuple[str, ...]]:
        schemas = {number: name for number, name, _ in self.fetch("PRAGMA database_list")}
        steps = self.fetch(Rowless(f"EXPLAIN {query}"))
        opened = {(schemas[schema], page) for _, step, _, page, schema, *_ in steps if step == "OpenRead"}
        return {
            (schema, name)
            for schema, page in opened
            for (name,) in self.fetch(
                f"SELECT tbl_name FROM {self.dialect.quote(schema)}.sqlite_master WHERE rootpage = {page}"
            )
        }

    def create_like(self, table: Sql, query: Sql) -> None:
        """CREATE TABLE AS would declare a TIMESTAMP as NUM, and a BOOLEAN too."""
        self.execute(Rowless(f"CREATE TEMP VIEW _dq_shape AS {query}"))
        declared = self.fetch("SELECT name, type FROM pragma_table_info('_dq_shape')")
        self.execute("DROP VIEW temp._dq_shape")
        columns = ", ".join(f"{self.dialect.quote(name)} {type_name}" for name, type_name in declared)
        self.execute(Rowless(f"CREATE TABLE {table} ({columns})"))
