"""The arguments by which a check names its reference."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from airflow_dq_provider.core.config.arguments import Name, SqlText
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Check
from airflow_dq_provider.core.table.sources import Reference
from airflow_dq_provider.core.table.table import Table


class Referring(Check):
    """A check that looks at a second table, in the same source or in any other."""

    ref_table: Name | None = None
    ref_query: SqlText | None = None
    ref_conn_id: Name | None = None
    ref_path: Name | None = None
    ref_file_options: Mapping[str, Any] | None = None
    ref_filter: SqlText | None = None

    def verify(self) -> None:
        super().verify()
        if self.ref_table is not None and self.ref_query is not None:
            raise ValueError("give ref_table or ref_query, not both")
        if all(each is None for each in (self.ref_table, self.ref_query, self.ref_conn_id, self.ref_path)):
            raise ValueError("ref_table is required, or else ref_query, ref_path or ref_conn_id")
        if self.ref_file_options is not None and self.ref_path is None and self.ref_conn_id is None:
            raise ValueError("ref_file_options needs ref_path")

    def reference(self, table: Table) -> Table:
        where = Reference(
            self.ref_table, self.ref_query, self.ref_conn_id, self.ref_path, self.ref_file_options
        )
        return table.other(where, self.ref_filter)


class Reconciling(Referring):
    """A check that sets the whole table against its reference, which is given the same window."""

    ref_window_field: Name | None = None

    def reference(self, table: Table) -> Table:
        reference = super().reference(table)
        if table.window is None:
            return reference
        field = self.ref_window_field or table.window.field
        if self.ref_window_field is None and not reference.fields.find(field):
            raise CheckError(
                f"{reference.relation.name} has no field '{field}' for the run's window. Name its own as"
                " ref_window_field, or compare the whole tables with windowed=False"
            )
        return reference.within(replace(table.window, field=field))
