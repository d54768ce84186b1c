"""A summary as tables for a terminal. All data goes in as ``Text``, which rich never reads as markup."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from airflow_dq_provider.core.results.report import STATUSES, Report
from airflow_dq_provider.core.results.text_report import lacks_key, printable, shortened
from airflow_dq_provider.core.table.values.base import as_message_text

Result = Mapping[str, Any]
_COLOURS = {"passed": "green", "empty": "yellow", "warned": "yellow", "failed": "red", "error": "magenta"}
_LOG_WIDTH = 10_000


def print_summary(summary: Result, rows: int, file: TextIO) -> None:
    """The checks, what each bad one found, and last the verdict, which then stays on the screen."""
    console = Console(file=file, width=None if file.isatty() else _LOG_WIDTH)
    # Written here, because rich would answer a closed pipe with the exit code 1.
    with console.capture() as page:
        _print_page(console, summary, rows)
    file.write(page.get())


def _print_page(console: Console, summary: Result, rows: int) -> None:
    checks = summary["checks"]
    console.print(_overview(checks))
    for check, result in zip(checks, Report.from_dict(summary).checks, strict=True):
        if message := result.remarks:
            console.line()
            console.print(Text.assemble(_status(check["status"]), " ", _text(check["name"], "bold")))
            console.print(_text(message), soft_wrap=True)
            _print_records(console, check, check["record_anomalies"][:rows])
    console.line()
    for line in [*map(_text, _hints(summary)), _verdict(summary)]:
        console.print(line, soft_wrap=True)


def _overview(checks: Sequence[Result]) -> Table:
    figures = {
        "Rows": "evaluated",
        "Violations": "violations",
        "Observed": "observed",
        "Baseline": "baseline",
    }
    used = {title: key for title, key in figures.items() if any(check[key] is not None for check in checks)}
    rows = (
        [_status(check["status"]), _text(check["name"]), *(_figure(check[key]) for key in used.values())]
        for check in checks
    )
    return _table(["Status", "Check"], rows, used)


def _print_records(console: Console, check: Result, records: Sequence[Result]) -> None:
    if not records:
        return
    titles, rows = [*records[0].get("location", ()), *records[0]["row"]], [*map(_cells, records)]
    table = _table(titles, rows)
    if console.measure(table, options=console.options.update_width(_LOG_WIDTH)).maximum <= console.width:
        console.print(table)
    else:  # Squeezed into the screen, each value would be a column of single letters.
        for number, row in enumerate(rows, 1):
            console.print(_table([f"Record {number}", ""], zip(map(_text, titles), row, strict=True)))
    if more := check["violations"] - len(records):
        console.print(Text(f"... and {more:,} more", "dim"))


def _cells(record: Result) -> list[Text]:
    place = [_cell(value, offends=False) for value in record.get("location", {}).values()]
    return place + [_cell(value, offends=name in record["fields"]) for name, value in record["row"].items()]


def _hints(summary: Result) -> Iterable[str]:
    if lacks_key(Report.from_dict(summary)):
        yield "There is no primary key. Give --key-columns to see which rows these are."
    if summary["anomalies_path"]:
        yield f"Every anomaly is in {summary['anomalies_path']}"


def _verdict(summary: Result) -> Text:
    counts = Counter(check["status"] for check in summary["checks"])
    tally = ", ".join(f"{counts[status]} {status}" for status in reversed(STATUSES) if counts[status])
    tally = tally.replace("error", "could not run")
    rest = f" {summary['source']}: {tally} in {summary['duration_seconds']:.2f}s"
    return Text.assemble(_status(summary["status"]), _text(rest))


def _table(titles: Iterable[str], rows: Iterable[Sequence[Text]], figures: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in titles:
        table.add_column(_text(title), overflow="fold")
    for title in figures:
        table.add_column(title, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _cell(value: object, *, offends: bool) -> Text:
    """An offending cell has a mark as well as a colour, for logs and for those who cannot see the red."""
    text = shortened(printable(as_message_text(value)), "...")
    if isinstance(value, str) and (text in ("", "NULL") or text != text.strip() or text.startswith(">>")):
        text = f"'{text}'"
    return Text(f">> {text} <<", "bold red") if offends else Text(text)


def _figure(value: object) -> Text:
    return _text("" if value is None else f"{value:,}" if isinstance(value, int | float) else str(value))


def _status(status: str) -> Text:
    return Text(status.upper(), f"bold {_COLOURS[status]}")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
