"""Opening the formats that are read as text."""

from collections.abc import Sequence

from airflow_dq_provider.core.errors import SourceError, UntidyTextError
from airflow_dq_provider.core.files.faults import verify_same_columns
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.reader import Reader, TableName
from airflow_dq_provider.core.files.text.decoding import Text
from airflow_dq_provider.core.files.text.delimited import delimited_part
from airflow_dq_provider.core.files.text.json_records import json_part
from airflow_dq_provider.core.files.text.parts import Part
from airflow_dq_provider.core.files.text.reader import TextReader
from airflow_dq_provider.core.files.text.workbooks import sheet_part
from airflow_dq_provider.core.files.workspace import Workspace


def open_csv(workspace: Workspace, table: TableName, files: Sequence[File], options: FileOptions) -> Reader:
    texts = [Text.of(file, options.encoding, by_its_start=table.may_be_provisional) for file in files]
    layout = _layout(table, options)

    def reader(*, tidy: bool) -> Reader:
        parts = [delimited_part(text, layout, workspace.scratch_path(), tidy=tidy) for text in texts]
        return TextReader(workspace, table, _alike(parts), options)

    try:
        return reader(tidy=False)
    except UntidyTextError:
        return reader(tidy=True)


def open_xlsx(workspace: Workspace, table: TableName, files: Sequence[File], options: FileOptions) -> Reader:
    parts = [sheet_part(file, _layout(table, options), workspace.scratch_path()) for file in files]
    # Reading the workbook is what takes time, so it is not worth the risk of doing so twice.
    return TextReader(workspace, table._replace(may_be_provisional=False), _alike(parts), options)


def open_json(workspace: Workspace, table: TableName, files: Sequence[File], options: FileOptions) -> Reader:
    """The files need not have the same keys, since one that is left out is NULL."""
    found = (json_part(workspace, Text.of(file, options.encoding)) for file in files)
    if not (parts := list(filter(None, found))):
        raise SourceError(f"'{table.name}' is empty")
    return TextReader(workspace, table, parts, options, has_strings=True)


def _layout(table: TableName, options: FileOptions) -> FileOptions:
    return options if table.is_main else FileOptions()


def _alike(parts: Sequence[Part]) -> Sequence[Part]:
    verify_same_columns(
        {part.file.name: [name for name in part.cells if name not in part.unnamed] for part in parts}
    )
    return parts
