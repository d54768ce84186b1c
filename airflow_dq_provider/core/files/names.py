"""Names for columns in DuckDB, which takes ``t`` and ``T`` for the same."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from airflow_dq_provider.core.sql.columns import Column


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    folded = {name.lower() for name in taken}
    while wanted.lower() in folded:
        wanted += "_"
    return wanted


def distinct_names(names: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Of names that DuckDB cannot tell apart none is kept, so that no SQL reaches one in place of another."""
    counts = Counter(name.lower() for name in [*names, *reserved])
    distinct: list[str] = []
    for position, name in enumerate(names, 1):
        is_clear = name and counts[name.lower()] == 1
        distinct.append(name if is_clear else unused_name(f"{name} ({position})", [*names, *distinct]))
    return distinct


def readable_columns(columns: Iterable[Column]) -> list[Column]:
    """Columns of the very same name become one, which says so."""
    by_name: dict[str, Column] = {}
    for column in columns:
        error = f"More than one column is called '{column.name}'"
        by_name[column.name] = replace(column, error=error) if column.name in by_name else column
    return list(by_name.values())
