"""The JSON Schema of check files, generated from the rules."""

from collections.abc import Mapping
from inspect import getdoc
from typing import Any

from airflow_dq_provider.core.checks.building import MAX_CHECKS, load_installed_rules
from airflow_dq_provider.core.rules import RULES, Check, RowCheck

Schema = dict[str, Any]
_TEMPLATE = {"type": "string", "pattern": r"\{\{|\{%", "description": "A Jinja template."}


def check_file_schema(rules: Mapping[str, type[Check]] | None = None) -> Schema:
    """For these rules, or else for the built-in ones and all that are installed or imported."""
    load_installed_rules()
    rules = dict(sorted((rules or RULES).items()))
    common = _arguments(RowCheck.model_json_schema())
    check = {
        "type": "object",
        "required": ["rule"],
        "properties": {"rule": {"enum": list(rules)}},
        # With if and then, an editor reports what is wrong for this rule, not that no rule fits.
        "allOf": [
            {
                "if": {"properties": {"rule": {"const": name}}, "required": ["rule"]},
                "then": _rule(rule, common),
            }
            for name, rule in rules.items()
        ],
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Data quality checks",
        "type": "object",
        "required": ["checks"],
        "additionalProperties": False,
        "properties": {"checks": {"type": "array", "minItems": 1, "maxItems": MAX_CHECKS, "items": check}},
        "definitions": {"template": _TEMPLATE, **common},
    }


def _rule(rule: type[Check], common: Mapping[str, Schema]) -> Schema:
    model = rule.model_json_schema()
    arguments = {
        name: _reference(name) if schema == common.get(name) else schema
        for name, schema in _arguments(model).items()
    }
    summary = (getdoc(rule) or "").replace("``", "`")
    return {
        "properties": {"rule": {"description": summary}, **arguments},
        "required": model.get("required", []),
        "additionalProperties": False,
    }


def _arguments(model: Schema) -> dict[str, Schema]:
    definitions = model.get("$defs", {})
    return {name: _as_written(schema, definitions) for name, schema in model["properties"].items()}


def _as_written(schema: Schema, definitions: Schema) -> Schema:
    """Widen a value's schema to what a file may hold: a template anywhere, and one text for a list of it."""
    choices = []
    for given in schema.get("anyOf", [schema]):
        choice = definitions[given["$ref"].rpartition("/")[2]] if "$ref" in given else given
        choice = {key: value for key, value in choice.items() if key not in ("title", "default")}
        for key in ("items", "additionalProperties"):
            if choice.get(key) and isinstance(choice[key], dict):
                choice[key] = _as_written(choice[key], definitions)
        choices += [choice, {"type": "string"}] if choice.get("type") == "array" else [choice]
    if not any(
        choice.get("type") == "string" and not choice.keys() & {"enum", "const"} for choice in choices
    ):
        choices.append(_reference("template"))
    default = {} if schema.get("default") is None else {"default": schema["default"]}
    return (choices[0] if len(choices) == 1 else {"anyOf": choices}) | default


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}
