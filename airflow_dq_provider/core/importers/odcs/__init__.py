"""A contract in the Open Data Contract Standard 3 as a suite."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from os import PathLike
from typing import Any

from airflow_dq_provider.core.checks.suites.writing import Draft, free_name
from airflow_dq_provider.core.importers.odcs.contract import Element, physical, read_contract, resolve
from airflow_dq_provider.core.importers.odcs.properties import (
    Check,
    column_checks,
    key_checks,
    option_check,
    schema_check,
)
from airflow_dq_provider.core.importers.odcs.quality import quality_checks
from airflow_dq_provider.core.importers.outcome import Imported, NotCarriedError

_LATENCY = ("latency", "ly", "freshness")
_SECONDS = {
    1: "s sec second seconds",
    60: "m min minute minutes",
    3600: "h hr hour hours",
    86400: "d day days",
    7 * 86400: "w week weeks",
    365 * 86400: "y yr year years",
}


def import_odcs(path: str | PathLike[str]) -> Imported:
    imported = Imported("")
    contract = read_contract(path, imported.leave_out)
    imported.header = (
        f"The data contract {contract.get('name', contract['id'])}, version {contract['version']}."
    )
    return _Import(contract, imported).run()


class _Import:
    def __init__(self, contract: Element, imported: Imported) -> None:
        self._contract, self._imported = contract, imported
        self._drafts: dict[int, Draft] = {}

    def run(self) -> Imported:
        for table in self._contract.get("schema", ()):
            draft = self._drafts[id(table)] = Draft({"table": physical(table)})
            if tags := list(dict.fromkeys([*self._contract.get("tags", ()), *table.get("tags", ())])):
                draft.arguments["tags"] = tags
            self._imported.tables[free_name(table["name"], self._imported.tables)] = draft
            self._add_table(table)
        for promise in self._contract.get("slaProperties", ()):
            try:
                self._add_latency(promise)
            except NotCarriedError as why:
                self._imported.leave_out(f"The service level {promise['property']}", why)
        if self._contract.get("servers"):
            self._imported.leave_out("servers", "give a connection, and each table's schema if it needs one")
        return self._imported

    def _add_table(self, table: Element) -> None:
        name, columns = table["name"], table.get("properties", ())
        self._add(table, name, lambda: [*schema_check(table, self._contract), *key_checks(table)])
        if typed := [column["name"] for column in columns if "physicalType" in column]:
            self._imported.leave_out(f"{name}: physicalType of {', '.join(typed)}", "logicalType is checked")
        for column in columns:
            place = f"{name}.{column['name']}"
            self._add(table, place, partial(column_checks, column))
            for option in column.get("logicalTypeOptions", ()):
                self._add(table, f"{place}: {option}", partial(option_check, column, option))
            for nested in column.keys() & {"properties", "items", "map"}:
                self._imported.leave_out(f"{place}: {nested}", "what lies inside a column is not imported")
            self._add_rules(table, column, place)
        self._add_rules(table, None, name)

    def _add_rules(self, table: Element, column: Element | None, place: str) -> None:
        for link in (column or table).get("relationships", ()):
            self._add(table, f"{place}: relationship", partial(self._relationship, table, column, link))
        for rule in (column or table).get("quality", ()):
            called = next(
                (rule[key] for key in ("name", "id", "metric", "description") if key in rule), "rule"
            )
            self._add(table, f"{place}: {called}", partial(quality_checks, rule, table, column))
            if "schedule" in rule:
                self._imported.leave_out(f"{place}: the schedule of {called}", "the DAG has the schedule")

    def _add(self, table: Element, what: str, checks: Callable[[], Iterable[Check]]) -> None:
        try:
            for check in checks():
                self._imported.add(self._drafts[id(table)], check)
        except NotCarriedError as why:
            self._imported.leave_out(what, why)

    def _relationship(self, table: Element, column: Element | None, link: Element) -> Iterator[Check]:
        children = [(table, column)] if column else self._columns(link["from"], table)
        parents = self._columns(link["to"])
        parent = parents[0][0]
        if any(each is not table for each, _ in children) or any(each is not parent for each, _ in parents):
            raise NotCarriedError("it must lead from this table to one other")
        yield {
            "rule": "existsIn",
            "fields": [physical(each) for _, each in children],
            "ref_table": physical(parent),
            "ref_fields": [physical(each) for _, each in parents],
        }

    def _add_latency(self, promise: Element) -> None:
        if promise["property"].lower() not in _LATENCY:
            raise NotCarriedError("of the service levels, only latency can be checked in the data")
        if not (elements := promise.get("element") or self._contract.get("slaDefaultElement")):
            raise NotCarriedError("it names no element, the column that holds the time")
        for table, column in self._columns([each.strip() for each in elements.split(",")]):
            check = {"rule": "freshness", "field": physical(column), "max_age": _duration(promise)}
            self._imported.add(self._drafts[id(table)], check | {"description": promise.get("description")})

    def _columns(
        self, references: str | list[str], home: Element | None = None
    ) -> list[tuple[Element, Element]]:
        listed = [references] if isinstance(references, str) else references
        return [resolve(self._contract, reference, home) for reference in listed]


def _duration(promise: Element) -> Any:
    value, unit = promise["value"], promise.get("unit", "").lower()
    if isinstance(value, str) and not unit:
        return value
    seconds = next((size for size, words in _SECONDS.items() if unit in words.split()), None)
    if seconds is None or not str(value).replace(".", "", 1).isdecimal():
        raise NotCarriedError(f"'{value} {unit}' is no fixed length of time")
    total = round(float(value) * seconds)
    size = next(size for size in (86400, 3600, 60, 1) if total % size == 0)
    return f"{total // size}{_SECONDS[size][0]}"
