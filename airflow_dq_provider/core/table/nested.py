"""Fields inside structs, maps and JSON, which a check names as ``buyer.address.zip``."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.nesting import BY_DIALECT
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Column, ColumnType, Kind, Relation, stored_column
from airflow_dq_provider.core.sql.conditions import ALWAYS
from airflow_dq_provider.core.sql.value import Sql, Stored, all_needs, shared, sql
from airflow_dq_provider.core.table.scan import Scan

_KEY = r'"([^"\\]+)"|([^."\\]+)'  # Quotes keep a dot in a key.
_PATH = re.compile(rf"(?:{_KEY})(?:\.(?:{_KEY}))*")


def splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read the name as that of a column and a path, the longest column first."""
    for dot in reversed([at for at, character in enumerate(name) if character == "."]):
        if _PATH.fullmatch(path := name[dot + 1 :]):
            yield name[:dot], path


@dataclass
class NestedField:
    column: Column
    parent: Sql | None = None
    """For a key of a map or of JSON, which no type vouches for: what should hold it."""
    is_held: Sql = ALWAYS

    def verify(self, scan: Scan) -> None:
        """A misspelt key is NULL in every row, and would pass most checks. So some row must have it."""
        if self.parent is None:
            return

        def any_row(within: Scan, condition: Sql) -> bool:
            return bool(scan.session.fetch(within.select([Sql("1")], condition, limit=1)))

        whole = Scan(scan.session, scan.relation)
        try:
            is_sound = (
                any_row(scan, self.is_held)
                or not any_row(scan, sql("{} IS NOT NULL", self.parent))
                or (scan.where is not ALWAYS and any_row(whole, self.is_held))
            )
        except CheckError:  # If that concerns the check's own rows, its statement will fail too.
            is_sound = True
        if not is_sound:
            raise CheckError(f"There is no field '{self.column.name}' in any row of {scan.relation.name}")
        self.parent = None


def as_stored(dialect: Dialect, relation: Relation, column: Column) -> Sql:
    """The column before the dialect makes text of it, as some do of structs."""
    if column.kind is not Kind.OTHER:
        return column.sql
    name = next(need.name for need in all_needs([column.sql]) if isinstance(need, Stored))
    return stored_column(relation.alias, dialect.quote(name), name)


def reach(
    dialect: Dialect, root: Column, value: Sql, path: str, type_of: Callable[[Sql], ColumnType]
) -> NestedField:
    name, keys = f"{root.name}.{path}", [quoted or bare for quoted, bare in re.findall(_KEY, path)]
    if (nesting := BY_DIALECT.get(dialect.name)) is None:
        raise CheckError(
            f"There is no field '{name}', and on {dialect.name} a name cannot reach into '{root.name}'"
        )
    typed, parent, is_held = ColumnType(root.name, root.kind, root.type_name), None, ALWAYS
    while keys:
        if typed.kind is Kind.TEXT or _is_a(nesting.json_types, typed):
            is_json = _is_a(nesting.json_types, typed)
            document = nesting.as_json(value) if is_json else nesting.parse_json(value)
            within = dialect.literal(nesting.path(keys))
            text = shared(nesting.json_text(document, within))
            return NestedField(
                Column(name, Kind.TEXT, "text", text), value, nesting.json_has(document, within)
            )
        key = keys.pop(0)
        if _is_a(nesting.map_types, typed):
            parent, value = value, nesting.map_value(value, dialect.literal(key))
            is_held = sql("{} IS NOT NULL", value)
        elif _is_a(nesting.struct_types, typed):
            value = sql("({}).{}", value, dialect.quote(key))
        else:
            raise CheckError(f"There is no field '{name}': '{typed.name}' is of type {typed.type_name}")
        try:
            typed = type_of(value)._replace(name=key)
        except CheckError as error:
            raise CheckError(f"There is no field '{name}': {error}") from None
    return NestedField(dialect.column(typed._replace(name=name), value), parent, is_held)


def _is_a(types: str, typed: ColumnType) -> bool:
    is_list = typed.type_name.endswith("]")
    return (
        typed.kind in (Kind.OTHER, Kind.TEXT)
        and not is_list
        and bool(re.match(rf"(?i)({types})(?!\w)", typed.type_name))
    )
