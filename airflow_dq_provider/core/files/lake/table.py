"""The live rows of one snapshot as a table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import pyarrow

from airflow_dq_provider.core.files.lake.ranges import RangeFinder
from airflow_dq_provider.core.files.lake.snapshot import DataFile, Snapshot
from airflow_dq_provider.core.files.locations import File, Location
from airflow_dq_provider.core.files.parquet.conversion import Conversion
from airflow_dq_provider.core.files.parquet.fields import Field
from airflow_dq_provider.core.files.parquet.footers import Footers
from airflow_dq_provider.core.files.parquet.reader import ParquetReader, Part
from airflow_dq_provider.core.files.pruning import implied, possible, stored_names
from airflow_dq_provider.core.files.reader import FileScan
from airflow_dq_provider.core.files.table import FileTable
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.conditions import ALWAYS, NEVER, parts_of
from airflow_dq_provider.core.sql.value import Mark, Sql


class _LakeReader(ParquetReader):
    def __init__(self, workspace: Workspace, alias: Sql, snapshot: Snapshot) -> None:
        super().__init__(workspace, alias, snapshot.schema, Footers(workspace), Conversion(workspace.dialect))
        self._snapshot = snapshot
        self._reachable: dict[File, File] = {}
        self._about: dict[File, DataFile] = {}
        self._deleted = workspace.temporary_name()
        self._numbers: dict[File, int] = {}
        """Of the files whose deleted rows are in that table."""

    def admit(self, files: Sequence[DataFile]) -> list[File]:
        """Make ready to read these files, and give each as DuckDB reaches it."""
        new = [each for each in files if each.file not in self._reachable]
        if with_deletes := [each for each in new if each.has_deletes]:
            self._load_deleted_rows(with_deletes)
        for each in new:
            self._reachable[each.file] = reachable = self._workspace.reachable(each.file)
            self._about[reachable] = each
        return [self._reachable[each.file] for each in files]

    def _load_deleted_rows(self, files: Sequence[DataFile]) -> None:
        for each in files:
            self._numbers.setdefault(each.file, len(self._numbers))
        pieces = [
            pyarrow.table(
                {"file": pyarrow.repeat(self._numbers[each.file], len(rows)), "row": rows.cast("int64")}
            )
            for each, rows in self._snapshot.deleted_rows(files)
        ]
        self._workspace.execute(f"CREATE TEMP TABLE IF NOT EXISTS {self._deleted} (file BIGINT, row BIGINT)")
        if pieces:
            with self._workspace.guarded():
                self._workspace.connection.from_arrow(pyarrow.concat_tables(pieces)).insert_into(
                    self._deleted
                )

    def select(self, scan: FileScan) -> Sql:
        query = super().select(scan) if scan.files else self._no_rows(scan)
        return query.needing([Mark.SESSION_ONLY])

    def _no_rows(self, scan: FileScan) -> Sql:
        types = {name: field.type_name for name, field in self.fields.items() if name in scan.columns}
        types |= {
            name: type for name, type in [(scan.file_column, "VARCHAR"), (scan.row_column, "BIGINT")] if name
        }
        quote = self._workspace.dialect.quote
        outputs = ", ".join(f"CAST(NULL AS {type}) AS {quote(name)}" for name, type in types.items())
        return Sql(f"SELECT {outputs or 1} LIMIT 0")

    def _parts(self, files: Sequence[File]) -> Iterator[Part]:
        groups: dict[object, list[File]] = defaultdict(list)
        for file in files:
            groups[self._about[file].has_deletes, *self._about[file].partition].append(file)
        for alike in groups.values():
            yield from super()._parts(alike)

    def _rows(self, part: Part) -> str:
        if not self._about[part.files[0]].has_deletes:
            return part.source
        numbers = {file.address: str(self._numbers[self._about[file].file]) for file in part.files}
        return (
            f"{part.source} ANTI JOIN {self._deleted} AS deleted ON deleted.row = {part.position}"
            f" AND deleted.file = CAST({self._workspace.look_up(part.address, numbers)} AS BIGINT)"
        )

    def _value(self, part: Part, field: Field) -> str:
        if field.name not in self._about[part.files[0]].partition:
            return super()._value(part, field)
        texts = {file.address: self._about[file].partition[field.name] for file in part.files}
        return f"CAST({self._workspace.look_up(part.address, texts)} AS {field.type_name})"


class LakeTable(FileTable):
    reader: _LakeReader

    def __init__(self, workspace: Workspace, name: str, snapshot: Snapshot, *, is_main: bool) -> None:
        super().__init__(workspace, name, snapshot.name, is_main=is_main)
        self._snapshot = snapshot
        self.reader = _LakeReader(workspace, self.table.alias, snapshot)
        fields = {field.name: field for field in snapshot.schema}
        self._finder = RangeFinder(workspace, {column.sql: fields[column.name] for column in self.columns})

    def covers(self, location: Location) -> bool:
        return location.parts_below(self._snapshot.folder) is not None

    def select(self, columns: frozenset[str], condition: Sql) -> Sql:
        if NEVER in parts_of(condition):
            return self.reader.select(self.scan([], columns))
        condition = self.shapes.of(condition)
        by_keys: dict[tuple[str, ...], list[DataFile]] = defaultdict(list)
        for each in self._snapshot.files(self._finder.ranges(condition)):
            by_keys[tuple(each.partition)].append(each)
        chosen = [each for keys, alike in by_keys.items() for each in self._prune(alike, keys, condition)]
        return self.reader.select(self.scan(self.reader.admit(chosen), columns))

    def _prune(self, files: list[DataFile], keys: Sequence[str], condition: Sql) -> list[DataFile]:
        """By the partition's values, which can decide any condition, and not only a comparison."""
        known = {name: field for name, field in self.reader.fields.items() if field.name in keys}
        if (condition := implied(condition, known)) is ALWAYS:
            return files
        constants = {
            name: (known[name].type_name, [each.partition[known[name].name] for each in files])
            for name in stored_names(condition)
        }
        kept = possible(self.workspace, self.table.alias, constants, condition)
        return files if kept is None else [files[position] for position in sorted(kept)]
