"""JSON Lines, and JSON that is an array of objects."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

from airflow_dq_provider.core.errors import CheckError, SourceError
from airflow_dq_provider.core.files.faults import malformed
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.text.parts import SAMPLE_ROWS, Part, Text, column_names

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files

_NOT_A_RECORD = "a record is not an object with distinct keys"


def json_part(engine: Files, text: Text) -> Part:
    file = text.file if text.is_utf8 else text.plain_copy(engine.scratch_path())
    layout = _layout(text.head)
    if layout == "array" and _last_character(file) != b"]":
        # DuckDB takes an array that breaks off after a comma for a whole one.
        raise malformed(file.name, None, "the array is never closed")
    settings = {
        "format": layout,
        "hive_partitioning": False,
        "compression": "gzip" if file.is_gzipped else "none",
    }
    try:
        # A key that only the last record has is a column too, so no sample will do.
        objects = engine.text_reader("read_json_objects", file, [], settings)
        shapes = engine.fetch(
            f"SELECT JSON_KEYS(json) AS keys, BOOL_AND(json ^@ '{{') FROM {objects} GROUP BY keys"
            " ORDER BY LEN(keys) DESC, keys"
        )
        if not all(are_objects for _, are_objects in shapes):
            raise json_fault(file, _NOT_A_RECORD)
        keys = list(dict.fromkeys(key for keys, _ in shapes for key in keys))
        if not keys:
            raise SourceError(f"'{file.name}' is empty")
        if "" in keys or len(set(map(str.lower, keys))) < len(keys):
            raise SourceError(f"'{file.name}' has a key that is empty, or two that differ only in case")
        reader = engine.text_reader("read_json", file, keys, settings | {"records": "true"})
        sample = engine.fetch(f"SELECT * FROM {reader} LIMIT {SAMPLE_ROWS}")
    except CheckError as error:
        raise json_fault(file, str(error)) from None
    return Part(text.file, file.address, reader, column_names(keys), sample, len(sample) < SAMPLE_ROWS)


def _layout(head: str) -> str:
    first_line = head.lstrip().partition("\n")[0].rstrip()
    if first_line.startswith("["):
        return "array"
    return "newline_delimited" if first_line.endswith("}") and "\r" not in first_line else "unstructured"


def _last_character(file: File) -> bytes:
    last = b""
    with file.open() as stream:
        while chunk := stream.read(1 << 20):
            last = chunk.rstrip()[-1:] or last
    return last


def json_fault(file: File, error: str) -> SourceError:
    """DuckDB counts records, not lines, and quotes the one at fault."""
    syntax = re.search(r"Malformed JSON in file .*? in (?:line|record/value) \d+: ([a-z0-9 ,'UTF-]+)", error)
    if "maximum_object_size" in error:
        return malformed(file.name, None, "a record is longer than 16 MB")
    if not (syntax or "JSON" in error or error == _NOT_A_RECORD):
        return SourceError(f"'{file.name}' cannot be read: {error.splitlines()[0]}")
    line = _first_bad_line(Text.of(file, None, thorough=False))
    return malformed(file.name, f"line {line}" if line else None, syntax[1] if syntax else _NOT_A_RECORD)


def _first_bad_line(text: Text) -> int | None:
    with text.open() as lines:
        by_line = _layout(text.head) == "newline_delimited"
        for number, piece in enumerate(lines if by_line else [lines.read()], 1):
            try:
                record = json.loads(piece.removeprefix("\ufeff")) if piece.strip() else {}
            except json.JSONDecodeError as error:
                return number if by_line else error.lineno
            if by_line and not isinstance(record, dict):
                return number
    return None
