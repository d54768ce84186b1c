"""Whether the table has the columns that it should."""

from __future__ import annotations

from collections.abc import Mapping

from airflow_dq_provider.core.basics.names import find_name, listed
from airflow_dq_provider.core.config.arguments import Name, Names
from airflow_dq_provider.core.rules.base import Check
from airflow_dq_provider.core.rules.support.findings import Examination, Finding, about
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, NUMBER_KINDS, Column, Kind, Use
from airflow_dq_provider.core.table.table import Table

TYPE_FAMILIES = {
    "integer": {Kind.INTEGER},
    "decimal": {Kind.DECIMAL},
    "float": FLOAT_KINDS,
    "number": NUMBER_KINDS,
    "text": {Kind.TEXT},
    "boolean": {Kind.BOOLEAN},
    "date": {Kind.DATE},
    "timestamp": {Kind.WALL_CLOCK, Kind.INSTANT},
}


class ExpectedSchema(Check):
    """The table has these ``columns``: a list of names, or a mapping from name to type."""

    rule = "expectedSchema"

    columns: Mapping[Name, str | None] | Names
    allow_other_fields: bool = False

    def verify(self) -> None:
        if not self.columns:
            raise ValueError("columns is empty")

    def examine(self, table: Table) -> Examination:
        actual = {column.name: column for column in table.relation.columns}
        types = self.columns if isinstance(self.columns, Mapping) else dict.fromkeys(self.columns)
        found = {name: find_name(name, actual) for name in types}
        faults = []
        if missing := [name for name, match in found.items() if match is None]:
            faults.append(f"missing: {listed(missing)}")
        if not self.allow_other_fields and (
            others := [name for name in actual if name not in found.values()]
        ):
            faults.append(f"unexpected: {listed(others)}")
        for name, match in found.items():
            if (
                match
                and (wanted := types[name])
                and not _is_of_type(actual[match].used_for(Use.TYPE), wanted)
            ):
                faults.append(f"'{match}' is {actual[match].type_name}, not {wanted}")
        if measures := table.soundness():
            yield measures
        return Finding(
            f"{about(())}, the fields are not as expected ({'; '.join(faults)})" if faults else None
        )


def _is_of_type(column: Column, wanted: str) -> bool:
    """A family that every engine has, or the engine's own name for the type, with or without its size."""
    own_name = column.type_name.casefold()
    wanted = wanted.casefold()
    if own_name == "null":  # A file's column with no values.
        return True
    return column.kind in TYPE_FAMILIES.get(wanted, ()) or wanted in (own_name, own_name.partition("(")[0])
