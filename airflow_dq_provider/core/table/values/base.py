"""What every kind of value can do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column
from airflow_dq_provider.core.sql.conditions import Simple

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Engine

MASK = "****"
MAX_CELL_LENGTH = 1000


class Cell(NamedTuple):
    """What to select for a value, and a function from that to JSON."""

    outputs: tuple[str, ...]
    render: Callable[..., Any]
    render_plain: Callable[[list[Any]], list[Any] | None] | None = None
    """Renders a whole column at once, or gives None where some value needs ``render``."""


class Values:
    """A column of a type that checks can show and test for NULL, but know nothing more about."""

    def __init__(self, engine: Engine, column: Column) -> None:
        self.engine = engine
        self.column = column
        self.name = column.name
        self.sql = column.sql
        self.stored = column.stored or column.sql
        self.is_converted = bool(column.stored)
        self.unreadable = column.unreadable
        """True for a value that is there but is not of the kind: a violation of any rule about its size."""
        if column.stored and not column.unreadable:
            self.unreadable = f"({column.sql} IS NULL AND {self.is_present})"

    @property
    def is_null(self) -> str:
        condition = self.engine.is_null.format(self.stored)
        return Simple(self.stored, "IS", "NULL") if condition == f"{self.stored} IS NULL" else condition

    @property
    def is_present(self) -> str:
        return f"{self.stored} IS NOT NULL"

    @property
    def key(self) -> str:
        """SQL that is equal where the values are."""
        return self.engine.exact_text.format(self.engine.as_text.format(self.sql))

    @property
    def keys(self) -> list[str]:
        """What to group by: ``key``, and what tells apart the values that could not be converted."""
        if not self.is_converted:
            return [self.key]
        return [
            self.key,
            f"CASE WHEN {self.unreadable} THEN {self.engine.exact_text.format(self.stored)} END",
        ]

    def among(self, values: Sequence[object]) -> str:
        return f"{self.key} IN ({', '.join(map(self.literal, values))})"

    def literal(self, value: object) -> str:
        if isinstance(value, bool):
            raise self.mismatch(value, "in YAML, put words such as NO and ON in quotes")
        return self.engine.literal(str(value))

    def mismatch(self, value: object, advice: str = "") -> CheckError:
        field = f"The field '{self.name}' is of type {self.column.type_name}"
        return CheckError(f"{field} and cannot be compared with {value!r}{advice and f'; {advice}'}")

    def cell(self, *, cut: bool) -> Cell:
        return Cell((self.as_text(self.stored, cut=cut),), cut_text if cut else whole_text)

    def as_text(self, sql: str, *, cut: bool) -> str:
        text = self.engine.as_text.format(sql)
        return f"SUBSTR({text}, 1, {MAX_CELL_LENGTH + 1})" if cut else text

    def masked_cell(self) -> Cell:
        return Cell((f"CASE WHEN {self.is_present} THEN '{MASK}' END",), whole_text)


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
