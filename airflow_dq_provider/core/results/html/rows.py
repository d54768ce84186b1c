"""Folds every check's Record Anomalies into one table of offending rows."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

from airflow_dq_provider.core.results.parts import RecordAnomaly
from airflow_dq_provider.core.results.summary import CheckResult


@dataclass
class Failure:
    """One check that a row fails. It has no message where that check's own sample lacks the row."""

    check: str
    fields: list[str]
    message: str | None = None


@dataclass
class OffendingRow:
    cells: dict[str, Any] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)
    location: Mapping[str, Any] | None = None

    def checks_failed_in(self, column: str) -> list[str]:
        return [name for name, failure in self.failures.items() if column in failure.fields]

    def could_be(self, other: "OffendingRow") -> bool:
        """Keys that a user names may repeat. Two rows differ if a cell does, or if one check lists both."""
        cells = self.cells.keys() & other.cells.keys()
        checks = self.failures.keys() & other.failures.keys()
        return all(self.cells[name] == other.cells[name] for name in cells) and not any(
            self.failures[name].message and other.failures[name].message for name in checks
        )

    def covers(self, other: "OffendingRow") -> bool:
        return self.failures.keys() >= other.failures.keys()

    def fingerprints(self) -> list[str]:
        """Each failed check with the values that fail it."""
        return [json.dumps([name, *map(self.cells.get, each.fields)]) for name, each in self.failures.items()]

    def absorb(self, other: "OffendingRow") -> None:
        self.cells.update(other.cells)
        for name, failure in other.failures.items():
            if failure.message or name not in self.failures:
                self.failures[name] = failure


def offending_rows(checks: Iterable[CheckResult], key_columns: Sequence[str]) -> list[OffendingRow]:
    """Each sampled row once, however many checks it fails."""
    rows: dict[tuple[str, int], OffendingRow] = {}
    for check in checks:
        # With no key, equal rows are told apart by counting: each check's second copy is the same row.
        copies: Counter[str] = Counter()
        for record in check.record_anomalies:
            row = _whole_row(check.name, record)
            identity = json.dumps([row.location, row.cells, list(row.failures)], sort_keys=True)
            copies[identity] += 1
            row = rows.setdefault((identity, copies[identity]), row)
            row.failures[check.name].message = record["message"]
    return _joined(rows.values(), key_columns)


def columns_of(rows: Sequence[OffendingRow], key_columns: Sequence[str]) -> list[str]:
    """Keys first, then the columns that hold a violation, then the rest."""
    violating = [name for row in rows for failure in row.failures.values() for name in failure.fields]
    present = dict.fromkeys(name for row in rows for name in row.cells)
    return [name for name in dict.fromkeys([*key_columns, *violating, *present]) if name in present]


def shared_folder(rows: Sequence[OffendingRow]) -> str:
    """The start that the paths of all the rows' files share, and that the table need not repeat."""
    files = [row.location["file"] for row in rows if row.location]
    start: str = commonprefix(files)  # noqa: RUF071 (commonpath would fold the // of a URL)
    return start[: start.rfind("/") + 1]


def _joined(rows: Iterable[OffendingRow], key_columns: Sequence[str]) -> list[OffendingRow]:
    """Join what is left apart because two checks, such as Unique and another, do not both name each other."""
    joined = []
    index: defaultdict[str, list[OffendingRow]] = defaultdict(list)
    for row in rows:
        key = list(row.location.values()) if row.location else [row.cells.get(name) for name in key_columns]
        has_key = bool(key) and None not in key
        handles = [json.dumps(key)] if has_key else row.fingerprints()
        for other in (other for handle in handles for other in index[handle]):
            # With no key, one must name all the checks of the other, or the join could invent a row.
            if other.could_be(row) and (has_key or other.covers(row) or row.covers(other)):
                other.absorb(row)
                break
        else:
            joined.append(row)
            for handle in handles:
                index[handle].append(row)
    return joined


def _whole_row(check: str, record: RecordAnomaly) -> OffendingRow:
    """The row as all the checks that it fails see it, which is the same whichever of them reports it."""
    row = OffendingRow(location=record.get("location"))
    parts = [(other["check"], other["fields"], other["row"]) for other in record.get("also", [])]
    parts.append((check, record["fields"], record["row"]))
    for name, fields, cells in sorted(parts, key=lambda part: part[0]):
        row.cells.update(cells)
        row.failures[name] = Failure(name, fields)
    return row
