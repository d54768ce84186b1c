"""Reading Parquet files as one table. Those of one layout share a scan, and each is converted on its own."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from airflow_dq_provider.core.files.faults import verify_same_columns
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.names import distinct_names, readable_columns
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.parquet.conversion import Conversion, ExactConversion
from airflow_dq_provider.core.files.parquet.fields import Field
from airflow_dq_provider.core.files.parquet.footers import Footers, Layout
from airflow_dq_provider.core.files.parquet.merging import merged_fields
from airflow_dq_provider.core.files.reader import FileScan, Reader, TableName
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.value import Mark, Sql

PROBED_BYTES = 4_000_000
"""Where the average column is smaller, a statement for each costs more than skipping blocks saves."""

_FILE, _ROW = "filename", "file_row_number"
"""DuckDB's own columns, unless the file has others of these names."""


class Part:
    """Files of one layout, as they are stored."""

    address, position = Sql(f"part.{_FILE}"), Sql(f"part.{_ROW}")

    def __init__(self, workspace: Workspace, layout: Layout, files: Sequence[File]) -> None:
        self.layout, self.files = layout, files
        names = [field.name for field in layout]
        renamed = distinct_names(names, reserved=[_FILE, _ROW])
        quoted = [workspace.dialect.quote(name) for name in renamed]
        self.values = [f"part.{name}" for name in quoted]
        alias = "part" if renamed == names else f"part({', '.join(quoted)})"
        # Writers leave NaN out of the statistics, and DuckDB would skip the blocks that hold it.
        settings = "can_have_nan = true, hive_partitioning = false"
        self.source = f"read_parquet({workspace.paths(files)}, {settings}) AS {alias}"


class ParquetReader(Reader):
    def __init__(
        self,
        workspace: Workspace,
        alias: Sql,
        schema: Sequence[Field],
        footers: Footers,
        conversion: Conversion,
    ) -> None:
        self._workspace, self._footers, self._conversion = workspace, footers, conversion
        self.fields = dict(zip(distinct_names([field.name for field in schema]), schema, strict=True))
        """By the name that ``select`` gives to each."""
        self.columns = readable_columns(
            replace(workspace.column(alias, field.name, field.type_name, output), error=field.any_error)
            for output, field in self.fields.items()
        )

    def names_in_use(self) -> Collection[str]:
        return self.fields

    def select(self, scan: FileScan) -> Sql:
        query = Sql(" UNION ALL ".join(self._select(part, scan) for part in self._parts(scan.files)))
        are_local = all(file.file_system is None and file.path == file.name for file in scan.files)
        return query if are_local else query.needing([Mark.SESSION_ONLY])

    def _parts(self, files: Sequence[File]) -> Iterator[Part]:
        for layout, alike in self._footers.by_layout(files).items():
            yield Part(self._workspace, layout, alike)

    def _select(self, part: Part, scan: FileScan) -> str:
        outputs = {
            name: self._value(part, field) for name, field in self.fields.items() if name in scan.columns
        }
        if scan.file_column:
            names = {file.address: file.name for file in part.files}
            are_copies = any(address != name for address, name in names.items())
            outputs[scan.file_column] = (
                self._workspace.look_up(part.address, names) if are_copies else part.address
            )
        if scan.row_column:
            outputs[scan.row_column] = f"{part.position} + 1"
        listed = ", ".join(
            f"{value} AS {self._workspace.dialect.quote(name)}" for name, value in outputs.items()
        )
        return f"SELECT {listed or 1} FROM {self._rows(part)}"

    def _rows(self, part: Part) -> str:
        return part.source

    def _value(self, part: Part, field: Field) -> str:
        position = field.position_in(part.layout)
        if position is None or field.any_error:
            return self._conversion.absent(field)
        return self._conversion.convert(part.values[position], part.layout[position], field)


def open_parquet(
    workspace: Workspace, table: TableName, files: Sequence[File], options: FileOptions
) -> Reader:
    footers = Footers(workspace)
    layouts = {alike[0].name: layout for layout, alike in footers.by_layout(files).items()}
    verify_same_columns({file: [field.name for field in layout] for file, layout in layouts.items()})
    schema = merged_fields(layouts)
    conversion = ExactConversion(workspace.dialect)
    workspace.error_readers.append(conversion.raise_if_at_fault)
    reader = ParquetReader(workspace, table.alias, schema, footers, conversion)
    reader.prunes = _is_worth_probing(files, schema)
    return reader


def _is_worth_probing(files: Sequence[File], schema: Sequence[Field]) -> bool:
    is_remote = any(file.file_system for file in files)
    return is_remote or sum(file.size for file in files) > PROBED_BYTES * len(schema)
