"""Spreadsheets. A sheet is written out as CSV, and read like one."""

import csv
import posixpath
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import reduce
from typing import IO, Any
from xml.etree import ElementTree

from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.basics.reasons import first_line
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.files.locations import File

_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>/]*>(?:<f[^>]*>(?:[^<]*</f>)?)?<v>([^<]+)</v>')


def sheet_as_csv(file: File, wanted: str | None, path: str) -> File:
    """The sheet of that name, or the first visible one that holds a table."""
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise ConfigurationError(f"'{file.name}' needs the 'excel' extra of airflow-dq-provider") from None
    with file.open() as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
            if wanted is not None:
                if not (found := find_name(wanted, book.sheet_names)):
                    hint = suggest_names(wanted, book.sheet_names)
                    raise ConfigurationError(f"There is no sheet '{wanted}' in '{file.name}'{hint}")
                names = [found]
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
            # A cover sheet holds a line or two of text, in one column.
            name = max(sheets, key=lambda each: min(sheets[each].width, 2))
            rows: list[list[Any]] = sheets[name].to_python(skip_empty_area=False)
        except CalamineError as error:
            raise SourceError(f"'{file.name}' is cut short, or is no workbook: {first_line(error)}") from None
        for row, column, text in _error_cells(stream, name):
            rows[row][column] = text
    with open(path, "w", encoding="utf-8", newline="") as copy:
        csv.writer(copy, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return File(file.name, path)


def _error_cells(stream: IO[bytes], sheet: str) -> Iterator[tuple[int, int, str]]:
    """Cells such as #DIV/0!. Calamine gives them as empty, and so they would pass as NULL."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as package:
        if "xl/workbook.xml" not in package.namelist():
            return
        sheets = ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        [link] = (
            value
            for each in sheets
            if each.get("name") == sheet
            for key, value in each.items()
            if key.endswith("}id")
        )
        links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
        [target] = (each.attrib["Target"] for each in links if each.get("Id") == link)
        cells = package.read(posixpath.join("/xl", target).lstrip("/"))
    for letters, row, text in _ERROR_CELL.findall(cells):
        column = reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)
        yield int(row) - 1, column - 1, text.decode()


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell).replace("\r\n", "\n")
