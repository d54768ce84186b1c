"""GoogleSQL's types and values, as BigQuery's REST API writes them."""

import struct
from base64 import b64encode
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count

from zetasql.wasi._pb2.zetasql.public.type_pb2 import TypeKind

_LEGACY_NAMES = {"INT64": "INTEGER", "DOUBLE": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD"}


def schema(columns):
    return {"fields": _fields((each.name, each.type) for each in columns if not each.is_pseudo_column)}


def row(cells, types):
    return {"f": [{"v": _value(cell, type_)} for cell, type_ in zip(cells, types, strict=True)]}


def _fields(names_and_types):
    unnamed = count()
    return [_field(name or f"f{next(unnamed)}_", type_) for name, type_ in names_and_types]


def _field(name, type_):
    kind = _kind(type_)
    if kind == "ARRAY":
        return {**_field(name, type_.array_type.element_type), "mode": "REPEATED"}
    field = {"name": name, "type": _LEGACY_NAMES.get(kind, kind), "mode": "NULLABLE"}
    if kind == "STRUCT":
        field["fields"] = _fields((each.field_name, each.field_type) for each in type_.struct_type.field)
    return field


def _kind(type_):
    return TypeKind.Name(type_.type_kind).removeprefix("TYPE_")


def _value(cell, type_):
    kind = _kind(type_)
    if kind == "ARRAY":  # The API has no NULL array, and gives an empty one.
        return [{"v": _value(each, type_.array_type.element_type)} for each in cell.array_value.element]
    if cell.WhichOneof("value") is None:
        return None
    if kind == "STRUCT":
        return row(cell.struct_value.field, [each.field_type for each in type_.struct_type.field])
    return _SCALARS[kind](getattr(cell, cell.WhichOneof("value")))


def _decimal(packed, scale):
    digits = int.from_bytes(packed, "little", signed=True)
    return f"{Decimal(f'{digits}e-{scale}'):f}".rstrip("0").removesuffix(".")


def _unpack(bits, *widths):
    """The bit fields of these widths at the low end, after whatever lies above them."""
    fields = []
    for width in reversed(widths):
        bits, field = divmod(bits, 2**width)
        fields.append(field)
    return bits, *reversed(fields)


def _datetime(packed):
    fields = _unpack(packed.bit_field_datetime_seconds, 4, 5, 5, 6, 6)
    return datetime(*fields, packed.nanos // 1000).isoformat()


def _time(packed):
    *clock, nanos = _unpack(packed, 6, 6, 30)
    return time(*clock, nanos // 1000).isoformat()


def _interval(packed):
    micros, days, rest = struct.unpack("<qiI", packed.ljust(16, b"\0"))
    months_are_negative, months, _nanos = _unpack(rest, 18, 13)
    seconds, fraction = divmod(abs(micros), 10**6)
    calendar = f"{'-' if months_are_negative else ''}{months // 12}-{months % 12}"
    clock = f"{'-' if micros < 0 else ''}{seconds // 3600}:{seconds // 60 % 60}:{seconds % 60}"
    return f"{calendar} {days} {clock}.{fraction:06}"


_SCALARS = {
    "INT64": str,
    "DOUBLE": lambda number: repr(number).replace("inf", "Infinity").replace("nan", "NaN"),
    "NUMERIC": lambda packed: _decimal(packed, 9),
    "BIGNUMERIC": lambda packed: _decimal(packed, 38),
    "BOOL": lambda truth: str(truth).lower(),
    "STRING": str,
    "JSON": str,
    "BYTES": lambda data: b64encode(data).decode(),
    "DATE": lambda days: (date(1970, 1, 1) + timedelta(days)).isoformat(),
    "TIMESTAMP": lambda instant: str(instant.seconds * 10**6 + instant.nanos // 1000),
    "DATETIME": _datetime,
    "TIME": _time,
    "INTERVAL": _interval,
}
