"""The command line's grammar. It imports nothing heavy, so that ``--help`` answers at once."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn

from airflow_dq_provider import __version__
from airflow_dq_provider.cli.exits import ERROR, complain
from airflow_dq_provider.cli.store_parser import add_incident_commands, add_results_commands, add_store

SOURCE_VARIABLE = "DQCHECK_SOURCE"
MAX_JOBS = 64


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see '{self.prog} --help')")
        self.exit(ERROR)


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="dqcheck",
        description="Run data quality checks on a table or file.",
        epilog="The exit code is 0 for a pass, 1 for a Shape Anomaly and 2 for an error.",
    )
    parser.add_argument("--version", action="version", version=f"dqcheck {__version__}")
    add_store(parser, is_outermost=True)
    parser.set_defaults(modules=[])
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *groups: Any) -> ArgumentParser:
        each = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for add_group in groups:
            add_group(each)
        return each

    command(
        "run", "run a check file or a suite", _add_checks, _add_imports, _add_source, _add_past, _add_output
    )
    accept = "write today's violations to each check's known_violations_path"
    command("accept", accept, _add_checks, _add_imports, _add_source)
    command("explain", "print the SQL that would run", _add_checks, _add_imports, _add_source)
    command(
        "validate", "find the mistakes in a check file or a suite, with no database", _add_file, _add_imports
    )
    command("suggest", "profile tables and write checks to start from", _add_source, _add_suggestions)
    command("import", "write a suite from dbt's tests or a data contract", _add_origin, _add_new_file)
    command("schema", "print the JSON Schema of check files and suites, for editors", _add_imports)
    command("incidents", "list incidents, or act on one", add_store, add_incident_commands)
    command("results", "remove old runs from the results store", add_store, add_results_commands)
    return parser


def _add_file(parser: ArgumentParser) -> None:
    parser.add_argument("checks", metavar="CHECKS", help="a check file, or a suite's file or folder")
    _add_list(parser, "--select", "only these of a suite: tables, patterns such as 'stg_*', or tag:NAME")


def _add_checks(parser: ArgumentParser) -> None:
    _add_file(parser)
    _add_pairs(parser, "--var", "variables", "fills {{ NAME }} in the checks")
    _add_pairs(
        parser, "--connection", "connections", "the URL or path that a conn_id or ref_conn_id stands for"
    )


def _add_imports(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that defines your own rules; the current folder is searched too",
    )


def _add_source(parser: ArgumentParser) -> None:
    source = parser.add_argument_group("what to check")
    source.add_argument(
        "--source",
        default=os.environ.get(SOURCE_VARIABLE),
        metavar="URL_OR_PATH",
        help=f"a SQLAlchemy URL, a database file, or a data file or glob (default: ${SOURCE_VARIABLE})",
    )
    source.add_argument("--conn-id", metavar="ID", help="an Airflow connection; this imports Airflow")
    source.add_argument("--table", help="a table or view, as in sales.orders")
    source.add_argument("--query", metavar="SQL", help="a SELECT to check in place of a table")
    _add_pairs(source, "--file-option", "file_options", "overrides what is inferred about a file")
    _add_pairs(source, "--computed-field", "computed_fields", "a SQL expression, or a cast in braces")
    _add_list(source, "--key-columns", "the columns that identify a row (default: the primary key)")

    rows = parser.add_argument_group("which rows, and when")
    rows.add_argument("--filter", metavar="SQL", help="a condition that every checked row meets")
    _add_pairs(rows, "--param", "parameters", "fills :NAME in SQL as a typed value")
    rows.add_argument("--window-field", metavar="FIELD", help="the column that --window applies to")
    rows.add_argument("--window", type=_window, help="START/END, or a duration back from now such as 1d")
    rows.add_argument(
        "--timezone", metavar="ZONE", help="of dates and times without an offset (default: UTC)"
    )
    rows.add_argument("--now", metavar="TIME", help="an ISO 8601 time (default: the database's clock)")


def _add_past(parser: ArgumentParser) -> None:
    add_store(parser)
    parser.add_argument(
        "--series",
        metavar="NAME",
        help="runs with this name share a past in the store (default: by source, filter and the file's name)",
    )
    parser.add_argument(
        "--history",
        action="extend",
        nargs="+",
        default=[],
        metavar="FILE",
        help="what earlier runs printed with --json, for checks on change",
    )


def _add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--jobs", type=_jobs, default=4, metavar="N", help="tables of a suite to check at once (default: 4)"
    )
    results = parser.add_argument_group("output")
    results.add_argument("--json", action="store_true", help="print the summary as JSON, not as tables")
    results.add_argument("--html", metavar="FILE", help="also write the Source Records page")
    results.add_argument("--junit", metavar="FILE", help="also write JUnit XML, a test case for each check")
    results.add_argument("--anomalies-path", metavar="FILE", help="also write every offending row")
    _add_list(results, "--source-columns", "more columns to show of an offending row, or '*'")
    _add_list(results, "--masked-fields", "columns whose values are shown as ****")
    results.add_argument(
        "--max-record-anomalies", type=_count, metavar="N", help="rows to keep for a check (default: 100)"
    )
    results.add_argument(
        "--rows", type=_count, default=5, metavar="N", help="of those, rows to print (default: 5)"
    )


def _add_origin(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=["dbt", "odcs"])
    parser.add_argument("file", metavar="FILE", help="dbt's target/manifest.json, or an ODCS 3 contract")
    parser.add_argument("--conn-id", metavar="ID", help="an Airflow connection to name in the suite")


def _add_new_file(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="a new file to write (default: print)")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")


def _add_suggestions(parser: ArgumentParser) -> None:
    _add_new_file(parser)
    parser.add_argument("--schema", nargs="?", const="", help="write a suite for every table in this schema")
    parser.add_argument("--no-values", action="store_true", help="write no value from the table at all")


def _add_pairs(group: Any, flag: str, dest: str, summary: str) -> None:
    group.add_argument(flag, dest=dest, action="append", type=_pair, metavar="NAME=VALUE", help=summary)


def _add_list(group: Any, flag: str, summary: str) -> None:
    group.add_argument(flag, action="extend", type=_names, metavar="A,B", help=summary)


def _pair(text: str) -> tuple[str, str]:
    # The name of a variable may be a whole call, with keyword arguments of its own.
    if found := re.fullmatch(r"((?:[^=(]|\([^)]*\))+)=(.*)", text, re.DOTALL):
        return found[1].strip(), found[2]
    raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _window(text: str) -> str | list[str]:
    return text.split("/", 1) if "/" in text else text


def _jobs(text: str) -> int:
    if not 0 < _count(text) <= MAX_JOBS:
        raise ArgumentTypeError(f"{text!r} is not from 1 to {MAX_JOBS}")
    return int(text)


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise ArgumentTypeError(f"{text!r} is not a whole number of zero or more")
    return int(text)
