"""CSV and its relatives: finding the delimiter and the header."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.text.parts import SAMPLE_ROWS, Part, Text, column_names

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files

_DELIMITERS = "\t;|,"
_LAYOUT_ROWS = 60
_looks_like_data = re.compile(r"\s*[+-]?\d[\d\s.,:/TZ+-]*").fullmatch


class Row(NamedTuple):
    line: int
    """How many lines come before it."""
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def delimited_part(engine: Files, text: Text, options: FileOptions, *, tidy: bool) -> Part:
    lines = io.StringIO(text.head, newline="").readlines()
    if not text.is_whole and len(lines) > 1:
        lines.pop()
    delimiter = options.delimiter or max(_DELIMITERS, key=lambda each: _evenness(lines, each, options))
    rows = list(islice(_rows(lines, delimiter, options), SAMPLE_ROWS + 1))
    if not rows:
        raise SourceError(f"'{text.file.name}' is empty")
    is_whole = text.is_whole and len(rows) <= SAMPLE_ROWS and len(text.head) < csv.field_size_limit()
    if options.columns:
        header = Row(options.skip_rows or 0, list(options.columns))
    else:
        header = rows[0] if options.skip_rows is not None else _header(rows[:_LAYOUT_ROWS])
        rows = rows[rows.index(header) + 1 :]
    cells = _without_stray_delimiter(header.cells, rows)
    sample = [(row.cells + [""] * len(cells))[: len(cells)] for row in rows]
    names = [
        name if cell.strip() or any(row[at].strip() for row in sample) else None
        for at, (cell, name) in enumerate(zip(cells, column_names(cells), strict=True))
    ]

    # DuckDB's own way to skip lines counts them differently for each kind of line end.
    plain = text.is_utf8 and not header.line and not tidy
    file = text.file if plain else text.plain_copy(engine.scratch_path(), header.line)
    # A writer that quotes its header quotes a missing value too. For any other, "" is the empty text.
    header_line = "" if options.columns else lines[header.line].rstrip("\r\n")
    quotes_all = bool(options.quote) and header_line.startswith(options.quote)
    settings = {
        "auto_detect": False,
        "hive_partitioning": False,
        "header": not options.columns,
        "delim": delimiter,
        "quote": options.quote,
        "escape": options.escape or options.quote,
        "allow_quoted_nulls": quotes_all or len(cells) == 1,
        "compression": "gzip" if file.is_gzipped else "none",
    }
    return Part(
        text.file,
        file.address,
        engine.text_reader("read_csv", file, [f"c{at}" for at in range(len(cells))], settings),
        names,
        sample,
        is_whole,
        lines_skipped=header.line,
        semicolons=delimiter == ";",
        padded=0 < header_line.count(delimiter) == header_line.count(f"{delimiter} "),
        # With one column, an empty line is the only way to write a missing value.
        skips_empty_rows=len(cells) > 1,
    )


def _rows(lines: Sequence[str], delimiter: str, options: FileOptions) -> Iterator[Row]:
    """The rows that hold anything. What is malformed is left for DuckDB to report."""
    skipped = start = options.skip_rows or 0
    reader = csv.reader(
        lines[skipped:],
        delimiter=delimiter,
        skipinitialspace=delimiter != " ",
        quotechar=options.quote or None,
        quoting=csv.QUOTE_MINIMAL if options.quote else csv.QUOTE_NONE,
        escapechar=None if options.escape == options.quote else options.escape,
    )
    with suppress(csv.Error):
        for cells in reader:
            if "".join(cells).strip():
                yield Row(start, cells)
            start = skipped + reader.line_num


def _evenness(lines: Sequence[str], delimiter: str, options: FileOptions) -> tuple[bool, int, int]:
    """How well a delimiter cuts the rows to one width. Decimal commas do too, but not the header."""
    if delimiter in (options.quote, options.escape):
        return False, -_LAYOUT_ROWS - 1, 0
    rows = list(islice(_rows(lines, delimiter, options), _LAYOUT_ROWS))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if widths and (options.columns or len(_header(rows).cells) > 1):
        width, count = max(widths.items(), key=lambda each: each[::-1])
        return True, count, width
    # In a file of one column, the best delimiter is one that cuts no value in two.
    return False, -widths.total(), ";,".find(delimiter)


def _header(rows: Sequence[Row]) -> Row:
    """The first row that names the columns in use. Titles above it fill fewer cells."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda each: (widths[each] * (each > 1 or len(widths) == 1), each))
    in_use = {
        at for row in rows if len(row.cells) == width for at, cell in enumerate(row.cells) if cell.strip()
    }
    for row in rows:
        is_data = any(map(_looks_like_data, row.cells))
        # A data frame's index has no name, and a sheet may lack a few more.
        is_index = len(in_use) > 1 and 0 in in_use and not row.cells[0].strip()
        names_all = row.filled + is_index >= len(in_use)
        names_most = len(row.cells) >= width and 2 * row.filled > max(len(in_use), 2)
        if (names_all and row is rows[0]) or ((names_all or names_most) and not is_data):
            return row
        if is_data and row.filled > 2:
            break
    return rows[0]


def _without_stray_delimiter(header: list[str], rows: Sequence[Row]) -> list[str]:
    """A delimiter may end the header alone. DuckDB overlooks one that ends a row."""
    while len(header) > 1 and not header[-1].strip() and all(len(row.cells) < len(header) for row in rows):
        header = header[:-1]
    return header
