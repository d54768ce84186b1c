"""Finding the partitions in which a statement's conditions can hold."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.files.names import unused_name
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.conditions import ALWAYS, AllOf, AnyOf, all_of, any_of, parts_of
from airflow_dq_provider.core.sql.value import STATEMENT_MARKS, Derived, Sql, Stored, all_needs

Constants = Mapping[str, tuple[str, Sequence[str | None]]]
"""For each column that is the same throughout a partition: its type, and its value in each, as text."""


def implied(condition: Sql, columns: Collection[str]) -> Sql:
    """What the condition says about these columns alone. It holds wherever the condition does."""
    if isinstance(condition, AllOf):
        return all_of(*(implied(part, columns) for part in condition.parts))
    if isinstance(condition, AnyOf):
        terms = [implied(term, columns) for term in condition.terms]
        return ALWAYS if any(term is ALWAYS for term in terms) else any_of(*terms)
    needs = [need for need in all_needs([condition]) - STATEMENT_MARKS if not isinstance(need, Derived)]
    is_decided = needs and all(isinstance(need, Stored) and need.name in columns for need in needs)
    return condition if is_decided else ALWAYS


def stored_names(*pieces: Sql) -> set[str]:
    return {need.name for need in all_needs(pieces) if isinstance(need, Stored)}


def possible(workspace: Workspace, alias: Sql, constants: Constants, condition: Sql) -> set[int] | None:
    """The positions of the partitions that meet a condition on the constants. None if it cannot be told."""
    # A condition that fails here fails in its statement too, and is reported there.
    with suppress(CheckError):
        return _meeting(workspace, alias, constants, condition)
    found = [
        possible(workspace, alias, constants, part) for part in parts_of(condition) if part is not condition
    ]
    known = [positions for positions in found if positions is not None]
    return set.intersection(*known) if known else None


def _meeting(workspace: Workspace, alias: Sql, constants: Constants, condition: Sql) -> set[int]:
    dialect, position = workspace.dialect, unused_name("_dq_position", constants)
    lists = {name: (type, _list_of(workspace, values)) for name, (type, values) in constants.items()}
    outputs = [
        f"CAST(UNNEST({values}) AS {type}) AS {dialect.quote(name)}" for name, (type, values) in lists.items()
    ]
    count = max(len(values) for _, values in constants.values())
    source = f"(SELECT UNNEST(RANGE({count})) AS {position}, {', '.join(outputs)}) AS {alias}"
    derived = (need for need in all_needs([condition]) if isinstance(need, Derived))
    for each in sorted(derived, key=lambda need: need.depth):
        source = f"(SELECT *, {each.expression} AS {each.name} FROM {source}) AS {alias}"
    return {number for (number,) in workspace.fetch(f"SELECT {position} FROM {source} WHERE {condition}")}


def _list_of(workspace: Workspace, values: Sequence[str | None]) -> str:
    """DuckDB parses one literal of JSON many times faster than a list of a thousand."""
    return f"FROM_JSON({workspace.dialect.literal(json.dumps(values))}, '[\"VARCHAR\"]')"
