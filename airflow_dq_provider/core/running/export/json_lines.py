"""A batch as JSON Lines. Arrow has no writer for it, but joining its columns beats a dict for each line."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from airflow_dq_provider.core.running.export.batches import Batch

_json = json.JSONEncoder(ensure_ascii=False).encode


def json_lines(batch: Batch) -> Any:
    pieces = [f'{{"check": {_json(batch.check)}, "message": ', *_as_json(batch.messages)]
    pieces += _as_object("row", batch.columns)
    if batch.changes:
        pieces += [', "change": ', *_as_json(batch.changes), *_as_object("reference", batch.references or {})]
    if batch.locations:
        pieces += _as_object("location", batch.locations)
    lines = pc.binary_join_element_wise(
        *(pc.cast(piece, pa.large_string()) for piece in (*pieces, "}\n", ""))
    )
    return _bytes_of(lines)


def _as_object(key: str, columns: dict[str, list[Any]]) -> list[Any]:
    pieces = [f', "{key}": {{']
    for index, (name, values) in enumerate(columns.items()):
        pieces += [f"{', ' * bool(index)}{_json(name)}: ", *_as_json(values)]
    return [*pieces, "}"]


def _as_json(values: list[Any]) -> list[Any]:
    """Pieces that, joined, give each value's JSON."""
    types = set(map(type, values))
    if types == {int} and max(map(abs, values)) < 2**63:
        return [pa.array(values, pa.int64())]
    if types == {str}:
        texts = pa.array(values, pa.large_string())
        if not _needs_escaping(_bytes_of(texts)):
            return ['"', texts, '"']
    return [pa.array(map(repr if types <= {int, float} else _json, values), pa.large_string())]


def _bytes_of(texts: Any) -> Any:
    """All the texts of an array, end to end."""
    return texts.buffers()[2][: pc.sum(pc.binary_length(texts)).as_py()]


def _needs_escaping(data: Any) -> bool:
    """Three plain searches are ten times faster than one regular expression."""
    least = pc.min(pa.Array.from_buffers(pa.uint8(), data.size, [None, data])).as_py()
    text = data.to_pybytes()
    return not text or least < ord(" ") or b'"' in text or b"\\" in text
