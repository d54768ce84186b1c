"""From what was typed to what the core takes."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from airflow_dq_provider.cli.parser import SOURCE_VARIABLE
from airflow_dq_provider.cli.variables import fill_templates
from airflow_dq_provider.core.checks.files import read_check_file
from airflow_dq_provider.core.checks.plain_yaml import Document, YamlError, read_word
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report, SummaryError
from airflow_dq_provider.core.results.series import series_of
from airflow_dq_provider.core.running.references import Locate, locate_in
from airflow_dq_provider.core.running.request import Request
from airflow_dq_provider.core.table.sources import Reference

Checks = list[dict[str, Any]]
Pairs = Iterable[tuple[str, str]]


def import_rules(modules: Sequence[str]) -> None:
    if modules:
        sys.path.append(os.getcwd())  # Last, so that a stray file cannot stand in for a library.
    for module in modules:
        try:
            import_module(module.removesuffix(".py"))
        except ImportError as error:
            raise ConfigurationError(f"--import {module}: {error}") from None


def read_checks(arguments: Namespace) -> tuple[Checks, Checks]:
    """As they are written, and with their templates filled."""
    if arguments.select:
        raise ConfigurationError(f"--select is for a suite, and {arguments.checks} is a check file")
    written = read_check_file(arguments.checks)
    return written, fill_templates(arguments.checks, written, read_pairs(arguments.variables))


def read_series(arguments: Namespace, source: object, checks: Checks, options: Mapping[str, Any]) -> str:
    """Each check file has a past of its own, or like checks in two would be taken for one that was edited."""
    if arguments.series:
        return str(arguments.series)
    return series_of(Request(checks, options).series(source, None), {"checks": Path(arguments.checks).stem})


def read_source(arguments: Namespace) -> object:
    if not arguments.conn_id:
        if not arguments.source:
            raise ConfigurationError(f"Say what to check, with --source, ${SOURCE_VARIABLE} or --conn-id")
        return arguments.source
    path = None if arguments.source == os.environ.get(SOURCE_VARIABLE) else arguments.source
    if path and (arguments.table or arguments.query or "://" not in path):
        raise ConfigurationError("Give --source or --conn-id; both go together only for a remote file")
    see_every_connection()
    from airflow_dq_provider.connections import connector_for, storage_path

    return storage_path(path, arguments.conn_id) if path else connector_for(arguments.conn_id)


def read_connections(arguments: Namespace) -> Locate:
    """With ``--conn-id``, an id that ``--connection`` does not give is Airflow's too."""
    given = read_pairs(arguments.connections)

    def locate(reference: Reference) -> object:
        if reference.conn_id in given or not arguments.conn_id:
            return locate_in(given)(reference)
        from airflow_dq_provider.connections import reference_source

        return reference_source(reference)

    return locate


def see_every_connection() -> None:
    """As in Airflow's own command line: without this, its metadata database is not looked at."""
    os.environ.setdefault("_AIRFLOW_PROCESS_CONTEXT", "server")


def read_options(arguments: Namespace) -> dict[str, Any]:
    """Each flag is stored under the name of its option."""
    given = {name: getattr(arguments, name, None) for name in Options.model_fields}
    options = {name: value for name, value in given.items() if value is not None}
    readers = {"parameters": _parameter, "file_options": _text_or_yaml, "computed_fields": _sql_or_cast}
    for name, read in readers.items():
        if name in options:
            options[name] = {key: read(text) for key, text in read_pairs(options[name]).items()}
    return options


def read_history(paths: Sequence[str]) -> list[Report]:
    return [_read_summary(Path(path)) for path in dict.fromkeys(paths)]


def _read_summary(path: Path) -> Report:
    try:
        return Report.from_dict(json.loads(path.read_bytes()))
    except (ValueError, RecursionError) as error:
        problem = f"--history: {path} is not a summary as 'dqcheck run --json' prints it"
        raise ConfigurationError(
            f"{problem}. {error}" if isinstance(error, SummaryError) else problem
        ) from None


def read_pairs(pairs: Pairs | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in pairs or ():
        if values.setdefault(name, value) != value:
            raise ConfigurationError(f"'{name}' is given two different values")
    return values


def _parameter(text: str) -> object:
    return read_word(text) if (value := _text_or_yaml(text)) == text else value


def _text_or_yaml(text: str) -> object:
    """Only brackets or quotes around all of it make it YAML, so that a '#' or ': ' is just text."""
    if len(text) < 2 or text[0] + text[-1] not in ("[]", "{}", "''", '""'):
        return text
    try:
        return Document(os.fsencode(text)).data
    except YamlError as error:
        raise ConfigurationError(f"In {text}, {error}") from None


def _sql_or_cast(text: str) -> object:
    return _text_or_yaml(text) if text.startswith("{") else text
