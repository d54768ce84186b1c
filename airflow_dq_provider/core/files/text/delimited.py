"""CSV and its relatives.

DuckDB's sniffer does not find the layout: it takes a row for the header where that is narrower than the rows,
and for a file with one broken row it picks another delimiter.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from airflow_dq_provider.core.errors import UntidyTextError
from airflow_dq_provider.core.files.faults import malformed
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.text.decoding import Text, not_text
from airflow_dq_provider.core.files.text.header import LAYOUT_ROWS, Row, find_header, split_header
from airflow_dq_provider.core.files.text.parts import Part, column_names, inputs, table_function
from airflow_dq_provider.core.files.types.base import Cell
from airflow_dq_provider.core.sql.value import AS_IT_IS, Template

_DELIMITERS = "\t;|,"
_CAUSES = {
    r"Expected Number of Columns: (\d+)": r"the header has \1 fields, and this row does not",
    "Value with unterminated quote": "a quoted value is not closed, or text follows its closing quote."
    " If the file has no quoting, or a backslash before its quotes, give quote or escape in file_options",
    "Maximum line size": "it is longer than 2 MB",
}
_UNTIDY = re.compile(r"CSV Parser state machine|Original Line: [\s\x1a]*\nExpected")


def delimited_part(text: Text, options: FileOptions, scratch_path: str, *, tidy: bool) -> Part:
    lines = text.first_lines()
    delimiter = options.delimiter or max(_DELIMITERS, key=lambda each: _evenness(lines, each, options))
    header, rows = split_header(text.file.name, _first_rows(lines, delimiter, options), options)
    titles, has_surplus = _without_stray_delimiter(header.cells, rows)
    names = column_names([*titles, ""] if has_surplus else titles)
    # DuckDB's own way to skip lines counts them differently for each kind of line end.
    skipped = header.line + 1 if has_surplus and not options.columns else header.line
    file = text.for_duckdb(scratch_path, skipped, tidy=tidy)

    header_line = "" if options.columns else lines[header.line].rstrip("\r\n")
    if 0 < header_line.count(delimiter) == header_line.count(f"{delimiter} "):
        value = Template("NULLIF(TRIM({0}), '')")
    elif len(names) == 1 or (options.quote and header_line.startswith(options.quote)):
        # A writer that quotes its header quotes a missing value too. For any other, "" is the empty text.
        value = Template("NULLIF({0}, '')")
    else:
        value = AS_IT_IS
    reader = partial(
        table_function,
        "read_csv",
        file,
        dict.fromkeys(inputs(len(names)), "VARCHAR"),
        auto_detect=False,
        header=not (options.columns or has_surplus),
        delim=delimiter,
        quote=options.quote,
        escape=options.escape or options.quote,
        allow_quoted_nulls=False,
    )
    return Part(
        text.file,
        reader(),
        # DuckDB overlooks a last field too many if it is NULL, and the cells before it may have shifted.
        reader(nullstr="\n"),
        len(names),
        {name: Cell(value(each)) for name, each in zip(names, inputs(len(names)), strict=True)},
        partial(raise_csv_fault, file, skipped),
        unnamed=[name for name, title in zip(names, [*titles, ""], strict=False) if not title.strip()],
        surplus=names[-1] if has_surplus else None,
        semicolons=delimiter == ";",
        # With one column, an empty line is the only way to write a missing value.
        skips_empty_rows=len(names) > 1,
    )


def _first_rows(lines: Sequence[str], delimiter: str, options: FileOptions) -> list[Row]:
    return list(islice(_rows(lines, delimiter, options), LAYOUT_ROWS))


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
        return False, -LAYOUT_ROWS - 1, 0
    rows = _first_rows(lines, delimiter, options)
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if widths and (options.columns or len(rows[find_header(rows) or 0].cells) > 1):
        width, count = max(widths.items(), key=lambda each: each[::-1])
        return True, count, width
    # In a file of one column, the best delimiter is one that cuts no value in two.
    return False, -widths.total(), ";,".find(delimiter)


def _without_stray_delimiter(header: list[str], rows: Sequence[Row]) -> tuple[list[str], bool]:
    """A delimiter may end the header alone, or every row but the header. Says whether it is the latter."""
    while len(header) > 1 and not header[-1].strip() and all(len(row.cells) < len(header) for row in rows):
        header = header[:-1]
    return header, len(rows) > 1 and all(row.cells[len(header) :] == [""] for row in rows)


def raise_csv_fault(file: File, lines_skipped: int, error: str) -> None:
    """DuckDB's own errors quote the row, which must not reach a log."""
    headline = error.partition("\n")[0]
    if not (re.search("CSV (Error on Line|Parser)", headline) and f"file = {file.address}\n" in error):
        return
    if "Invalid unicode" in error:
        raise not_text(file) from None
    line = re.search(r"CSV Error on Line: (\d+)", headline)
    causes = (found.expand(said) for cause, said in _CAUSES.items() if (found := re.search(cause, error)))
    place = f"line {int(line[1]) + lines_skipped}" if line else None
    fault = malformed(file.name, place, next(causes, "its quotes or line ends are not those of CSV"))
    raise (UntidyTextError(*fault.args) if _UNTIDY.search(error) else fault) from None
