"""What tells an instance of a mapped task from the others, wherever it stands in their list."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from airflow.sdk.execution_time.lazy_sequence import LazyXComSequence

from airflow_dq_provider.core.checks.identity import SUBJECT
from airflow_dq_provider.core.results.arguments import redact_by_name
from airflow_dq_provider.core.results.series import undated
from airflow_dq_provider.core.rules import RULES, Check

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import Context

_SOURCE = {"conn_id", "table", "query", "path", "filter", "parameters", "params", "hook_params"}


def instance_key(context: Context, map_index: int) -> str:
    """Made from the items that the task, or its group, was expanded over."""
    task: Any = context["dag"].get_task(context["ti"].task_id)
    expansion = getattr(task, "expand_input", None) or task.get_closest_mapped_task_group()._expand_input
    if not isinstance(expansion.value, Mapping):  # From `expand_kwargs`.
        return item_key([_resolved(item, context) for item in _items(expansion.value, context)], map_index)
    keys = []
    for name, values in reversed(dict(expansion.value).items()):  # The last list turns fastest.
        items = [{name: item} for item in _items(values, context)]
        map_index, position = divmod(map_index, len(items))
        keys.append(item_key(items, position))
    return "".join(sorted(keys))


def item_key(items: Sequence[Mapping[str, Any]], position: int) -> str:
    """As little of an item as sets it apart: its source, then what its checks measure, then its rank.

    Dates are left out, so that today's file follows yesterday's. Items that differ in nothing else, such as
    the last three days, are ranked by their text.
    """
    alike, key = list(range(len(items))), "{}"
    for describe in (_source_of, _subject_of):
        texts = {index: undated(_as_text(describe(items[index]))) for index in alike}
        key = texts[position]
        alike = [index for index in alike if texts[index] == key]
        if len(alike) == 1 and key != "{}":
            return key
    rank = sorted(alike, key=lambda index: _as_text(items[index])).index(position)
    return f"{key}{rank}" if rank else key


def _source_of(item: Mapping[str, Any]) -> dict[str, Any]:
    source = {name: value for name, value in item.items() if name in _SOURCE}
    if isinstance(parameters := source.get("parameters"), Mapping):  # A secret may be rotated.
        source["parameters"] = {name: redact_by_name(value, name) for name, value in parameters.items()}
    return source


def _subject_of(item: Mapping[str, Any]) -> dict[str, Any]:
    return {**_without_thresholds(item), **_source_of(item)}


def _without_thresholds(value: Any) -> Any:
    if isinstance(value, Check):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {
            str(name): _without_thresholds(each) for name, each in value.items() if name not in _thresholds()
        }
    if isinstance(value, list | tuple):
        return sorted(map(_without_thresholds, value), key=_as_text)
    return value


@cache
def _thresholds() -> set[str]:
    """Those arguments of any rule that do not change what it measures."""
    arguments = {name for rule in RULES.values() for name in rule.model_fields}
    return arguments - {"name", "field", "fields", *SUBJECT}


def _as_text(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _items(values: Any, context: Context) -> Sequence[Any]:
    values = _resolved(values, context)
    if isinstance(values, Mapping):
        return list(values.items())
    # A slice is one request, where iterating would make one for each item.
    return list(values[:] if isinstance(values, LazyXComSequence) else values)


def _resolved(value: Any, context: Context) -> Any:
    return value.resolve(context) if hasattr(type(value), "iter_references") else value
