"""Finding the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.files.options import FileOptions
from airflow_dq_provider.core.files.types.numbers import marks_of
from airflow_dq_provider.core.files.types.times import format_of

LAYOUT_ROWS = 60
_is_year = re.compile(r"\s*(19|20)\d\d\s*").fullmatch


class Row(NamedTuple):
    line: int
    """How many lines come before it."""
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell.strip()}


def split_header(file: str, rows: Sequence[Row], options: FileOptions) -> tuple[Row, Sequence[Row]]:
    """The header and the rows below it, of those rows after ``skip_rows`` that hold anything."""
    if not rows:
        raise SourceError(f"'{file}' is empty")
    if options.columns:
        return Row(options.skip_rows or 0, list(options.columns)), rows
    position = 0 if options.skip_rows is not None else find_header(rows)
    if position is None:
        raise SourceError(
            f"It is unclear which row of '{file}' is the header. Give skip_rows in file_options, for the"
            " lines above it; for a header of several rows, skip them all and name the columns in columns"
        )
    return rows[position], rows[position + 1 :]


def find_header(rows: Sequence[Row]) -> int | None:
    """The first row that names the columns in use, if all above it is plainly a title."""
    # The index of a data frame has no name.
    in_use = _columns_in_use(rows) - {0}
    position = next((at for at, row in enumerate(rows) if in_use <= row.filled), 0)
    # A header may lack a name or two, if the titles above it are single cells.
    first_wide = next((at for at, row in enumerate(rows) if len(row.filled) > 1), 0)
    if position == 0 or (len(rows[0].filled) > 1 and not _could_name(rows[position], rows[position + 1 :])):
        return None if _goes_on(rows) else 0
    if not _could_name(rows[position], rows[position + 1 :]) and position > first_wide:
        position = first_wide
    above, header = rows[:position], rows[position]
    is_set_apart = header.line > above[-1].line + 1
    heads_data = sum(not _is_year(header.cells[at]) for at in _names_above_data(rows[position:])) > 1
    are_titles = is_set_apart or heads_data or all(len(row.filled) == 1 or _has_data(row) for row in above)
    return position if are_titles and _are_names(header) and not _goes_on(rows[position:]) else None


def _columns_in_use(rows: Sequence[Row]) -> set[int]:
    """Those that most rows fill, leaving out the rows of a single cell."""
    wide = [row for row in rows[1:] if len(row.filled) > 1]
    counts = Counter(position for row in wide for position in row.filled)
    return {position for position, count in counts.items() if 2 * count > len(wide)}


def _is_data(cell: str) -> bool:
    return not _is_year(cell) and bool(marks_of(cell) or format_of(cell))


def _has_data(row: Row) -> bool:
    return any(map(_is_data, row.cells))


def _are_names(row: Row) -> bool:
    names = [row.cells[position].strip() for position in row.filled]
    return len(set(names)) == len(names) and not _has_data(row)


def _could_name(row: Row, below: Sequence[Row]) -> bool:
    return bool(below) and not _has_data(row)


def _names_above_data(rows: Sequence[Row]) -> list[int]:
    """The columns in which the first row has a name, and the second a number or a time."""
    pairs = enumerate(zip(rows[0].cells, rows[1].cells, strict=False)) if len(rows) > 1 else ()
    return [at for at, (name, value) in pairs if name.strip() and _is_data(value)]


def _goes_on(rows: Sequence[Row]) -> bool:
    """Whether the first row spans columns, as merged cells do, and the second names what it does not."""
    if len(rows) < 3 or _has_data(rows[1]):
        return False
    names = [cell.strip() for cell in rows[0].cells]
    below = (names[at] for at in _names_above_data(rows[1:]) if at < len(names))
    return any(not name or names.count(name) > 1 for name in below)
