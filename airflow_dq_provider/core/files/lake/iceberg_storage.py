"""Finding an Iceberg table's metadata, in a catalog or at a path, and reaching the files that it names."""

import posixpath
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO
from typing import Any

from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError, NotInstalledError
from pyiceberg.io import FileIO, InputFile
from pyiceberg.table.metadata import TableMetadataUtil

from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.errors import ConfigurationError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.files.locations import CATALOG_SCHEME, File, Location, without_secrets
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.table_folders import ICEBERG_METADATA, ICEBERG_METADATA_FILE

_IN_A_CATALOG = f"{CATALOG_SCHEME}catalog/namespace.table"


class StoredTable:
    def __init__(self, name: str, metadata: Any, resolve: Callable[[str], Location]) -> None:
        """``resolve`` gives the place of an address in the metadata."""
        self.name, self.metadata, self._resolve = name, metadata, resolve
        self.folder = resolve(metadata.location)
        self.io = _Manifests(self.file)

    def file(self, address: str, size: int = 0) -> File:
        return self._resolve(address).file(size)


def find_table(location: Location, options: FileOptions) -> StoredTable:
    if location.is_in_catalog:
        return _from_catalog(location, dict(options.catalog or {}))
    entry = location.entry()
    file = location if entry and entry.size is not None else _newest_metadata(location)
    metadata = _read_metadata(file)
    written_at = metadata.location.rstrip("/")
    beside = posixpath.dirname(file.path if file.file_system else file.absolute)
    # Addresses are absolute. Those of a table that was copied whole must lead to the copy.
    is_whole = posixpath.basename(beside) == ICEBERG_METADATA and all(
        snapshot.manifest_list.startswith(f"{written_at}/{ICEBERG_METADATA}/")
        for snapshot in metadata.snapshots
    )

    def resolve(address: str) -> Location:
        if is_whole and f"{address}/".startswith(f"{written_at}/"):
            return file.at(posixpath.dirname(beside) + address.removeprefix(written_at))
        return file.resolve(address)

    return StoredTable(posixpath.basename(written_at), metadata, resolve)


def _newest_metadata(table: Location) -> Location:
    folder = table / ICEBERG_METADATA
    by_version: dict[int, list[Location]] = defaultdict(list)
    for name, _ in folder.entries():
        if found := ICEBERG_METADATA_FILE.fullmatch(name):
            by_version[int(found[1])].append(folder / name)
    if not by_version:
        raise SourceNotFoundError(f"There is no Iceberg table at '{table.name}'")
    newest = by_version[max(by_version)]
    # A commit that lost a race leaves a second file of its number. So does a table that was made anew.
    rivals = next((files for _, files in sorted(by_version.items(), reverse=True) if len(files) > 1), [])
    if len(newest) > 1 or len({_read_metadata(each).table_uuid for each in rivals}) > 1:
        raise ConfigurationError(
            f"The folder of the Iceberg table '{table.name}' does not tell which metadata is current."
            f" Give the path of the metadata file, or name the table as {_IN_A_CATALOG}"
        )
    return newest[0]


def _read_metadata(location: Location) -> Any:
    is_gzipped = location.path.endswith((".gz.metadata.json", ".gz"))
    with replace(location.file(), compression="gzip" if is_gzipped else None).open() as stream:
        return TableMetadataUtil.parse_raw(stream.read().decode())


def _from_catalog(location: Location, properties: dict[str, str]) -> StoredTable:
    catalog, _, name = location.name.removeprefix(CATALOG_SCHEME).partition("/")
    if not catalog or "." not in name:
        raise ConfigurationError(f"Name a table in a catalog as {_IN_A_CATALOG}")
    try:
        # Left to itself, a SQL catalog creates its own tables where they are missing.
        with load_catalog(catalog, **{"init_catalog_tables": "false", **properties}) as opened:
            table = opened.load_table(name)
    except (NoSuchTableError, NoSuchNamespaceError):
        raise SourceNotFoundError(f"There is no table '{name}' in the catalog '{catalog}'") from None
    except Exception as error:  # Each kind of catalog has errors of its own.
        reason = scrub(without_secrets(first_line(error)), _secrets(properties))
        is_setup = isinstance(error, ValueError | ImportError | NotInstalledError)
        kind = ConfigurationError if is_setup else SourceError
        raise kind(f"The catalog '{catalog}' cannot be read: {reason}") from None
    storage = _CatalogStorage(table.io)

    def resolve(address: str) -> Location:
        is_local = "://" not in address or address.startswith("file:")
        return location.resolve(address) if is_local else Location(address, address, storage)

    return StoredTable(table.name()[-1], table.metadata, resolve)


def _secrets(properties: dict[str, str]) -> list[str]:
    words = ("secret", "token", "credential", "password", "key", "header")
    return [value for key, value in properties.items() if any(word in key.lower() for word in words)]


class _CatalogStorage:
    """As much of a file system as a ``File`` needs, with the login that the catalog has for the table."""

    def __init__(self, io: FileIO) -> None:
        self._io = io

    def unstrip_protocol(self, path: str) -> str:
        return path

    def open(self, path: str, mode: str) -> Any:
        return self._io.new_input(path).open()


class _Manifests(FileIO):
    """How pyiceberg reads manifests: each once in a run, though every statement is planned on its own."""

    def __init__(self, file: Callable[[str], File]) -> None:
        super().__init__()
        self._file = file
        self._contents: dict[str, bytes] = {}

    def new_input(self, location: str) -> InputFile:
        if location not in self._contents:
            with self._file(location).open() as stream:
                self._contents[location] = stream.read()
        return _Manifest(location, self._contents[location])

    def new_output(self, location: str) -> Any:
        raise PermissionError("Checking never writes to a table")

    def delete(self, location: Any) -> None:
        raise PermissionError("Checking never writes to a table")


class _Manifest(InputFile):
    def __init__(self, location: str, content: bytes) -> None:
        super().__init__(location)
        self._content = content

    def __len__(self) -> int:
        return len(self._content)

    def exists(self) -> bool:
        return True

    def open(self, seekable: bool = True) -> Any:
        return BytesIO(self._content)
