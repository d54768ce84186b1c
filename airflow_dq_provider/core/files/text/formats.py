"""Opening the formats that are read as text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from airflow_dq_provider.core.files.faults import verify_same_columns
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.text.delimited import delimited_part
from airflow_dq_provider.core.files.text.json_records import json_part
from airflow_dq_provider.core.files.text.parts import Part, Text
from airflow_dq_provider.core.files.text.table import TextTable
from airflow_dq_provider.core.files.text.workbooks import sheet_as_csv

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files


def text_table(
    engine: Files, name: str, view: str, files: Sequence[File], format: str, *, is_main: bool
) -> TextTable:
    # What describes the main file's layout says nothing about that of a second file.
    options = engine.options if is_main else FileOptions(encoding=engine.options.encoding)
    parts = [_part(engine, file, format, options) for file in files]
    if format != "json":  # There, a key that is left out is NULL.
        verify_same_columns(
            {part.file.name: [*filter(None, part.names), *part.file.partition] for part in parts}
        )
    return TextTable(engine, name, view, parts, is_main=is_main)


def _part(engine: Files, file: File, format: str, options: FileOptions) -> Part:
    tidy = file.name in engine.hindsight.untidy
    if format == "xlsx":
        text = Text.of(sheet_as_csv(file, options.sheet, engine.scratch_path()), "utf-8", thorough=False)
        part = delimited_part(engine, text, options.model_copy(update={"delimiter": ","}), tidy=tidy)
        return replace(part, padded=False)
    text = Text.of(file, options.encoding, thorough=tidy or format == "json")
    return json_part(engine, text) if format == "json" else delimited_part(engine, text, options, tidy=tidy)
