"""JSON Lines, and JSON that is an array of objects."""

import json
import re
from functools import partial
from typing import NoReturn

from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.files.faults import malformed
from airflow_dq_provider.core.files.text.decoding import Text
from airflow_dq_provider.core.files.text.parts import Part, column_names, inputs, table_function
from airflow_dq_provider.core.files.types.base import Cell
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.value import Sql, sql

_TRAILING_COMMA = re.compile(r",\s*([]}]|\Z)")
_NOT_A_RECORD = "a record is not an object with distinct keys"


def json_part(workspace: Workspace, text: Text) -> Part | None:
    """None for a file with no keys."""
    file = text.for_duckdb(workspace.scratch_path())
    layout = _layout(text)
    if layout == "array":
        _verify_end(text)
    raise_if_at_fault = partial(_raise_fault, text, file.address)
    # A key that only the last record has is a column too, so no sample will do.
    statement = sql(
        "SELECT JSON_KEYS(json) AS keys, BOOL_AND(json ^@ '{{') FROM {} GROUP BY keys"
        " ORDER BY LEN(keys) DESC, keys",
        table_function("read_json_objects", file, {}, format=layout),
    )
    workspace.error_readers.append(raise_if_at_fault)
    shapes = workspace.fetch(statement)
    if not all(are_objects and len(set(keys)) == len(keys) for keys, are_objects in shapes):
        _raise_at_first_bad_line(text, _NOT_A_RECORD)
    if not (keys := list(dict.fromkeys(key for keys, _ in shapes for key in keys))):
        return None
    if "" in keys or len(set(map(str.lower, keys))) < len(keys):
        raise SourceError(f"'{file.name}' has a key that is empty, or two that differ only in case")
    reader = table_function("read_json", file, dict.fromkeys(keys, "JSON"), format=layout, records="true")
    cells = dict(zip(column_names(keys), map(_cell, inputs(len(keys))), strict=True))
    return Part(text.file, reader, reader, len(keys), cells, raise_if_at_fault)


def _cell(value: Sql) -> Cell:
    is_native = sql("""({} NOT LIKE '"%')""", value)
    return Cell(sql("CASE WHEN {0} THEN {1}::VARCHAR ELSE {1} ->> '$' END", is_native, value), is_native)


def _layout(text: Text) -> str:
    first_line = "".join(text.first_lines()).lstrip().partition("\n")[0].rstrip()
    if first_line.startswith("["):
        return "array"
    is_one_record = first_line.endswith(("}", "},")) and not re.search(r"\r|}\s*{", first_line)
    return "newline_delimited" if is_one_record else "unstructured"


def _verify_end(text: Text) -> None:
    """DuckDB takes an array that breaks off after a comma for a whole one."""
    end = ""
    with text.open() as stream:
        while block := stream.read(1 << 20):
            end = block.rstrip()[-1:] or end
    if end != "]":
        raise malformed(text.file.name, None, "the array is never closed")


def _raise_fault(text: Text, address: str, error: str) -> None:
    """DuckDB counts records, not lines, and quotes the one at fault."""
    headline = error.partition("\n")[0]
    if "maximum_object_size" in headline:
        raise malformed(text.file.name, None, "a record is longer than 16 MB") from None
    if "JSON" in headline and f'"{address}"' in headline:
        syntax = re.search(r"Malformed JSON .*? in (?:line|record/value) \d+: ([a-z0-9 ,'UTF-]+)", headline)
        _raise_at_first_bad_line(text, syntax[1] if syntax else "it is not JSON")


def _raise_at_first_bad_line(text: Text, cause: str) -> NoReturn:
    by_line, place = _layout(text) == "newline_delimited", None
    with text.open() as lines:
        for number, piece in enumerate(lines if by_line else [lines.read()], 1):
            try:
                record = json.loads(piece.removeprefix("\ufeff")) if piece.strip() else {}
            except json.JSONDecodeError as error:
                place = f"line {number if by_line else error.lineno}"
                if _TRAILING_COMMA.match(
                    error.doc, len(error.doc[: error.pos + 1].rstrip("]}").rstrip()) - 1
                ):
                    cause = "it has a trailing comma"
                break
            if by_line and not isinstance(record, dict):
                place = f"line {number}"
                break
    raise malformed(text.file.name, place, cause) from None
