"""A file's bytes as text, and the plain UTF-8 that DuckDB needs it in."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Self

from airflow_dq_provider.core.errors import UntidyTextError
from airflow_dq_provider.core.files.locations import File

_BLOCK_BYTES = 256 * 1024


@dataclass(frozen=True)
class Text:
    file: File
    encoding: str

    @classmethod
    def of(cls, file: File, encoding: str | None, *, by_its_start: bool = False) -> Self:
        return cls(file, encoding or _encoding_of(file, 1 if by_its_start else None))

    @contextmanager
    def open(self, newline: str | None = "") -> Iterator[IO[str]]:
        with self.file.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding, newline=newline)
            except UnicodeError:
                raise not_text(self.file) from None

    def first_lines(self) -> list[str]:
        with self.open() as text:
            head = (text.read(_BLOCK_BYTES // 4) + text.readline(_BLOCK_BYTES)).removeprefix("\ufeff")
        if "\0" in head[:2]:  # UTF-16 with no byte-order mark is valid UTF-8 too.
            raise not_text(self.file)
        return io.StringIO(head, newline="").readlines()

    def for_duckdb(self, scratch_path: str, lines_skipped: int = 0, *, tidy: bool = False) -> File:
        """The file or a copy. A tidy one has one kind of line end, and no lines of blanks."""
        if self.encoding == "utf-8" and not lines_skipped and not tidy:
            return self.file
        with (
            self.open(None if tidy else "") as text,
            open(scratch_path, "w", 1 << 20, "utf-8", newline="") as copy,
        ):
            lines = islice(text, lines_skipped, None)
            copy.write(next(lines, "").removeprefix("\ufeff"))
            copy.writelines((line if line.strip(" \t\n\x1a") else "\n" for line in lines) if tidy else lines)
        return File(self.file.name, scratch_path)


def _encoding_of(file: File, blocks: int | None) -> str:
    """What the byte-order mark says; without one UTF-8 if that is valid, and otherwise Windows-1252."""
    with file.open() as stream:
        if 0 in (start := stream.read(4))[:2]:
            return json.detect_encoding(start)  # UTF-16 or UTF-32, which needs no mark.
        later = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES), b"")
        every_block = chain([start + next(later, b"")], later)
        telling = next((block for block in islice(every_block, blocks) if not block.isascii()), None)
    if telling is None:
        return "utf-8"
    from bs4.dammit import UnicodeDammit

    # A block ends at a line feed's first byte, which in UTF-16 or UTF-32 is only a part of it.
    whole = telling + bytes(-len(telling) % 4)
    return UnicodeDammit(whole, user_encodings=["utf-8", "cp1252"]).original_encoding or "utf-8"


def not_text(file: File) -> UntidyTextError:
    return UntidyTextError(
        f"'{file.name}' is cut short, or is not text in the expected encoding;"
        " name its encoding, as in file_options={'encoding': 'cp1251'}"
    )
