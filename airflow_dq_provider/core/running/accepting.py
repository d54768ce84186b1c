"""Writing today's violations to the files that excuse them from now on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from airflow_dq_provider.core.checks.building import CheckLike, check_identities
from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.errors import CheckError, ConfigurationError
from airflow_dq_provider.core.files.locations import Location
from airflow_dq_provider.core.results.past import SummaryPast
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.running.check_run import CheckRun
from airflow_dq_provider.core.running.known_violations import (
    CHECK_COLUMN,
    MAX_KEYS_IN_FILE,
    verify_keys,
    verify_size,
    write_list,
)
from airflow_dq_provider.core.running.records import Offenders
from airflow_dq_provider.core.running.request import Request
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS
from airflow_dq_provider.core.sql.conditions import all_of, coalesce
from airflow_dq_provider.core.sql.value import aliased
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values.base import Cell, Values, as_message_text, whole_text


def accept(
    source: object,
    checks: Iterable[CheckLike],
    as_written: Iterable[CheckLike],
    options: Mapping[str, Any],
    **how: Any,
) -> list[tuple[str, int, str]]:
    """Give the name of each check that has a file, its number of keys, and the file."""
    request = _AcceptRequest(checks, options, check_identities(as_written))
    request.evaluate(source, SummaryPast.of((), ()), **how)
    return request.accepted


class _AcceptRequest(Request):
    """Each ``known_violations_path`` is written anew, in place of being read."""

    def __init__(
        self,
        checks: Iterable[CheckLike],
        options: Mapping[str, Any],
        identities: Sequence[Identity] | None = None,
    ) -> None:
        super().__init__(checks, {**options, "max_record_anomalies": 0}, identities)
        self._paths = [getattr(check, "known_violations_path", None) for check in self.checks]
        if not any(self._paths):
            raise ConfigurationError("No check has a known_violations_path, which names the file to write")
        self.checks = [
            check.model_copy(update={"known_violations_path": None}) if path else check
            for check, path in zip(self.checks, self._paths, strict=True)
        ]
        self.accepted: list[tuple[str, int, str]] = []

    def act(self, run: Run, check_runs: Sequence[CheckRun], report: Report) -> None:
        verify_keys(run.key_columns)
        run.table.refuse_masked(run.key_columns)
        files: dict[str, tuple[Location, list[Sequence[str]]]] = {}
        for path, check_run, result in zip(self._paths, check_runs, report.checks, strict=True):
            if path is None:
                continue
            check_run.raise_if_broken()
            place = Location.of(path)
            if any(session.reads(place.file_system, place.path) for session in run.sources.sessions):
                raise ConfigurationError(f"known_violations_path would overwrite {place.name}, which is read")
            keys = _keys(offenders) if (offenders := check_run.offenders()) else []
            files.setdefault(place.absolute, (place, []))[1].extend((result.name, *key) for key in keys)
            self.accepted.append((result.name, len(keys), place.name))
        for place, rows in files.values():
            write_list(place, [CHECK_COLUMN, *run.key_columns], rows)


def _keys(offenders: Offenders) -> list[tuple[str, ...]]:
    """In order, so that the file changes only where the violations do. A NULL in a key identifies nothing."""
    table = offenders.table
    fields = [table.values(name) for name in offenders.key_columns]
    cells = [_key_cell(table, values) for values in fields]
    outputs = aliased([output for cell in cells for output in cell.outputs], "c")
    where = all_of(offenders.condition, *(values.is_present for values in fields))
    try:
        rows = table.session.fetch(
            table.scan.select(outputs, where, distinct=True, limit=MAX_KEYS_IN_FILE + 1)
        )
    except CheckError as error:
        raise CheckError(f"The keys for {offenders.name} could not be fetched: {error}") from None
    verify_size(len(rows), offenders.name)
    return sorted(
        tuple(as_message_text(cell.render(*(next(rest) for _ in cell.outputs))) for cell in cells)
        for rest in map(iter, rows)
    )


def _key_cell(table: Table, values: Values) -> Cell:
    """A file's ``1.10`` is listed as it is spelt, for ``1.1`` is another key."""
    if (code := values.column.text_key) and values.column.kind in NUMBER_KINDS:
        return Cell((coalesce(code, values.stored),), whole_text)
    return table.cell(values, cut=False)
