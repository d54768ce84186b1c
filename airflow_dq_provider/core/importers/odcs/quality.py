"""A contract's quality rules. A row rule is used where it gives the same verdict, and else a query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from math import ceil, floor
from typing import Any

from airflow_dq_provider.core.importers.odcs.contract import Element, find, physical
from airflow_dq_provider.core.importers.odcs.properties import Check
from airflow_dq_provider.core.importers.outcome import NotCarriedError

_FIGURE = "MAX(measured)"
_BROKEN_WHEN = {
    "mustBe": "<> {0}",
    "mustNotBe": "= {0}",
    "mustBeGreaterThan": "<= {0}",
    "mustBeGreaterOrEqualTo": "< {0}",
    "mustBeLessThan": ">= {0}",
    "mustBeLessOrEqualTo": "> {0}",
    # The standard's "between" leaves out its bounds.
    "mustBeBetween": f"<= {{0}} OR {_FIGURE} >= {{1}}",
    "mustNotBeBetween": f"> {{0}} AND {_FIGURE} < {{1}}",
}
_MILD = ("info", "warn", "warning")
_RESERVED = re.compile("all|case|check|column|default|desc|end|from|group|limit|order|select|table|to|user")


@dataclass(frozen=True)
class _Limit:
    operator: str
    values: list[Any]
    is_percent: bool

    @property
    def allowance(self) -> Check | None:
        """The arguments by which a row rule tolerates just as much, if there are any."""
        value = self.values[0]
        if self.operator in ("mustBe", "mustBeLessOrEqualTo") and value == 0:
            return {}
        if self.operator == "mustBeLessOrEqualTo" and self.is_percent:
            return {"coverage": float(1 - Decimal(str(value)) / 100), "record_anomalies": True}
        most = self.whole_bounds
        if self.is_percent or most is None or most.keys() != {"max"} or most["max"] < 0:
            return None
        return {"max_violations": most["max"], "record_anomalies": True} if most["max"] else {}

    @property
    def whole_bounds(self) -> dict[str, int] | None:
        """For a count, where "more than 5" is "at least 6"."""
        low, high = self.values[0], self.values[-1]
        return {
            "mustBe": {"value": low},
            "mustBeGreaterThan": {"min": floor(low) + 1},
            "mustBeGreaterOrEqualTo": {"min": ceil(low)},
            "mustBeLessThan": {"max": ceil(high) - 1},
            "mustBeLessOrEqualTo": {"max": floor(high)},
            "mustBeBetween": {"min": floor(low) + 1, "max": ceil(high) - 1},
        }.get(self.operator)

    def on(self, query: str) -> Check:
        fail_if = _BROKEN_WHEN[self.operator].format(*self.values)
        return {"rule": "failingRows", "query": query, "figure": _FIGURE, "fail_if": fail_if}


def quality_checks(rule: Element, table: Element, column: Element | None) -> Iterator[Check]:
    about = {
        "name": rule.get("name") or rule.get("id"),
        "severity": "warn" if rule.get("severity", "").lower() in _MILD else None,
        "description": rule.get("description"),
        "tags": rule.get("tags") or None,
    }
    for check in _checks(rule, table, column):
        yield check | about


def _checks(rule: Element, table: Element, column: Element | None) -> list[Check]:
    if rule.get("type") == "custom":
        raise NotCarriedError(f"it is written for {rule['engine']}")
    if rule.get("type") != "sql" and "metric" not in rule:
        raise NotCarriedError("it is only text")
    limit, relation = _limit(rule), ".".join(map(_identifier, physical(table).split(".")))
    if rule.get("type") == "sql":
        return [limit.on(f"SELECT (\n{_filled(rule['query'], relation, column)}\n) AS measured")]
    if rule.get("unit", "rows") not in ("rows", "percent"):
        raise NotCarriedError(f"its unit is {rule['unit']}, not rows or percent")
    if rule["metric"] == "rowCount":
        if limit.is_percent:
            raise NotCarriedError("a row count is no percentage")
        bounds = limit.whole_bounds
        return [{"rule": "rowCount", **bounds} if bounds else limit.on(_measure("COUNT(*)", relation, limit))]
    arguments = rule.get("arguments", {})
    if rule["metric"] == "duplicateValues":
        return [_duplicates(_fields(table, column, arguments), relation, limit)]
    if column is None:
        raise NotCarriedError(f"{rule['metric']} belongs on a property")
    checks, condition = _bad_values(rule["metric"], physical(column), arguments)
    allowance = limit.allowance
    if allowance == {} or (allowance and len(checks) == 1):
        return [check | allowance for check in checks]
    if condition is None:
        raise NotCarriedError("with a pattern, the limit must be a greatest number or share of rows")
    return [limit.on(_measure(f"COUNT(CASE WHEN {condition} THEN 1 END)", relation, limit))]


def _limit(rule: Element) -> _Limit:
    operator = next(each for each in _BROKEN_WHEN if each in rule)
    values = rule[operator] if operator.endswith("Between") else [rule[operator]]
    if not all(type(value) in (int, float) for value in values):
        raise NotCarriedError(f"{operator} is not a number")
    return _Limit(operator, sorted(values), rule.get("unit") == "percent")


def _bad_values(metric: str, field: str, arguments: Element) -> tuple[list[Check], str | None]:
    """The row rules that find them, and the condition that they meet."""
    name = _identifier(field)
    if metric == "nullValues":
        return [{"rule": "notNull", "field": field}], f"{name} IS NULL"
    if metric == "missingValues":
        values = _values(arguments.get("missingValues", [None, ""]))
        tests = [f"{name} IS NULL"] if None in values else []
        if listed := _literals(values):
            tests.append(f"{name} IN ({listed})")
        condition = " OR ".join(tests)
        return [{"rule": "satisfiesExpression", "expression": f"NOT ({condition})"}], condition
    checks: list[Check] = []
    if "validValues" in arguments:
        checks.append({"rule": "expectedValues", "field": field, "values": _values(arguments["validValues"])})
    if "pattern" in arguments:
        return [*checks, {"rule": "matchesPattern", "field": field, "pattern": arguments["pattern"]}], None
    if not checks:
        raise NotCarriedError("it has neither validValues nor a pattern among its arguments")
    return checks, f"{name} NOT IN ({_literals(arguments['validValues'])})"


def _duplicates(fields: list[str], relation: str, limit: _Limit) -> Check:
    """Each row after the first with a value is a duplicate."""
    if limit.allowance == {}:
        return {"rule": "unique", "fields": fields, "nulls": "ignore"}
    names = [_identifier(field) for field in fields]
    present = " AND ".join(f"{name} IS NOT NULL" for name in names)
    groups = (
        f"(SELECT {', '.join(names)}, COUNT(*) AS uses FROM {relation} GROUP BY {', '.join(names)}) grouped"
    )
    count = f"COALESCE(SUM(CASE WHEN {present} THEN uses - 1 END), 0)"
    return limit.on(_measure(count, groups, limit, total="SUM(uses)"))


def _fields(table: Element, column: Element | None, arguments: Element) -> list[str]:
    if column:
        return [physical(column)]
    columns = table.get("properties", [])
    names = _values(arguments.get("properties", [each["name"] for each in columns]))
    return [physical(find(columns, name) or {"name": name}) for name in names]


def _measure(count: str, rows: str, limit: _Limit, total: str = "COUNT(*)") -> str:
    figure = f"COALESCE(100.0 * {count} / NULLIF({total}, 0), 0)" if limit.is_percent else count
    return f"SELECT {figure} AS measured\nFROM {rows}"


def _filled(query: str, relation: str, column: Element | None) -> str:
    names = dict.fromkeys(["object", "table", "model"], relation)
    if column:
        names |= dict.fromkeys(["property", "column", "field"], _identifier(physical(column)))
    query = re.sub(r"\$?\{(\w+)\}", lambda found: names.get(found[1], found[0]), query)
    if left := re.search(r"\$\{\w+\}|\{(property|column|field|schema)\}", query):
        raise NotCarriedError(f"nothing stands for {left[0]} in its query")
    return query.strip().removesuffix(";")


def _values(given: object) -> list[Any]:
    if not isinstance(given, list) or not given or any(isinstance(each, list | dict) for each in given):
        raise NotCarriedError("its arguments must list one or more plain values")
    return given


def _literals(values: list[Any]) -> str:
    if any("\\" in str(value) for value in values):
        raise NotCarriedError("a value holds a backslash, which engines read in different ways")
    return ", ".join(
        "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)
        for value in values
        if value is not None
    )


def _identifier(name: str) -> str:
    """Quotes differ by engine and make case matter, so they are only used where there is no other way."""
    is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*|[A-Z_][A-Z0-9_]*", name) and not _RESERVED.fullmatch(
        name.lower()
    )
    return name if is_plain else '"' + name.replace('"', '""') + '"'
