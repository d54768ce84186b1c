"""One dbt test as one check, which passes, warns and fails just when the test does."""

import re
from inspect import signature
from typing import Any

from airflow_dq_provider.core.importers.dbt.manifest import Manifest, Node
from airflow_dq_provider.core.importers.dbt.translations import TRANSLATIONS, Rows, Translation
from airflow_dq_provider.core.importers.outcome import NotCarriedError

_ANY_FAILURE = "!= 0"
# dbt renders an argument that holds Jinja, or that is a bare call of one of these.
_RENDERED = re.compile(r"\{[{%#]|\b(env_var|var|doc|ref|source)\s*\(")
_IGNORES_CASE = ("mysql", "mariadb", "sqlserver")


def check_of(test: Node, manifest: Manifest) -> dict[str, Any]:
    config = test["config"]
    only_warns = str(config.get("severity") or "error").lower() == "warn"
    warn_if = config.get("warn_if") or _ANY_FAILURE
    fail_if = warn_if if only_warns else config.get("error_if") or _ANY_FAILURE
    allowed, allowed_quietly = _allowed(fail_if), _allowed(warn_if)
    can_warn = warn_if != fail_if and (
        allowed is None or allowed_quietly is None or allowed_quietly < allowed
    )
    figure = config.get("fail_calc") or "count(*)"
    counts = figure.replace(" ", "").lower() == "count(*)"
    limit = config.get("limit")

    found = _translate(test, manifest) if counts else None
    has_one_limit = allowed is not None and not can_warn and (limit is None or int(limit) > allowed)
    if found and found.check and has_one_limit and (found.counts_alike or not allowed):
        check = found.check | {"on_empty": "pass"}
        if allowed:
            check |= {"max_violations": allowed, "record_anomalies": True}
    else:
        query = found.query if found else manifest.compiled_sql(test)
        if query is None:
            raise NotCarriedError("it needs its compiled SQL; run `dbt compile`, and import again")
        check = {
            "rule": "failingRows",
            "query": _tidied(query) if limit is None else f"{_tidied(query)}\nlimit {limit}",
            "figure": None if counts else figure,
            "fail_if": None if fail_if == _ANY_FAILURE else fail_if,
            "warn_if": warn_if if can_warn else None,
        }
    return check | {
        "name": test["name"],
        "severity": "warn" if only_warns else None,
        "tags": list(dict.fromkeys([*(test.get("tags") or ()), *_as_list(config.get("tags"))])) or None,
        "description": test.get("description") or None,
    }


def _allowed(condition: str) -> int | None:
    """How many failures do not yet meet the condition, where any more do."""
    found = re.fullmatch(r"(>=|>|!=|<>)([0-9]{1,18})", condition.replace(" ", ""))
    if not found:
        return None
    number = int(found[2])
    if found[1] == ">=":
        return number - 1 if number else None
    return number if found[1] == ">" or not number else None


def _translate(test: Node, manifest: Manifest) -> Translation | None:
    """None where only the compiled SQL can say what the test does."""
    metadata = test.get("test_metadata") or {}
    package, name = metadata.get("namespace") or "dbt", metadata.get("name", "")
    translate, host = TRANSLATIONS.get(package, {}).get(name), manifest.host_of(test)
    if not (translate and host and (relation := manifest.relation(host))):
        return None
    arguments = {key: value for key, value in metadata["kwargs"].items() if key != "model"}
    rows = Rows(relation).where(test["config"].get("where"))
    if package == "dbt_expectations":
        rows = rows.where(arguments.pop("row_condition", None))
    to = arguments.pop("to", None)
    if _RENDERED.search(str([arguments, rows.conditions])) or manifest.is_redefined(package, name):
        return None
    if to is not None:
        if not (parent := manifest.relation(manifest.resolve(to, test))):
            return None
        arguments["to"] = Rows(parent)
    try:
        signature(translate).bind(rows, **arguments)
    except TypeError:  # An argument that is not known here may change the meaning.
        return None
    found = translate(rows, **arguments)
    compares_text = found.check is not None and found.check["rule"] in ("unique", "existsIn")
    return Translation(found.query) if compares_text and _may_ignore_case(host, manifest) else found


def _may_ignore_case(host: Node, manifest: Manifest) -> bool:
    """Our rules compare text exactly, where dbt leaves it to the column's collation."""
    types = " ".join(str(column.get("data_type")) for column in (host.get("columns") or {}).values())
    return manifest.adapter in _IGNORES_CASE or bool(re.search("citext|collate", types, re.IGNORECASE))


def _tidied(sql: str) -> str:
    """Without the blank lines that Jinja leaves, unless one may lie within quotes."""
    lines = sql.splitlines()
    if any(line.count("'") % 2 or line.count('"') % 2 or "$" in line for line in lines):
        return sql
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _as_list(tags: str | list[str] | None) -> list[str]:
    return [tags] if isinstance(tags, str) else tags or []
