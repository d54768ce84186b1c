"""OpenLineage datasets and data-quality assertions."""

import logging
import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple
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


log = logging.getLogger(__name__)


class _Input(NamedTuple):
    conn_id: str | None
    hook_params: Any
    path: Any
    table: str | None
    query: str | None
    query_name: str


def build_lineage(operator: Any, report: Report | None) -> OperatorLineage[Any, Any]:
    """The checked dataset comes first and carries the assertions. A query's tables and references follow."""
    hook_params, query_name = (
        getattr(operator, "hook_params", None),
        f"query:{operator.dag_id}.{operator.task_id}",
    )
    checked = _Input(operator.conn_id, hook_params, operator.path, operator.table, operator.query, query_name)
    inputs = _datasets(checked)
    for reference in _references(checked, getattr(operator, "checks", None)):
        try:
            found = _datasets(reference)
        except Exception as error:  # One that is out of reach must not take the assertions with it.
            log.warning("Lineage lacks a reference of %s: %s", reference.conn_id, type(error).__name__)
            continue
        known = {(each.namespace, each.name) for each in inputs}
        inputs += [each for each in found if (each.namespace, each.name) not in known]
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


def _references(checked: _Input, checks: object) -> list[_Input]:
    """Each once. Checks that are still a template, or a file's name, give none."""
    found = []
    for check in checks if isinstance(checks, list | tuple) else ():
        given = check if isinstance(check, Mapping) else {}
        conn_id, path, table, query = (
            given.get(f"ref_{name}") for name in ("conn_id", "path", "table", "query")
        )
        reference = checked._replace(table=table, query=query, query_name=f"{checked.query_name}.reference")
        if conn_id or path:
            reference = reference._replace(conn_id=conn_id, hook_params=None, path=path)
        elif table and checked.path and not (checked.table or checked.query):
            beside = table if "://" in table else os.path.join(os.path.dirname(str(checked.path)), table)
            reference = reference._replace(path=beside, table=None)
        if any((path, table, query)) and reference not in found:
            found.append(reference)
    return found


def _datasets(source: _Input) -> list[InputDataset]:
    return [_file_dataset(source)] if source.path else _database_datasets(source)


def _file_dataset(source: _Input) -> InputDataset:
    path = str(source.path)
    part = source.query_name if source.query else source.table
    suffix = f"#{part}" if part else ""
    if "://" not in path or path.startswith("file://"):
        return InputDataset(namespace="file", name=os.path.abspath(path.removeprefix("file://")) + suffix)
    url = urlsplit(path)
    bucket = url.netloc.rpartition("@")[2]  # What precedes it is a connection id or a login.
    return InputDataset(namespace=f"{url.scheme}://{bucket}", name=url.path.lstrip("/") + suffix)


def _database_datasets(source: _Input) -> list[InputDataset]:
    """Name tables as Airflow's SQL operators do, so that assertions land on the datasets they write."""
    connection: Any = BaseHook.get_connection(str(source.conn_id))
    hook = hook_for(connection, source.hook_params)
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

    if source.table:
        return [dataset(source.table)]
    # What holds for a query's result need not hold for the tables that it reads.
    result = InputDataset(namespace=namespace, name=source.query_name)
    parsed = SQLParser(dialect=dialect).parse(str(source.query))
    return [result, *(dataset(table.qualified_name) for table in (parsed.in_tables if parsed else []))]
