"""Some of a table's fields, copied into the embedded DuckDB to meet those of another source."""

from collections.abc import Sequence

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.columns import Relation, stored_column
from airflow_dq_provider.core.sql.value import ROW_COUNT, Mark, Sql, aliased, name_for, output_names, sql
from airflow_dq_provider.core.table.fields import Fields
from airflow_dq_provider.core.table.measures import Transfer
from airflow_dq_provider.core.table.portable import Portable
from airflow_dq_provider.core.table.table import Table


def transfer(table: Table, statement: Sql, width: int, place: Session) -> Transfer:
    """The statement has that many outputs, all of them text."""
    name = name_for(Sql(f"{id(table.session)} {statement}")).marked(Mark.SESSION_ONLY)
    return Transfer(table.scan, statement, place, name, tuple(output_names(width, "t")))


class Copy:
    """It can be written about at once, and read once its ``transfer`` has been taken."""

    def __init__(
        self,
        table: Table,
        fields: Sequence[Portable],
        place: Session,
        where: Sql | None = None,
        *,
        distinct: bool = False,
    ) -> None:
        """With ``distinct``, equal rows travel once, with their number."""
        dialect, names = table.dialect, output_names(len(fields), "t")
        statement = table.select(aliased([field.text for field in fields], "t"), where)
        if distinct:
            outputs = [*names, *aliased([dialect.as_text(ROW_COUNT)], "n")]
            statement = dialect.select(outputs, dialect.subquery(statement), group_by=names)
        self.transfer = transfer(table, statement, len(fields) + distinct, place)
        name = self.transfer.name
        self.texts = [stored_column(name, each, each) for each in self.transfer.columns]
        columns = [field.read(text) for field, text in zip(fields, self.texts, strict=False)]
        copied = Fields(place, Relation(table.relation.name, name, name, name, columns), {})
        copied.mask_like(table.fields)
        self.table = Table(copied, table.clock, table.sources)
        self.values = [self.table.values(column) for column in columns]

    @property
    def repeats(self) -> Sql:
        """In a distinct copy: how many rows each stands for."""
        return sql("CAST({} AS BIGINT)", self.texts[-1])
