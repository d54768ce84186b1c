"""Checks kept in a YAML file, under a top-level ``checks:`` key."""

from __future__ import annotations

import re
from os import PathLike
from reprlib import repr as brief
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.names import suggest_names
from airflow_dq_provider.core.checks.building import MAX_CHECKS, build_check, check_names
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.rules import Check

if TYPE_CHECKING:
    from airflow_dq_provider.core.checks.plain_yaml import Document


def load_checks(path: str | PathLike[str]) -> list[Check]:
    """The file's checks, as rule objects. Templates in them are kept as they are."""
    return [build_check(each) for each in read_check_file(path)]


def read_check_file(path: str | PathLike[str]) -> list[dict[str, Any]]:
    """The file's checks, as plain data. Every value that holds no template has been validated."""
    from airflow_dq_provider.core.checks.plain_yaml import MAX_BYTES, Document, YamlError

    try:
        with open(path, "rb") as file:
            document = Document(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise _refusal(path, None, f"it cannot be read ({error.strerror})") from None
    except YamlError as error:
        raise _refusal(path, error.line, str(error)) from None
    listed = _listed_checks(path, document)
    checks = [_build(path, document, index) for index in range(len(listed))]
    try:
        check_names(checks)
    except ConfigurationError as error:
        names = [check.name for check in checks]
        repeat = next((at for at, name in enumerate(names) if name and name in names[:at]), None)
        raise _refusal(path, document.line_of("checks", repeat, "name"), str(error)) from None
    return listed


def _listed_checks(path: object, document: Document) -> list[dict[str, Any]]:
    data = document.data
    if not isinstance(data, dict) or not data:
        raise _refusal(path, None, "it must hold the key 'checks:', with the list of checks under it")
    if "rule_type" in data:
        raise _refusal(path, None, "this is a check exported from a platform; convert it with from_payload")
    for key in data:
        if key != "checks":
            hint = suggest_names(key, ["checks"]).replace("there are", "the only top-level key is")
            raise _refusal(path, document.line_of(key), f"there is no key {brief(key)}{hint}")
    listed = data["checks"]
    if not isinstance(listed, list) or not 0 < len(listed) <= MAX_CHECKS:
        problem = f"checks must be a list of 1 to {MAX_CHECKS:,} checks, each starting with '- rule:'"
        raise _refusal(path, document.line_of("checks"), problem)
    return listed


def _build(path: object, document: Document, index: int) -> Check:
    given = document.data["checks"][index]
    try:
        return build_check(given)
    except ConfigurationError as error:
        name = given.get("name") if isinstance(given, dict) else None
        called = f"check {index + 1}" + (f" ({brief(name)})" if name else "")
        at_fault = re.match(r"\w+: (?:there is no argument '([^']*)'|(\w+):)", str(error))
        key = at_fault and (at_fault[1] or at_fault[2])
        raise _refusal(path, document.line_of("checks", index, key or "rule"), f"{called}: {error}") from None


def _refusal(path: object, line: int | None, problem: str) -> ConfigurationError:
    return ConfigurationError(f"{path}, line {line}: {problem}" if line else f"{path}: {problem}")
