"""The arguments of a split: how many rows may be rejected, and where the two parts go."""

from fractions import Fraction
from os import PathLike
from reprlib import repr as brief
from typing import Annotated, Any, Literal

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.config.arguments import Arguments, Name, attempt, read_by
from airflow_dq_provider.core.config.options import ExportPath, OptionArguments

Mode = Literal["append", "replace_window", "replace"]


def read_limit(value: object) -> Fraction | int:
    """A share as a fraction, or a count."""
    is_share = isinstance(value, str) and value.strip().endswith("%")
    number = attempt(read_number, str(value).strip().removesuffix("%").strip())
    if number is not None and is_share and 0 <= number <= 100:
        return Fraction(number) / 100
    if number is not None and not is_share and number >= 0 and number == int(number):
        return int(number)
    raise ValueError(f"{brief(value)} is neither a count of rows nor a share such as '2%'")


class Outputs(Arguments):
    max_rejected: Annotated[int | str, read_by(read_limit, json=int | str)]
    valid_path: ExportPath | None = None
    rejected_path: ExportPath | None = None
    valid_table: Name | None = None
    rejected_table: Name | None = None
    mode: Mode | None = None

    @property
    def has_paths(self) -> bool:
        return self.valid_path is not None

    @property
    def has_tables(self) -> bool:
        return self.valid_table is not None

    def verify(self) -> None:
        given = [name for name, value in self if value is not None and name.endswith(("_path", "_table"))]
        if given not in ([], ["valid_path", "rejected_path"], ["valid_table", "rejected_table"]):
            raise ValueError("give valid_path and rejected_path, or valid_table and rejected_table")
        if self.mode is not None and not self.has_tables:
            raise ValueError("mode is for valid_table and rejected_table; a file is always replaced")


class SplitArguments(OptionArguments, total=False):
    """``Options`` and ``Outputs`` as keyword arguments, for type checkers."""

    valid_path: str | PathLike[str] | Any
    rejected_path: str | PathLike[str] | Any
    valid_table: str | None
    rejected_table: str | None
    mode: Mode | None
