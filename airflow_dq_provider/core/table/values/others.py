"""Text and booleans."""

from airflow_dq_provider.core.sql.value import Sql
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
