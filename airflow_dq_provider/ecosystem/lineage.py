"""OpenLineage datasets and data-quality assertions."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from airflow.providers.common.compat.sdk import BaseHook
from airflow.providers.common.sql.hooks.sql import DbApiHook
from airflow.providers.openlineage.extractors import OperatorLineage
from airflow.providers.openlineage.sqlparser import SQLParser
from openlineage.client.event_v2 import InputDataset
from openlineage.client.facet_v2 import data_quality_assertions_dataset as facet

from airflow_dq_provider.connections import hook_for
from airflow_dq_provider.core.results.report import CheckResult, Report

OUTCOMES = {"passed": "pass", "empty": "skip", "warned": "fail", "failed": "fail", "error": "error"}


def build_lineage(operator: Any, report: Report | None) -> OperatorLineage[Any, Any]:
    """The checked dataset comes first and carries the assertions; a query's tables follow it."""
    inputs = [_file_dataset(operator)] if operator.path else _database_datasets(operator)
    if report is not None:
        assertions = [_assertion(check) for check in report.checks]
        inputs[0].inputFacets = {
            "dataQualityAssertions": facet.DataQualityAssertionsDatasetFacet(assertions=assertions)
        }
    return OperatorLineage(inputs=inputs)


def _assertion(check: CheckResult) -> facet.Assertion:
    outcome = OUTCOMES[check.status]
    actual = check.observed if check.violations is None else check.violations
    return facet.Assertion(
        assertion=check.rule,
        name=check.name,
        success=outcome == "pass",
        status=outcome,
        severity="warn" if check.severity == "warn" else "error",
        column=check.fields[0] if len(check.fields) == 1 else None,
        description=check.description,
        actual=None if actual is None else str(actual),
        params={key: getattr(check, key) for key in ("fields", "evaluated", "violations", "coverage")},
    )


def _file_dataset(operator: Any) -> InputDataset:
    path = str(operator.path)
    part = _query_name(operator) if operator.query else operator.table
    suffix = f"#{part}" if part else ""
    if "://" not in path or path.startswith("file://"):
        return InputDataset(namespace="file", name=os.path.abspath(path.removeprefix("file://")) + suffix)
    url = urlsplit(path)
    bucket = url.netloc.rpartition("@")[2]  # What precedes it is a connection id or a login.
    return InputDataset(namespace=f"{url.scheme}://{bucket}", name=url.path.lstrip("/") + suffix)


def _query_name(operator: Any) -> str:
    return f"query:{operator.dag_id}.{operator.task_id}"


def _database_datasets(operator: Any) -> list[InputDataset]:
    """Name tables as Airflow's SQL operators do, so that assertions land on the datasets they write."""
    connection: Any = BaseHook.get_connection(operator.conn_id)
    hook = hook_for(connection, getattr(operator, "hook_params", None))
    info = hook.get_openlineage_database_info(connection) if isinstance(hook, DbApiHook) else None
    if info:
        namespace = SQLParser.create_namespace(info)
        dialect = hook.get_openlineage_database_dialect(connection)
        schema = hook.get_openlineage_default_schema() or connection.schema
        defaults = [part for part in (info.database, schema) if part]
    else:
        # SQLite, DuckDB and Spark have no convention. Options after the host may hold a token.
        host = re.split("[?;]", connection.host or "")[0].rpartition("@")[2].rpartition("://")[2]
        namespace, dialect, defaults = f"{connection.conn_type}://{host}", "generic", []

    def dataset(table: str) -> InputDataset:
        parts = [part.strip('"`') for part in table.split(".")]
        name = ".".join(defaults[: max(0, len(defaults) + 1 - len(parts))] + parts)
        return InputDataset(
            namespace=namespace, name=name.upper() if info and info.is_uppercase_names else name
        )

    if operator.table:
        return [dataset(operator.table)]
    # What holds for a query's result need not hold for the tables that it reads.
    result = InputDataset(namespace=namespace, name=_query_name(operator))
    parsed = SQLParser(dialect=dialect).parse(operator.query)
    return [result, *(dataset(table.qualified_name) for table in (parsed.in_tables if parsed else []))]
