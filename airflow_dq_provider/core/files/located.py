"""Files, whose rows can say where they are."""

from collections.abc import Sequence
from dataclasses import dataclass

from airflow_dq_provider.core.sql.columns import Relation, RowLocation
from airflow_dq_provider.core.sql.value import ColumnName, Sql, Stored

FILE_COLUMN, ROW_COLUMN = "_dq_file", "_dq_row"
LOCATION = RowLocation(*(ColumnName(name, frozenset({Stored(name)})) for name in (FILE_COLUMN, ROW_COLUMN)))


@dataclass(frozen=True, eq=False, kw_only=True)
class LocatedRelation(Relation):
    located: Sql

    def source(self, columns: frozenset[str], conditions: Sequence[Sql]) -> Sql:
        return self.located if FILE_COLUMN in columns else self.sql
