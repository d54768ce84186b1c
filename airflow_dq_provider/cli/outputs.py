"""The files that a command writes, and the code that it ends with."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from airflow_dq_provider.cli.exits import ANOMALY, ERROR, PASSED
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report


def verify_destinations(arguments: Namespace, *flags: str, also_read: Iterable[str | Path] = ()) -> None:
    """Before any work is done, and so that no file is lost."""
    given = (getattr(arguments, name, None) for name in ("source", "checks", "file"))
    inputs = {Path(each).resolve() for each in (*given, *also_read) if each}
    written: dict[Path, str] = {}
    for flag in flags:
        if not (path := getattr(arguments, flag.removeprefix("--").replace("-", "_"))):
            continue
        if Path(path).resolve() in inputs:
            raise ConfigurationError(f"{flag} would overwrite {path}, which this command reads")
        if (first := written.setdefault(Path(path).resolve(), flag)) != flag:
            raise ConfigurationError(f"{first} and {flag} are the same file")
        if flag == "--output" and Path(path).exists() and not arguments.force:
            raise ConfigurationError(f"{path} exists; give --force to replace it")
        if arguments.results:
            from airflow_dq_provider.core.results.store import ResultsStore

            ResultsStore(arguments.results).refuse_as_output(flag, path)


def write_file(path: str, text: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def write_or_print(path: str | None, text: str, output: TextIO) -> None:
    if path:
        write_file(path, text)
        print(f"Wrote {path}", file=sys.stderr)
    else:
        output.write(text)


def exit_code(reports: Iterable[Report]) -> int:
    return max({"failed": ANOMALY, "error": ERROR}.get(report.status, PASSED) for report in reports)
