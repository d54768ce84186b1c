"""One file of a table that is stored as text, and the plain UTF-8 that DuckDB needs it in."""

from __future__ import annotations

import codecs
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO

from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.files.locations import File

SAMPLE_ROWS = 300
_HEAD_BYTES = 256 * 1024
# Left to choose among all code pages, the detector takes short Western text for Baltic or Turkish.
_LIKELY_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


@dataclass(frozen=True)
class Part:
    file: File
    address: str
    """What ``reader`` reads: the file, or a plain copy."""
    reader: str
    """A table function that gives one VARCHAR column for each of ``names``."""
    names: Sequence[str | None]
    """None stands for a column with neither a name nor values."""
    sample: Sequence[Sequence[str | None]]
    is_sampled_whole: bool
    lines_skipped: int = 0
    semicolons: bool = False
    padded: bool = False
    """Whether blanks around the values belong to the layout."""
    skips_empty_rows: bool = False


@dataclass(frozen=True)
class Text:
    """A file's encoding, and how it begins."""

    file: File
    encoding: str
    head: str
    is_whole: bool

    @classmethod
    def of(cls, file: File, encoding: str | None, *, thorough: bool) -> Text:
        with file.open() as stream:
            head = stream.read(_HEAD_BYTES)
            is_whole = len(head) < _HEAD_BYTES
            telling = head
            if thorough and not _is_wide(head):
                stream.seek(0)
                telling = b"".join(islice((line for line in stream if not line.isascii()), 10_000))
        encoding = codecs.lookup(encoding or _encoding_of(file, telling, is_whole)).name
        text = codecs.getincrementaldecoder(encoding)("replace").decode(head)
        return cls(file, encoding, text.removeprefix("\ufeff"), is_whole)

    @property
    def is_utf8(self) -> bool:
        return self.encoding in ("utf-8", "utf-8-sig")

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with self.file.open() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding)
            except UnicodeError:
                raise _not_text(self.file, self.encoding) from None

    def plain_copy(self, path: str, lines_skipped: int = 0) -> File:
        """UTF-8 with one kind of line end, in which a line of blanks is an empty one."""
        with self.open() as lines, open(path, "w", encoding="utf-8", newline="") as copy:
            wanted = islice(lines, lines_skipped, None)
            copy.write(next(wanted, "").removeprefix("\ufeff"))
            copy.writelines(line if line.strip(" \t\n\x1a") else "\n" for line in wanted)
        return File(self.file.name, path)


def _encoding_of(file: File, data: bytes, is_whole: bool) -> str:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=is_whole)
        if not _is_wide(data):
            return "utf-8"
    except UnicodeDecodeError:
        pass
    import charset_normalizer

    best = charset_normalizer.from_bytes(data, cp_isolation=_LIKELY_ENCODINGS).best()
    if best is None:
        raise _not_text(file, "UTF-8, UTF-16 or Windows-1252")
    return best.encoding


def _is_wide(data: bytes) -> bool:
    """UTF-16 with no byte-order mark may be valid UTF-8 too, but it is full of zeros."""
    return data.count(0) * 8 > len(data)


def _not_text(file: File, encoding: str) -> SourceError:
    return SourceError(
        f"'{file.name}' is cut short, or is not text in {encoding};"
        " name its encoding, as in file_options={'encoding': 'cp1251'}"
    )


def column_names(header: Sequence[str]) -> list[str]:
    """Without blanks around them, and distinct in any case."""
    names: dict[str, str] = {}
    for position, cell in enumerate(header, 1):
        name = wanted = " ".join(cell.replace("\0", "").split()) or f"column_{position}"
        repeat = 1
        while name.lower() in names:
            name = f"{wanted}_{(repeat := repeat + 1)}"
        names[name.lower()] = name
    return list(names.values())


def aliases_of(names: Sequence[str]) -> dict[str, str]:
    """``created_at`` for ``Created At``, unless another column could be meant."""
    aliases = {name: name.lower().replace(" ", "_") for name in names}
    counts = Counter(aliases.values())
    return {name: alias for name, alias in aliases.items() if " " in name and counts[alias] == 1}
