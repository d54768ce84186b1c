"""The `dqcheck` command that exports a check's failing rows, where no plain SQL lists them."""

import json
import shlex
from collections.abc import Iterator

from airflow_dq_provider.core.results.summary import CheckResult, Summary

_NAMED_VALUES = {"computed_fields": "--computed-field", "file_options": "--file-option"}


def export_command(report: Summary, check: CheckResult) -> str | None:
    """A line for a POSIX shell that runs the check as this run did. A data frame has none."""
    if not check.definition or not (report.address or (report.run and report.run.conn_id)):
        return None
    check_file = json.dumps({"checks": [check.definition]}, ensure_ascii=False)
    # `--flag=value`, since a value may start with a dash.
    flags = [f"{flag}={shlex.quote(value)}" for flag, value in _flags(report)]
    return f"printf %s {shlex.quote(check_file)} | dqcheck run /dev/stdin {' '.join(flags)}"


def _flags(report: Summary) -> Iterator[tuple[str, str]]:
    options = report.options
    if report.run and report.run.conn_id:
        yield "--conn-id", report.run.conn_id
    if report.address:
        yield "--source", report.address
    for name in ("table", "query", "filter"):
        if name in options:
            yield f"--{name}", options[name]
    for name, value in report.parameters.items():
        yield "--param", f"{name}={json.dumps(value, ensure_ascii=False)}"
    for option, flag in _NAMED_VALUES.items():
        for name, value in options.get(option, {}).items():
            yield flag, f"{name}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
    if report.key_columns:
        yield "--key-columns", ",".join(report.key_columns)
    if report.window:
        yield "--window-field", report.window["field"]
        yield "--window", f"{report.window['start']}/{report.window['end']}"
    yield "--timezone", report.timezone
    yield "--now", report.evaluated_at
    yield "--anomalies-path", "failing_rows.csv"
