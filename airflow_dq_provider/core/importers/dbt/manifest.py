"""What dbt's ``manifest.json`` says of tests and of the tables that they are on."""

import json
import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

from airflow_dq_provider.core.errors import ConfigurationError

Node = Mapping[str, Any]
OLDEST_VERSION = 9
"""dbt 1.5's, the first to say which model a test is on."""

_CALL = re.compile(r"\b(ref|source)\(([^()]*)\)")
# Here the connection picks the database, so a name without it serves CI and production alike.
_ONE_DATABASE = ("postgres", "duckdb", "sqlite")


class Manifest:
    def __init__(self, data: Node) -> None:
        metadata = data["metadata"]
        self.project: str = metadata.get("project_name") or "dbt"
        self.adapter: str = metadata.get("adapter_type") or ""
        self.sources: Mapping[str, Node] = data.get("sources") or {}
        self._nodes: Mapping[str, Node] = {**data["nodes"], **self.sources}
        tests = (node for node in self._nodes.values() if node["resource_type"] == "test")
        self.tests = sorted(tests, key=lambda test: (test.get("column_name") or "", test["name"]))
        disabled = (node for nodes in (data.get("disabled") or {}).values() for node in nodes)
        self.disabled_tests = [node for node in disabled if node["resource_type"] == "test"]
        self.disabled_tests += [test for test in self.tests if test["config"].get("enabled") is False]
        self.tests = [test for test in self.tests if test["config"].get("enabled") is not False]
        self.unit_tests = list((data.get("unit_tests") or {}).values())
        self._macros: list[Node] = list((data.get("macros") or {}).values())
        databases = {node.get("database") for node in self._nodes.values() if node.get("relation_name")}
        self._database = databases.pop() if len(databases) == 1 and self.adapter in _ONE_DATABASE else None

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        try:
            data = json.loads(Path(path).read_bytes())
            version = re.search(r"/manifest/v(\d+)", data["metadata"]["dbt_schema_version"])
        except (ValueError, KeyError, TypeError, RecursionError):
            version = None
        if version is None:
            raise ConfigurationError(
                f"{path} is not a dbt manifest; `dbt compile` writes target/manifest.json"
            )
        if int(version[1]) < OLDEST_VERSION:
            raise ConfigurationError(f"{path} was written by a dbt before 1.5, which is not supported")
        return cls(data)

    def host_of(self, test: Node) -> Node | None:
        """The model or source that a test is on. A singular test goes with the first that it reads."""
        if test.get("attached_node") in self._nodes:
            return self._nodes[test["attached_node"]]
        if metadata := test.get("test_metadata"):
            return self.resolve(metadata["kwargs"].get("model"), test)
        return next(filter(self.relation, self._parents(test)), None)

    def resolve(self, call: object, test: Node) -> Node | None:
        """What a ``ref()`` or ``source()`` in a test's arguments stands for, if there is no doubt."""
        if not (found := _CALL.search(str(call))):
            return None
        names = re.findall(r"""(?:^|,)\s*['"]([^'"]*)['"]""", found[2])
        fitting = [
            node
            for node in self._parents(test)
            if names[-1:] == [node["name"]]
            and node.get("source_name") == (names[0] if found[1] == "source" else None)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def relation(self, node: Node | None) -> str | None:
        """Its name in SQL. An ephemeral model has none."""
        name: str | None = node.get("relation_name") if node else None
        return name.removeprefix(f'"{self._database}".') if name and name.count('"."') == 2 else name

    def compiled_sql(self, test: Node) -> str | None:
        sql: str = test.get("compiled_code") or ""
        for node in self._parents(test):
            if relation := self.relation(node):
                sql = sql.replace(node["relation_name"], relation)
        return sql.strip() or None

    def is_redefined(self, package: str, test: str) -> bool:
        """Whether a macro of another package, or of the project, may take the place of the usual one."""
        usual = (package, "dbt", f"dbt_{self.adapter}")
        return any(
            macro["package_name"] not in usual
            and (
                macro["name"] in (f"default__test_{test}", f"{self.adapter}__test_{test}")
                or macro["name"].endswith("get_where_subquery")
                or (package, macro["package_name"], macro["name"]) == ("dbt", self.project, f"test_{test}")
            )
            for macro in self._macros
        )

    def _parents(self, test: Node) -> list[Node]:
        return [self._nodes[key] for key in dict.fromkeys(test["depends_on"]["nodes"]) if key in self._nodes]
