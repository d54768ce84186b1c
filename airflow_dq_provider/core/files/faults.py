"""Saying what is wrong with a file."""

from collections.abc import Mapping, Sequence

from airflow_dq_provider.core.basics.names import listed
from airflow_dq_provider.core.errors import SourceError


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
