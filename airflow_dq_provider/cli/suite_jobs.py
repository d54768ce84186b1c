"""From a suite and what was typed to one call of the core for each table."""

import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from airflow_dq_provider.cli.inputs import (
    Checks,
    read_connections,
    read_options,
    read_pairs,
    read_source,
    see_every_connection,
)
from airflow_dq_provider.cli.variables import fill_table
from airflow_dq_provider.core.basics.names import listed, suggest_names
from airflow_dq_provider.core.basics.templates import is_deferred
from airflow_dq_provider.core.checks.suites import Suite, SuiteTable
from airflow_dq_provider.core.checks.suites.entries import ONE_TABLES_OWN
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.series import series_of
from airflow_dq_provider.core.running.references import Locate
from airflow_dq_provider.core.running.request import Request


@dataclass(frozen=True)
class TableJob:
    table: SuiteTable
    """With its templates filled."""
    as_written: Checks
    source: object
    connections: Locate

    @property
    def series(self) -> str:
        """Two entries may check one table. And a run of some checks must not look as if the rest had gone."""
        own = Request(self.table.checks[:1], self.table.options).series(self.source, None)
        return series_of(own, {"suite_table": self.table.name, "tags": self.table.narrowed_to or None})


def table_jobs(suite: Suite, arguments: Namespace) -> list[TableJob]:
    """Every mistake is found before any table is checked."""
    for name in (*ONE_TABLES_OWN, "history"):
        if getattr(arguments, name, None):
            instead = "give --results" if name == "history" else f"each table gives its own {name}"
            raise ConfigurationError(f"--{name.replace('_', '-')} is for a check file; in a suite, {instead}")
    _verify_connection_names(suite, arguments)
    tables = suite.select(arguments.select)
    options, variables = read_options(arguments), read_pairs(arguments.variables)
    filled = []
    for table in tables:
        table.verify()
        filled.append(fill_table(_with_options(table, options), variables))
        with final_values():
            filled[-1].verify()
    if "window" in options and not any("window_field" in table.arguments for table in filled):
        raise ConfigurationError("--window needs a window_field, and no table has one")
    _verify_parameter_names([*suite.tables, *filled], arguments)
    _verify_one_stand_in(filled, arguments)
    return [
        TableJob(table, written.checks, _source(table, arguments), _connections(table, arguments))
        for table, written in zip(filled, tables, strict=True)
    ]


def _with_options(table: SuiteTable, options: dict[str, Any]) -> SuiteTable:
    table = table.overridden(options)
    if "window_field" not in table.arguments:
        return table.overridden({"window": None}) if "window" in options else table
    # In a DAG the run gives the window. Here there is none, so no row is left out.
    return table if "window" in table.arguments else table.overridden({"window_field": None})


def _verify_connection_names(suite: Suite, arguments: Namespace) -> None:
    """With a misspelt one, the tables would be checked in Airflow's connection or in ``--source``."""
    used = [table.arguments.get("conn_id") for table in suite.tables]
    used += [check.get("ref_conn_id") for table in suite.tables for check in table.checks]
    if is_deferred(used):
        return
    known = sorted({str(each) for each in used if each is not None})
    for name in read_pairs(arguments.connections):
        if name not in known:
            hint = suggest_names(name, known)
            raise ConfigurationError(f"--connection: the suite has no connection '{name}'{hint}")


def _verify_parameter_names(tables: Sequence[SuiteTable], arguments: Namespace) -> None:
    """With a misspelt one, the suite's own value would choose the rows."""
    used = sorted(set(re.findall(r":(\w+)", repr([(table.arguments, table.checks) for table in tables]))))
    for name in read_pairs(arguments.parameters):
        if name not in used:
            raise ConfigurationError(f"--param: no SQL in the suite has ':{name}'{suggest_names(name, used)}")


def _verify_one_stand_in(tables: Sequence[SuiteTable], arguments: Namespace) -> None:
    wanted = {table.arguments.get("conn_id") for table in tables if "path" not in table.arguments}
    left = sorted(map(str, wanted - {None, *read_pairs(arguments.connections)}))
    if len(left) > 1 and (arguments.source or arguments.conn_id):
        raise ConfigurationError(
            f"The suite uses the connections {listed(left)}, and one source cannot stand in for all."
            " Give each as --connection ID=URL, or narrow the suite with --select"
        )


def _source(table: SuiteTable, arguments: Namespace) -> object:
    conn_id, path = table.arguments.get("conn_id"), table.arguments.get("path")
    if path is None:
        if conn_id in (given := read_pairs(arguments.connections)):
            return given[conn_id]
        if conn_id is None or arguments.source or arguments.conn_id:
            return read_source(arguments)
    elif conn_id is None:
        return path
    see_every_connection()
    from airflow_dq_provider.connections import connector_for, storage_path

    if path is None:
        return connector_for(conn_id, table.arguments.get("hook_params"))
    return storage_path(path, conn_id)


def _connections(table: SuiteTable, arguments: Namespace) -> Locate:
    """Where the table's connection is Airflow's, so are those of its references."""
    conn_id = arguments.conn_id or (None if arguments.source else table.arguments.get("conn_id"))
    return read_connections(Namespace(connections=arguments.connections, conn_id=conn_id))
