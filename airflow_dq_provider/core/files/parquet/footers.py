"""What the footers of Parquet files say about their columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb.sqltypes import DuckDBPyType

from airflow_dq_provider.core.engines.driver import Rowless
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.parquet.durations import with_durations
from airflow_dq_provider.core.files.parquet.fields import INT96, LIST, MAP, STRUCT, Field
from airflow_dq_provider.core.files.workspace import Workspace

Layout = tuple[Field, ...]


@dataclass(frozen=True)
class _Node:
    """An element of a file's schema. A list or a map takes up to three levels of them."""

    name: str
    type: str
    id: int | None
    is_repeated: bool
    children: Sequence[_Node]


class Footers:
    """Each is read once, and only when a statement needs the file."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._layouts: dict[str, Layout] = {}

    def by_layout(self, files: Sequence[File]) -> dict[Layout, list[File]]:
        if unread := [file for file in files if file.address not in self._layouts]:
            self._read(unread)
        # Hashing a wide layout takes long, and the files that share one share the very object.
        groups: dict[int, list[File]] = defaultdict(list)
        for file in files:
            groups[id(self._layouts[file.address])].append(file)
        merged: dict[Layout, list[File]] = defaultdict(list)
        for group in groups.values():
            merged[self._layouts[group[0].address]] += group
        return merged

    def _read(self, files: Sequence[File]) -> None:
        node = (
            "(n.name, CASE n.type WHEN 'INT96' THEN n.type ELSE n.duckdb_type END,"
            " n.field_id, n.repetition_type = 'REPEATED', n.num_children)"
        )
        query = Rowless(
            f"SELECT LIST(parquet_schema[1].file_name), [{node} FOR n IN parquet_schema],"
            " [pair.value FOR pair IN parquet_kv_metadata IF pair.key = 'ARROW:schema'][1]"
            f" FROM {self._footers(files)} GROUP BY ALL"
        )
        for addresses, nodes, arrow_schema in self._workspace.fetch(query):
            layout = tuple(map(self._top_field, _tree(iter(nodes)).children))
            layout = with_durations(layout, arrow_schema) if arrow_schema else layout
            self._layouts |= dict.fromkeys(addresses, layout)

    def _footers(self, files: Sequence[File]) -> str:
        """A row for each file. One function spares requests, but it also lists every block, which is slow."""
        paths = self._workspace.paths(files)
        if any(file.file_system for file in files):
            return f"parquet_full_metadata({paths})"
        return (
            "(SELECT file_name, LIST(n ORDER BY column_id) AS parquet_schema"
            f" FROM parquet_schema({paths}) AS n GROUP BY file_name) LEFT JOIN"
            " (SELECT file_name, LIST(pair) AS parquet_kv_metadata"
            f" FROM parquet_kv_metadata({paths}) AS pair GROUP BY file_name) USING (file_name)"
        )

    def _top_field(self, node: _Node) -> Field:
        if node.children or node.is_repeated:
            return _field(node.name, self._workspace.connection.sqltype(node.type), node)
        return Field(node.name, node.type, id=node.id)


def _tree(elements: Iterator[Any]) -> _Node:
    name, type, id, is_repeated, count = next(elements)
    return _Node(name, type, id, bool(is_repeated), [_tree(elements) for _ in range(count or 0)])


def _field(name: str, type: DuckDBPyType, node: _Node) -> Field:
    """DuckDB says what shape it gives to a node. The node has the ids, and knows an INT96."""
    if type.id not in ("struct", "list", "map"):
        return Field(name, INT96 if node.type == INT96 else str(type), id=node.id)
    inner: list[Any] = [each for _, each in type.children]
    if type.id == "struct":
        children = [_field(child.name, each, child) for each, child in zip(inner, node.children, strict=True)]
        return Field(name, STRUCT, tuple(children), node.id)
    repeated = node.children[0] if _wraps_a_repeated(node) else node
    if type.id == "map":
        return Field(name, MAP, tuple(map(_field, ["key", "value"], inner, repeated.children)), node.id)
    # Old writers repeat the element itself, and the others a group around it.
    is_around = len(repeated.children) == 1 and repeated.children[0].type in (str(inner[0]), INT96)
    return Field(
        name, LIST, (_field("element", inner[0], repeated.children[0] if is_around else repeated),), node.id
    )


def _wraps_a_repeated(node: _Node) -> bool:
    return len(node.children) == 1 and node.children[0].is_repeated
