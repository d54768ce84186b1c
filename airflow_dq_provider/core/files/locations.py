"""Paths on this machine or on an fsspec file system, and the files at them."""

from __future__ import annotations

import glob
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from typing import IO, Any, NamedTuple

from airflow_dq_provider.core.basics.reasons import first_line, scrub
from airflow_dq_provider.core.errors import (
    ConfigurationError,
    DataQualityError,
    SourceError,
    SourceNotFoundError,
)

CATALOG_SCHEME = "iceberg://"
_WEB = ("http://", "https://")
_CONNECTION_STRING = re.compile(
    r"""(?isx) \s* (
        [a-z][\w ]* = [^/]*? [\s;&,] [a-z][\w ]* = .*                  # host=db user=x, Server=db;Uid=x
      | (.*[\s;&?,{"'])? \w*(password|passwd|pwd|secret) ["']? \s* [=:] .*
      | [^/\s]+ : .* @ .*                                             # user:secret@db
      | \w+ / [^/]+ @ /* [\w.-]+ : \d+ .*                             # user/secret@db:1521
    )"""
)


@dataclass(frozen=True)
class File:
    name: str
    """As messages and records give it."""
    path: str
    file_system: Any = field(default=None, compare=False, repr=False)
    """None for a local file."""
    size: int = field(default=0, compare=False)
    """In bytes, as stored."""
    compression: str | None = field(default=None, compare=False)
    """As fsspec names it. A reader only meets ``gzip``, which DuckDB unpacks as it reads."""

    @property
    def is_on_web(self) -> bool:
        return self.name.startswith(_WEB)

    @property
    def address(self) -> str:
        """As DuckDB's errors give it."""
        return str(self.file_system.unstrip_protocol(self.path)) if self.file_system else self.path

    @property
    def pattern(self) -> str:
        """For DuckDB, which takes any path for a glob."""
        return glob.escape(self.address)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked."""
        opener = self.file_system.open if self.file_system else open
        with reaching(self.name, self.path), opener(self.path, "rb") as opened:
            # A file system's own streams lack some of the methods of a file.
            stream = BufferedReader(opened) if self.file_system else opened
            if self.compression:
                from fsspec.compression import compr

                yield compr[self.compression](stream, mode="rb")
            else:
                yield stream


class Entry(NamedTuple):
    """One name in a folder."""

    name: str
    size: int | None
    """None for a folder."""


@dataclass(frozen=True)
class Location:
    """A file, a folder or a glob, which need not exist."""

    name: str
    path: str
    file_system: Any = field(default=None, repr=False)

    @classmethod
    def of(cls, source: Any) -> Location:
        name = without_secrets(str(source))
        if name.startswith(CATALOG_SCHEME):
            return cls(name, name)
        if hasattr(source, "fs"):
            file_system, path = source.fs, source.path
        elif "://" in name:
            file_system, path = _open_url(name, source)
        else:
            return cls(name, os.path.expanduser(source))
        return cls(name, path, None if "file" in file_system.protocol else file_system)

    @property
    def is_on_web(self) -> bool:
        return self.name.startswith(_WEB)

    @property
    def is_in_catalog(self) -> bool:
        return self.name.startswith(CATALOG_SCHEME)

    @property
    def absolute(self) -> str:
        """One spelling for all the ways of naming the place."""
        if self.file_system:
            return str(self.file_system.unstrip_protocol(self.path)).rstrip("/")
        return os.path.realpath(self.path)

    def at(self, path: str) -> Location:
        """Another place on the same file system."""
        name = self.file_system.unstrip_protocol(path) if self.file_system else path
        return Location(name, path, self.file_system)

    def __truediv__(self, name: str) -> Location:
        return self.at(posixpath.join(self.path, name))

    def parents(self) -> list[Location]:
        """The folders that it lies in, from the nearest up."""
        parts = (self.path.rstrip("/") if self.file_system else self.absolute).split("/")
        return [self.at(path) for end in range(len(parts) - 1, 0, -1) if (path := "/".join(parts[:end]))]

    def parts_below(self, folder: Location) -> list[str] | None:
        """The names that lead from the folder to here, or None if this lies outside it."""
        here, above = f"{self.absolute}/", f"{folder.absolute.rstrip('/')}/"
        return here.removeprefix(above).split("/")[:-1] if here.startswith(above) else None

    def neighbours(self, name: str) -> list[Location]:
        """Where a second file may be: beside this one, or where its name says, by the same login."""
        if "://" in name:
            return [self.resolve(name)]
        if self.is_in_catalog:
            table = [] if "/" in name else [f"{self.name.rpartition('/')[0]}/{name}"]
            return [Location.of(each) for each in [*table, name]]
        folder = posixpath.dirname(self.path.rstrip("/"))
        while glob.has_magic(folder) and not (self.file_system is None and os.path.isdir(folder)):
            folder = posixpath.dirname(folder)
        paths = [posixpath.join(folder, name), *([] if self.file_system else [name])]
        return [Location(name, path, self.file_system) for path in paths]

    def resolve(self, url: str) -> Location:
        """A place that is named in full. On the same kind of file system, it gets the same login."""
        scheme, _, rest = url.partition("://")
        protocols = self.file_system.protocol if self.file_system and not self.is_on_web else ()
        if scheme in ([protocols] if isinstance(protocols, str) else protocols):
            return Location(without_secrets(url), re.sub("^[^/]*@", "", rest), self.file_system)
        return Location.of(re.sub("^file:/(?!/)", "file:///", url))  # Hadoop writes one slash.

    def file(self, size: int = 0) -> File:
        return File(self.name, self.path, self.file_system, size)

    def entry(self) -> Entry | None:
        """What is at exactly this path, if anything."""
        name = posixpath.basename(self.path.rstrip("/"))
        if self.is_on_web:  # A signed address may allow GET and nothing else.
            return Entry(name, 0)
        with reaching(self.name, self.path):
            if self.file_system:
                # A sensor must see the file that has landed since it last looked.
                self.file_system.invalidate_cache()
                try:
                    return _entry(name, self.file_system.info(self.path))
                except FileNotFoundError:
                    return None
            if os.path.isfile(self.path):
                return Entry(name, os.path.getsize(self.path))
            return Entry(name, None) if os.path.isdir(self.path) else None

    def entries(self, pattern: str = "*") -> list[Entry]:
        """What the folder holds. Object storage may leave out what does not match the pattern."""
        with reaching(self.name, self.path):
            try:
                return self._remote_entries(pattern) if self.file_system else self._local_entries()
            except (FileNotFoundError, NotADirectoryError):
                return []

    def _local_entries(self) -> list[Entry]:
        with os.scandir(self.path or ".") as found:
            return [
                Entry(each.name, None if is_folder else each.stat().st_size)
                for each in found
                if (is_folder := each.is_dir()) or each.is_file()
            ]

    def _remote_entries(self, pattern: str) -> list[Entry]:
        if pattern.startswith("*"):
            found = self.file_system.ls(self.path, detail=True)
        else:
            matches = self.file_system.glob(posixpath.join(glob.escape(self.path), pattern), detail=True)
            found = matches.values()
        # Some tools mark a folder with an empty object of the folder's own name.
        inside = [about for about in found if about["name"].strip("/") != self.path.strip("/")]
        return list({_entry(posixpath.basename(about["name"].rstrip("/")), about): None for about in inside})


def _entry(name: str, about: dict[str, Any]) -> Entry:
    is_file = about["type"] == "file" and not about["name"].endswith("/")
    return Entry(name, about["size"] if is_file else None)


def _open_url(name: str, url: str) -> tuple[Any, str]:
    import fsspec

    try:
        file_system, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise ConfigurationError(f"'{name}' cannot be opened: {first_line(error)}") from None
    return file_system, path


def without_secrets(address: str) -> str:
    """A URL may hold a password, and the query of a web address a signature."""
    if address.startswith(_WEB):
        address = address.partition("?")[0]
    return re.sub(r"(?<=://)([^/:@]*):[^/]*@", r"\1@", address)


def not_found(name: str) -> DataQualityError:
    """What was taken for a path may be a driver's connection string, which must not be repeated."""
    if "://" not in name.partition("=")[0] and _CONNECTION_STRING.fullmatch(name):
        return ConfigurationError(
            "No file matches the source, which looks like a connection string."
            " Give a database as a URL, such as postgresql://user@host/database"
        )
    return SourceNotFoundError(f"No file matches '{name}'")


@contextmanager
def reaching(name: str, path: str = "") -> Iterator[None]:
    """Talk to a file system inside. Each has errors of its own, and they become ours."""
    try:
        yield
    except DataQualityError:
        raise
    except FileNotFoundError:
        raise not_found(name) from None
    except Exception as error:
        secrets = [path.partition("?")[2], *re.findall("://[^/:@]*:([^/]*)@", path)]
        raise SourceError(f"'{name}' cannot be read: {scrub(first_line(error), secrets)}") from None
