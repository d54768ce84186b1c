"""Whether SQL leads DuckDB to a file. DuckDB does not tell, so every text in it is taken for a path."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import glob
from itertools import accumulate, product

from airflow_dq_provider.core.engines.driver import Row

_MOST_PIECES = 8


def names_file(
    address: str, texts: Sequence[str], definitions: Sequence[Row], folders: Sequence[str]
) -> bool:
    """Also where there is no such file yet, but a glob would find it.

    :param definitions: the name and the SQL of each view, macro and variable.
    :param folders: where relative paths are looked for, beside the working directory.
    """
    patterns = {each for text in _with_definitions(texts, definitions) for each in _possible_paths(text)}
    if "://" in address:
        return any(_matches(pattern, address) for pattern in patterns)
    target = os.path.realpath(address)
    for folder, pattern in product({"", *folders}, patterns):
        path = os.path.join(folder, os.path.expanduser(pattern.removeprefix("file://")))
        # What a glob finds may be a link to the file.
        found = glob(path) if "*" in path and path.endswith(os.path.splitext(target)[1]) else []
        with suppress(ValueError):  # A text with a NUL in it is no path.
            if _matches(os.path.realpath(path), target) or target in map(os.path.realpath, found):
                return True
    return False


def _with_definitions(texts: Sequence[str], definitions: Sequence[Row]) -> list[str]:
    reached = list(texts)
    for text in reached:
        words = {word.lower() for word, _ in _tokens(text)}
        reached += [sql for name, sql in definitions if name.lower() in words and sql and sql not in reached]
    return reached


def _possible_paths(text: str) -> Iterator[str]:
    """Each quoted text, and what it makes with those after it, since a path may be put together."""
    tokens = _tokens(text)
    strings = [word for word, kind in tokens if kind.endswith("STRING") or kind == "IDENTIFIER"]
    is_joined = any(kind == "DPIPE" or word.lower() == "concat" for word, kind in tokens)
    for start in range(len(strings)):
        pieces = strings[start : start + (_MOST_PIECES if is_joined else 1)]
        yield from accumulate(pieces)
    # A table's name is split at its dots, and DuckDB puts it together again.
    yield ".".join(strings)


def _tokens(text: str) -> list[tuple[str, str]]:
    from sqlglot import tokenize

    return [(token.text, token.token_type.name) for token in tokenize(text, read="duckdb")]


def _matches(pattern: str, path: str) -> bool:
    """A glob's ``*`` stops at a slash, and ``**`` does not."""

    def fits(wanted: Sequence[str], parts: Sequence[str]) -> bool:
        if not wanted or not parts:
            return not wanted and not parts
        if wanted[0] == "**":
            return any(fits(wanted[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
        return (wanted[0] == parts[0] or fnmatchcase(parts[0], wanted[0])) and fits(wanted[1:], parts[1:])

    return fits(pattern.split("/"), path.split("/"))
