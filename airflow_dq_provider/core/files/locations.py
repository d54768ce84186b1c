"""Finding the files that a path, a folder or a glob names, on this machine or on an fsspec file system."""

from __future__ import annotations

import glob
import gzip
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, cast
from urllib.parse import unquote

from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.errors import (
    ConfigurationError,
    DataQualityError,
    SourceError,
    SourceNotFoundError,
)

_GZIP_MAGIC = b"\x1f\x8b"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    name: str
    """As messages and records give it."""
    path: str
    file_system: Any = None
    """None for a local file."""

    @property
    def address(self) -> str:
        """As DuckDB's errors give it."""
        return str(self.file_system.unstrip_protocol(self.path)) if self.file_system else self.path

    @property
    def pattern(self) -> str:
        """For DuckDB, which takes any path for a glob."""
        return glob.escape(self.address)

    @cached_property
    def partition(self) -> dict[str, str | None]:
        """What the ``key=value`` folders above the file say."""
        pairs = re.findall(r"(?:^|(?<=/))([^/=]+)=([^/=]*)/", self.name)
        return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}

    @property
    def is_gzipped(self) -> bool:
        with self.open() as stream:
            return isinstance(stream, gzip.GzipFile)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if they are gzipped."""
        opener = self.file_system.open if self.file_system else open
        with _reaching(self.name, self.path), opener(self.path, "rb") as stream:
            packed = stream.read(2) == _GZIP_MAGIC
            stream.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream


@dataclass(frozen=True)
class Location:
    name: str
    path: str
    file_system: Any = None

    @classmethod
    def of(cls, source: Any) -> Location:
        name = without_secrets(str(source))
        if hasattr(source, "fs"):
            file_system, path = source.fs, source.path
        elif "://" in name:
            file_system, path = _open_url(name, source)
        else:
            return cls(name, os.path.expanduser(source))
        return cls(name, path, None if "file" in file_system.protocol else file_system)

    @property
    def is_on_web(self) -> bool:
        return self.name.startswith(("http://", "https://"))

    def neighbours(self, name: str) -> list[Location]:
        """Where a second file may be: beside this one, or where its name says, by the same login."""
        scheme, is_url, rest = name.partition("://")
        if is_url and (self.is_on_web or not self.name.startswith(f"{scheme}://")):
            return [Location.of(name)]
        if is_url:
            return [Location(without_secrets(name), re.sub("^[^/]*@", "", rest), self.file_system)]
        folder = posixpath.dirname(self.path.rstrip("/"))
        while glob.has_magic(folder) and not (self.file_system is None and os.path.isdir(folder)):
            folder = posixpath.dirname(folder)
        paths = [posixpath.join(folder, name), *([] if self.file_system else [name])]
        return [Location(name, path, self.file_system) for path in paths]

    def files(self) -> list[File]:
        if self.is_on_web:
            return [File(self.name, self.path, self.file_system)]
        with _reaching(self.name, self.path):
            paths = self._remote_paths() if self.file_system else self._local_paths()
        address = self.file_system.unstrip_protocol if self.file_system else str
        return [File(address(path), path, self.file_system) for path in sorted(paths)]

    def _local_paths(self) -> list[str]:
        if os.path.isfile(self.path):
            return [self.path]
        pattern = os.path.join(glob.escape(self.path), "**") if os.path.isdir(self.path) else self.path
        return self._data_among(list(filter(os.path.isfile, glob.glob(pattern, recursive=True))))

    def _remote_paths(self) -> list[str]:
        # A sensor must see the file that has landed since it last looked.
        self.file_system.invalidate_cache()
        try:
            if self.file_system.info(self.path)["type"] == "file":
                return [self.path]
            found = self.file_system.find(self.path, detail=True)
        except FileNotFoundError:
            found = self.file_system.glob(self.path, detail=True)
        files = [path for path, about in found.items() if about["type"] == "file" and not path.endswith("/")]
        return self._data_among(files)

    def _data_among(self, paths: list[str]) -> list[str]:
        """Leave out what writers keep beside the data, such as ``_SUCCESS``, unless it was asked for."""
        asked = set(re.findall(r"(?:^|/)([_.~][^/*?\[]*)", self.path))

        def is_aside(part: str) -> bool:
            return part.startswith(("_", ".", "~$")) and "=" not in part and not part.startswith(tuple(asked))

        depth = re.split(r"[*?\[]", self.path)[0].count("/")
        return [path for path in paths if not any(map(is_aside, path.split("/")[depth:]))]


def _open_url(name: str, url: str) -> tuple[Any, str]:
    import fsspec

    try:
        file_system, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise ConfigurationError(f"'{name}' cannot be opened: {first_line(error)}") from None
    return file_system, path


def without_secrets(address: str) -> str:
    """A URL may hold a password, and the query of a web address a signature."""
    if address.startswith(("http://", "https://")):
        address = address.partition("?")[0]
    return re.sub(r"(?<=://)([^/:@]*):[^/]*@", r"\1@", address)


@contextmanager
def _reaching(name: str, path: str) -> Iterator[None]:
    try:
        yield
    except DataQualityError:
        raise
    except FileNotFoundError:
        raise SourceNotFoundError(f"No file matches '{name}'") from None
    except Exception as error:  # Each file system has errors of its own.
        secrets = [path.partition("?")[2], *re.findall("://[^/:@]*:([^/]*)@", path)]
        raise SourceError(f"'{name}' cannot be read: {scrub(first_line(error), secrets)}") from None
