"""A dbt project's tests and source freshness as a suite that gives dbt's verdicts."""

from os import PathLike

from airflow_dq_provider.core.checks.suites.writing import Draft, free_name
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.importers.dbt.checks import check_of
from airflow_dq_provider.core.importers.dbt.freshness import add_freshness
from airflow_dq_provider.core.importers.dbt.manifest import Manifest, Node
from airflow_dq_provider.core.importers.dbt.translations import readable
from airflow_dq_provider.core.importers.outcome import Imported, NotCarriedError


def import_dbt(path: str | PathLike[str]) -> Imported:
    try:
        return _Import(Manifest.read(path)).run()
    except (KeyError, TypeError, AttributeError) as error:
        raise ConfigurationError(f"{path} is not laid out as dbt writes a manifest ({error!r})") from None


class _Import:
    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._imported = Imported(f"The tests of the dbt project {manifest.project}.")
        self._drafts: dict[str | None, Draft] = {}

    def run(self) -> Imported:
        manifest, imported = self._manifest, self._imported
        for test in manifest.tests:
            try:
                imported.add(self._draft(manifest.host_of(test)), check_of(test, manifest))
            except NotCarriedError as why:
                imported.leave_out(test["name"], why)
        for source in manifest.sources.values():
            add_freshness(source, self._draft(source), imported)
        for test in manifest.disabled_tests:
            imported.leave_out(test["name"], "it is disabled")
        for test in manifest.unit_tests:
            imported.leave_out(test["name"], "a unit test checks a model's SQL, not its data")
        if stored := [test["name"] for test in manifest.tests if test["config"].get("store_failures")]:
            imported.leave_out(f"store_failures of {', '.join(stored)}", "give the table an anomalies_path")
        return imported

    def _draft(self, node: Node | None) -> Draft:
        """With no table to stand on, a query needs only the connection."""
        key = node["unique_id"] if node else None
        if key not in self._drafts:
            relation = self._manifest.relation(node)
            draft = Draft({"table": readable(relation)} if relation else {"query": "SELECT 1 AS one"})
            if node and node.get("tags"):
                draft.arguments["tags"] = node["tags"]
            self._drafts[key] = draft
            self._imported.tables[free_name(self._name(node), self._imported.tables)] = draft
        return self._drafts[key]

    def _name(self, node: Node | None) -> str:
        if node is None:
            return self._manifest.project
        version = None if node.get("version") is None else f"v{node['version']}"
        return "_".join(filter(None, (node.get("source_name"), node["name"], version)))
