"""Iceberg, through pyiceberg."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow.parquet
import pyiceberg.expressions
from pyiceberg import types
from pyiceberg.expressions.visitors import residual_evaluator_of
from pyiceberg.io.pyarrow import schema_to_pyarrow
from pyiceberg.manifest import FileFormat
from pyiceberg.partitioning import UNPARTITIONED_PARTITION_SPEC
from pyiceberg.table import FileScanTask, ManifestGroupPlanner
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.transforms import IdentityTransform

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError
from airflow_dq_provider.core.files.lake.iceberg_storage import StoredTable, find_table
from airflow_dq_provider.core.files.lake.ranges import Between, Either, Every, Ranges
from airflow_dq_provider.core.files.lake.snapshot import DataFile, Snapshot, as_text, unsupported
from airflow_dq_provider.core.files.locations import Location, reaching
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.parquet.fields import INSTANT, LIST, MAP, STRUCT, Field
from airflow_dq_provider.core.files.workspace import Workspace

_TYPES = {
    "boolean": "BOOLEAN",
    "int": "INTEGER",
    "long": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "string": "VARCHAR",
    "uuid": "UUID",
    "binary": "BLOB",
    "fixed": "BLOB",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": INSTANT,
    "timestamp_ns": "TIMESTAMP_NS",
    "timestamptz_ns": "TIMESTAMPTZ_NS",
}


class _Planner(ManifestGroupPlanner):
    def _build_residual_evaluator(self, spec_id: int) -> Any:
        """Working out what a partition leaves of the condition fails on NULL, and is not needed here."""
        whole = residual_evaluator_of(
            UNPARTITIONED_PARTITION_SPEC, self.row_filter, True, self.table_metadata.schema()
        )
        return lambda _: whole


class IcebergSnapshot(Snapshot):
    def __init__(self, label: str, table: StoredTable, options: FileOptions) -> None:
        self.name, self.folder = table.name, table.folder
        self._label, self._table, self._metadata = label, table, table.metadata
        self._snapshot, self._schema = self._chosen(options)
        mapping = self._metadata.name_mapping()
        self._stored_names = dict(_mapped_names(mapping.root if mapping else []))
        self.schema = [self._field(field) for field in self._schema.fields]
        self._plans: dict[frozenset[Ranges], list[DataFile]] = {}
        self._tasks: dict[DataFile, FileScanTask] = {}
        summary = self._snapshot.summary if self._snapshot else None
        if summary and int(summary["total-equality-deletes"] or 0):
            raise self._refusal("equality deletes")

    def _refusal(self, cause: str) -> ConfigurationError:
        return ConfigurationError(
            f"The Iceberg table '{self._label}' has {cause}, which cannot be read here."
            " Rewrite its data files, or check it through Spark or Trino"
        )

    def _chosen(self, options: FileOptions) -> tuple[Any, Any]:
        """A branch has the table's schema of today, and a tag or a snapshot the schema of its own day."""
        metadata, id = self._metadata, options.version
        if options.branch is None and id is None:
            return metadata.current_snapshot(), metadata.schema()
        if options.branch is not None:
            if (ref := metadata.refs.get(options.branch)) is None:
                hint = suggest_names(options.branch, metadata.refs)
                raise SourceNotFoundError(f"'{self._label}' has no branch or tag '{options.branch}'{hint}")
            if ref.snapshot_ref_type == "branch":
                return metadata.snapshot_by_id(ref.snapshot_id), metadata.schema()
            id = ref.snapshot_id
        if (snapshot := metadata.snapshot_by_id(id)) is None:
            raise SourceNotFoundError(f"'{self._label}' has no snapshot with the id {id}")
        return snapshot, metadata.schema_by_id(snapshot.schema_id) or metadata.schema()

    def _field(self, field: types.NestedField) -> Field:
        shape = self._shape(field.name, field.field_type)
        default = None if shape.children else _text(field.field_type, field.initial_default)
        stored_names = self._stored_names.get(field.field_id, ())
        return replace(shape, id=field.field_id, stored_names=stored_names, default=default)

    def _shape(self, name: str, type: Any) -> Field:
        if isinstance(type, types.StructType):
            return Field(name, STRUCT, tuple(map(self._field, type.fields)))
        if isinstance(type, types.ListType):
            return Field(name, LIST, (self._shape(name, type.element_type),))
        if isinstance(type, types.MapType):
            return Field(name, MAP, (self._shape(name, type.key_type), self._shape(name, type.value_type)))
        if isinstance(type, types.DecimalType):
            return Field(name, f"DECIMAL({type.precision},{type.scale})")
        known = _TYPES.get(str(type).partition("[")[0])
        return Field(name, known) if known else unsupported(name, type)

    def files(self, ranges: Ranges) -> Sequence[DataFile]:
        if self._snapshot is None:
            return []
        # Planning takes longer than DuckDB does to skip a file, so an earlier and wider plan will do.
        parts = frozenset(ranges.parts if isinstance(ranges, Every) else [ranges])
        if wider := [files for earlier, files in self._plans.items() if earlier <= parts]:
            return min(wider, key=len)
        with reaching(self._label):
            planner = _Planner(self._metadata, self._table.io, self._expression(ranges))
            tasks = planner.plan_files(self._snapshot.manifests(self._table.io))
            self._plans[parts] = list(map(self._data_file, tasks))
        return self._plans[parts]

    def _expression(self, ranges: Ranges) -> Any:
        expressions: Any = (
            pyiceberg.expressions
        )  # Type checkers see their pydantic fields, not their __init__.
        if isinstance(ranges, Every | Either):
            combine = expressions.And if isinstance(ranges, Every) else expressions.Or
            parts = list(map(self._expression, ranges.parts)) or [expressions.AlwaysTrue()]
            return combine(*parts) if len(parts) > 1 else parts[0]
        # pyiceberg goes by today's names, whichever snapshot it plans.
        if (name := self._metadata.schema().find_column_name(ranges.field.id)) is None:
            return expressions.AlwaysTrue()
        if not isinstance(ranges, Between):
            return expressions.IsNull(name)
        if ranges.high is None:
            return expressions.GreaterThanOrEqual(name, ranges.low)
        compare = expressions.LessThanOrEqual if ranges.low is None else expressions.EqualTo
        return compare(name, ranges.high)

    def _data_file(self, task: FileScanTask) -> DataFile:
        for each in (task.file, *task.delete_files):
            if each.file_format not in (FileFormat.PARQUET, FileFormat.PUFFIN):
                raise self._refusal(f"{each.file_format.name} files")
        fields = {field.field_id: field for field in self._schema.fields}
        partition = {
            source.name: _text(source.field_type, task.file.partition[position])
            for position, each in enumerate(self._metadata.specs()[task.file.spec_id].fields)
            if isinstance(each.transform, IdentityTransform) and (source := fields.get(each.source_id))
        }
        file = self._table.file(task.file.file_path, task.file.file_size_in_bytes)
        found = DataFile(file, partition, bool(task.delete_files))
        self._tasks[found] = task
        return found

    def deleted_rows(self, files: Sequence[DataFile]) -> Iterator[tuple[DataFile, Any]]:
        targets: dict[Any, dict[str, DataFile]] = defaultdict(dict)
        for each in files:
            for deletes in self._tasks[each].delete_files:
                targets[deletes][self._tasks[each].file.file_path] = each
        for deletes, by_path in targets.items():
            yield from ((by_path[path], rows) for path, rows in self._positions(deletes) if path in by_path)

    def _positions(self, deletes: Any) -> list[tuple[str, Any]]:
        """What a file of deletes holds for each data file."""
        with self._table.file(deletes.file_path).open() as stream:
            if deletes.file_format == FileFormat.PUFFIN:
                vectors = deletion_vectors_from_puffin_file(PuffinFile(stream.read()))
                return [(vector.referenced_data_file, vector.to_vector()) for vector in vectors]
            rows = pyarrow.parquet.ParquetFile(stream).read(["file_path", "pos"])
        grouped = rows.group_by("file_path").aggregate([("pos", "list")])
        return [
            (path.as_py(), each.values)
            for path, each in zip(grouped["file_path"], grouped["pos_list"], strict=True)
        ]


def _mapped_names(fields: Sequence[Any]) -> Iterator[tuple[int, tuple[str, ...]]]:
    for field in fields:
        yield field.field_id, tuple(field.names)
        yield from _mapped_names(field.fields)


def _text(type: Any, value: Any) -> str | None:
    """pyiceberg keeps a time as a count of days or of parts of a second, and a UUID as bytes."""
    if isinstance(value, int) and str(type).startswith(("date", "time")):
        return str(pyarrow.scalar(value, schema_to_pyarrow(type)).cast("string"))
    return value.hex() if isinstance(value, bytes) and str(type) == "uuid" else as_text(value)


def open_iceberg(workspace: Workspace, location: Location, options: FileOptions) -> Snapshot:
    with reaching(location.name):
        return IcebergSnapshot(location.name, find_table(location, options), options)
