"""Saying what is wrong with a file. DuckDB's own errors quote the row, which must not reach a log."""

import re
from collections.abc import Mapping, Sequence

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.errors import SourceError

_CSV_CAUSES = {
    r"Expected Number of Columns: (\d+)": r"the header has \1 fields, and this row does not",
    "Value with unterminated quote": "a quoted value is not closed, or text follows its closing quote",
    "Maximum line size": "it is longer than 2 MB",
}


def verify_same_columns(names_by_file: Mapping[str, Sequence[str]]) -> None:
    """Order and case may differ."""
    (first, expected), *others = names_by_file.items()
    for file, names in others:
        differences = {"lacks": _absent(expected, names), "adds": _absent(names, expected)}
        if said := [f"{verb} {listed(found)}" for verb, found in differences.items() if found]:
            raise SourceError(
                f"The files disagree on columns: next to '{first}', '{file}' {' and '.join(said)}"
            )


def _absent(names: Sequence[str], among: Sequence[str]) -> list[str]:
    known = set(map(str.lower, among))
    return [name for name in names if name.lower() not in known]


def malformed(file: str, place: str | None, cause: str) -> SourceError:
    return SourceError(f"'{file}' is malformed or cut short{f' at {place}' if place else ''}: {cause}")


def csv_fault(file: str, error: str, lines_skipped: int) -> SourceError:
    line = re.search(r"CSV Error on Line: (\d+)", error)
    causes = (found.expand(said) for cause, said in _CSV_CAUSES.items() if (found := re.search(cause, error)))
    place = f"line {int(line[1]) + lines_skipped}" if line else None
    return malformed(file, place, next(causes, "its quotes or line ends are not those of CSV"))
