"""Durations, which pandas, Polars and Arrow store as integers, and mark in a schema of their own."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from airflow_dq_provider.core.files.parquet.fields import DURATIONS, LIST, MAP, STRUCT, Field


def with_durations(fields: tuple[Field, ...], arrow_schema: bytes) -> tuple[Field, ...]:
    """``arrow_schema`` is as the footer has it."""
    if not any("BIGINT" in field.type_name for field in fields):
        return fields
    import pyarrow

    try:
        schema = pyarrow.ipc.read_schema(pyarrow.py_buffer(b64decode(arrow_schema)))
    except (pyarrow.ArrowException, ValueError, OSError):
        return fields  # It may hold a type that only its writer knows, as Polars' Int128 is.
    return _by_name(fields, list(schema))


def _by_name(fields: Sequence[Field], described: Sequence[Any]) -> tuple[Field, ...]:
    types = {each.name: each.type for each in described}
    return tuple(_marked(field, types[field.name]) if field.name in types else field for field in fields)


def _marked(field: Field, type: Any) -> Field:
    from pyarrow import types

    if field.type == "BIGINT" and types.is_duration(type):
        return replace(field, type=DURATIONS[type.unit])
    if field.type == STRUCT and types.is_struct(type):
        return replace(field, children=_by_name(field.children, list(type)))
    if field.type == MAP and types.is_map(type):
        return replace(field, children=tuple(map(_marked, field.children, [type.key_type, type.item_type])))
    if field.type == LIST and hasattr(type, "value_type"):
        return replace(field, children=(_marked(field.children[0], type.value_type),))
    return field
