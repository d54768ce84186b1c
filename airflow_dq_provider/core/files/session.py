"""A private DuckDB in which a table's name is a path."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from pathlib import PurePath
from tempfile import gettempdir
from typing import TYPE_CHECKING, Any, NoReturn
from zoneinfo import ZoneInfo

import duckdb

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.engines.duckdb import CONFIG
from airflow_dq_provider.core.engines.duckdb.session import DuckDBSession
from airflow_dq_provider.core.errors import (
    CheckError,
    ConfigurationError,
    ReadAgain,
    SourceError,
    SourceNotFoundError,
)
from airflow_dq_provider.core.files.frames import frame_relation
from airflow_dq_provider.core.files.locations import File, Location
from airflow_dq_provider.core.files.parquet import parquet_relation
from airflow_dq_provider.core.sql.columns import Relation

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.options import FileOptions
    from airflow_dq_provider.core.files.text.table import TextTable

_FORMATS_BY_SUFFIX = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
}
_FORMATS_BY_START = {
    b"PAR1": "parquet",
    b"PK\3\4": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
    b'{"': "json",
    b"[{": "json",
}


@dataclass
class Hindsight:
    """A source, with what an earlier attempt found out about its files."""

    source: Any
    values: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)
    """For each table that was surveyed, the values in each column that bear on its type."""
    untidy: set[str] = field(default_factory=set)
    """The files that DuckDB can read only from a plain copy."""
    with_empty_rows: set[str] = field(default_factory=set)


def _unused_folder() -> str:
    return os.path.join(gettempdir(), f"dq-{os.urandom(12).hex()}")


def _open_database(*, caches: bool) -> duckdb.DuckDBPyConnection:
    # Left to itself, DuckDB spills into the working directory.
    settings: dict[str, Any] = {"temp_directory": _unused_folder(), "enable_external_file_cache": caches}
    database = duckdb.connect(config=CONFIG | settings)
    return database.execute("SET GLOBAL parquet_metadata_cache = true") if caches else database


@cache
def _idle_database() -> duckdb.DuckDBPyConnection:
    """Starting DuckDB takes longer than checking a small file. Each run has a connection of its own."""
    return _open_database(caches=False)


os.register_at_fork(before=_idle_database.cache_clear)


class Files(DuckDBSession):
    survives_errors = True

    def __init__(self, source: Any, options: Options, zone: ZoneInfo, cancellation: Cancellation) -> None:
        file_options = options.file_options or {}
        self.hindsight = source if isinstance(source, Hindsight) else Hindsight(source)
        source = self.hindsight.source
        is_path = isinstance(source, str | os.PathLike) or (hasattr(source, "fs") and hasattr(source, "path"))
        if file_options and not is_path:
            raise ConfigurationError("file_options is for files, and this source is not one")
        self._location = Location.of(source) if is_path else None
        self._file_options = file_options
        self._scratch = _unused_folder()
        self._copies = count()
        self._tables: list[TextTable] = []
        self._files: list[File] = []
        self._scans = 0
        self._is_remote = bool(self._location and self._location.file_system)
        # A file system holds a login, and what is fetched from it is worth a cache, so it gets its own.
        self._database = _open_database(caches=True) if self._is_remote else _idle_database()
        super().__init__(self._database.cursor(), zone, cancellation)

    def start(self, cleanup: ExitStack) -> None:
        cleanup.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        cleanup.callback((self._database if self._is_remote else self.connection).close)
        self.execute(f"SET SESSION TimeZone = {self.dialect.literal(self.zone.key)}")

    def recover(self) -> None:
        """With no transaction open, there is nothing to recover from."""

    @cached_property
    def options(self) -> FileOptions:
        from airflow_dq_provider.core.files.options import FileOptions

        with final_values():
            return FileOptions(**{str(key): value for key, value in self._file_options.items()})

    # Relations

    def default_relation(self) -> Relation:
        if self._location is None:
            return frame_relation(self, self.hindsight.source)
        return self._relation([self._location], is_main=True)

    def table_relation(self, name: str) -> Relation:
        places = self._location.neighbours(name) if self._location else [Location.of(name)]
        return self._relation(places, is_main=False)

    def _relation(self, places: Sequence[Location], *, is_main: bool) -> Relation:
        name, given = places[0].name, self.options.format if is_main and self._file_options else None
        files = [self._reachable(file) for file in next(filter(None, map(Location.files, places)), [])]
        if not files:
            raise SourceNotFoundError(f"No file matches '{name}'")
        self._files += files
        formats = {given or _format_of(file): file.name for file in files}
        if len(formats) > 1:
            kinds = " and ".join(f"'{file}' is {format}" for format, file in formats.items())
            raise SourceError(f"The files of '{name}' are not of one format: {kinds}")
        [format] = formats
        if is_main and self._file_options:
            self.options.keep_to(format)
        alias = PurePath(files[0].name).name.partition(".")[0] or "file"
        try:
            if format == "parquet":
                return parquet_relation(self, name, alias, files)
            from airflow_dq_provider.core.files.text.formats import text_table

            view = alias if is_main else f"{alias} {len(self._tables) + 1}"
            self._tables.append(text_table(self, name, view, files, format, is_main=is_main))
            return self._tables[-1].relation
        except CheckError as error:
            raise SourceError(f"'{name}' cannot be read: {error}") from None

    def _reachable(self, file: File) -> File:
        if file.name.startswith(("http://", "https://")) or (file.file_system and not self._is_remote):
            # A web server need not answer requests for a range, and a query would be taken for a glob.
            with file.open() as stream, open(path := self.scratch_path(), "wb") as copy:
                shutil.copyfileobj(stream, copy)
            return File(file.name, path)
        if file.file_system and not self.connection.filesystem_is_registered(file.address.partition(":")[0]):
            self.connection.register_filesystem(file.file_system)
        return file

    def reads(self, file_system: Any, path: str) -> bool:
        if file_system:
            return file_system.unstrip_protocol(path) in (file.address for file in self._files)
        return os.path.realpath(path) in (os.path.realpath(file.path) for file in self._files)

    # For the formats that are read as text

    def scratch_path(self) -> str:
        """A file that is removed when the run ends."""
        os.makedirs(self._scratch, mode=0o700, exist_ok=True)
        return os.path.join(self._scratch, f"copy{next(self._copies)}")

    def text_reader(
        self, function: str, file: File, columns: Sequence[str], settings: Mapping[str, object]
    ) -> str:
        arguments = [
            self.dialect.literal(file.pattern),
            *(f"{key} = {self.dialect.literal(each)}" for key, each in settings.items()),
        ]
        if columns:
            typed = ", ".join(f"{self.dialect.literal(name)}: 'VARCHAR'" for name in columns)
            arguments.append(f"columns = {{{typed}}}")
        return f"{function}({', '.join(arguments)})"

    def expect_scans(self, count: int) -> None:
        self._scans += count
        if count and self._scans > 1:
            for table in self._tables:
                table.hold()

    def read_again(self) -> NoReturn:
        raise ReadAgain(self.hindsight)

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        if definitions := [each for table in self._tables for each in table.definitions_for(sql)]:
            verb, query = ("DESCRIBE", sql[9:]) if sql.startswith("DESCRIBE ") else ("", sql)
            sql = (
                f"{verb} WITH {', '.join(definitions)} {f'FROM ({query})' if query[:4] == 'WITH' else query}"
            )
        with self.guarded():
            try:
                yield self.connection.execute(sql)
            except (duckdb.FatalException, duckdb.InternalException):
                _idle_database.cache_clear()
                raise
            except duckdb.Error as error:
                for table in self._tables:
                    table.raise_if_at_fault(str(error))
                raise


def _format_of(file: File) -> str:
    if format := _FORMATS_BY_SUFFIX.get(PurePath(file.name.lower().removesuffix(".gz")).suffix):
        return format
    with file.open() as stream:
        start = b"".join(stream.read(64).split())
    by_name = "xlsx" if file.name.lower().endswith(".xlsx") else "csv"
    return next((format for magic, format in _FORMATS_BY_START.items() if start.startswith(magic)), by_name)
