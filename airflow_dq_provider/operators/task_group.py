"""A suite as one task for each of its tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from airflow.providers.common.compat.sdk import Asset, TaskGroup

from airflow_dq_provider.core.checks.suites import SuiteTable, read_suite
from airflow_dq_provider.core.checks.suites.entries import ONE_TABLES_OWN
from airflow_dq_provider.exceptions import ArgumentError, bad_arguments_are_final
from airflow_dq_provider.operators.data_quality import DataQualityOperator

_GROUP_ARGUMENTS = (
    *("dag", "parent_group", "prefix_group_id", "default_args", "add_suffix_on_collision"),
    *("tooltip", "group_display_name", "ui_color", "ui_fgcolor"),
)


class DataQualityTaskGroup(TaskGroup):
    """One `DataQualityOperator` for each table of a suite, with its own state, retries and asset event.

    `TaskGroup`'s arguments go to the group. Any other, such as `conn_id`, `pool` or a callback, goes to
    every task, and wins over what the suite says.

    :param suite: A YAML file or a folder of them, relative to the DAG's file.
    :param select: Names of tables, in which `*` stands for anything, and tags, as in `tag:finance`.
    """

    tables: dict[str, DataQualityOperator]
    """Each table's task, by the table's name in the suite."""

    def __init__(
        self,
        group_id: str = "data_quality",
        *,
        suite: str | Path,
        select: str | Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        own = {name: kwargs.pop(name) for name in _GROUP_ARGUMENTS if name in kwargs}
        super().__init__(group_id=group_id, **own)
        for name in kwargs.keys() & {"task_id", "checks", *ONE_TABLES_OWN}:
            raise ArgumentError(f"{name} cannot be given to the group, since each table needs its own.")
        given = {name: value for name, value in kwargs.items() if value is not None}
        with bad_arguments_are_final():
            selected = read_suite(Path(self.dag.fileloc).parent / suite).select(select)
            self.tables = {table.name: self._task(table, given) for table in selected}

    def _task(self, table: SuiteTable, given: Mapping[str, Any]) -> DataQualityOperator:
        arguments = dict(table.overridden(given).arguments)
        if table.asset:
            arguments["outlets"] = [Asset(table.asset), *arguments.get("outlets", ())]
        if "window_field" not in arguments and "window" in given:
            del arguments["window"]
        try:
            return DataQualityOperator(
                task_id=table.name, checks=table.checks, dag=self.dag, task_group=self, **arguments
            )
        except ArgumentError as error:
            # The operator validates anyway, so the line at fault is only looked for once there is one.
            table.verify()
            raise table.place.refusal(f"{table.name}: {error}") from None
