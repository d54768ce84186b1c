"""DuckDB's constraints."""

from collections.abc import Sequence
from typing import Any

from airflow_dq_provider.core.engines.catalogue import Catalogue, Guarantees
from airflow_dq_provider.core.sql.columns import Relation


class DuckDBCatalogue(Catalogue):
    def guarantees(self, table: Relation) -> Guarantees:
        """Only where the name is that of one table in DuckDB's own storage, and of no view."""
        name = f"LOWER(table_name) = LOWER({self.dialect.literal(table.path[-1])})"
        [(count,)] = self.fetch(f"SELECT COUNT(*) FROM information_schema.tables WHERE {name}")
        if count != 1:
            return Guarantees()
        rows = self.fetch(
            "SELECT constraint_type, constraint_column_names FROM duckdb_constraints()"
            f" JOIN duckdb_databases() USING (database_name) WHERE {name} AND type = 'duckdb'"
        )
        not_null = frozenset(column for kind, columns in rows if kind == "NOT NULL" for column in columns)
        return Guarantees(
            not_null, [frozenset(columns) for kind, columns in rows if kind in ("PRIMARY KEY", "UNIQUE")]
        )

    def _foreign_key_columns(self, table: Relation) -> Sequence[Sequence[Any]]:
        *schema, name = (f"LOWER({self.dialect.literal(part)})" for part in table.path[-2:])
        place = schema[0] if schema else "CURRENT_SCHEMA()"
        return self.fetch(
            "SELECT constraint_index, UNNEST(constraint_column_names), schema_name, referenced_table,"
            " UNNEST(referenced_column_names) FROM duckdb_constraints() WHERE constraint_type = 'FOREIGN KEY'"
            f" AND LOWER(table_name) = {name} AND LOWER(schema_name) = {place}"
        )
