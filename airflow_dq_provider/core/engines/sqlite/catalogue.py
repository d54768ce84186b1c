"""SQLite's constraints, and the end of a table's row ids."""

import sqlite3
from collections.abc import Sequence
from typing import Any

from airflow_dq_provider.core.engines.catalogue import Catalogue, Guarantees
from airflow_dq_provider.core.sql.columns import Kind, Relation
from airflow_dq_provider.core.sql.value import Sql, sql


class SQLiteCatalogue(Catalogue):
    def guarantees(self, table: Relation) -> Guarantees:
        if not self._has_row_ids(table):
            return Guarantees()
        name = self.dialect.literal(table.path[::-1])
        columns = self.fetch(f'SELECT name, "notnull", pk FROM pragma_table_info{name}')
        not_null = {column for column, is_required, _ in columns if is_required}
        indexes = self._unique_indexes(table)
        keys = [self._columns_of(table, index) for index, _ in indexes]
        key = frozenset(column for column, _, place in columns if place)
        if key and all(origin != "pk" for _, origin in indexes):  # It is the row id itself.
            not_null |= key
            keys.append(key)
        # Elsewhere an index tells 1 from '1', and text from a blob, where a check does not.
        integers = {column.name for column in table.columns if column.kind is Kind.INTEGER}
        return Guarantees(frozenset(not_null), [each for each in keys if each <= integers])

    def newest_rows(self, table: Relation) -> Sql | None:
        is_hidden = any(column.name.lower() == "_rowid_" for column in table.columns)
        if is_hidden or not self._has_row_ids(table):
            return None
        return self._top_of(table, sql("{}._rowid_", table.alias))

    def _has_row_ids(self, table: Relation) -> bool:
        """A view or a virtual table has none that mean anything, and enforces nothing."""
        if sqlite3.sqlite_version_info < (3, 37):  # It cannot tell.
            return False
        *schema, name = map(self.dialect.literal, table.path)
        here = f" AND schema = {schema[0]} COLLATE NOCASE" if schema else ""
        found = self.fetch(f"SELECT type, wr FROM pragma_table_list WHERE name = {name} COLLATE NOCASE{here}")
        return list(found) == [("table", 0)]

    def _columns_of(self, table: Relation, index: str) -> frozenset[str]:
        """An expression has no name."""
        arguments = self.dialect.literal([index, *table.path[:-1]])
        return frozenset(
            name or "" for (name,) in self.fetch(f"SELECT name FROM pragma_index_info{arguments}")
        )

    def unique_keys(self, table: Relation) -> Sequence[frozenset[str]]:
        return [self._columns_of(table, index) for index, _ in self._unique_indexes(table)]

    def _unique_indexes(self, table: Relation) -> Sequence[Sequence[Any]]:
        name = self.dialect.literal(table.path[::-1])
        return self.fetch(f'SELECT name, origin FROM pragma_index_list{name} WHERE "unique" AND NOT partial')

    def _foreign_key_columns(self, table: Relation) -> Sequence[Sequence[Any]]:
        """A key that names no columns refers to the primary key."""
        name, schema = self.dialect.literal(table.path[::-1]), self.dialect.literal(["main", *table.path][-2])
        primary = f'SELECT name FROM pragma_table_info("table", {schema}) WHERE pk = seq + 1'
        return self.fetch(
            f'SELECT id, "from", {schema}, "table", COALESCE("to", ({primary}), "from")'
            f" FROM pragma_foreign_key_list{name} ORDER BY id, seq"
        )
