"""The file formats of an export. Each has the check, the message, the row and, for files, its location."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from airflow_dq_provider.core.basics.formulas import FORMULA_START
from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN
from airflow_dq_provider.core.running.export.batches import Batch, Layout
from airflow_dq_provider.core.running.export.json_lines import json_lines
from airflow_dq_provider.core.table.values.base import as_message_text


def write_parquet(path: Path, layout: Layout, batches: Iterable[Batch]) -> None:
    schema = _schema(layout)
    with pa.parquet.ParquetWriter(
        path, schema, use_dictionary=["check"], write_statistics=["check"]
    ) as writer:
        _write_behind(lambda batch: writer.write_table(_table(batch, schema)), batches)


def write_csv(path: Path, layout: Layout, batches: Iterable[Batch]) -> None:
    schema = _schema(layout)
    with pa.csv.CSVWriter(path, schema.empty_table().flatten().schema) as writer:
        _write_behind(lambda batch: writer.write_table(_for_spreadsheets(_table(batch, schema))), batches)


def write_json_lines(path: Path, layout: Layout, batches: Iterable[Batch]) -> None:
    with path.open("wb") as file:
        _write_behind(lambda batch: file.write(json_lines(batch)), batches)


WRITERS: dict[str, Callable[[Path, Layout, Iterable[Batch]], None]] = {
    ".parquet": write_parquet,
    ".csv": write_csv,
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
}


def _write_behind(write: Callable[[Batch], object], batches: Iterable[Batch]) -> None:
    """Arrow lets go of the interpreter's lock, so one batch is written while the next is read and worded."""
    with ThreadPoolExecutor(1) as writer:
        writing: Future[object] = writer.submit(lambda: None)
        for batch in batches:
            writing.result()
            writing = writer.submit(write, batch)
        writing.result()


def _schema(layout: Layout) -> Any:
    """The row's fields are text, as messages print them, except for integers."""
    columns = {"check": pa.string(), "message": pa.large_string()}
    fields = {
        name: pa.int64() if whole else pa.large_string() for name, whole in layout.holds_integers.items()
    }
    if fields:
        columns["row"] = pa.struct(fields)
    if layout.has_changes:
        columns["change"] = pa.string()
    if layout.compared:
        columns["reference"] = pa.struct({name: fields[name] for name in layout.compared})
    if layout.located:
        columns["location"] = pa.struct({"file": pa.string(), "row": pa.int64()})
    return pa.schema(columns)


def _table(batch: Batch, schema: Any) -> Any:
    size = len(batch.messages)
    columns = {"check": pa.repeat(batch.check, size), "message": batch.messages}
    if "change" in schema.names:
        columns["change"] = batch.changes or pa.nulls(size, pa.string())
    for name, cells in (
        ("row", batch.columns),
        ("reference", batch.references or {}),
        ("location", batch.locations),
    ):
        if name in schema.names:
            fields = list(schema.field(name).type)
            arrays = [_array(cells.get(field.name) or [None] * size, field.type) for field in fields]
            columns[name] = pa.StructArray.from_arrays(arrays, fields=fields)
    return pa.table(columns, schema=schema)


def _array(values: list[Any], kind: Any) -> Any:
    if kind != pa.int64() and not set(map(type, values)) <= {str, type(None)}:
        values = [None if value is None else as_message_text(value) for value in values]
    return pa.array(values, kind)


def _for_spreadsheets(table: Any) -> Any:
    flat = table.flatten()
    return pa.table(list(map(_defused, flat.columns)), schema=flat.schema)


def _defused(column: Any) -> Any:
    """An apostrophe makes text of a cell that a spreadsheet would run as a formula."""
    if (
        column.type == pa.int64()
        or not pc.any(risky := pc.match_substring_regex(column, f"^{FORMULA_START}")).as_py()
    ):
        return column
    formula = pc.and_not(risky, pc.match_substring_regex(column, f"^{NUMBER_PATTERN}$"))
    return pc.if_else(formula, pc.utf8_replace_slice(column, 0, 0, "'"), column)
