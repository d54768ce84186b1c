"""Packed files, which fsspec unpacks."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.workspace import Workspace

SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip")
# By content, since a download may have been unpacked on its way and kept its name, or the reverse.
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
}


def unpacked(workspace: Workspace, file: File, *, needs_seeking: bool) -> File:
    """The file in a form that DuckDB reads: plain or, if it is read from start to end, gzipped."""
    with file.open() as stream:
        start = stream.read(16)
    # A workbook is a zip archive too.
    if start.startswith(b"PK") and file.name.lower().endswith(".zip"):
        return _only_member(workspace, file)
    compression = next((name for name, signature in _SIGNATURES.items() if re.match(signature, start)), None)
    packed = replace(file, compression=compression)
    is_readable = compression is None or (compression == "gzip" and not needs_seeking)
    return packed if is_readable else workspace.local_copy(packed)


def _only_member(workspace: Workspace, file: File) -> File:
    """fsspec alone would take an archive's first member for all of it."""
    from fsspec.implementations.zip import ZipFileSystem

    with file.open() as stream:
        archive = ZipFileSystem(stream, skip_instance_cache=True)
        members = [path for path in archive.find("") if not _is_aside(path)]
        if len(members) != 1:
            held = listed(members) or "nothing"
            raise SourceError(f"'{file.name}' must hold one file to be read as a table, and holds {held}")
        return workspace.local_copy(File(file.name, members[0], archive))


def _is_aside(member: str) -> bool:
    return any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(member).parts)
