"""Spreadsheets. A sheet is written out as CSV, with a mark before each cell that has a type of its own."""

import csv
import posixpath
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from functools import partial, reduce
from itertools import islice
from typing import IO, Any
from xml.etree import ElementTree

from airflow_dq_provider.core.basics.names import find_name, listed, suggest_names
from airflow_dq_provider.core.basics.reasons import first_line
from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.text.delimited import raise_csv_fault
from airflow_dq_provider.core.files.text.header import LAYOUT_ROWS, Row, split_header
from airflow_dq_provider.core.files.text.parts import Part, column_names, inputs, table_function
from airflow_dq_provider.core.files.types.base import Cell
from airflow_dq_provider.core.sql.value import sql

_NATIVE = "\x01"
_FORMULA = rb"<f[^>]*(?:/>|>[^<]*</f>)"
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* t="e"[^>/]*>(?:%s)?<v>([^<]+)</v>' % _FORMULA)
_NO_RESULT = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?:[^>]*>%s|(?![^>]* t="str")[^>]*>%s<v ?(?:/>|></v>))()</c>'
    % (_FORMULA, _FORMULA)
)


def sheet_part(file: File, options: FileOptions, scratch_path: str) -> Part:
    with file.open() as stream:
        sheet, rows = _read_sheet(file, stream, options.sheet)
        cells = _sheet_xml(stream, sheet)
    # Calamine gives these as empty, and so they would pass as NULL.
    errors, formulas = (list(_find_cells(each, cells)) for each in (_ERROR_CELL, _NO_RESULT))
    for row, column, text in errors + formulas:
        rows.extend([] for _ in range(len(rows), row + 1))
        rows[row].extend([""] * (column + 1 - len(rows[row])))
        rows[row][column] = text or "="

    numbered = islice(enumerate(rows), options.skip_rows, None)
    as_text = (Row(line, list(map(_as_text, values))) for line, values in numbered)
    filled = (each for each in as_text if each.filled)
    header, _ = split_header(file.name, list(islice(filled, LAYOUT_ROWS)), options)
    start, width = header.line if options.columns else header.line + 1, max(map(len, rows))
    if options.columns and len(options.columns) != width:
        raise ConfigurationError(f"file_options: '{file.name}' has {width} columns, and columns does not")
    with open(scratch_path, "w", encoding="utf-8", newline="") as stream:
        padded = ([*map(_marked, row), *[""] * (width - len(row))] for row in rows[start:])
        csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(padded)

    copy, titles = File(file.name, scratch_path), header.cells + [""] * (width - len(header.cells))
    names, columns = column_names(titles), dict.fromkeys(inputs(width), "VARCHAR")
    reader = table_function("read_csv", copy, columns, auto_detect=False, header=False, quote='"', escape='"')
    return Part(
        file,
        reader,
        reader,
        width,
        {
            name: Cell(sql("LTRIM({}, CHR(1))", each), sql("({} ^@ CHR(1))", each))
            for name, each in zip(names, inputs(width), strict=True)
        },
        partial(raise_csv_fault, copy, start),
        unnamed=[name for name, title in zip(names, titles, strict=True) if not title.strip()],
        problems={
            names[column]: f"has a formula with no stored result, in row {row + 1} of the sheet '{sheet}'."
            f" Open '{file.name}' in a spreadsheet program and save it"
            for row, column, _ in reversed(formulas)
            if row >= header.line
        },
        skips_empty_rows=width > 1,
    )


def _read_sheet(file: File, stream: IO[bytes], wanted: str | None) -> tuple[str, list[list[Any]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum
    except ImportError:
        raise ConfigurationError(f"'{file.name}' needs the 'excel' extra of airflow-dq-provider") from None
    try:
        book = CalamineWorkbook.from_filelike(stream)
        names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            if not (found := find_name(wanted, book.sheet_names)):
                hint = suggest_names(wanted, book.sheet_names)
                raise ConfigurationError(f"There is no sheet '{wanted}' in '{file.name}'{hint}")
            names = [found]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        name = _main_sheet(file, {name: (each.width, each.height) for name, each in sheets.items()})
        return name, sheets[name].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise SourceError(f"'{file.name}' is cut short, or is no workbook: {first_line(error)}") from None


def _main_sheet(file: File, sizes: dict[str, tuple[int, int]]) -> str:
    """The first that could hold a table, unless a later one is wider or longer and so it may be a cover."""
    tables = {name: size for name, size in sizes.items() if min(size) > 1}
    tables = tables or {name: size for name, size in sizes.items() if min(size)} or sizes
    first, (width, height) = next(iter(tables.items()))
    # A few lines of notes are no rival, but a long list of one column is.
    rivals = [name for name, (across, down) in sizes.items() if name in tables or down > max(height, 30)]
    if any(sizes[name][0] > width or sizes[name][1] > height for name in rivals):
        raise SourceError(
            f"It is unclear which sheet of '{file.name}' to check: there are {listed(rivals)}."
            f" Name one, as in file_options={{'sheet': '{rivals[-1]}'}}"
        )
    return first


def _sheet_xml(stream: IO[bytes], sheet: str) -> bytes:
    if not zipfile.is_zipfile(stream):
        return b""
    with zipfile.ZipFile(stream) as package:
        if "xl/workbook.xml" not in package.namelist():
            return b""
        sheets = ElementTree.fromstring(package.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        [about] = (each for each in sheets if each.get("name") == sheet)
        [link] = (value for key, value in about.items() if key.endswith("}id"))
        links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
        [target] = (each.attrib["Target"] for each in links if each.get("Id") == link)
        return package.read(posixpath.join("/xl", target).lstrip("/"))


def _find_cells(pattern: re.Pattern[bytes], xml: bytes) -> Iterator[tuple[int, int, str]]:
    for letters, row, text in pattern.findall(xml):
        column = reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)
        yield int(row) - 1, column - 1, text.decode()


def _marked(cell: object) -> str:
    return _as_text(cell) if isinstance(cell, str) else _NATIVE + _as_text(cell)


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, and so 0.3 for the sum of 0.1 and 0.2.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"
    return cell.isoformat(" ") if isinstance(cell, datetime) else str(cell).replace("\r\n", "\n")
