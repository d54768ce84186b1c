"""Finding the files of a folder or a glob, a level at a time, so that partitions can be left unlisted."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, reduce
from itertools import takewhile
from operator import attrgetter
from urllib.parse import unquote

from airflow_dq_provider.core.files.locations import Entry, File, Location
from airflow_dq_provider.core.files.table_folders import refuse_table_among
from airflow_dq_provider.core.files.workers import map_requests

Partition = Mapping[str, str]
"""What the ``key=value`` folders above a file say."""
Patterns = frozenset[tuple[str, ...]]
"""What is left to match of a glob, name by name. After ``**`` there are several ways to go on."""

_ANY_DEPTH = "**"
_EVERYTHING: Patterns = frozenset([(_ANY_DEPTH,)])
_MATCHED: Patterns = frozenset([()])
_FOLDER_MARK = "_$folder$"  # Hadoop's, in object storage.


@dataclass(eq=False, slots=True)
class Folder:
    path: str
    partition: Partition
    patterns: Patterns
    files: Sequence[File] = ()
    folders: Sequence[Folder] | None = None
    """None until it is listed. It is listed once, so that all the statements of a run see the same files."""


class Listing:
    def __init__(self, location: Location, entry: Entry | None) -> None:
        """``entry`` is what is at the very path. Only a path with nothing at it is taken for a glob."""
        if entry and entry.size is not None:
            self.base = location if location.is_on_web else location.at(location.path)
            self.keys_above = _keys_directly_above(location.name)
            self._root = Folder(location.path, self.keys_above, frozenset(), [self.base.file(entry.size)], [])
            return
        path, pattern = (location.path, (_ANY_DEPTH,)) if entry else _split_glob(location.path)
        self.base = location.at(path)
        own_name = posixpath.basename(path.rstrip("/"))
        self.keys_above = _keys_directly_above(path.rstrip("/"))
        self._root = Folder(
            path, _with_key(self.keys_above, own_name), frozenset([pattern] if pattern else [])
        )

    def files(self, prune: Callable[[Sequence[Folder]], Sequence[Folder]]) -> dict[File, Partition]:
        """The files in order, but for those in the folders that ``prune`` drops from each level."""
        found: dict[File, Partition] = {}
        level: Sequence[Folder] = [self._root]
        while level := prune(level):
            map_requests(self.base, self._list, [folder for folder in level if folder.folders is None])
            found |= {file: folder.partition for folder in level for file in folder.files}
            level = [below for folder in level for below in folder.folders or ()]
        return dict(sorted(found.items(), key=lambda pair: pair[0].path))

    def from_last(self, folder: Folder | None = None) -> Iterator[tuple[File, Partition]]:
        """The files from the last one backwards. Only what the caller gets to is listed."""
        folder = folder or self._root
        if folder.folders is None:
            self._list(folder)
        for below in sorted(folder.folders or (), key=attrgetter("path"), reverse=True):
            yield from self.from_last(below)
        for file in sorted(folder.files, key=attrgetter("path"), reverse=True):
            yield file, folder.partition

    def covers(self, location: Location) -> bool:
        """Whether a file at that place is one of these, or would be once it was written."""
        parts = location.parts_below(self.base)
        if not parts:
            return parts is not None
        patterns = self._root.patterns
        for name in parts[:-1]:
            patterns = _after(patterns, name, is_folder=True)
        return () in _after(patterns, parts[-1], is_folder=False)

    def _list(self, folder: Folder) -> None:
        here = self.base.at(folder.path)
        entries = here.entries(self._hint(folder)) if folder.patterns else []
        refuse_table_among(here, entries)
        files, folders, inside = [], [], posixpath.join(folder.path, "")
        for name, size in entries:
            left = _after(folder.patterns, name, is_folder=size is None)
            if size is not None and () in left and not name.endswith(_FOLDER_MARK):
                files.append((here / name).file(size))
            elif size is None and any(left):
                folders.append(Folder(inside + name, _with_key(folder.partition, name), left))
        folder.files, folder.folders = files, folders

    def _hint(self, folder: Folder) -> str:
        """Further down, a folder is listed whole, since that shows whether it is a lake table."""
        first = next(iter(folder.patterns))
        return first[0] if folder is self._root else "*"


def _split_glob(path: str) -> tuple[str, tuple[str, ...]]:
    """The folder to start from, and the pattern below it. A path with no wildcard has no pattern."""
    pattern: list[str] = []
    while glob.has_magic(path):
        path, name = posixpath.split(path)
        pattern.insert(0, name)
    return path, tuple(filter(None, pattern))


def _keys_directly_above(path: str) -> Partition:
    folders = takewhile(lambda name: "=" in name, reversed(path.split("/")[:-1]))
    none: Partition = {}
    return reduce(_with_key, reversed(list(folders)), none)


def _with_key(partition: Partition, name: str) -> Partition:
    key, is_pair, value = name.partition("=")
    return {**partition, unquote(key): unquote(value)} if key and is_pair else partition


def _after(patterns: Patterns, name: str, *, is_folder: bool) -> Patterns:
    """What is left to match below that name. The empty pattern means that the name itself is a match."""
    is_aside = _is_aside(name, is_folder)
    if not is_aside and patterns == _EVERYTHING:
        return _EVERYTHING if is_folder else _MATCHED
    left = set()
    for first, *rest in _expanded(patterns):
        if is_aside and first[0] != name[0]:
            continue
        if first == _ANY_DEPTH:
            left.add((first, *rest) if is_folder or rest else ())
        elif fnmatchcase(name, first):
            left.add(tuple(rest))
    return frozenset(left)


@cache
def _expanded(patterns: Patterns) -> Patterns:
    """``**`` may stand for no folder at all."""
    shorter = frozenset(each[1:] for each in patterns if each[:1] == (_ANY_DEPTH,))
    return frozenset(filter(None, patterns)) | (_expanded(shorter) if shorter else shorter)


def _is_aside(name: str, is_folder: bool) -> bool:
    """Whether writers keep such a name beside the data, as ``_SUCCESS``. A pattern can still ask for it."""
    if is_folder and name.startswith("_") and "=" in name:
        return False
    return name.startswith(("_", ".", "~$"))
