"""Which runs share a past."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from inspect import getattr_static
from os import PathLike
from pathlib import Path
from typing import Any

# A day, perhaps with a time, as a path, a table's name or a filter may spell it.
_DAY = re.compile(
    r"(?<!\d)(?:19|20)\d\d(?:[-/_]|/month=)?(?:0[1-9]|1[0-2])(?:[-/_]|/day=)?(?:0[1-9]|[12]\d|3[01])"
    r"(?:[T _]\d\d:?\d\d(?::?\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?|/hour=\d\d)?(?!\d)"
)


def series_of(place: str, choices: Mapping[str, object]) -> str:
    """The key of a series: where it runs, and a digest of the arguments that choose its rows.

    Dates are left out of both, so that today's file follows yesterday's.
    """
    given = {name: value for name, value in choices.items() if value is not None}
    if not given:
        return undated(place)
    return f"{undated(place)}#{short_digest(undated(json.dumps(given, sort_keys=True, default=str)))}"


def task_series(dag_id: str, task_id: str, instance: str | None = None) -> str:
    """The key of a task's series. ``instance`` tells an instance of a mapped task from the others."""
    task = f"{dag_id}/{task_id}"
    return task if instance is None else f"{task}#{short_digest(instance)}"


def short_digest(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


def undated(text: str) -> str:
    return _DAY.sub("<date>", text)


def columns_of(source: Any) -> list[str] | None:
    """A data frame has no address, so it is known by its columns."""
    with suppress(Exception):  # What is wrong with the frame is told when it is opened.
        match type(source).__module__.partition(".")[0]:
            case "pandas":
                return sorted(map(str, source.columns))
            case "polars":
                return sorted(source.collect_schema())
            case "pyarrow":
                return sorted(source.schema.names)
    return None


def _has(source: object, name: str) -> bool:
    """A data frame would answer with its column of that name, and Spark's with one for any name."""
    return getattr_static(source, name, None) is not None


def address_of(source: Any) -> str | None:
    """Where a source is, without credentials. A data frame or a bare connection is nowhere."""
    source = source.url if _has(source, "url") else source
    if not (isinstance(source, str | PathLike) or _has(source, "drivername") or _has(source, "fs")):
        return None
    scheme, is_url, rest = str(source).partition("://")
    if not is_url:
        # Text such as `host=db password=...` is no path, though the caller may have meant it as a source.
        return None if re.search(r"[\s;]\w+=|^\w+=[^/]*$", scheme) else str(Path(scheme).absolute())
    login, _, place = rest.rpartition("@")
    if re.search("[?;]", login):  # The '@' may as well be in a password among the options.
        return None
    return f"{scheme.partition('+')[0]}://{re.split('[?;]', place)[0]}"
