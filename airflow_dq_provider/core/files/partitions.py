"""The keys of a partitioned folder as columns, and the folders that a condition on them rules out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from airflow_dq_provider.core.files.listing import Folder, Partition
from airflow_dq_provider.core.files.names import unused_name
from airflow_dq_provider.core.files.partition_keys import Key
from airflow_dq_provider.core.files.pruning import implied, possible, stored_names
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Column, Relation
from airflow_dq_provider.core.sql.conditions import ALWAYS
from airflow_dq_provider.core.sql.value import Sql, joined, sql


class _Output(NamedTuple):
    key: str
    type: str
    read: Callable[[str], str | None]
    """From a folder's value to the text that DuckDB casts to the type."""


class Partitions:
    def __init__(self, workspace: Workspace, alias: Sql) -> None:
        self._workspace, self._alias = workspace, alias
        self._answers: dict[Hashable, list[Folder]] = {}
        self.define([])

    def define(self, keys: Iterable[Key], taken: Collection[str] = ()) -> None:
        """Keys become known a level at a time. ``taken`` has the names of the files' own columns."""
        workspace, alias = self._workspace, self._alias
        self.keys = {key.name: key for key in keys}
        self.outputs = {name: _Output(name, key.type.name, key.typed) for name, key in self.keys.items()}
        self.columns: list[Column] = []
        for name, key in self.keys.items():
            column = workspace.column(alias, name, key.type.name, name)
            if key.type.name != "VARCHAR":
                text = unused_name(f"{name} (text)", [*taken, *self.outputs])
                self.outputs[text] = _Output(name, "VARCHAR", key.text)
                column = replace(column, stored=workspace.column(alias, text, "VARCHAR", text).sql)
            self.columns.append(column)

    def relation(self, bare_name: str) -> Relation:
        """The keys alone, with no rows: enough to write conditions on them."""
        dialect = self._workspace.dialect
        outputs = (
            sql("CAST(NULL AS {}) AS {}", Sql(each.type), dialect.quote(name))
            for name, each in self.outputs.items()
        )
        source = dialect.subquery(sql("SELECT {} LIMIT 0", joined(outputs)), self._alias)
        return Relation(bare_name, source, self._alias, bare_name, self.columns)

    def prune(self, folders: Sequence[Folder], condition: Sql) -> Sequence[Folder]:
        """Those in which the condition can hold, as far as the keys down to them tell."""
        by_keys: dict[tuple[str, ...], list[Folder]] = defaultdict(list)
        for folder in folders:
            by_keys[tuple(folder.partition)].append(folder)
        return [folder for keys, alike in by_keys.items() for folder in self._prune(alike, keys, condition)]

    def _prune(self, folders: list[Folder], keys: Collection[str], condition: Sql) -> list[Folder]:
        known = {name: output for name, output in self.outputs.items() if output.key in keys}
        if (condition := implied(condition, known)) is ALWAYS:
            return folders
        needed = {name: known[name] for name in stored_names(condition)}
        question = (condition, frozenset((name, each.type) for name, each in needed.items()), *folders)
        if question not in self._answers:
            constants = {
                name: (type, [read(folder.partition[key]) for folder in folders])
                for name, (key, type, read) in needed.items()
            }
            kept = possible(self._workspace, self._alias, constants, condition)
            self._answers[question] = folders if kept is None else [folders[at] for at in sorted(kept)]
        return self._answers[question]

    def value(self, name: str, file_name: Sql, partitions: Mapping[str, Partition]) -> Sql:
        """An output for each row, given the partition of each file by its name."""
        key, type, read = self.outputs[name]
        texts = {file: read(partition[key]) for file, partition in partitions.items()}
        return sql("CAST({} AS {})", self._workspace.look_up(file_name, texts), Sql(type))
