"""``dqcheck import``."""

import sys
from argparse import Namespace
from typing import TextIO

from airflow_dq_provider.cli.exits import PASSED
from airflow_dq_provider.cli.outputs import verify_destinations, write_or_print
from airflow_dq_provider.cli.tables import counted
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.importers.outcome import Imported
from airflow_dq_provider.core.results.text_report import printable


def import_suite(arguments: Namespace, output: TextIO) -> int:
    verify_destinations(arguments, "--output")
    imported = _read(arguments.format, arguments.file)
    for note in imported.notes:
        print(printable(note), file=sys.stderr)
    if not imported.checks:
        raise ConfigurationError(f"{arguments.file} holds nothing that can be checked")
    defaults = {"conn_id": arguments.conn_id} if arguments.conn_id else {}
    write_or_print(arguments.output, imported.text(defaults), output)
    sizes = counted(len(imported.checks), "check"), counted(len(imported.filled), "table")
    print("Imported {} on {}".format(*sizes), file=sys.stderr)
    return PASSED


def _read(kind: str, path: str) -> Imported:
    if kind == "dbt":
        from airflow_dq_provider.core.importers.dbt import import_dbt

        return import_dbt(path)
    from airflow_dq_provider.core.importers.odcs import import_odcs

    return import_odcs(path)
