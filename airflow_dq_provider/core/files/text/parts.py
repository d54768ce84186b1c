"""One file of a table that is stored as text."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.types.base import DUCKDB, Cell
from airflow_dq_provider.core.sql.value import Sql, joined, sql


@dataclass(frozen=True, eq=False)
class Part:
    file: File
    reader: Sql
    """A table function, whose columns are then called as ``inputs`` says."""
    strict_reader: Sql
    """One that notices every row of the wrong width, but gives an empty cell as the empty text."""
    width: int
    cells: Mapping[str, Cell]
    """By the column's name."""
    raise_if_at_fault: Callable[[str], None]
    unnamed: Sequence[str] = ()
    """The columns whose names are made up. They count only if they hold a value."""
    surplus: str | None = None
    """What follows a delimiter that ends each row, but not the header. It must hold no value."""
    problems: Mapping[str, str] = field(default_factory=dict)
    """For a column whose values are not all in the file: why."""
    semicolons: bool = False
    skips_empty_rows: bool = False


def inputs(width: int) -> list[Sql]:
    return [Sql(f"c{position}") for position in range(width)]


def table_function(name: str, file: File, columns: Mapping[Any, str], **settings: object) -> Sql:
    settings |= {"hive_partitioning": False, "compression": file.compression or "none"}
    arguments = [sql("{} = {}", Sql(key), DUCKDB.literal(value)) for key, value in settings.items()]
    if columns:
        typed = (sql("{}: {}", DUCKDB.literal(key), DUCKDB.literal(type)) for key, type in columns.items())
        arguments.append(sql("columns = {{{}}}", joined(typed)))
    return sql("{}({})", Sql(name), joined([DUCKDB.literal(file.pattern), *arguments]))


def column_names(header: Sequence[str]) -> list[str]:
    """Without blanks around them, and distinct."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = wanted = " ".join(cell.replace("\0", "").split()) or f"column_{position}"
        repeat = 1
        while name in names:
            name = f"{wanted}_{(repeat := repeat + 1)}"
        names[name] = None
    return list(names)


def by_key(names: Sequence[str]) -> dict[str, str]:
    """Each name by what matches it in another file. Case counts only where two differ in nothing else."""
    counts = Counter(map(str.lower, names))
    return {name.lower() if counts[name.lower()] == 1 else name: name for name in names}
