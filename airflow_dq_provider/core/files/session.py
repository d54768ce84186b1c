"""A session in which a table's name is a path."""

import os
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.files.earlier_exports import holds_other_data
from airflow_dq_provider.core.files.formats import FORMATS, TABLE_FORMATS
from airflow_dq_provider.core.files.frames import files_behind, frame_relation, hides_its_files
from airflow_dq_provider.core.files.locations import Entry, Location, without_secrets
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.plain import PlainTable
from airflow_dq_provider.core.files.table import FileTable
from airflow_dq_provider.core.files.table_folders import ICEBERG_METADATA_FILE, table_format
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Column, Relation
from airflow_dq_provider.core.sql.fragments import Fragment


class Files(Workspace):
    def __init__(self, source: Any, options: Options, zone: ZoneInfo, cancellation: Cancellation) -> None:
        is_path = isinstance(source, str | os.PathLike) or (hasattr(source, "fs") and hasattr(source, "path"))
        if options.file_options and not is_path:
            raise ConfigurationError("file_options is for files, and this source is not one")
        self._source, self._options = source, options
        self._location = location = Location.of(source) if is_path else None
        self.computed_names = {name.lower() for name in options.computed_fields or ()}
        self._tables: list[FileTable] = []
        is_remote = location is not None and (location.file_system is not None or location.is_in_catalog)
        super().__init__(zone, cancellation, is_remote=is_remote)

    @cached_property
    def _file_options(self) -> FileOptions:
        with final_values():
            return FileOptions(
                **{str(key): value for key, value in (self._options.file_options or {}).items()}
            )

    def default_relation(self) -> Relation:
        if self._location is None:
            return frame_relation(self, self._source)
        return self._relation([self._location], is_main=True)

    def provisional_relation(self) -> Relation:
        if self._location is None:
            return self.default_relation()
        return self._relation([self._location], is_main=True, provisional=True)

    def table_relation(self, name: str) -> Relation:
        places = self._location.neighbours(name) if self._location else [Location.of(name)]
        return self._relation(places, is_main=False)

    def admit(self, fragment: Fragment, columns: Collection[Column] | None) -> None:
        super().admit(fragment, columns)
        given = [value for name, value in self.parameters.items() if f":{name}" in fragment.text]
        values = [each for value in given for each in (value if isinstance(value, list | tuple) else [value])]
        texts = {*fragment.strings, *(each for each in values if isinstance(each, str))}
        # A table that was opened again has left its provisional types behind.
        for table in {each.table.name: each for each in self._tables}.values():
            table.reader.verify_texts({word.text.lower() for word in fragment.words}, texts)

    def reads(self, file_system: Any, path: str) -> bool:
        """Whether a file there is one that the run reads, or would become a part of what it reads."""
        location = Location(path, path, file_system)
        if hides_its_files(self._source) and holds_other_data(location):
            raise ConfigurationError(
                f"The run would overwrite {without_secrets(path)}, which is no earlier export, and"
                f" which the {type(self._source).__name__} may read. Give another path, or remove the file"
            )
        in_frame = location.absolute in map(os.path.realpath, files_behind(self._source))
        return (
            in_frame
            or any(each.covers(location) for each in self._tables)
            or super().reads(file_system, path)
        )

    def _relation(self, places: Sequence[Location], *, is_main: bool, provisional: bool = False) -> Relation:
        """Of the first place at which there is a table."""
        missing = []
        for place in places:
            try:
                self._tables.append(self._table(place, is_main=is_main, provisional=provisional))
                return self._tables[-1].relation()
            except SourceNotFoundError as error:
                missing.append(error)
            except CheckError as error:
                raise SourceError(f"'{place.name}' cannot be read: {error}") from None
        raise missing[0]

    def _table(self, location: Location, *, is_main: bool, provisional: bool) -> FileTable:
        options = self._file_options
        entry = None if location.is_in_catalog else location.entry()
        given = options.format if is_main else None
        format = given if given in TABLE_FORMATS else _table_format(location, entry)
        if format is None:
            run = self._options if is_main else None
            return PlainTable(self, location, entry, options, run, provisional=provisional)
        if given not in (None, format):
            raise ConfigurationError(f"{options.label()}format is {given}, but '{location.name}' is {format}")
        if is_main:
            FORMATS[format].refuse_other_options(options)
        else:  # A version of the main table says nothing about a second one.
            options = options.model_copy(update={"version": None, "branch": None})
        snapshot = FORMATS[format].open(self, location, options)

        from airflow_dq_provider.core.files.lake.table import LakeTable  # Arrow is slow to import.

        return LakeTable(self, location.name, snapshot, is_main=is_main)


def _table_format(location: Location, entry: Entry | None) -> str | None:
    if location.is_in_catalog:
        return "iceberg"
    if entry is None:
        return None
    if entry.size is None:
        return table_format(location)
    return "iceberg" if ICEBERG_METADATA_FILE.fullmatch(entry.name) else None
