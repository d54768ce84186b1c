"""A summary as a short plain table, for task logs."""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow_dq_provider.core.results.report import STATUSES
from airflow_dq_provider.core.table.values.base import as_message_text

_CHECKS_SHOWN = 30
_ROWS_SHOWN = 5
_CELL_WIDTH = 60


def format_summary(summary: Mapping[str, Any]) -> str:
    """The checks, then what each bad one said, with its first offending rows."""
    checks = summary["checks"]
    if len(checks) > _CHECKS_SHOWN:
        checks = sorted(checks, key=lambda check: -STATUSES.index(check["status"]))[:_CHECKS_SHOWN]
    lines = [f"{printable(summary['source'])}: {summary['status']}"]
    counts = [
        [each["status"], each["name"], each["evaluated"], each["violations"], each["observed"]]
        for each in checks
    ]
    lines += _table(["status", "check", "rows", "violations", "observed"], counts, blank="")
    if hidden := len(summary["checks"]) - len(checks):
        lines.append(f"  ... and {hidden} more checks, none of them worse")
    for check in checks:
        if told := remarks(check):
            lines += ["", printable(f"{check['name']}: {told}"), *_rows(check)]
    if lacks_key(summary):
        lines += ["", "There is no primary key. Give key_columns=[...] to see which rows these are."]
    if summary["anomalies_path"] and any(check["record_anomalies"] for check in checks):
        lines += ["", f"Every anomaly is in {printable(summary['anomalies_path'])}"]
    return "\n".join(lines)


def printable(text: str) -> str:
    """Data must not start a line of the log, or steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def remarks(check: Mapping[str, Any]) -> str:
    """All that a check has to say: its error or Shape Anomaly, and its note."""
    said = (check["error"], (check["shape_anomaly"] or {}).get("message"), check["note"])
    return "; ".join(filter(None, said))


def lacks_key(summary: Mapping[str, Any]) -> bool:
    """Whether there are offending rows, and nothing to say which rows they are."""
    records = (record for check in summary["checks"] for record in check["record_anomalies"][:1])
    return not summary["key_columns"] and any("location" not in record for record in records)


def shortened(text: str, gap: str) -> str:
    """A cell's two ends, where it is too wide for a table."""
    half = _CELL_WIDTH // 2
    return text if len(text) <= _CELL_WIDTH else f"{text[: half - len(gap)]}{gap}{text[-half:]}"


def _rows(check: Mapping[str, Any]) -> list[str]:
    records = check["record_anomalies"][:_ROWS_SHOWN]
    if not records:
        return []
    header = [*records[0].get("location", ()), *records[0]["row"]]
    rows = [[*record.get("location", {}).values(), *record["row"].values()] for record in records]
    more = check["violations"] - len(records)
    return _table(header, rows, blank="NULL") + [f"  ... and {more} more"] * (more > 0)


def _table(header: Sequence[str], rows: Sequence[Sequence[Any]], blank: str) -> list[str]:
    cells = [[_cell(value, blank) for value in row] for row in (header, *rows)]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    padded = [[text.ljust(max(map(len, column))) for text in column] for column in columns]
    return [f"  {'  '.join(row)}".rstrip() for row in zip(*padded, strict=True)]


def _cell(value: object, blank: str) -> str:
    return blank if value is None else shortened(printable(as_message_text(value)), "…") or "''"
