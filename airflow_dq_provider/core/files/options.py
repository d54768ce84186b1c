"""``file_options``: what the user says about a file, in place of what would be inferred."""

import codecs
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.config.arguments import AS_LIST, Arguments, Name, Names, plain_text, read_by

Format = Literal["csv", "json", "xlsx", "parquet", "delta", "iceberg"]
TypeName = Literal["text", "number", "integer", "float", "boolean", "date", "timestamp"]


def _verify_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError(f"{name!r} is not an encoding such as 'cp1252' or 'utf-16'") from None
    return name


def _read_date_formats(given: object) -> None:
    for each in given.values() if isinstance(given, Mapping) else [given]:
        TimeFormat(each)


Character = Annotated[str, Field(pattern=r"^[\t -~]$")]


class FileOptions(Arguments):
    format: Format | None = None
    encoding: Annotated[str, AfterValidator(_verify_encoding)] | None = None
    delimiter: Character | None = None
    quote: Character | Literal[""] = '"'
    escape: Character | None = None
    skip_rows: Annotated[int, Field(ge=0)] | None = None
    columns: Names | None = None
    sheet: Name | None = None
    null_values: Annotated[Sequence[Annotated[str, AfterValidator(plain_text)]], AS_LIST] | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    last_year: Annotated[int, Field(ge=1900, le=2200)] | None = None
    date_format: Annotated[str | Mapping[str, str], read_by(_read_date_formats, json=str)] | None = None
    types: Mapping[Name, TypeName] | None = None
    version: Annotated[int, Field(ge=0)] | None = None
    branch: Name | None = None
    catalog: Annotated[Mapping[str, str] | None, Field(repr=False)] = None

    @classmethod
    def label(cls) -> str:
        return "file_options: "

    def verify(self) -> None:
        if self.delimiter is not None and self.delimiter in (self.quote, self.escape):
            raise ValueError("the delimiter cannot be the quote or the escape too")
        if self.version is not None and self.branch is not None:
            raise ValueError("give version or branch, not both")
