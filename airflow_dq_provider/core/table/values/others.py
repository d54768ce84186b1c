"""Text, UUIDs, booleans, JSON and nested values."""

import json
from collections.abc import Sequence
from uuid import UUID

from airflow_dq_provider.core.sql.value import Sql, joined, sql
from airflow_dq_provider.core.table.values.base import Cell, Values, cut_text

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class Texts(Values):
    """Compared exactly, whatever the collation."""

    @property
    def key(self) -> Sql:
        return self.dialect.exact_text(self.sql)

    @property
    def plain(self) -> Sql:
        """As the engine's ordinary text type, which an enum or a UUID is not."""
        return self.dialect.as_text(self.sql)

    @property
    def length(self) -> Sql:
        """In characters."""
        return self.dialect.length(self.plain)


class Uuids(Texts):
    """Their case and their hyphens do not count."""

    @property
    def key(self) -> Sql:
        return self.dialect.exact_text(sql("REPLACE(LOWER({}), '-', '')", self.plain))

    def literal(self, value: object) -> Sql:
        return super().literal(value.hex if isinstance(value, UUID) else str(value).lower().replace("-", ""))


class Documents(Values):
    """JSON, compared by what it says: neither the order of keys nor the spelling of a number counts."""

    @property
    def key(self) -> Sql:
        return self.dialect.json_key(self.sql)

    def literal(self, value: object) -> Sql:
        """Text that is no JSON stands for a JSON string."""
        document = str(value) if _is_json(str(value)) else json.dumps(value, default=str)
        return self.dialect.json_key(self.dialect.parse_json(self.dialect.literal(document)))


class Nested(Values):
    """Arrays, maps and structs. They compare as JSON does, and with constants as the engine prints them."""

    @property
    def key(self) -> Sql:
        return self.dialect.nested_key(self.sql)

    def among(self, values: Sequence[object]) -> Sql:
        return sql("{} IN ({})", super().key, joined(map(self.literal, values)))


class Booleans(Values):
    @property
    def key(self) -> Sql:
        return self.sql

    def literal(self, value: object) -> Sql:
        if str(value).lower() not in _TRUTH:
            raise self.mismatch(value)
        return self.dialect.literal(_TRUTH[str(value).lower()])

    def cell(self, *, cut: bool) -> Cell:
        def render(text: str | None) -> bool | str | None:
            return _TRUTH.get(str(text).lower(), cut_text(text))

        return Cell((self.as_text(self.stored, cut=cut),), render)


def _is_json(text: str) -> bool:
    try:
        json.dumps(json.loads(text), allow_nan=False)
    except (ValueError, RecursionError):
        return False
    return True
