"""Delta Lake, through deltalake."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow
from deltalake import DeltaTable
from pyarrow import compute

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.files.lake.delta_log import copy_deletion_vectors, copy_log, read_log
from airflow_dq_provider.core.files.lake.ranges import Between, Either, Every, IsNull, Ranges
from airflow_dq_provider.core.files.lake.snapshot import DataFile, Snapshot, as_text, unsupported
from airflow_dq_provider.core.files.locations import Location, reaching
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.parquet.fields import INSTANT, LIST, MAP, STRUCT, Field
from airflow_dq_provider.core.files.workspace import Workspace

_TYPES = {
    "boolean": "BOOLEAN",
    "byte": "TINYINT",
    "short": "SMALLINT",
    "integer": "INTEGER",
    "long": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "string": "VARCHAR",
    "binary": "BLOB",
    "date": "DATE",
    "timestamp": INSTANT,
    "timestamp_ntz": "TIMESTAMP",
}
_HONOURED_FEATURES = {
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
}
_ROUNDED_MICROS = 1000  # Statistics keep a time to the millisecond.


class DeltaSnapshot(Snapshot):
    def __init__(self, workspace: Workspace, folder: Location, version: int | None) -> None:
        self.name, self.folder = posixpath.basename(folder.absolute), folder
        # The log of a remote table is read from a copy, so that only fsspec needs the login.
        log = read_log(folder, version)
        self._local = (
            copy_log(folder, log, workspace.scratch_path()) if folder.file_system else folder.absolute
        )
        self._table = DeltaTable(Path(self._local).as_uri(), version=log.version)
        if others := sorted(set(self._table.protocol().reader_features or ()) - _HONOURED_FEATURES):
            raise ConfigurationError(
                f"The Delta table '{folder.name}' cannot be read: it uses {', '.join(others)}"
            )
        self._mapping = self._table.metadata().configuration.get("delta.columnMapping.mode", "none").lower()
        self.schema = self._fields(json.loads(self._table.schema().to_json()))
        self._actions = pyarrow.table(self._table.get_add_actions())
        self._count = self._actions.num_rows

    def _fields(self, struct: dict[str, Any]) -> tuple[Field, ...]:
        return tuple(
            self._mapped(self._field(each["name"], each["type"]), each["metadata"])
            for each in struct["fields"]
        )

    def _mapped(self, field: Field, metadata: dict[str, Any]) -> Field:
        if self._mapping == "none":
            return field
        id = metadata["delta.columnMapping.id"] if self._mapping == "id" else None
        return replace(field, id=id, stored_names=(metadata["delta.columnMapping.physicalName"],))

    def _field(self, name: str, type: Any) -> Field:
        if isinstance(type, str):
            known = type.upper() if type.startswith("decimal(") else _TYPES.get(type)
            return Field(name, known) if known else unsupported(name, type)
        if type["type"] == "struct":
            return Field(name, STRUCT, self._fields(type))
        if type["type"] == "array":
            return Field(name, LIST, (self._field(name, type["elementType"]),))
        return Field(name, MAP, (self._field(name, type["keyType"]), self._field(name, type["valueType"])))

    def _data_file(self, action: dict[str, Any]) -> DataFile:
        # A shallow clone names the files of its source in full.
        is_url, path = ":/" in action["path"], unquote(action["path"])
        place = self.folder.resolve(path) if is_url else self.folder / path
        partition = {name: as_text(value) for name, value in (action.get("partition") or {}).items()}
        return DataFile(place.file(action["size_bytes"]), partition, bool(action.get("deletion_vector")))

    def files(self, ranges: Ranges) -> Sequence[DataFile]:
        chosen = self._actions.filter(pyarrow.array(self._may_hold(ranges), pyarrow.bool_()))
        needed = {"path", "size_bytes", "partition", "deletion_vector"}.intersection(chosen.column_names)
        return [self._data_file(action) for action in chosen.select(list(needed)).to_pylist()]

    def _may_hold(self, ranges: Ranges) -> list[bool]:
        """For each file."""
        match ranges:
            case Every(parts) | Either(parts) if parts:
                combine = all if isinstance(ranges, Every) else any
                return list(map(combine, zip(*map(self._may_hold, parts), strict=True)))
            case IsNull(field):
                return [count != 0 for count in self._statistic("null_count", field)]
            # Not text: writers cut a long one short, and then its maximum is no bound.
            case Between(field, int() | None as low, int() | None as high):
                slack = _ROUNDED_MICROS if field.type.startswith("TIMESTAMP") else 0
                extremes = zip(self._statistic("min", field), self._statistic("max", field), strict=True)
                return [
                    (low is None or most is None or most + slack >= low)
                    and (high is None or least is None or least - slack <= high)
                    for least, most in extremes
                ]
        return [True] * self._count

    def _statistic(self, kind: str, field: Field) -> list[int | None]:
        """None for a file that does not record it. A partition's value is its own least and greatest."""
        values = self._member(kind, field.stored_names[0] if field.stored_names else field.name)
        if values is None and kind != "null_count":
            values = self._member("partition", field.name)
        return (
            [None] * self._count if values is None else values.cast(f"int{values.type.bit_width}").to_pylist()
        )

    def _member(self, struct: str, name: str) -> Any:
        if struct not in self._actions.column_names or self._actions[struct].type.get_field_index(name) < 0:
            return None
        return compute.struct_field(self._actions[struct], [name])

    def deleted_rows(self, files: Sequence[DataFile]) -> Iterator[tuple[DataFile, Any]]:
        return ((each, self._deleted_rows[each.file.path]) for each in files)

    @cached_property
    def _deleted_rows(self) -> dict[str, Any]:
        if self.folder.file_system:
            vectors = self._actions["deletion_vector"].to_pylist()
            copy_deletion_vectors(self.folder, list(filter(None, vectors)), self._local)
        with reaching(self.folder.name):
            return {
                self._place_of(unquote(url)).path: compute.indices_nonzero(compute.invert(kept.values))
                for batch in pyarrow.RecordBatchReader.from_stream(self._table.deletion_vectors())
                for url, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True)
            }

    def _place_of(self, url: str) -> Location:
        """Where a file is that deltalake names as if it lay beside the log that it read."""
        inside = f"file://{self._local}/"
        return self.folder / url.removeprefix(inside) if url.startswith(inside) else self.folder.resolve(url)


def open_delta(workspace: Workspace, location: Location, options: FileOptions) -> Snapshot:
    with reaching(location.name):
        return DeltaSnapshot(workspace, location, options.version)
