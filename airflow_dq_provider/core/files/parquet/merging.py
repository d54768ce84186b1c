"""One type for a column that the files of a folder store in several, which loses nothing of any."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from airflow_dq_provider.core.files.parquet.fields import DURATIONS, INSTANT, INT96, NULL, STRUCT, Field

_INTEGERS = {
    "TINYINT": 3,
    "SMALLINT": 5,
    "INTEGER": 10,
    "BIGINT": 19,
    "HUGEINT": 38,
}
_UNSIGNED = {"UTINYINT": "SMALLINT", "USMALLINT": "INTEGER", "UINTEGER": "BIGINT", "UBIGINT": "HUGEINT"}
_WALL_CLOCKS = ["DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"]
_FAMILIES = [list(_INTEGERS), _WALL_CLOCKS, [INSTANT, "TIMESTAMPTZ_NS"], ["JSON", "UUID", "VARCHAR"]]
"""In each, a type holds the values of those before it."""
_READ_AS = {INT96: INSTANT, **dict.fromkeys(DURATIONS.values(), "INTERVAL")}
_FLOATS = {"FLOAT", "DOUBLE"}
_MAX_DIGITS = 38


def merged_fields(layouts: Mapping[str, Sequence[Field]]) -> tuple[Field, ...]:
    """Given the fields at one level of each file, by the file's name."""
    wanted: list[Field] = []
    for fields in layouts.values():
        known = list(wanted)
        wanted += [each for each in map(_by_name, fields) if each.position_in(known) is None]
    return tuple(_merged(field.name, _versions(field, layouts)) for field in wanted)


def _by_name(field: Field) -> Field:
    """Outside a lake table, ids mean nothing."""
    return Field(field.name, field.type)


def _versions(field: Field, layouts: Mapping[str, Sequence[Field]]) -> dict[str, Field]:
    positions = {file: field.position_in(fields) for file, fields in layouts.items()}
    return {file: layouts[file][position] for file, position in positions.items() if position is not None}


def _merged(name: str, versions: Mapping[str, Field]) -> Field:
    typed = {file: field for file, field in versions.items() if field.type != NULL} or versions
    examples = {_READ_AS.get(field.type, field.type): file for file, field in typed.items()}
    type = _common_type(set(examples))
    if type is None:
        stored = " and ".join(f"{type} in '{file}'" for type, file in examples.items())
        return Field(name, "VARCHAR", error=f"The files disagree on the type of '{name}': it is {stored}")
    children = {file: field.children for file, field in typed.items()}
    if type == STRUCT:
        return Field(name, type, merged_fields(children))
    inner = (
        _merged(name, dict(zip(children, each, strict=True))) for each in zip(*children.values(), strict=True)
    )
    return Field(name, type, tuple(replace(each, name="") for each in inner))


def _common_type(types: set[str]) -> str | None:
    """A number that the type turns out not to hold is caught where it is converted."""
    if len(types) == 1:
        return types.pop()
    types = {_UNSIGNED.get(type, type) for type in types}
    for family in _FAMILIES:
        if types.issubset(family):
            return "VARCHAR" if "VARCHAR" in family else max(types, key=family.index)
    digits = [_digits(type) for type in types - _FLOATS]
    exact = [each for each in digits if each is not None]
    if len(exact) < len(digits):
        return None
    if types & _FLOATS:
        return "DOUBLE"
    before, after = max(before for before, _ in exact), max(after for _, after in exact)
    return f"DECIMAL({min(before + after, _MAX_DIGITS)},{after})"


def _digits(type: str) -> tuple[int, int] | None:
    """How many an exact number has before and after the point."""
    if decimal := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", type):
        return int(decimal[1]) - int(decimal[2]), int(decimal[2])
    return (_INTEGERS[type], 0) if type in _INTEGERS else None
