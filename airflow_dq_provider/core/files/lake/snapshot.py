"""What a table format has to say about one version of a table."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from airflow_dq_provider.core.files.lake.ranges import Ranges
from airflow_dq_provider.core.files.locations import File, Location
from airflow_dq_provider.core.files.parquet.fields import Field


@dataclass(frozen=True, eq=False)
class DataFile:
    file: File
    partition: Mapping[str, str | None]
    """By name and as text, the columns that have one value in the whole file, which need not store them."""
    has_deletes: bool


class Snapshot(ABC):
    name: str
    """The table's own, without its folder or namespace."""
    folder: Location
    schema: Sequence[Field]

    @abstractmethod
    def files(self, ranges: Ranges) -> Sequence[DataFile]:
        """The live files, less those whose statistics show that they have no row in the ranges."""

    @abstractmethod
    def deleted_rows(self, files: Sequence[DataFile]) -> Iterator[tuple[DataFile, Any]]:
        """Arrow arrays of positions, counted from 0. A file may have several."""


def as_text(value: object) -> str | None:
    """A Python value as DuckDB's cast from text takes it."""
    if isinstance(value, bytes):
        return "".join(f"\\x{byte:02X}" for byte in value)
    return None if value is None else str(value)


def unsupported(name: str, type: object) -> Field:
    return Field(name, "VARCHAR", error=f"The field '{name}' is of type {type}, which cannot be checked")
