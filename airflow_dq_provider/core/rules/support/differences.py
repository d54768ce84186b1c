"""A diff's rows: the statement that lists them, and what is said about each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Any, NamedTuple

from airflow_dq_provider.core.engines.session import Row
from airflow_dq_provider.core.rules.support.diffs import HERE, THERE, ComparedField, Diff
from airflow_dq_provider.core.sql.conditions import flag
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Cell
from airflow_dq_provider.core.table.values.base import as_message_text

CHANGES = ("added", "removed", "changed")
_NAMED_IN_MESSAGE = 5


class Difference(NamedTuple):
    change: str
    """``added`` is only in the table, and ``removed`` only in the reference."""
    key: dict[str, Any]
    fields: list[str]
    """Those that differ, in a changed row."""
    here: dict[str, Any]
    there: dict[str, Any]
    """Each side's values but the key. A side that lacks the row has none."""

    def message(self, reference: str) -> str:
        if self.key:
            subject = "The record " + ", ".join(
                f"{name} = {as_message_text(v)}" for name, v in self.key.items()
            )
        else:
            values = islice((self.here or self.there).values(), _NAMED_IN_MESSAGE)
            more = ", ..." if len(self.here or self.there) > _NAMED_IN_MESSAGE else ""
            subject = f"The record ({', '.join(map(as_message_text, values))}{more})"
        if self.change == "added":
            return f"{subject} is not in {reference}"
        if self.change == "removed":
            return f"{subject} is only in {reference}"
        told = [
            f"'{name}' is '{as_message_text(self.here[name])}' and was '{as_message_text(self.there[name])}'"
            for name in self.fields
        ]
        return f"{subject} differs from {reference}: {'; '.join(told)}"


@dataclass(frozen=True)
class Differences:
    """Two tables and their paired fields. The rows can be listed once both are in one engine."""

    table: Table
    reference: Table
    fields: Sequence[ComparedField]
    reference_name: str

    def listing(self, *, cut: bool) -> "Listing":
        return Listing(self, cut=cut)


class Listing:
    def __init__(self, differences: Differences, *, cut: bool) -> None:
        self._fields = fields = differences.fields
        diff = Diff(differences.table, differences.reference, fields)
        self._cells: list[tuple[int, str, Cell]] = []
        outputs: list[Sql] = [flag(each) for each in diff.differs.values()]
        for field in fields:
            is_masked = field.name in differences.table.fields.masked
            for side, values in ((HERE, field.pair.one), (THERE, field.pair.other)):
                cell = values.masked_cell() if is_masked else values.cell(cut=cut)
                self._cells.append((side, field.name, cell))
                outputs += [diff.carry(side, output) for output in cell.outputs]
        self._flagged = list(diff.differs)
        self.sql = diff.rows(outputs)

    def read(self, row: Row) -> Iterator[Difference]:
        """One for each of the table's or the reference's rows that this row of the statement stands for."""
        rest = iter(row)
        counts = [int(count) for count in islice(rest, len(CHANGES))]
        differing = [name for name in self._flagged if next(rest)]
        sides: tuple[dict[str, Any], dict[str, Any]] = ({}, {})
        for side, name, cell in self._cells:
            sides[side][name] = cell.render(*islice(rest, len(cell.outputs)))
        keys = [field.name for field in self._fields if field.is_key]
        key_here, key_there = ({name: side.pop(name) for name in keys} for side in sides)
        here, there = sides
        each_kind = (
            Difference("added", key_here, [], here, {}),
            Difference("removed", key_there, [], {}, there),
            Difference("changed", key_here, differing, here, there),
        )
        for difference, count in zip(each_kind, counts, strict=True):
            yield from repeat(difference, count)
