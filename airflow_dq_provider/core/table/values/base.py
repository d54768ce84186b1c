"""What every kind of value can do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import coalesce, when
from airflow_dq_provider.core.sql.value import Need, Sql, joined, sql

MASK = "****"
MAX_CELL_LENGTH = 1000


class Cell(NamedTuple):
    """What to select for a value, and a function from that to JSON."""

    outputs: tuple[Sql, ...]
    render: Callable[..., Any]
    render_plain: Callable[[list[Any]], list[Any] | None] | None = None
    """Renders a whole column at once, or gives None where some value needs ``render``."""


class Values:
    """A column of a type that checks can show and test for NULL, but know nothing more about."""

    is_nan: Sql | None = None

    def __init__(self, dialect: Dialect, column: Column) -> None:
        self.dialect = dialect
        self.column = column
        self.name = column.name
        self.sql = column.sql
        self.stored = column.stored or column.sql
        self.is_converted = bool(column.stored)
        self.unreadable = column.unreadable
        """True for a value that is there but is not of the kind: a violation of any rule about its size."""
        if column.stored and not column.unreadable:
            self.unreadable = sql("({} IS NULL AND {})", column.sql, self.is_present)

    @property
    def needs(self) -> frozenset[Need]:
        """All that any SQL which it gives may need."""
        return self.sql.needs | self.stored.needs | (self.unreadable or self.sql).needs

    @property
    def is_null(self) -> Sql:
        return self.dialect.is_null(self.stored)

    @property
    def is_present(self) -> Sql:
        return sql("{} IS NOT NULL", self.stored)

    @property
    def key(self) -> Sql:
        """SQL that is equal where the values are."""
        return self.dialect.exact_text(self.dialect.as_text(self.sql))

    @property
    def keys(self) -> list[Sql]:
        """What to group by: ``key``, and what tells apart the texts that it takes for one."""
        return [self.key, *filter(None, [self.column.text_key or self.unread])]

    @property
    def sole_keys(self) -> list[Sql]:
        """Keys of which each value has just one, so that their distinct counts add up."""
        if self.column.text_key:
            return [coalesce(self.column.text_key, self.stored)]
        return self.keys

    @property
    def unread(self) -> Sql | None:
        """The text of a value that could not be converted."""
        if not (self.is_converted and self.unreadable):
            return None
        return when(self.unreadable, self.dialect.exact_text(self.stored))

    def among(self, values: Sequence[object]) -> Sql:
        return sql("{} IN ({})", self.key, joined(map(self.literal, values)))

    def literal(self, value: object) -> Sql:
        if isinstance(value, bool):
            raise self.mismatch(value, "in YAML, put words such as NO and ON in quotes")
        return self.dialect.literal(str(value))

    def mismatch(self, value: object, advice: str = "") -> CheckError:
        field = f"The field '{self.name}' is of type {self.column.type_name}"
        return CheckError(f"{field} and cannot be compared with {value!r}{advice and f'; {advice}'}")

    def cell(self, *, cut: bool) -> Cell:
        return Cell((self.as_text(self.stored, cut=cut),), cut_text if cut else whole_text)

    def as_text(self, value: Sql, *, cut: bool) -> Sql:
        text = self.dialect.as_text(value)
        return sql("SUBSTR({}, 1, {})", text, MAX_CELL_LENGTH + 1) if cut else text

    def masked_cell(self) -> Cell:
        return Cell((when(self.is_present, self.dialect.literal(MASK)),), whole_text)


def whole_text(text: str | bytes | None) -> str | None:
    return text.decode(errors="replace") if isinstance(text, bytes | bytearray) else text


def cut_text(stored: str | bytes | None) -> str | None:
    if (text := whole_text(stored)) is None:
        return None
    # PostgreSQL, where Airflow often keeps XCom, refuses JSON that holds a NUL.
    text = text.replace("\0", "\ufffd")
    return text if len(text) <= MAX_CELL_LENGTH else text[:MAX_CELL_LENGTH] + "…"


def as_message_text(value: object) -> str:
    """A rendered cell as a message prints it."""
    return "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
