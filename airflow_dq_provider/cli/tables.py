"""Tables for a terminal. All data goes in as ``Text``, which rich never reads as markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from airflow_dq_provider.core.results.text_report import printable

LOG_WIDTH = 10_000
_COLOURS = {"passed": "green", "empty": "yellow", "warned": "yellow", "failed": "red", "error": "magenta"}


@contextmanager
def console_on(file: TextIO) -> Iterator[Console]:
    console = Console(file=file, width=None if file.isatty() else LOG_WIDTH)
    # Written here, because rich would answer a closed pipe with the exit code 1.
    with console.capture() as page:
        yield console
    file.write(page.get())


def table_of(titles: Iterable[str], rows: Iterable[Sequence[Text]], figures: Iterable[str] = ()) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in titles:
        table.add_column(plain(title), overflow="fold")
    for title in figures:
        table.add_column(title, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def status_word(status: str) -> Text:
    return Text(status.upper(), f"bold {_COLOURS[status]}")


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
