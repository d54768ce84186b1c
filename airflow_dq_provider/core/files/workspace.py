"""A private DuckDB, which can reach remote files and has a folder for copies."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count
from tempfile import gettempdir
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.engines.duckdb import CONFIG
from airflow_dq_provider.core.engines.duckdb.session import DuckDBSession
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.sql.columns import Column, stored_column
from airflow_dq_provider.core.sql.value import Sql, joined, sql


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


class Workspace(DuckDBSession):
    survives_errors = True
    computed_names: Collection[str] = ()
    """Of the run's computed fields, in lower case. No column that we add may have one."""

    def __init__(self, zone: ZoneInfo, cancellation: Cancellation, *, is_remote: bool) -> None:
        self._scratch = _unused_folder()
        self._numbers = count(1)
        self._mounts: dict[str, Any] = {}
        self._is_remote = is_remote
        self.error_readers: list[Callable[[str], None]] = []
        """Each is shown DuckDB's errors in full, and raises if it knows the cause."""
        # A file system holds a login, and what is fetched from it is worth a cache, so it gets its own.
        self._database = _open_database(caches=True) if is_remote else _idle_database()
        super().__init__(self._database.cursor(), zone, cancellation)

    def start(self, cleanup: ExitStack) -> None:
        cleanup.callback(shutil.rmtree, self._scratch, ignore_errors=True)
        cleanup.callback((self._database if self._is_remote else self.connection).close)
        self.execute(f"SET SESSION TimeZone = {self.dialect.literal(self.zone.key)}")

    def recover(self) -> None:
        """With no transaction open, there is nothing to recover from."""

    @contextmanager
    def executing(self, sql: str) -> Iterator[Any]:
        with self.guarded(sql):
            try:
                yield self.connection.execute(sql)
            except (duckdb.FatalException, duckdb.InternalException):
                _idle_database.cache_clear()
                raise
            except duckdb.Error as error:
                for read in self.error_readers:
                    read(str(error))
                raise

    # Files

    def scratch_path(self) -> str:
        """A place for a file or a folder, which is removed when the run ends."""
        os.makedirs(self._scratch, mode=0o700, exist_ok=True)
        return os.path.join(self._scratch, f"copy{next(self._numbers)}")

    def local_copy(self, file: File) -> File:
        """The file's bytes, unpacked, under the same name."""
        with file.open() as stream, open(path := self.scratch_path(), "wb") as copy:
            while chunk := stream.read(1 << 20):
                self.cancellation.raise_if_requested()
                copy.write(chunk)
        return File(file.name, path, size=os.path.getsize(path))

    def reachable(self, file: File) -> File:
        """The file, or a copy of it, at an address that DuckDB can read."""
        if file.file_system is None:
            return file
        # A web server need not answer requests for a range.
        if file.is_on_web or not self._is_remote:
            return self.local_copy(file)
        if (protocol := file.address.partition("://")[0]) not in self._mounts:
            from airflow_dq_provider.core.files.mount import Mount

            self._mounts[protocol] = Mount(protocol)
            self.connection.register_filesystem(self._mounts[protocol])
        self._mounts[protocol].add(file)
        return file

    # SQL

    def temporary_name(self) -> Sql:
        """For a table or view of our own."""
        return Sql(f"_dq_table{next(self._numbers)}")

    def paths(self, files: Sequence[File]) -> Sql:
        return sql("[{}]", joined(self.dialect.literal(file.pattern) for file in files))

    def column(self, alias: Sql, name: str, type_name: str, output: str) -> Column:
        """A column that the SELECT behind the alias gives under the name ``output``."""
        value = stored_column(alias, self.dialect.quote(output), output)
        return self.dialect.column(self.dialect.typed(name, type_name), value)

    def look_up(self, key: Sql, values: Mapping[str, str | None]) -> Sql:
        """The text that belongs to a row's file. DuckDB looks it up once for each batch of rows."""
        literal = self.dialect.literal
        if len(distinct := set(values.values())) == 1:
            return sql("CAST({} AS VARCHAR)", literal(distinct.pop()))
        keys, texts = joined(map(literal, values)), joined(map(literal, values.values()))
        return sql("[{}][LIST_POSITION([{}], {})]", texts, keys, key)


class MeetingPlace(Workspace):
    """Where the rows of two databases are compared. What outgrows its memory goes to the scratch folder."""

    def __init__(self, zone: ZoneInfo, cancellation: Cancellation) -> None:
        super().__init__(zone, cancellation, is_remote=True)  # Its settings need a database of its own.

    def start(self, cleanup: ExitStack) -> None:
        super().start(cleanup)
        # Each thread needs a share of the memory.
        self.execute(
            f"SET temp_directory = {self.dialect.literal(self.scratch_path())}; SET memory_limit = '512MB';"
            f" SET threads = {min(os.cpu_count() or 1, 4)}; SET preserve_insertion_order = false"
        )
