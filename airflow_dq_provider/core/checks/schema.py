"""The JSON Schema of check files and suites, generated from the rules."""

from collections.abc import Mapping
from inspect import getdoc
from typing import Any

from airflow_dq_provider.core.checks.building import MAX_CHECKS, load_installed_rules
from airflow_dq_provider.core.checks.suites.entries import ONE_TABLES_OWN, Settings
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.rules import RULES, Check, RowCheck

Schema = dict[str, Any]
_TEMPLATE = {
    "type": "string",
    "pattern": r"\{\{|\{%|\$[A-Za-z_{]",
    "description": "A Jinja template, or a $name in a suite's template.",
}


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
        "if": {"required": ["checks"]},
        "then": _only({"checks": _list_of(_reference("check"))}),
        "else": _suite(),
        "definitions": {"template": _TEMPLATE, "check": check, **common},
    }


def _suite() -> Schema:
    values = {"type": "object", "description": "A value for each $name."}
    use = _only({"template": {"type": "string"}, "with": values})
    item = {"if": {"required": ["template"]}, "then": use, "else": _reference("check")}
    check_file = {"type": "string", "description": "A check file, relative to this one."}
    given = _arguments(Settings.model_json_schema()) | _arguments(Options.model_json_schema())
    table: Schema = {name: {"anyOf": [schema, {"type": "null"}]} for name, schema in given.items()}
    table["checks"] = {"if": {"type": "string"}, "then": check_file, "else": _list_of(item)}
    checks = _list_of(_reference("check"))
    with_values = _only({"checks": checks, "with": values}) | {"required": ["checks"]}
    template = {"if": {"type": "array"}, "then": checks, "else": with_values}
    keys = {
        "include": {"type": ["string", "array"], "items": {"type": "string"}},
        "defaults": _only({name: schema for name, schema in table.items() if name not in ONE_TABLES_OWN}),
        "templates": {"type": "object", "additionalProperties": template},
        "tables": {"type": "object", "additionalProperties": _only(table)},
    }
    return _only(keys) | {"minProperties": 1}


def _only(properties: Mapping[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _list_of(item: Schema) -> Schema:
    return {"type": "array", "minItems": 1, "maxItems": MAX_CHECKS, "items": item}


def _rule(rule: type[Check], common: Mapping[str, Schema]) -> Schema:
    model = rule.model_json_schema()
    arguments = {
        name: _reference(name) if schema == common.get(name) else schema
        for name, schema in _arguments(model).items()
    }
    summary = (getdoc(rule) or "").replace("``", "`")
    schema = _only({"rule": {"description": summary}, **arguments}) | {"required": model.get("required", [])}
    if rule.repeats_for_fields():
        schema["properties"]["fields"] = {"type": ["array", "string"], "items": {"type": "string"}}
        if "field" in schema["required"]:
            schema["required"].remove("field")
            schema["oneOf"] = [{"required": ["field"]}, {"required": ["fields"]}]
    return schema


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
