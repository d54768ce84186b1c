"""Reading a contract, validating it against the standard's own schema, and finding what it refers to."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from os import PathLike
from typing import Any

from jsonschema import Draft201909Validator

from airflow_dq_provider.core.checks.places import read_yaml
from airflow_dq_provider.core.importers.outcome import NotCarriedError

Element = dict[str, Any]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_METRICS_OF_3_0 = {"duplicateCount": "duplicateValues", "nullCount": "nullValues", "rowCount": "rowCount"}


def read_contract(path: str | PathLike[str], leave_out: Callable[[str, str], None]) -> Element:
    file = read_yaml(path, _read_word)
    contract = file.value
    if not isinstance(contract, dict) or not str(contract.get("apiVersion")).startswith("v3."):
        raise file.refusal(
            "this is no contract in version 3 of the Open Data Contract Standard", "apiVersion"
        )
    if is_3_0(contract):
        for element in _elements(contract.get("schema")):
            _bring_up_to_date(element, leave_out)
    if errors := list(Draft201909Validator(_schema()).iter_errors(contract)):
        # A mistake also makes all that holds it invalid, so the deepest is the cause.
        error = max(errors, key=lambda each: (len(each.path), each.validator != "unevaluatedProperties"))
        where = ".".join(map(str, error.path)) or "the contract"
        problem = f"{where} does not follow the standard: {error.message[-300:]}"
        raise replace(file, keys=tuple(error.path)).refusal(problem)
    return contract


def is_3_0(contract: Element) -> bool:
    return str(contract["apiVersion"]).startswith("v3.0")


def physical(element: Element) -> str:
    return str(element.get("physicalName") or element["name"])


def resolve(contract: Element, reference: str, home: Element | None = None) -> tuple[Element, Element]:
    """The table and column that ``table.column`` or ``schema/ID/properties/ID`` stands for."""
    tables = contract.get("schema", [])
    if by_id := re.fullmatch(r"#?/?schema/([^/]+)/properties/([^/]+)", reference):
        table_name, column_name = by_id.groups()
    else:
        table_name, _, column_name = reference.rpartition(".")
    table = find(tables, table_name) if table_name else home or (tables[0] if len(tables) == 1 else None)
    if table and (column := find(table.get("properties", []), column_name)):
        return table, column
    raise NotCarriedError(f"{reference} is no column of this contract")


def find(elements: list[Element], name: object) -> Element | None:
    keys = ("name", "id", "physicalName")
    return next((each for key in keys for each in elements if each.get(key) == name), None)


def _schema() -> Any:
    schema = json.loads((files("open_data_contract_standard") / "schema.json").read_bytes())
    # As published, it demands a map's types of any property that leaves out the optional logicalType.
    for case in schema["$defs"]["SchemaBaseProperty"]["allOf"]:
        if "map" in case.get("then", {}).get("required", ()):
            case["if"]["required"] = ["logicalType"]
    return schema


def _read_word(text: str) -> object:
    """As YAML 1.2 reads it, for which ``no`` and a date are text."""
    if re.fullmatch(r"[-+]?[0-9]{1,40}", text):
        return int(text)
    if re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        return float(text)
    return _WORDS.get(text.lower(), text)


def _elements(listed: object) -> Iterator[Element]:
    for element in listed if isinstance(listed, list) else ():
        if isinstance(element, dict):
            yield element
            yield from _elements(element.get("properties"))
            yield from _elements([element.get("items")])


def _bring_up_to_date(element: Element, leave_out: Callable[[str, str], None]) -> None:
    """The standard's schema is that of its latest version, which spells two things of 3.0 in another way."""
    if isinstance(options := element.get("logicalTypeOptions"), dict):
        for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
            if isinstance(options.get(exclusive), bool) and options.pop(exclusive) and bound in options:
                options[exclusive] = options.pop(bound)
    for rule in list(_elements(element.get("quality"))):
        if "rule" not in rule or "metric" in rule:
            continue
        if rule["rule"] == "validValues" and "validValues" in rule:
            rule |= {"metric": "invalidValues", "arguments": {"validValues": rule.pop("validValues")}}
            if not any(key.startswith("must") for key in rule):
                rule["mustBe"] = 0
        elif metric := _METRICS_OF_3_0.get(str(rule["rule"])):
            rule["metric"] = metric
        else:
            element["quality"].remove(rule)
            leave_out(f"{element.get('name')}: {rule['rule']}", "the standard does not say what it measures")
