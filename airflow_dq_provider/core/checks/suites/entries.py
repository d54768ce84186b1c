"""One entry of ``tables``, put together with the defaults that reach it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from airflow_dq_provider.core.checks.building import MAX_CHECKS
from airflow_dq_provider.core.checks.files import WrittenCheck
from airflow_dq_provider.core.checks.places import Place, argument_at_fault
from airflow_dq_provider.core.checks.suites.tables import SuiteTable, as_list, combined
from airflow_dq_provider.core.checks.suites.templates import Templates
from airflow_dq_provider.core.config.arguments import Arguments, Name, Names
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError

TABLE_NAME = r"[\w.-]{1,200}"
"""What Airflow takes as a task's id."""
ONE_TABLES_OWN = ("table", "query", "anomalies_path")
_FOR_CHECKS = ("severity", "assignee")

CheckReader = Callable[[Place], list[Place]]
"""Gives the items of ``checks``, which may be the name of a check file."""


class Settings(Arguments):
    """What a table takes besides its checks and the options of a run."""

    conn_id: Name | None = None
    path: Name | None = None
    hook_params: Mapping[str, Any] | None = None
    retries: Annotated[int, Field(ge=0, strict=True)] | None = None
    retry_on_failure: Annotated[bool, Field(strict=True)] | None = None
    asset: Name | None = None
    tags: Names = ()
    severity: Literal["fail", "warn"] | None = None
    assignee: str | None = None


_KEYS = ("checks", *Settings.model_fields, *Options.model_fields)


def verify_defaults(defaults: Place) -> None:
    for key, place in _verified(defaults, "defaults").items():
        if key in ONE_TABLES_OWN:
            raise place.refusal(f"{key} cannot be a default, since each table needs its own")


def read_table(
    name: str, entry: Place, defaults: Sequence[Place], templates: Templates, read_checks: CheckReader
) -> SuiteTable:
    if not re.fullmatch(TABLE_NAME, name):
        raise entry.refusal(
            f"'{name[:200]}' cannot name a task. Use up to 200 letters, digits, '_', '-' and '.',"
            " and give the table's own name as 'table:'"
        )
    own = _verified(entry, f"the table {name}")
    layers = [*(each.entries("defaults") for each in defaults), own]
    arguments: dict[str, Any] = {"asset": f"checked.{name}"}
    if not own.keys() & {"query", "path"}:
        arguments["table"] = name
    for layer in layers:
        # A source is given whole: a file does not take the warehouse's connection for its login.
        dropped = dict.fromkeys(["conn_id", "path"] if layer.keys() & {"conn_id", "path"} else [])
        arguments = combined(arguments, dropped | {key: place.value for key, place in layer.items()})
    if "window" not in own and "window_field" not in arguments:
        arguments.pop("window", None)

    shared = {key: arguments.pop(key) for key in _FOR_CHECKS if key in arguments}
    tags = [tag for layer in layers if "tags" in layer for tag in as_list(layer["tags"].value)]
    items = [item for layer in layers if "checks" in layer for item in read_checks(layer["checks"])]
    checks = []
    for check in _checks(name, items, templates):
        checks.append(replace(check, arguments=_with_shared(check.arguments, shared, tags)))
        if len(checks) > MAX_CHECKS:
            raise entry.refusal(f"{name} has more than {MAX_CHECKS:,} checks")
    if not checks:
        raise entry.refusal(f"the table {name} has no checks")
    asset = arguments.pop("asset", None)
    arguments = combined(arguments, {"checks": None, "tags": None})
    origins = {key: place for layer in layers for key, place in layer.items()}
    return SuiteTable(name, arguments, checks, asset, entry, origins)


def _verified(place: Place, what: str) -> dict[str, Place]:
    entries = place.entries(what, _KEYS)
    try:
        Settings(**{key: each.value for key, each in entries.items() if key in Settings.model_fields})
    except ConfigurationError as error:
        raise place.refusal(str(error), argument_at_fault(error)) from None
    return entries


def _checks(table: str, items: Sequence[Place], templates: Templates) -> Iterator[WrittenCheck]:
    for item in items:
        if not isinstance(item.value, dict):
            raise item.refusal("a check starts with '- rule:', or with '- template:'")
        if "template" in item.value:
            yield from templates.expand(item, table)
        else:
            yield WrittenCheck(item.value, item, table)


def _with_shared(check: dict[str, Any], shared: Mapping[str, Any], tags: Sequence[str]) -> dict[str, Any]:
    check = {**shared, **check}
    if tags:
        own = as_list(check.get("tags", []))
        check["tags"] = [*own, *(tag for tag in dict.fromkeys(tags) if tag not in own)]
    return check
