"""The list of rows that a check excuses: a table, or a file that ``accept`` writes."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from airflow_dq_provider.core.basics.formulas import FORMULA
from airflow_dq_provider.core.basics.names import find_name
from airflow_dq_provider.core.basics.reasons import known_cause
from airflow_dq_provider.core.config.arguments import read_scalar
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceNotFoundError
from airflow_dq_provider.core.files.locations import Location
from airflow_dq_provider.core.files.staging import staged, writing
from airflow_dq_provider.core.rules import RowCheck
from airflow_dq_provider.core.sql.conditions import NEVER, all_of, any_of, flag
from airflow_dq_provider.core.sql.value import Mark, Sql, aliased, sql
from airflow_dq_provider.core.table.pairs import among, key_pair_of
from airflow_dq_provider.core.table.scan import look_up
from airflow_dq_provider.core.table.table import Table

CHECK_COLUMN = "dq_check"
"""Where a list has this column, each entry holds only for the check that it names."""
MAX_KEYS_IN_FILE = 10_000
MAX_ALTERNATIVES = 500
_MAX_FILE_BYTES = 20_000_000
# A key that begins with apostrophes gains one too, so that reading can always take one off.
_GUARDED = re.compile(f"'*{FORMULA}")

Entry = Mapping[str, Any]


def is_listed(table: Table, check: RowCheck, key_columns: Sequence[str]) -> Sql | None:
    """True for a row on the check's list, and false for any other. None where there is no list."""
    if check.known_violations_table is None and check.known_violations_path is None:
        return None
    verify_keys(key_columns)
    if check.known_violations_table is not None:
        return _in_table(table, table.other(check.known_violations_table), str(check.name), key_columns)
    keys = _keys_in_file(Location.of(check.known_violations_path), str(check.name), key_columns)
    # The keys would crowd the summary, and some may be masked, so this SQL is never listed.
    return sql("{} = 1", flag(_among(table, key_columns, keys))).marked(Mark.SESSION_ONLY)


def verify_keys(key_columns: Sequence[str]) -> None:
    if not key_columns:
        raise CheckError("Known violations are listed by key, and there is no primary key. Give key_columns")


def _in_table(table: Table, listing: Table, check: str, key_columns: Sequence[str]) -> Sql:
    dialect = table.dialect
    pairs = (key_pair_of(table, table.column(name), listing, listing.column(name)) for name in key_columns)
    keys = [tuple(map(dialect.join_key, keys)) for pair in pairs for keys in pair.keys]
    is_ours = listing.text(CHECK_COLUMN).among([check]) if listing.fields.find(CHECK_COLUMN) else None
    known = listing.select(aliased([key for _, key in keys], "k"), is_ours, distinct=True)
    return sql("{} IS NOT NULL", look_up(dialect, [key for key, _ in keys], known, nulls_match=False))


def _among(table: Table, names: Sequence[str], keys: Sequence[Sequence[object]]) -> Sql:
    """The column with the most values goes into IN, so that there are few alternatives to try."""
    if not keys:
        return NEVER
    *others, last = sorted(range(len(names)), key=lambda at: len({key[at] for key in keys}))
    groups: dict[tuple[object, ...], list[object]] = defaultdict(list)
    for key in keys:
        groups[tuple(key[at] for at in others)].append(key[last])
    if len(groups) > MAX_ALTERNATIVES:
        raise CheckError(
            f"In a file, all the key's columns but one can have {MAX_ALTERNATIVES:,} combinations, and this"
            f" list has {len(groups):,}. Give fewer key_columns, or use known_violations_table"
        )
    columns = [table.column(names[at]) for at in (*others, last)]
    try:
        return any_of(
            *(
                all_of(*map(among, [table] * len(columns), columns, [*([each] for each in group), values]))
                for group, values in groups.items()
            )
        )
    except CheckError:  # It quotes the key, which may be masked.
        raise CheckError("A key in known_violations_path is not of its column's type") from None


def _keys_in_file(place: Location, check: str, key_columns: Sequence[str]) -> list[tuple[object, ...]]:
    keys: dict[tuple[object, ...], None] = {}
    for entry in read_list(place):
        names = [find_name(name, entry) for name in key_columns]
        if None in names:
            raise CheckError(f"'{place.name}' must have the key columns {', '.join(key_columns)}")
        key = tuple(entry[str(name)] for name in names)
        if entry.get(CHECK_COLUMN, check) == check and None not in key:
            keys[key] = None
    verify_size(len(keys), check)
    return list(keys)


def verify_size(keys: int, check: str) -> None:
    if keys > MAX_KEYS_IN_FILE:
        raise CheckError(
            f"A file can excuse {MAX_KEYS_IN_FILE:,} keys for a check, and {check} has more."
            " Use known_violations_table"
        )


def read_list(place: Location) -> list[Entry]:
    suffix = Path(place.name).suffix.lower()
    try:
        with place.file().open() as stream:
            content = stream.read(_MAX_FILE_BYTES + 1)
    except SourceNotFoundError:
        raise CheckError(f"There is no file '{place.name}'; 'dqcheck accept' writes it") from None
    if len(content) > _MAX_FILE_BYTES:
        raise CheckError(f"'{place.name}' is over 20 MB. Use known_violations_table")
    try:
        entries = _parse(content, suffix)
        return [{str(name): read_scalar(value) for name, value in entry.items()} for entry in entries]
    except (ValueError, AttributeError, OSError, csv.Error) as error:
        cause = known_cause(str(error), type(error).__name__)
        raise CheckError(f"'{place.name}' is not a list of keys: {cause}") from None


def _parse(content: bytes, suffix: str) -> Sequence[Entry]:
    if suffix == ".parquet":
        import pyarrow.parquet

        return list(pyarrow.parquet.ParquetFile(pyarrow.BufferReader(content)).read().to_pylist())
    lines = io.StringIO(content.decode("utf-8-sig"), newline="")
    if suffix == ".csv":
        return [{name: _unguarded(cell) for name, cell in row.items()} for row in csv.DictReader(lines)]
    return [json.loads(line) for line in lines if line.strip()]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _GUARDED.match(cell[1:]) else cell


def write_list(place: Location, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    suffix = Path(place.name).suffix.lower()
    with writing(place.name, "The known violations"), staged(place) as path:
        if suffix == ".parquet":
            import pyarrow.parquet

            cells = {
                name: pyarrow.array([row[at] for row in rows], "string") for at, name in enumerate(columns)
            }
            pyarrow.parquet.write_table(pyarrow.table(cells), path)
            return
        with path.open("w", encoding="utf-8", newline="") as file:
            if suffix == ".csv":
                guarded = ([f"'{cell}" if _GUARDED.match(cell) else cell for cell in row] for row in rows)
                csv.writer(file).writerows([columns, *guarded])
            else:
                file.writelines(f"{json.dumps(dict(zip(columns, row, strict=True)))}\n" for row in rows)


def refuse_as_output(checks: Sequence[object], outputs: Mapping[str, Any]) -> None:
    paths = (getattr(check, "known_violations_path", None) for check in checks)
    lists = {Location.of(path).absolute for path in paths if path is not None}
    for argument, path in outputs.items():
        if lists and Location.of(path).absolute in lists:
            raise ConfigurationError(f"{argument} would overwrite a check's known_violations_path")
