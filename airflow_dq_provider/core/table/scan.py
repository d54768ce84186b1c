"""Writing statements over one relation, with just the layers that each of them needs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from airflow_dq_provider.core.sql.columns import FILE_COLUMN, Relation
from airflow_dq_provider.core.sql.conditions import all_of, parts_of

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Engine

_ALIAS = re.compile(r"\b_dq_\d+\b")


class Scan:
    """A computed field, shared expression or join enters a statement only if the statement names it.

    So one that is broken, or slow, costs nothing to the checks that do not use it.
    """

    def __init__(self, engine: Engine, relation: Relation, aliases: Iterator[str]) -> None:
        self.engine = engine
        self.relation = relation
        self.aliases = aliases
        self.where: str | None = None
        """The run's filter and window, which every statement has."""
        self._computed: dict[str, str] = {}
        self._shared: dict[str, str] = {}
        self._shared_by_alias: dict[str, str] = {}
        self._joins: dict[str, str] = {}

    def add_computed(self, name: str, sql: str) -> None:
        self._computed[name] = sql

    def share(self, sql: str) -> str:
        """A name for a costly expression, so that it is worked out once for each row."""
        if _ALIAS.search(sql):
            return sql
        if sql not in self._shared:
            self._shared[sql] = alias = next(self.aliases)
            self._shared_by_alias[alias] = sql
        return self._shared[sql]

    def join(self, query: str, keys: Sequence[str], *, nulls_match: bool) -> str:
        """A value that is NULL unless the row's keys are among a query's distinct ``_dq_key<n>``."""
        alias = next(self.aliases)
        equal = self.engine.same if nulls_match else "{0} = {1}"
        on = all_of(*(equal.format(key, f"{alias}._dq_key{index}") for index, key in enumerate(keys)))
        if nulls_match:
            query = f"SELECT _dq_keys.*, 1 AS _dq_found FROM ({query}) AS _dq_keys"
        self._joins[alias] = f" LEFT JOIN ({query}) AS {alias} ON {on}"
        # A test of the key itself is what optimisers recognise as an anti-join.
        return f"{alias}._dq_found" if nulls_match else f"{alias}._dq_key0"

    def select(self, outputs: Sequence[str], where: str | None = None, tail: str = "") -> str:
        listed, conditions = ", ".join(outputs), parts_of(all_of(self.where, where))
        text = " ".join([listed, *conditions, tail])
        joins = "".join(self._joins.get(alias, "") for alias in _aliases_in(text))
        source, conditions = self._source(f"{text} {joins}", conditions)
        return f"SELECT {listed} FROM {source}{joins}{_where(conditions)} {tail}".rstrip()

    def _source(self, text: str, conditions: list[str]) -> tuple[str, list[str]]:
        """What follows FROM, and the conditions that it leaves to the caller."""
        shared = {
            alias: self._shared_by_alias[alias]
            for alias in _aliases_in(text)
            if alias in self._shared_by_alias
        }
        source = self.with_computed(" ".join([text, *shared.values()]))
        if not shared:
            return source, conditions
        # What needs no shared expression goes below them, where it uses indexes and spares rows their cost.
        inside = [each for each in conditions if not _ALIAS.search(each)]
        outputs = ", ".join(f"{sql} AS {alias}" for alias, sql in shared.items())
        kept = self._named_in(text) if self.engine.fence_copies_all else None
        source = self._layer(source, outputs, _where(inside) + self.engine.fence, kept)
        return source, [each for each in conditions if each not in inside]

    def _named_in(self, text: str) -> list[str] | None:
        """The columns that a statement may need, or None for all."""
        names = [*(column.name for column in self.relation.columns), *self._computed]
        return (
            None if ".*" in text else [self.engine.quote(name) for name in names if self._names(text, name)]
        )

    def _names(self, text: str, name: str) -> bool:
        return mentions(text, name) or self.engine.quote(name).lower() in text.lower()

    def with_computed(self, text: str) -> str:
        """The relation, with the computed fields that the text names, directly or through others."""
        needed = []
        for name, sql in reversed(self._computed.items()):
            if self._names(text, name):
                needed.append(f"{sql} AS {self.engine.quote(name)}")
                text += f" {sql}"
        located = self.relation.located_sql if FILE_COLUMN in text else None
        source = located or self.relation.sql
        for output in reversed(needed):
            source = self._layer(source, output)
        return source

    def _layer(self, source: str, outputs: str, tail: str = "", kept: Sequence[str] | None = None) -> str:
        alias = self.relation.alias
        listed = ", ".join([*([f"{alias}.*"] if kept is None else kept), outputs])
        return f"(SELECT {listed} FROM {source}{tail}) AS {alias}"


def mentions(sql: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE) is not None


def _aliases_in(text: str) -> list[str]:
    return list(dict.fromkeys(_ALIAS.findall(text)))


def _where(conditions: Sequence[str]) -> str:
    return f" WHERE {all_of(*conditions)}" if conditions else ""
