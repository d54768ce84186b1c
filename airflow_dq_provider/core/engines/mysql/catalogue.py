"""The constraints of MySQL and MariaDB, and the end of a table's primary key."""

from collections.abc import Sequence
from typing import Any

from airflow_dq_provider.core.engines.catalogue import Catalogue, Guarantees
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Kind, Relation
from airflow_dq_provider.core.sql.value import Sql


class MySQLCatalogue(Catalogue):
    def guarantees(self, table: Relation) -> Guarantees:
        """Only the primary key counts: a bulk load with unique_checks off can break any other."""
        if not self._is_whole_innodb(table):
            return Guarantees()
        columns = self.fetch(f"SHOW COLUMNS FROM {table.sql}")
        key = frozenset(self._primary_key(table))
        return Guarantees(
            frozenset(name for name, _, null, *_ in columns if null == "NO"), [key] if key else []
        )

    def newest_rows(self, table: Relation) -> Sql | None:
        first = self._primary_key(table)[:1] if self._is_whole_innodb(table) else []
        leading = [column for column in table.columns if column.name in first and column.kind is Kind.INTEGER]
        return self._top_of(table, leading[0].sql) if leading else None

    def _primary_key(self, table: Relation) -> list[str]:
        try:
            return [row[4] for row in self.fetch(f"SHOW KEYS FROM {table.sql} WHERE Key_name = 'PRIMARY'")]
        except CheckError:  # A grant on some columns does not include the keys.
            return []

    def _is_whole_innodb(self, table: Relation) -> bool:
        """A role that is granted only some columns reads a subquery, and may see only a part of the key."""
        if table.sql != self.dialect.quote(*table.path):
            return False
        found = self.fetch(
            f"SELECT engine, table_type FROM information_schema.tables WHERE {self._named(table)}"
        )
        return [tuple(row) for row in found] == [("InnoDB", "BASE TABLE")]

    def unique_keys(self, table: Relation) -> Sequence[frozenset[str]]:
        rows = self.fetch(f"SHOW KEYS FROM {table.sql} WHERE Non_unique = 0")
        return [frozenset(each[4] for each in rows if each[2] == row[2]) for row in rows]

    def _foreign_key_columns(self, table: Relation) -> Sequence[Sequence[Any]]:
        return self.fetch(
            "SELECT constraint_name, column_name, referenced_table_schema, referenced_table_name,"
            f" referenced_column_name FROM information_schema.key_column_usage WHERE {self._named(table)}"
            " AND referenced_table_name IS NOT NULL ORDER BY constraint_name, ordinal_position"
        )

    def _named(self, table: Relation) -> str:
        *schema, name = map(self.dialect.literal, table.path)
        return f"table_schema = {schema[0] if schema else 'DATABASE()'} AND table_name = {name}"
