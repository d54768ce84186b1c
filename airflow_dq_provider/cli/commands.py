"""What each command does. Each imports what it alone needs, because starting up is most of a small run."""

import io
import json
import logging
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TextIO

from airflow_dq_provider.cli.exits import ANOMALY, ERROR, PASSED, complain, without_controls
from airflow_dq_provider.cli.inputs import (
    import_rules,
    read_checks,
    read_connections,
    read_history,
    read_options,
    read_series,
    read_source,
)
from airflow_dq_provider.cli.progress import watched
from airflow_dq_provider.core import evaluate, explain
from airflow_dq_provider.core.errors import ConfigurationError, DataQualityError

# The command says itself that the store is down. Without a handler, Python would say it once more.
logging.getLogger("airflow_dq_provider.core.results").addHandler(logging.NullHandler())


def dispatch(arguments: Namespace) -> int:
    command = {
        "run": _run,
        "explain": _explain,
        "suggest": _suggest,
        "schema": _schema,
        "incidents": _incidents,
        "results": _results,
    }[arguments.command]
    output = sys.stdout
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(errors="backslashreplace")
    try:
        # Airflow logs to stdout, and so may a custom rule. That must not end up in JSON, SQL or YAML.
        with redirect_stdout(sys.stderr):
            import_rules(arguments.modules)
            code = command(arguments, output)
        output.flush()
    except DataQualityError as error:
        complain(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        complain(f"{error.filename}: {error.strerror}")
    else:
        return code
    return ERROR


def _run(arguments: Namespace, output: TextIO) -> int:
    written, checks = read_checks(arguments)
    options, history = read_options(arguments), read_history(arguments.history)
    _verify_destination("--html", arguments.html, arguments)
    _verify_destination("--anomalies-path", arguments.anomalies_path, arguments)
    source, connections = read_source(arguments), read_connections(arguments)
    report = watched(
        lambda cancellation, progress: evaluate(
            source,
            checks,
            connections=connections,
            as_written=written,
            history=history,
            results=arguments.results,
            series=read_series(arguments, source, checks, options),
            cancellation=cancellation,
            progress=progress,
            **options,
        )
    )
    if arguments.json:
        print(json.dumps(report.to_dict(), indent=2), file=output)
    else:
        from airflow_dq_provider.cli.terminal import print_summary

        print_summary(report, arguments.rows, output)
    if arguments.html:
        _write(Path(arguments.html), report.to_html())
    if report.store_error:
        complain(f"This run was not stored. {report.store_error}")
    return {"failed": ANOMALY, "error": ERROR}.get(report.status, PASSED)


def _explain(arguments: Namespace, output: TextIO) -> int:
    _, checks = read_checks(arguments)
    source, connections = read_source(arguments), read_connections(arguments)
    statements = explain(source, checks, connections=connections, **read_options(arguments))
    if not statements:
        print("-- These checks need no more than the list of the table's columns.", file=output)
    for number, statement in enumerate(statements, 1):
        print(f"-- Statement {number} of {len(statements)}\n{without_controls(statement)};", file=output)
    return PASSED


def _suggest(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.core.suggest import suggest

    _verify_destination("--output", arguments.output, arguments)
    if arguments.output and Path(arguments.output).exists() and not arguments.force:
        raise ConfigurationError(f"{arguments.output} exists; give --force to replace it")
    source, options = read_source(arguments), read_options(arguments)
    text = watched(
        lambda cancellation, progress: suggest(
            source,
            list_values=not arguments.no_values,
            cancellation=cancellation,
            progress=progress,
            **options,
        )
    )
    if arguments.output:
        _write(Path(arguments.output), text)
        print(f"Wrote {arguments.output}", file=sys.stderr)
    else:
        output.write(text)
    return PASSED


def _schema(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.core.checks.schema import check_file_schema

    print(json.dumps(check_file_schema(), indent=2), file=output)
    return PASSED


def _incidents(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.cli.store_commands import incidents

    return incidents(arguments, output)


def _results(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.cli.store_commands import results

    return results(arguments, output)


def _verify_destination(flag: str, path: str | None, arguments: Namespace) -> None:
    references = [source for _, source in getattr(arguments, "connections", None) or ()]
    inputs = filter(None, (arguments.source, getattr(arguments, "checks", None), *references))
    if path and Path(path).resolve() in {Path(each).resolve() for each in inputs}:
        raise ConfigurationError(f"{flag} would overwrite {path}, which this command reads")
    if path and arguments.results:
        from airflow_dq_provider.core.results.store import ResultsStore

        ResultsStore(arguments.results).refuse_as_output(flag, path)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
