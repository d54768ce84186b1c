"""A summary as a short plain table, for task logs."""

from collections.abc import Sequence
from typing import Any

from airflow_dq_provider.core.results.parts import RecordAnomaly
from airflow_dq_provider.core.results.report import STATUSES, CheckResult, Report
from airflow_dq_provider.core.table.values.base import as_message_text

_CHECKS_SHOWN = 30
_LINE_WIDTH = 300
_ROWS_SHOWN = 5
_CELL_WIDTH = 60


def format_summary(report: Report) -> str:
    """The checks, then what each bad one said, with its first offending rows."""
    checks = report.checks
    if len(checks) > _CHECKS_SHOWN:
        checks = sorted(checks, key=lambda check: -STATUSES.index(check.status))[:_CHECKS_SHOWN]
    lines = [f"{printable(report.source)}: {report.status}"]
    if report.split_remark:
        lines.append(printable(report.split_remark))
    counts = [[each.status, each.name, each.evaluated, each.violations, each.observed] for each in checks]
    lines += _table(["status", "check", "rows", "violations", "observed"], counts, blank="")
    if hidden := len(report.checks) - len(checks):
        lines.append(f"  ... and {hidden} more checks, none of them worse")
    for check in checks:
        if check.remarks:
            lines += ["", printable(f"{check.name}: {check.remarks}"), *_rows(check)]
    if lacks_key(report):
        lines += ["", "There is no primary key. Give key_columns=[...] to see which rows these are."]
    if report.anomalies_path and any(check.record_anomalies for check in checks):
        lines += ["", f"Every anomaly is in {printable(report.anomalies_path)}"]
    return "\n".join(lines)


def printable(text: str) -> str:
    """Data must not start a line of the log, or steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def lacks_key(report: Report) -> bool:
    """Whether there are offending rows, and nothing to say which rows they are."""
    records = (
        record for check in report.checks if not check.changes for record in check.record_anomalies[:1]
    )
    return not report.key_columns and any("location" not in record for record in records)


def shortened(text: str, gap: str) -> str:
    """A cell's two ends, where it is too wide for a table."""
    half = _CELL_WIDTH // 2
    return text if len(text) <= _CELL_WIDTH else f"{text[: half - len(gap)]}{gap}{text[-half:]}"


def diff_line(record: RecordAnomaly) -> str:
    """Each of a diff's rows has other fields, so they make no table."""
    return printable(record["message"])[:_LINE_WIDTH]


def _rows(check: CheckResult) -> list[str]:
    records = check.record_anomalies[:_ROWS_SHOWN]
    if not records:
        return []
    if check.changes:
        lines = [f"  {diff_line(record)}" for record in records]
    else:
        header = [*records[0].get("location", ()), *records[0]["row"]]
        rows = [[*record.get("location", {}).values(), *record["row"].values()] for record in records]
        lines = _table(header, rows, blank="NULL")
    if (more := (check.violations or 0) - len(records)) > 0:
        lines.append(f"  ... and {more} more")
    return lines


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]], blank: str) -> list[str]:
    cells = [[_cell(value, blank) for value in row] for row in (header, *rows)]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    return [f"  {'  '.join(row)}".rstrip() for row in zip(*padded, strict=True)]


def _cell(value: object, blank: str) -> str:
    return blank if value is None else shortened(printable(as_message_text(value)), "…") or "''"
