"""A summary as tables for a terminal."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from airflow_dq_provider.cli.tables import LOG_WIDTH, console_on, counted, plain, status_word, table_of
from airflow_dq_provider.core.results.parts import RecordAnomaly
from airflow_dq_provider.core.results.report import STATUSES, CheckResult, Report
from airflow_dq_provider.core.results.text_report import diff_line, lacks_key, printable, shortened
from airflow_dq_provider.core.table.values.base import as_message_text


def print_summary(summary: Report, rows: int, file: TextIO) -> None:
    """The checks, what each bad one found, and last the verdict, which then stays on the screen."""
    with console_on(file) as console:
        console.print(_overview(summary.checks))
        _print_findings(console, summary, rows)
        console.line()
        for line in [*map(plain, _hints(summary)), _verdict(summary)]:
            console.print(line, soft_wrap=True)


def print_suite(reports: Mapping[str, Report], rows: int, seconds: float, file: TextIO) -> None:
    """What each bad check found, and last one table of verdicts."""
    with console_on(file) as console:
        for name, report in reports.items():
            if report.error:
                console.line()
                console.print(Text.assemble(status_word("error"), " ", plain(name, "bold")))
                console.print(plain(report.error), soft_wrap=True)
            _print_findings(console, report, rows, f"{name}: ")
        verdicts = (
            [
                status_word(report.status),
                plain(name),
                plain(_tally(report.checks) or "none could run"),
                plain(f"{report.duration_seconds:.2f}"),
            ]
            for name, report in reports.items()
        )
        console.line()
        console.print(table_of(["Status", "Table", "Checks"], verdicts, ["Seconds"]))
        console.line()
        status = max((report.status for report in reports.values()), key=STATUSES.index)
        tallies = [_tally([check for report in reports.values() for check in report.checks])]
        if unchecked := sum(bool(report.error) for report in reports.values()):
            tallies.append(f"{counted(unchecked, 'table')} not checked")
        rest = f" {counted(len(reports), 'table')}: {', '.join(filter(None, tallies))} in {seconds:.2f}s"
        console.print(Text.assemble(status_word(status), plain(rest)), soft_wrap=True)


def _print_findings(console: Console, summary: Report, rows: int, prefix: str = "") -> None:
    for check in summary.checks:
        if check.remarks:
            console.line()
            console.print(Text.assemble(status_word(check.status), " ", plain(prefix + check.name, "bold")))
            console.print(plain(check.remarks), soft_wrap=True)
            _print_records(console, check, check.record_anomalies[:rows])


def _overview(checks: Sequence[CheckResult]) -> Table:
    figures = {
        "Rows": "evaluated",
        "Violations": "violations",
        "Observed": "observed",
        "Baseline": "baseline",
    }
    used = {
        title: key
        for title, key in figures.items()
        if any(getattr(check, key) is not None for check in checks)
    }
    rows = (
        [
            status_word(check.status),
            plain(check.name),
            *(_figure(getattr(check, key)) for key in used.values()),
        ]
        for check in checks
    )
    return table_of(["Status", "Check"], rows, used)


def _print_records(console: Console, check: CheckResult, records: Sequence[RecordAnomaly]) -> None:
    if not records:
        return
    if check.changes:
        for record in records:
            console.print(plain(f"  {diff_line(record)}"), soft_wrap=True)
    else:
        _print_table(console, records)
    if more := (check.violations or 0) - len(records):
        console.print(Text(f"... and {more:,} more", "dim"))


def _print_table(console: Console, records: Sequence[RecordAnomaly]) -> None:
    titles, rows = [*records[0].get("location", ()), *records[0]["row"]], [*map(_cells, records)]
    table = table_of(titles, rows)
    if console.measure(table, options=console.options.update_width(LOG_WIDTH)).maximum <= console.width:
        console.print(table)
    else:  # Squeezed into the screen, each value would be a column of single letters.
        for number, row in enumerate(rows, 1):
            console.print(table_of([f"Record {number}", ""], zip(map(plain, titles), row, strict=True)))


def _cells(record: RecordAnomaly) -> list[Text]:
    place = [_cell(value, offends=False) for value in record.get("location", {}).values()]
    return place + [_cell(value, offends=name in record["fields"]) for name, value in record["row"].items()]


def _hints(summary: Report) -> Iterable[str]:
    if lacks_key(summary):
        yield "There is no primary key. Give --key-columns to see which rows these are."
    if summary.anomalies_path:
        yield f"Every anomaly is in {summary.anomalies_path}"


def _tally(checks: Sequence[CheckResult]) -> str:
    counts = Counter(check.status for check in checks)
    tally = ", ".join(f"{counts[status]} {status}" for status in reversed(STATUSES) if counts[status])
    return tally.replace("error", "could not run")


def _verdict(summary: Report) -> Text:
    rest = f" {summary.source}: {_tally(summary.checks)} in {summary.duration_seconds:.2f}s"
    return Text.assemble(status_word(summary.status), plain(rest))


def _cell(value: object, *, offends: bool) -> Text:
    """An offending cell has a mark as well as a colour, for logs and for those who cannot see the red."""
    text = shortened(printable(as_message_text(value)), "...")
    if isinstance(value, str) and (text in ("", "NULL") or text != text.strip() or text.startswith(">>")):
        text = f"'{text}'"
    return Text(f">> {text} <<", "bold red") if offends else Text(text)


def _figure(value: object) -> Text:
    return plain("" if value is None else f"{value:,}" if isinstance(value, int | float) else str(value))
