"""The checks that a contract's columns, types and keys call for."""

from collections.abc import Iterator
from typing import Any

from airflow_dq_provider.core.basics.patterns import UUID_PATTERN
from airflow_dq_provider.core.importers.odcs.contract import Element, is_3_0, physical
from airflow_dq_provider.core.importers.outcome import NotCarriedError

Check = dict[str, Any]

_FAMILIES = {"string": "text"} | {
    same: same for same in ("integer", "number", "boolean", "date", "timestamp")
}
_FORMATS = {"uuid": UUID_PATTERN, "email": r"^[^@\s]+@[^@\s]+$"}
_BOUNDS = {
    "minimum": ("minValue", "afterDateTime"),
    "maximum": ("maxValue", "beforeDateTime"),
    "exclusiveMinimum": ("greaterThan", "afterDateTime"),
    "exclusiveMaximum": ("lessThan", "beforeDateTime"),
}


def schema_check(table: Element, contract: Element) -> Iterator[Check]:
    if columns := {physical(each): _family(each, contract) for each in table.get("properties", ())}:
        yield {"rule": "expectedSchema", "allow_other_fields": True, "columns": columns}


def key_checks(table: Element) -> Iterator[Check]:
    key = [column for column in table.get("properties", ()) if column.get("primaryKey")]
    if len(key) > 1 or (key and not key[0].get("unique")):
        key.sort(key=lambda column: column.get("primaryKeyPosition", 0))
        yield {"rule": "unique", "fields": [physical(column) for column in key]}


def column_checks(column: Element) -> Iterator[Check]:
    field = physical(column)
    if column.get("required") or column.get("primaryKey"):
        yield {"rule": "notNull", "field": field}
    if column.get("unique"):
        yield {"rule": "unique", "field": field, "nulls": "ignore"}
    if "enum" in column:
        yield {"rule": "expectedValues", "field": field, "values": [each["value"] for each in column["enum"]]}


def option_check(column: Element, option: str) -> Iterator[Check]:
    field, kind, value = physical(column), column.get("logicalType"), column["logicalTypeOptions"][option]
    if option in ("minLength", "maxLength"):
        yield {"rule": option, "field": field, "value": value}
    elif option == "pattern":
        yield {"rule": "matchesPattern", "field": field, "pattern": value}
    elif option == "format" and kind == "string" and value in _FORMATS:
        yield {"rule": "matchesPattern", "field": field, "pattern": _FORMATS[value]}
    elif option in _BOUNDS and kind in ("date", "timestamp"):
        inclusive = not option.startswith("exclusive")
        yield {"rule": _BOUNDS[option][1], "field": field, "cutoff": value, "inclusive": inclusive}
    elif option in _BOUNDS and kind != "time":
        yield {"rule": _BOUNDS[option][0], "field": field, "value": value}
    else:
        raise NotCarriedError("no rule checks this")


def _family(column: Element, contract: Element) -> str | None:
    """None where the logical type may be stored as more than one of ours."""
    kind, stored = column.get("logicalType", ""), column.get("physicalType", "").lower()
    if kind == "string" and stored and not any(word in stored for word in ("char", "text", "string")):
        return None
    if kind == "date" and (stored != "date" if stored else is_3_0(contract)):  # 3.0 had no timestamp.
        return None
    return _FAMILIES.get(kind)
