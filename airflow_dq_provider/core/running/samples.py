"""Fetching the first offending rows, for the checks that have any."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.engines.session import Row
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.results.report import MAX_SUMMARY_BYTES
from airflow_dq_provider.core.running.records import Offenders, RecordReader
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.conditions import ALWAYS, all_of, any_of, flag
from airflow_dq_provider.core.sql.value import Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.scan import Scan

CHECKS_PER_STATEMENT = 50
_CROSS_CHECKS_PER_FIELD = 5
_USUAL_LENGTH = 400
_RARE = 2000
_SMALLEST_RECORD_BYTES = 90


def fetch_samples(run: Run, checks: Sequence[Offenders]) -> None:
    """Fill in ``finding.records`` for each check that wants them."""
    wanting = [check for check in checks if check.rule.wants_records]
    if not wanting or not run.options.max_record_anomalies:
        return
    # More than this would only be dropped again, to fit the summary.
    fitting = MAX_SUMMARY_BYTES // _SMALLEST_RECORD_BYTES
    limit = _even_share(
        [min(check.violations, run.options.max_record_anomalies) for check in wanting], fitting
    )
    cross_checked = _cross_checked(wanting)
    batches = list(_batches(run, wanting))
    for number, batch in enumerate(batches, 1):
        run.progress(f"Fetching rows, statement {number} of {len(batches)}")
        for part in _parts(batch):
            if unserved := [check for check in batch if _missing(check, limit)]:
                _fetch(unserved, cross_checked, limit, part)
    for check in wanting:
        check.finding.records = _in_order(check.finding.records, run.key_columns)


def _even_share(wishes: list[int], total: int) -> int:
    for served, wish in enumerate(sorted(wishes)):
        if wish * (len(wishes) - served) > total:
            return max(total // (len(wishes) - served), 1)
        total -= wish
    return max(wishes)


def _cross_checked(checks: Sequence[Offenders]) -> list[Offenders]:
    """The checks that every fetched row is also tried against, so that all its bad cells can be marked."""
    by_fields: dict[tuple[str, ...], list[Offenders]] = defaultdict(list)
    for check in checks:
        if not check.test.joins:
            by_fields[tuple(check.finding.fields)].append(check)
    in_turn = zip_longest(*(each[:_CROSS_CHECKS_PER_FIELD] for each in by_fields.values()))
    return next(_fitting([check for turn in in_turn for check in turn if check], CHECKS_PER_STATEMENT), [])


def _fitting(checks: Sequence[Offenders], most: int) -> Iterator[list[Offenders]]:
    """In groups that one statement can hold. Trino compiles each, and refuses one that is too long."""
    group: list[Offenders] = []
    length = 0
    for check in checks:
        length += len(check.condition)
        if group and (len(group) == most or length > most * _USUAL_LENGTH):
            yield group
            group, length = [], len(check.condition)
        group.append(check)
    if group:
        yield group


def _batches(run: Run, checks: Sequence[Offenders]) -> Iterator[Sequence[Offenders]]:
    """A common violation fills its sample early in a scan of its own. Rare ones share a whole scan."""
    costly = run.table.relation.costly
    sharing: dict[Scan, list[Offenders]] = defaultdict(list)
    alone: list[Offenders] = []
    for check in checks:
        is_rare = check.violations <= _RARE and not check.test.joins
        (sharing[check.table.scan] if costly or is_rare else alone).append(check)
    size = run.session.max_outputs // 4 if costly else CHECKS_PER_STATEMENT
    for together in sharing.values():
        yield from _fitting(together, size)
    yield from ([check] for check in alone)


def _parts(checks: Sequence[Offenders]) -> Sequence[Sql]:
    """Bad rows are usually the newest, which a scan reaches last. So those are looked at first."""
    scan, fields = checks[0].table.scan, checks[0].table.fields
    # A join or a window function would be worked out once for each part.
    if not scan.relation.path or fields.reads_other_rows or any(check.test.joins for check in checks):
        return [ALWAYS]
    newest = scan.session.catalogue.newest_rows(scan.relation)
    # Written so, the rest is no range, and an engine can still scan it in parallel.
    return [ALWAYS] if newest is None else [newest, sql("({}) IS NOT TRUE", newest)]


def _missing(check: Offenders, limit: int) -> int:
    return min(limit, check.violations) - len(check.finding.records)


def _fetch(checks: Sequence[Offenders], others: Sequence[Offenders], limit: int, part: Sql) -> None:
    session = checks[0].table.session
    others = [other for other in others if other.table.session is session]
    reader = RecordReader(checks, [other for other in others if other not in checks], cut=True)
    try:
        rows = session.fetch(_statement(checks, reader, limit, part))
    except CheckError as error:
        if len({*checks, *others}) > 1:
            for check in checks:
                _fetch([check], (), limit, part)
        else:
            checks[0].finding.note = f"The offending rows could not be fetched: {error}"
        return
    for check in checks:
        failing = [rows[index] for index in reader.failing(check, rows)[: _missing(check, limit)]]
        also = [other for other in others if other is not check]
        check.finding.records += _records(reader, check, also, failing)


def _statement(checks: Sequence[Offenders], reader: RecordReader, limit: int, part: Sql) -> Sql:
    scan = checks[0].table.scan
    where = all_of(any_of(*(check.condition for check in checks)), part)
    outputs = aliased(reader.outputs, "c")
    if len(checks) == 1 or all(check.violations <= limit for check in checks):
        return scan.select(outputs, where, limit=sum(_missing(check, limit) for check in checks))
    first_of_each = _first_of_each_pattern if scan.session.billed_by_scan else _first_of_each
    return first_of_each(
        scan.dialect, scan.dialect.subquery(scan.select(outputs, where)), checks, reader, limit
    )


def _first_of_each(
    dialect: Dialect, failing: Sql, checks: Sequence[Offenders], reader: RecordReader, limit: int
) -> Sql:
    """One pass for all the checks, which keeps only the first rows that fail each."""
    names, ranks = output_names(len(reader.outputs), "c"), output_names(len(checks), "r")
    fails = [any_of(*(sql("{} = 1", names[at]) for at in reader.flag_positions(check))) for check in checks]
    running = [
        sql("SUM({}) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)", flag(each)) for each in fails
    ]
    ranked = dialect.subquery(dialect.select(names + aliased(running, "r"), failing))
    wanted = [all_of(each, sql("{} <= {}", rank, limit)) for each, rank in zip(fails, ranks, strict=True)]
    wishes = [min(limit, check.violations) for check in checks]
    # A row that fails two checks counts once, so spare rows fill up the LIMIT that ends the scan.
    served = all_of(*(sql("{} >= {}", rank, wish) for rank, wish in zip(ranks, wishes, strict=True)))
    return dialect.select(names, ranked, any_of(*wanted, served), limit=sum(wishes))


def _first_of_each_pattern(
    dialect: Dialect, failing: Sql, checks: Sequence[Offenders], reader: RecordReader, limit: int
) -> Sql:
    """A running total would gather every bad row on one node. This lets each node keep its first few."""
    names, [rank] = output_names(len(reader.outputs), "c"), output_names(1, "r")
    pattern = joined(names[at] for check in checks for at in reader.flag_positions(check))
    numbered = sql("ROW_NUMBER() OVER (PARTITION BY {0} ORDER BY {0})", pattern)
    ranked = dialect.subquery(dialect.select(names + aliased([numbered], "r"), failing))
    return dialect.select(names, ranked, sql("{} <= {}", rank, limit))


def _records(
    reader: RecordReader, check: Offenders, others: Sequence[Offenders], rows: Sequence[Row]
) -> list[dict[str, Any]]:
    columns = {name: reader.column(values, rows) for name, values in check.shown.items()}
    at_fault = reader.fields_at_fault(check, rows)
    messages = reader.messages(check, rows, columns, at_fault)
    locations = reader.locations(rows)
    also = defaultdict(list)
    for other in others:
        for index in reader.failing(other, rows):
            also[index].append(_also(reader, other, rows[index]))
    records = []
    for index in range(len(rows)):
        record: dict[str, Any] = {
            "message": messages[index],
            "fields": list(at_fault[index]),
            "row": {name: column[index] for name, column in columns.items()},
        }
        if index in also:
            record["also"] = also[index]
        if locations:
            record["location"] = {name: column[index] for name, column in locations.items()}
        records.append(record)
    return records


def _also(reader: RecordReader, other: Offenders, row: Row) -> dict[str, Any]:
    cells = {name: reader.column(values, [row])[0] for name, values in other.checked.items()}
    return {"check": other.name, "fields": reader.fields_at_fault(other, [row])[0], "row": cells}


def _in_order(records: list[dict[str, Any]], key_columns: Sequence[str]) -> list[dict[str, Any]]:
    """Sorting here is free, where ORDER BY would make the engine find every bad row first."""

    def order(record: dict[str, Any]) -> list[tuple[bool, Any]]:
        key = record["location"].values() if "location" in record else map(record["row"].get, key_columns)
        return [(False, part) if isinstance(part, int | float) else (True, str(part)) for part in key]

    return sorted(records, key=order)
