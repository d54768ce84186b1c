"""The formats that a path can have. To add one, write its ``Reader`` and give it a row in ``FORMATS``."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from pkgutil import resolve_name
from typing import Any

from airflow_dq_provider.core.errors import ConfigurationError, SourceError
from airflow_dq_provider.core.files import compression
from airflow_dq_provider.core.files.locations import File
from airflow_dq_provider.core.files.options import FileOptions


@dataclass(frozen=True)
class Format:
    name: str
    opener: str
    """A function below this package, which is imported only when a path has the format.

    For files it takes ``(workspace, table_name, files, options)`` and gives a ``Reader``.
    For a lake table it takes ``(workspace, location, options)`` and gives a ``Snapshot``.
    """
    options: Sequence[str] = ()
    """The ``file_options`` that it heeds."""
    suffixes: Sequence[str] = ()
    starts: Sequence[bytes] = ()
    """What a file begins with, blanks aside. It counts where the suffix says nothing."""
    extra: str | None = None
    """The extra that installs what a lake table needs."""

    def open(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            opener = resolve_name(f"{__package__}.{self.opener}")
        except ImportError as error:
            raise ConfigurationError(
                f"Reading {self.name} needs {error.name}: pip install 'airflow-dq-provider[{self.extra}]'"
            ) from None
        return opener(*arguments, **keywords)

    def refuse_other_options(self, options: FileOptions, heeded: Sequence[str] = ()) -> None:
        if ignored := sorted(options.model_fields_set - {"format", *self.options, *heeded}):
            raise ConfigurationError(f"{options.label()}{ignored[0]} does not apply to {self.name}")


_VALUES = ("null_values", "decimal", "day_first", "last_year", "date_format", "types")
_LAYOUT = ("skip_rows", "columns")

FORMATS = {
    format.name: format
    for format in [
        Format(
            "csv", "text.formats:open_csv", (*_VALUES, *_LAYOUT, "encoding", "delimiter", "quote", "escape")
        ),
        Format(
            "json",
            "text.formats:open_json",
            (*_VALUES, "encoding"),
            suffixes=[".json", ".jsonl", ".ndjson"],
            starts=[b'{"', b"[{", b"[]"],
        ),
        Format(
            "xlsx",
            "text.formats:open_xlsx",
            (*_VALUES, *_LAYOUT, "sheet"),
            suffixes=[".xlsx"],
            starts=[b"PK\3\4", b"\xd0\xcf\x11\xe0"],
        ),
        Format("parquet", "parquet.reader:open_parquet", suffixes=[".parquet", ".pq"], starts=[b"PAR1"]),
        Format("delta", "lake.delta:open_delta", ["version"], extra="delta"),
        Format("iceberg", "lake.iceberg:open_iceberg", ["version", "branch", "catalog"], extra="iceberg"),
    ]
}
TABLE_FORMATS = ("delta", "iceberg")


def format_by_name(file: File) -> Format | None:
    path = PurePosixPath(file.name.lower())
    suffix = path.with_suffix("").suffix if path.suffix in compression.SUFFIXES else path.suffix
    return next((format for format in FORMATS.values() if suffix in format.suffixes), None)


def format_of(name: str, files: Sequence[File]) -> Format:
    """The one format of some unpacked files."""
    examples = {(format_by_name(file) or _format_by_start(file)).name: file.name for file in files}
    if len(examples) > 1:
        kinds = " and ".join(f"'{file}' is {format}" for format, file in examples.items())
        raise SourceError(f"The files of '{name}' are not of one format: {kinds}")
    return FORMATS[examples.popitem()[0]]


def _format_by_start(file: File) -> Format:
    with file.open() as stream:
        start = b"".join(stream.read(64).split())
    return next((each for each in FORMATS.values() if start.startswith(tuple(each.starts))), FORMATS["csv"])
