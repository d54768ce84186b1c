"""Checks from the Qualytics platform's API payloads and exported YAML."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from reprlib import repr as brief
from typing import Any

from airflow_dq_provider.core.basics.names import listed, suggest_names
from airflow_dq_provider.core.basics.numbers import format_number, read_number
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.checks.building import rule_named
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Check

Arguments = dict[str, Any]

_KEYS = {
    "description": "description",
    "filter": "filter",
    "tags": "tags",
    "additional_metadata": "metadata",
    "coverage": "coverage",
    "anomaly_message_field": "anomaly_message_field",
    "default_anomaly_assignee_id": "assignee",
}
_READ_APART = ("rule", "rule_type", "fields", "properties", "status")
# These say where the platform keeps the check. Here the table is given to the run.
_PLACEMENT = ("id", "container", "container_id", "template_id", "owner_id")
_UNSUPPORTED = {
    "isAddress": "it needs an address parser",
    "entityResolution": "it needs fuzzy matching",
    "minPartitionSize": "partitions are not counted one by one",
    "maxPartitionSize": "partitions are not counted one by one",
}
_RANGE = {"min_value": "min", "max_value": "max"}
_PAIR = {"field_name": "other_field"}
_LOOKUP = {"field_name": "ref_field"}
_RENAMED = {
    "afterDateTime": {"datetime": "cutoff"},
    "beforeDateTime": {"datetime": "cutoff"},
    "betweenTimes": {"min_time": "min", "max_time": "max"},
    "between": _RANGE,
    "volumetric": _RANGE | {"measurement_period_days": "lookback"},
    "metric": _RANGE,
    "equalToField": _PAIR,
    "greaterThanField": _PAIR,
    "lessThanField": _PAIR,
    "existsIn": _LOOKUP,
    "notExistsIn": _LOOKUP,
    "expectedValues": {"list": "values"},
    "requiredValues": {"list": "values"},
    "expectedSchema": {"list": "columns"},
    "isType": {"field_type": "type"},
    "dataDiff": {"id_field_names": "key_fields"},
    "timeDistributionSize": {"interval_name": "interval", "min_size": "min", "max_size": "max"},
    "freshness": {"maximum_age": "max_age"},
}
_SPELLINGS = {
    "type": {"integral": "integer", "fractional": "number"},
    "interval": {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year"},
}
_CHANGES = {"absolute value": None, "absolute change": "absolute", "percentage change": "percent"}
_UNITS = {"minutes": "m", "hours": "h", "days": "d"}


def from_payload(payload: Mapping[str, Any], *, datastore: str | int | None = None) -> Check:
    """The check that a payload describes. What cannot be honoured raises ``ConfigurationError``.

    :param datastore: the name or id of the datastore that holds the checked table. A payload that names
        the datastore of its reference table is accepted only if that is this one.
    """
    if not isinstance(payload, Mapping) or not (name := payload.get("rule") or payload.get("rule_type")):
        raise ConfigurationError(f"A payload is a dict with 'rule' or 'rule_type', not {brief(payload)}")
    if str(name) in _UNSUPPORTED:
        raise ConfigurationError(f"The rule '{name}' is not supported: {_UNSUPPORTED[name]}")
    rule = rule_named("dataDiff" if name == "isReplicaOf" else str(name))
    try:
        _verify_payload(payload)
        arguments = _shared(rule, payload) | _fields(rule, payload) | _own(rule, payload, datastore)
    except ValueError as error:
        raise ConfigurationError(f"{name}: {error}") from None
    return rule(**arguments)


def _verify_payload(payload: Mapping[str, Any]) -> None:
    known = [*_KEYS, *_READ_APART, *_PLACEMENT]
    for key, value in payload.items():
        if key not in known:
            raise ValueError(f"a payload has no key {brief(key)}{suggest_names(str(key), known)}")
        if is_deferred(value):
            variable = re.search(r"\{\{.*?\}\}", str(value))
            raise ValueError(
                f"{key} holds {variable[0] if variable else 'a template'}, which only the platform can fill"
            )
    if len({str(payload[key]) for key in ("rule", "rule_type") if payload.get(key)}) > 1:
        raise ValueError("rule and rule_type disagree")
    if payload.get("status") not in (None, "Active"):
        raise ValueError(
            f"its status is {brief(payload['status'])}, and only an Active check is meant to run"
        )


def _shared(rule: type[Check], payload: Mapping[str, Any]) -> Arguments:
    arguments = {ours: payload[key] for key, ours in _KEYS.items() if payload.get(key) not in (None, "")}
    if "assignee" in arguments:
        arguments["assignee"] = str(arguments["assignee"])
    if "coverage" not in rule.model_fields and read_number(arguments.pop("coverage", 1)) != 1:
        raise ValueError("coverage below 1 has no meaning for a rule that judges the whole table")
    return arguments


def _fields(rule: type[Check], payload: Mapping[str, Any]) -> Arguments:
    fields = payload.get("fields") or []
    if not isinstance(fields, list | tuple):
        raise ValueError(f"fields is a list of names, not {brief(fields)}")
    if "field" in rule.model_fields and len(fields) == 1:
        return {"field": fields[0]}
    if "fields" in rule.model_fields:
        return {"fields": fields}
    if "field" in rule.model_fields:
        raise ValueError(f"fields must name exactly one field, and names {len(fields)}")
    return {}  # The platform lists the fields that an expression mentions.


def _own(rule: type[Check], payload: Mapping[str, Any], datastore: object) -> Arguments:
    given = payload.get("properties") or {}
    if not isinstance(given, Mapping):
        raise ValueError(f"properties is a mapping, not {brief(given)}")
    renamed = _RENAMED.get(rule.rule, {})
    own: Arguments = {}
    for key, value in given.items():
        if value is not None and own.setdefault(renamed.get(key, str(key)), value) != value:
            raise ValueError(f"two properties give {renamed.get(key, key)} different values")
    for name in _SPELLINGS.keys() & own.keys():
        own[name] = _SPELLINGS[name].get(word := str(own[name]).lower(), word)
    if own.pop("is_element_context", False):
        raise ValueError("is_element_context is not supported: the elements of arrays are not checked")
    if "ref_table" in rule.model_fields:
        _reference(own, datastore)
    _comparators(own, takes_tolerance="tolerance" in rule.model_fields)
    if translate := _TRANSLATIONS.get(rule.rule):
        translate(own)
    allowed = rule.model_fields.keys() - Check.model_fields.keys() - {"field", "fields", *_KEYS.values()}
    for name in own.keys() - allowed:
        raise ValueError(f"there is no property {brief(name)}{suggest_names(name, [*renamed, *allowed])}")
    return own


def _reference(own: Arguments, datastore: object) -> None:
    named = {key: own.pop(key) for key in ("ref_datastore_name", "ref_datastore_id") if key in own}
    if named and datastore not in named.values():
        key, value = next(iter(named.items()))
        raise ValueError(
            f"{key} is {brief(value)}, and the reference table must be in the checked table's own datastore;"
            f" if it is, say so with datastore={value!r}"
        )
    own.pop("ref_container_id", None)
    if "ref_container_name" not in own:
        raise ValueError("ref_container_name is required; a ref_container_id means nothing off the platform")
    own["ref_table"] = own.pop("ref_container_name")


def _comparators(own: Arguments, *, takes_tolerance: bool) -> None:
    if _comparator(own, "string_comparator", "ignore_whitespace").get("ignore_whitespace"):
        raise ValueError("string_comparator's ignore_whitespace is not supported: text compares exactly")
    numeric = _comparator(own, "numeric_comparator", "epsilon", "as_absolute")
    tolerances = {}
    if read_number(numeric.get("epsilon") or 0):
        if numeric.get("as_absolute") not in (None, True):
            raise ValueError(
                "numeric_comparator with as_absolute false does not say whether epsilon is a fraction or a"
                " percentage; replace it with the property tolerance, as in '5%'"
            )
        tolerances["numeric_comparator"] = numeric["epsilon"]
    if millis := read_number(_comparator(own, "duration_comparator", "millis").get("millis") or 0):
        tolerances["duration_comparator"] = f"{format_number(millis / 1000)}s"
    for key, tolerance in tolerances.items():
        if not takes_tolerance or "tolerance" in own:
            raise ValueError(
                f"{key} cannot be honoured: the rule takes {'one' if takes_tolerance else 'no'} tolerance"
            )
        own["tolerance"] = tolerance


def _comparator(own: Arguments, name: str, *keys: str) -> Mapping[str, Any]:
    comparator = own.pop(name, {})
    if not isinstance(comparator, Mapping) or comparator.keys() - keys:
        raise ValueError(f"{name} takes {listed(keys)}, not {brief(comparator)}")
    return comparator


def _choose(own: Arguments, key: str, choices: Mapping[str, Any], default: str | None = None) -> Any:
    given = own.pop(key, default)
    if (word := str(given).lower().replace("_", " ")) not in choices:
        raise ValueError(f"{key} must be one of {listed(choices)}, not {brief(given)}")
    return choices[word]


def _count_bound(own: Arguments, default: str | None = None) -> None:
    """A count is whole, so 'more than 5' is 'at least 6'."""
    bounds = {"eq": ("value", 0), "gt": ("min", 1), "gte": ("min", 0), "lt": ("max", -1), "lte": ("max", 0)}
    bound, step = _choose(own, "comparison", bounds, default)
    if not re.fullmatch(r"[0-9]+(\.0)?", str(value := own.pop("value", None))):
        raise ValueError(f"value must be a whole number, not {brief(value)}")
    own[bound] = int(read_number(value)) + step


def _change(own: Arguments) -> None:
    if change := _choose(own, "comparison", _CHANGES):
        own["change"] = change
    else:
        own.pop("lookback", None)


def _metric(own: Arguments) -> None:
    _change(own)
    own.setdefault("aggregate", "avg")


def _freshness(own: Arguments) -> None:
    if "max_age" in own:
        own["max_age"] = f"{own['max_age']}{_choose(own, 'unit', _UNITS)}"


def _data_diff(own: Arguments) -> None:
    if own.pop("passthrough_field_names", None):
        raise ValueError("passthrough_field_names is not supported: differing rows are counted, not shown")
    kinds = own.pop("diff_change_types", None)
    if kinds and not all(kind in str(kinds) for kind in ("added", "removed", "changed")):
        raise ValueError("diff_change_types cannot be narrowed: every kind of difference counts")


_TRANSLATIONS: dict[str, Callable[[Arguments], object]] = {
    "distinctCount": _count_bound,
    "fieldCount": lambda own: _count_bound(own, "eq"),
    "volumetric": _change,
    "metric": _metric,
    "freshness": _freshness,
    "dataDiff": _data_diff,
    # The platform's sample sends it, and equality has no end to include.
    "equalToField": lambda own: own.pop("inclusive", None),
}
