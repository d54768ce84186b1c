"""Checks to start from: profile tables, propose checks, and keep those that would not have cried wolf."""

from __future__ import annotations

from typing import Any

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceError
from airflow_dq_provider.core.running.planner import Progress
from airflow_dq_provider.core.suggest.study import Study, Subject, tables_in
from airflow_dq_provider.core.suggest.writing import write_file, write_schema


def suggest(
    source: object,
    *,
    list_values: bool = True,
    cancellation: Cancellation | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> str:
    """The text of a check file. The options are those of ``evaluate``.

    :param list_values: whether the few plain words of a column such as ``status`` may be written out.
    """
    study = Study(Subject(source, options, cancellation or Cancellation(), progress), list_values=list_values)
    study.propose(others=(), sets_window=False)
    return write_file(study)


def suggest_schema(
    source: object,
    schema: str | None = None,
    *,
    conn_id: str | None = None,
    list_values: bool = True,
    cancellation: Cancellation | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> tuple[str, list[str]]:
    """The text of a suite for every table and view in the schema, and why any of them is not in it."""
    if extra := sorted(options.keys() - {"timezone", "now"}):
        raise ConfigurationError(f"{extra[0]} is for one table, not for a whole schema")
    cancellation = cancellation or Cancellation()
    tables = tables_in(Subject(source, options, cancellation, progress), schema)
    studies: dict[str, Study] = {}
    problems = []
    for name, table in tables.items():
        subject = Subject(source, {**options, "table": table}, cancellation, progress)
        try:
            studies[name] = Study(subject, list_values=list_values)
        except (CheckError, SourceError) as error:
            problems.append(f"{table} is left out: {error}")
    if not studies:
        raise SourceError(problems[0])
    for study in studies.values():
        study.propose(others=list(studies.values()), sets_window=True)
    defaults = {"conn_id": conn_id, "timezone": options.get("timezone")}
    return write_schema(studies, {key: value for key, value in defaults.items() if value}), problems
