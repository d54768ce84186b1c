"""A file, a folder or a glob as one table.

Columns and their types come from the partitions within the run's filter and window, so the others are
neither listed nor opened, unless a statement reaches them.
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import CheckError, SourceError
from airflow_dq_provider.core.files import compression, partition_keys
from airflow_dq_provider.core.files.faults import verify_same_columns
from airflow_dq_provider.core.files.filters import Shapes
from airflow_dq_provider.core.files.formats import FORMATS, Format, format_by_name, format_of
from airflow_dq_provider.core.files.listing import Folder, Listing, Partition
from airflow_dq_provider.core.files.locations import Entry, File, Location, not_found
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.partition_keys import Key
from airflow_dq_provider.core.files.partitions import Partitions
from airflow_dq_provider.core.files.pruning import implied, stored_names
from airflow_dq_provider.core.files.reader import Reader
from airflow_dq_provider.core.files.scope import scope_on
from airflow_dq_provider.core.files.table import FileTable
from airflow_dq_provider.core.files.table_folders import refuse_table_around
from airflow_dq_provider.core.files.workers import map_requests
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import ALWAYS, NEVER, all_of, parts_of
from airflow_dq_provider.core.sql.value import Sql, sql

Files = Mapping[File, Partition]


class PlainTable(FileTable):
    def __init__(
        self,
        workspace: Workspace,
        location: Location,
        entry: Entry | None,
        options: FileOptions,
        run: Options | None,
        *,
        provisional: bool = False,
    ) -> None:
        """``run`` has the filter and window. It is None for a second table."""
        self._location, self._options, self._run = location, options, run
        self._listing = Listing(location, entry)
        stem = posixpath.basename(self._listing.base.name.rstrip("/")).partition(".")[0]
        super().__init__(workspace, location.name, stem or "file", is_main=run is not None)
        self.table = self.table._replace(may_be_provisional=provisional)
        self._readable: dict[File, File] = {}
        self._chosen: dict[Sql, Files] = {}
        self._partitions = Partitions(workspace, self.table.alias)
        self._ignored_keys = {
            key for key in self._listing.keys_above if key.lower() in workspace.computed_names
        }

        self._files, keys = self._files_in_scope()
        self._format = self._settle_format(keys)
        self.reader = self._open(self._files, keys)
        names = {column.name.lower() for column in self.reader.columns}
        if stored := {key for key in keys if key.lower() in names}:
            # The files' own values count, and a folder's name proves nothing about them.
            self._ignored_keys |= stored
            self._files, keys = self._files_in_scope()
            self.reader = self._open(self._files, keys)
        self._partitions.define(keys.values(), self.reader.names_in_use())
        self._verify_keys(self._files)
        self._wider = (self._files, self.reader)

    @property
    def columns(self) -> Sequence[Column]:
        keys = (column for column in self._partitions.columns if column.name not in self._listing.keys_above)
        return [*self.reader.columns, *keys]

    @property
    def pseudo_columns(self) -> Sequence[Column]:
        """A folder above the path adds no column to the table, but a check can ask what it says."""
        return [column for column in self._partitions.columns if column.name in self._listing.keys_above]

    def names_in_use(self) -> Collection[str]:
        return [*self.reader.names_in_use(), *self._partitions.outputs]

    def covers(self, location: Location) -> bool:
        read = (Location(file.name, file.path, file.file_system) for file in self._readable)
        return self._listing.covers(location) or location.absolute in (each.absolute for each in read)

    # Opening

    def _files_in_scope(self) -> tuple[Files, dict[str, Key]]:
        """Never no files: where the scope has none, the last file of all stands in, to give the columns."""
        values: dict[str, set[str]] = defaultdict(set)
        keys: dict[str, Key] = {}

        def notice(partitions: Sequence[Partition]) -> None:
            counts = {name: len(seen) for name, seen in values.items()}
            for partition in partitions:
                for name, value in partition.items():
                    values[name].add(value)
            for name, seen in values.items():
                if name not in self._ignored_keys and len(seen) != counts.get(name):
                    keys[name] = Key(name, seen, self._options)

        def prune(folders: Sequence[Folder]) -> Sequence[Folder]:
            notice([folder.partition for folder in folders])
            if not (folders and keys and self._run):
                return folders
            partitions = self._partitions
            partitions.define(keys.values())
            scope = all_of(*scope_on(partitions.relation(self.bare_name), self.workspace, self._run))
            return partitions.prune(folders, Shapes(self.table.alias, partitions.columns).of(scope))

        files = _with_content(self._listing.files(prune))
        if not files:
            files = self._last_file()
            notice(list(files.values()))
        return files, keys

    def _last_file(self) -> Files:
        empty = None
        for file, partition in self._listing.from_last():
            if file.size or file.is_on_web:
                return {file: partition}
            empty = file
        raise SourceError(f"'{empty.name}' is empty") if empty else not_found(self.table.name)

    def _settle_format(self, keys: Collection[str]) -> Format:
        holds_parquet = any(format_by_name(file) is FORMATS["parquet"] for file in self._files)
        refuse_table_around(self._location, holds_parquet=holds_parquet)
        given = self._options.format if self.table.is_main else None
        format = FORMATS[given] if given else format_of(self.table.name, self._made_readable(self._files))
        if self.table.is_main:
            format.refuse_other_options(self._options, partition_keys.OPTIONS if keys else ())
        return format

    def _open(self, files: Files, keys: Collection[str]) -> Reader:
        options = partition_keys.without_keys(self._options, keys)
        reader: Reader = self._format.open(self.workspace, self.table, self._made_readable(files), options)
        return reader

    def _made_readable(self, files: Files) -> list[File]:
        new = [file for file in files if file not in self._readable]
        reachable = [self.workspace.reachable(file) for file in new]
        self._readable |= zip(new, map_requests(self._location, self._unpacked, reachable), strict=True)
        return [self._readable[file] for file in files]

    def _unpacked(self, file: File) -> File:
        is_parquet = format_by_name(file) is FORMATS["parquet"]
        if is_parquet and not file.name.lower().endswith(compression.SUFFIXES):
            return file
        return compression.unpacked(self.workspace, file, needs_seeking=is_parquet)

    def _verify_keys(self, files: Files) -> None:
        examples = {
            tuple(sorted(partition.keys() - self._ignored_keys)): file for file, partition in files.items()
        }
        first = next(iter(self._files)).name
        verify_same_columns(
            {first: list(self._partitions.keys)} | {file.name: keys for keys, file in examples.items()}
        )

    # Statements

    def select(self, columns: frozenset[str], condition: Sql) -> Sql:
        keys = self._partitions.outputs
        on_keys = implied(self.shapes.of(condition), keys) if keys else ALWAYS
        files = {} if NEVER in parts_of(condition) else self._files_for(on_keys)
        if not files:
            return self.workspace.dialect.limit(
                self._select(dict(islice(self._files.items(), 1)), columns), 0
            )
        return self._select(files, columns)

    def _files_for(self, condition: Sql) -> Files:
        if condition not in self._chosen:
            files = _with_content(self._listing.files(lambda level: self._partitions.prune(level, condition)))
            self._verify_keys(files)
            self._chosen[condition] = files
        return self._chosen[condition]

    def _select(self, files: Files, columns: frozenset[str]) -> Sql:
        keys = sorted(columns.intersection(self._partitions.outputs))
        inner = columns.difference(keys)
        reader = self._reader_for(files, inner)
        readable = [self._readable[file] for file in files]
        if not keys:
            return reader.select(self.scan(readable, inner))
        dialect = self.workspace.dialect
        by_name = {file.name: partition for file, partition in files.items()}
        file_name = dialect.quote(self.file_column)
        outputs = [
            *map(dialect.quote, sorted(inner)),
            *(
                sql("{} AS {}", self._partitions.value(key, file_name, by_name), dialect.quote(key))
                for key in keys
            ),
        ]
        rows = reader.select(self.scan(readable, inner | {self.file_column}))
        return dialect.select(outputs, dialect.subquery(rows))

    def _reader_for(self, files: Files, columns: frozenset[str]) -> Reader:
        """Partitions outside the scope get a reader of their own, so that none is cast to another's types."""
        if files.keys() <= self._files.keys():
            return self.reader
        if not files.keys() <= self._wider[0].keys():
            every = {**self._wider[0], **files}
            self._wider = (every, self._open(every, self._partitions.keys))
        wider = {column.name: column for column in self._wider[1].columns}
        for column in self.reader.columns:
            other = wider.get(column.name)
            if columns & stored_names(column.sql) and not (other and _are_alike(column, other)):
                raise CheckError(
                    f"This check reads partitions outside the run's window, and with them '{column.name}' is"
                    f" no longer of type {column.type_name}"
                )
        return self._wider[1]


def _with_content(files: Files) -> Files:
    """Writers leave a part of no bytes for a task that had no rows."""
    return {file: partition for file, partition in files.items() if file.size or file.is_on_web}


def _are_alike(column: Column, other: Column) -> bool:
    """Whether SQL that was written for the one is right for the other."""
    return all(getattr(column, each) == getattr(other, each) for each in ("kind", "sql", "stored", "error"))
