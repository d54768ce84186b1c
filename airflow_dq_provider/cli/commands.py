"""What each command does. Each imports what it alone needs, because starting up is most of a small run."""

import io
import json
import logging
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from typing import TextIO

from airflow_dq_provider.cli.exits import ERROR, PASSED, complain, without_controls
from airflow_dq_provider.cli.inputs import (
    import_rules,
    read_checks,
    read_connections,
    read_history,
    read_options,
    read_series,
    read_source,
)
from airflow_dq_provider.cli.outputs import exit_code, verify_destinations, write_file, write_or_print
from airflow_dq_provider.cli.progress import watched
from airflow_dq_provider.cli.variables import verify_syntax
from airflow_dq_provider.core import Cancellation, evaluate, explain
from airflow_dq_provider.core.checks.building import build_checks
from airflow_dq_provider.core.checks.files import written_checks
from airflow_dq_provider.core.checks.suites import is_suite
from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.running.planner import Progress

# The command says itself that the store is down. Without a handler, Python would say it once more.
logging.getLogger("airflow_dq_provider.core.results").addHandler(logging.NullHandler())


def dispatch(arguments: Namespace) -> int:
    command = {
        "run": _run,
        "accept": _accept,
        "explain": _explain,
        "validate": _validate,
        "suggest": _suggest,
        "import": _import,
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
    if is_suite(arguments.checks):
        from airflow_dq_provider.cli.suite_commands import run_suite

        return run_suite(arguments, output)
    written, checks = read_checks(arguments)
    options, history = read_options(arguments), read_history(arguments.history)
    verify_destinations(arguments, "--html", "--junit", "--anomalies-path")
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
        write_file(arguments.html, report.to_html())
    if arguments.junit:
        from airflow_dq_provider.cli.junit import junit_xml

        write_file(arguments.junit, junit_xml({report.source: report}, {}))
    if report.store_error:
        complain(f"This run was not stored. {report.store_error}")
    return exit_code([report])


def _accept(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.core.running.accepting import accept

    written, checks = read_checks(arguments)
    source, connections, options = (
        read_source(arguments),
        read_connections(arguments),
        read_options(arguments),
    )
    accepted = watched(
        lambda cancellation, progress: accept(
            source,
            checks,
            written,
            options,
            connections=connections,
            cancellation=cancellation,
            progress=progress,
        )
    )
    for name, keys, path in accepted:
        print(without_controls(f"{name}: {keys:,} keys written to {path}"), file=output)
    return PASSED


def _explain(arguments: Namespace, output: TextIO) -> int:
    if is_suite(arguments.checks):
        from airflow_dq_provider.cli.suite_commands import explain_suite

        for table, statements in explain_suite(arguments):
            print(f"-- Table {table}", file=output)
            _print_statements(statements, output)
        return PASSED
    _, checks = read_checks(arguments)
    source, connections = read_source(arguments), read_connections(arguments)
    _print_statements(explain(source, checks, connections=connections, **read_options(arguments)), output)
    return PASSED


def _print_statements(statements: list[str], output: TextIO) -> None:
    if not statements:
        print("-- These checks need no more than the list of the table's columns.", file=output)
    for number, statement in enumerate(statements, 1):
        print(f"-- Statement {number} of {len(statements)}\n{without_controls(statement)};", file=output)


def _validate(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.cli.suite_commands import validate_suite
    from airflow_dq_provider.cli.tables import counted

    if is_suite(arguments.checks):
        return validate_suite(arguments, output)
    written = written_checks(arguments.checks)
    for check in written:
        verify_syntax(check.place, check.arguments)
    count = len(build_checks([check.arguments for check in written]))
    print(f"{arguments.checks} is valid: {counted(count, 'check')}", file=output)
    return PASSED


def _suggest(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.core.suggest import suggest, suggest_schema

    verify_destinations(arguments, "--output")
    source, options = read_source(arguments), read_options(arguments)
    options["list_values"] = not arguments.no_values

    def work(cancellation: Cancellation, progress: Progress) -> tuple[str, list[str]]:
        given = {**options, "cancellation": cancellation, "progress": progress}
        if arguments.schema is None:
            return suggest(source, **given), []
        return suggest_schema(source, arguments.schema, conn_id=arguments.conn_id, **given)

    text, problems = watched(work)
    for problem in problems:
        complain(problem)
    write_or_print(arguments.output, text, output)
    return PASSED


def _import(arguments: Namespace, output: TextIO) -> int:
    from airflow_dq_provider.cli.import_command import import_suite

    return import_suite(arguments, output)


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
