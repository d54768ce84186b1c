"""Telling a lake table's folder from a plain one. Read as plain files, its deleted rows would count."""

import glob
import re
from collections.abc import Collection, Sequence

from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.files.locations import Entry, Location
from airflow_dq_provider.core.files.workers import map_requests

DELTA_LOG = "_delta_log"
ICEBERG_METADATA = "metadata"
ICEBERG_METADATA_FILE = re.compile(r"v?(\d+)(-[0-9a-f-]{36})?(\.gz)?\.metadata\.json(\.gz)?")
# A Delta table can carry Iceberg metadata too, which lags behind its log. So the order matters.
_MARKS = {DELTA_LOG: "delta", ".hoodie": "hudi", ICEBERG_METADATA: "iceberg"}
_TITLES = {"delta": "Delta", "iceberg": "Iceberg"}


def table_format(folder: Location, marks: Collection[str] = _MARKS) -> str | None:
    """The format of the table whose folder this is, if it is one."""
    for mark, format in _MARKS.items():
        if mark in marks and _holds_a_log(folder / mark, format):
            if format == "hudi":
                raise ConfigurationError(
                    f"'{folder.name}' is a Hudi table, whose live rows cannot be told from its files alone."
                    " Check it through Spark or Trino"
                )
            return format
    return None


def _holds_a_log(folder: Location, format: str) -> bool:
    if folder.entry() is None:
        return False
    return format != "iceberg" or any(ICEBERG_METADATA_FILE.fullmatch(name) for name, _ in folder.entries())


def refuse_table_among(folder: Location, entries: Sequence[Entry]) -> None:
    """For a folder that was met while looking for plain files."""
    marks = [name for name, size in entries if size is None and name in _MARKS]
    if format := table_format(folder, marks):
        raise _part_of_table(folder, format)


def refuse_table_around(location: Location, *, holds_parquet: bool) -> None:
    """Other files, unless they are a table's own log, are not a part of it wherever they lie."""
    if location.is_on_web or (not holds_parquet and _MARKS.keys().isdisjoint(location.path.split("/"))):
        return

    def format_of(folder: Location) -> str | None:
        try:
            return table_format(folder)
        except SourceError:  # A login is often good for one prefix only.
            return None

    folders = [each for each in location.parents() if not glob.has_magic(each.path) or each.entry()]
    for folder, format in zip(folders, map_requests(location, format_of, folders), strict=True):
        if format:
            raise _part_of_table(folder, format)


def _part_of_table(folder: Location, format: str) -> ConfigurationError:
    return ConfigurationError(
        f"The path takes in files of the {_TITLES[format]} table '{folder.name}', which may hold deleted"
        " rows. Give the table's own path, and pick its rows with a filter"
    )
