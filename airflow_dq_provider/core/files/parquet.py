"""Parquet, which has types of its own and needs no more than a reader."""

from __future__ import annotations

from collections.abc import Sequence
from os.path import getsize
from typing import TYPE_CHECKING

from airflow_dq_provider.core.files.faults import verify_same_columns
from airflow_dq_provider.core.files.located import FILE_COLUMN, LOCATION, ROW_COLUMN, LocatedRelation
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import Sql

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files

PROBED_BYTES = 4_000_000
"""Where the average column is smaller, a statement for each costs more than skipping blocks saves."""


def parquet_relation(engine: Files, name: str, bare_name: str, files: Sequence[File]) -> Relation:
    paths = f"[{', '.join(engine.dialect.literal(file.pattern) for file in files)}]"
    # Writers leave NaN out of the statistics, and DuckDB would skip the blocks that hold it.
    arguments = f"{paths}, can_have_nan = true"
    if len(files) > 1 and _types_differ(engine, paths):
        # Otherwise every file is cast to the types of the first, and 1.5 becomes 2.
        arguments += ", union_by_name = true"
    reader = f"read_parquet({arguments})"
    alias = engine.dialect.quote(bare_name)
    columns = engine.relation(name, Sql(reader), bare_name).columns
    own_numbers = any(column.name.lower() == "file_row_number" for column in columns)
    number = f"ROW_NUMBER() OVER (PARTITION BY {FILE_COLUMN})" if own_numbers else "file_row_number + 1"
    copies = [file for file in files if file.address != file.name]
    names = "".join(
        f" WHEN {engine.dialect.literal(file.address)} THEN {engine.dialect.literal(file.name)}"
        for file in copies
    )
    renamed = f" REPLACE (CASE {FILE_COLUMN}{names} END AS {FILE_COLUMN})" * bool(copies)
    numbered = f"read_parquet({arguments}, filename = '{FILE_COLUMN}')"
    located = f"SELECT *{renamed}, {number} AS {ROW_COLUMN} FROM {numbered}"
    is_remote = any(file.file_system for file in files)
    prunes = is_remote or sum(getsize(file.path) for file in files) > PROBED_BYTES * len(columns)
    return LocatedRelation(
        name,
        Sql(f"{reader} AS {alias}"),
        alias,
        bare_name,
        columns,
        location=LOCATION,
        located=Sql(f"({located}) AS {alias}"),
        prunes=prunes,
    )


def _types_differ(engine: Files, paths: str) -> bool:
    """Raises where the names differ."""
    schemas = engine.fetch(
        "SELECT MIN(file_name), names FROM ("
        " SELECT file_name, LIST(name ORDER BY name) AS names, LIST(duckdb_type ORDER BY name) AS types"
        f" FROM parquet_schema({paths}) WHERE duckdb_type IS NOT NULL GROUP BY file_name"
        ") GROUP BY names, types ORDER BY 1"
    )
    verify_same_columns({schema[0]: schema[1] for schema in schemas})
    return len(schemas) > 1
