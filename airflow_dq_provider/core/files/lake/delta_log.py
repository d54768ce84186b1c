"""The files of a Delta table's log that make up one version, and copying them from object storage."""

import os
import re
import shutil
from base64 import b85decode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any, NamedTuple
from uuid import UUID

from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError
from airflow_dq_provider.core.files.locations import Location
from airflow_dq_provider.core.files.table_folders import DELTA_LOG
from airflow_dq_provider.core.files.workers import map_requests

_COMMIT = re.compile(r"(\d{20})\.json")
_CHECKPOINT = re.compile(r"(\d{20})\.checkpoint(?:\.\d{10}\.(\d{10})|\.[0-9a-f-]{36})?\.(?:parquet|json)")
_SIDECARS = "_sidecars"
_Z85_TO_BASE85 = str.maketrans(
    f"{digits}{ascii_lowercase}{ascii_uppercase}.-:+=^!/*?&<>()[]{{}}@%$#",
    f"{digits}{ascii_uppercase}{ascii_lowercase}!#$%&()*+-;<=>?@^_`{{|}}~",
)


class Log(NamedTuple):
    version: int
    files: Sequence[str]
    """The last whole checkpoint, and the commits since."""


def read_log(table: Location, version: int | None) -> Log:
    names = [name for name, _ in (table / DELTA_LOG).entries()]
    commits = {int(found[1]): name for name in names if (found := _COMMIT.fullmatch(name))}
    checkpoints = _checkpoints(names)
    if not (versions := {*commits, *checkpoints}):
        raise SourceNotFoundError(f"There is no Delta table at '{table.name}'")
    last = max(versions) if version is None else version
    if last not in versions:
        raise SourceNotFoundError(
            f"'{table.name}' has no version {last}: its log goes from {min(versions)} to {max(versions)}"
        )
    first = max((each for each in checkpoints if each <= last), default=0)
    files = [*checkpoints.get(first, ()), *(name for each, name in commits.items() if first <= each <= last)]
    if _SIDECARS in names:
        files += [f"{_SIDECARS}/{name}" for name, size in (table / DELTA_LOG / _SIDECARS).entries() if size]
    return Log(last, files)


def _checkpoints(names: Sequence[str]) -> dict[int, list[str]]:
    """By version, the files of each one that has all its parts."""
    parts: dict[tuple[int, int], list[str]] = defaultdict(list)
    for found in filter(None, map(_CHECKPOINT.fullmatch, names)):
        parts[int(found[1]), int(found[2] or 1)].append(found[0])
    return {version: files for (version, count), files in parts.items() if len(files) >= count}


def copy_log(table: Location, log: Log, target: str) -> str:
    """Gives the folder of the copy."""
    target = os.path.realpath(target)
    _copy(table, [f"{DELTA_LOG}/{name}" for name in log.files], target)
    return target


def copy_deletion_vectors(table: Location, vectors: Sequence[Mapping[str, Any]], target: str) -> None:
    """A vector is kept in the log itself (``i``), beside the data (``u``), or at any address (``p``)."""
    if any(vector["storageType"] == "p" for vector in vectors):
        raise _outside(table)
    encoded = {vector["pathOrInlineDv"] for vector in vectors if vector["storageType"] == "u"}
    _copy(table, [_vector_path(each) for each in encoded], target)


def _vector_path(encoded: str) -> str:
    folder, id = encoded[:-20], UUID(bytes=b85decode(encoded[-20:].translate(_Z85_TO_BASE85)))
    return os.path.join(folder, f"deletion_vector_{id}.bin")


def _outside(table: Location) -> ConfigurationError:
    return ConfigurationError(
        f"The Delta table '{table.name}' cannot be read: it has deletion vectors outside its own folder"
    )


def _copy(table: Location, paths: Sequence[str], target: str) -> None:
    def copy(path: str) -> None:
        local = os.path.normpath(os.path.join(target, path))
        if not local.startswith(f"{target}{os.sep}"):
            raise _outside(table)
        os.makedirs(os.path.dirname(local), exist_ok=True)
        with (table / path).file().open() as stream, open(local, "wb") as out:
            shutil.copyfileobj(stream, out)

    map_requests(table, copy, paths)
