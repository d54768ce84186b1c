"""Fetching the first offending rows, for the checks that have any."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.results.report import MAX_SUMMARY_BYTES
from airflow_dq_provider.core.running.records import Case, RecordReader
from airflow_dq_provider.core.sql.conditions import aliased, all_of, any_of, flag, names_for

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Row
    from airflow_dq_provider.core.running.run import Run

CASES_PER_STATEMENT = 50
_CROSS_CHECKS_PER_FIELD = 5
_RARE = 2000
_SMALLEST_RECORD_BYTES = 90


def fetch_samples(run: Run, cases: Sequence[Case]) -> None:
    """Fill in ``finding.records`` for each case that wants them."""
    wanting = [case for case in cases if case.check.wants_records]
    if not wanting or not run.options.max_record_anomalies:
        return
    # More than this would only be dropped again, to fit the summary.
    fitting = MAX_SUMMARY_BYTES // _SMALLEST_RECORD_BYTES
    limit = _even_share([min(case.violations, run.options.max_record_anomalies) for case in wanting], fitting)
    cross_checked = _cross_checked(wanting)
    batches = list(_batches(run, wanting))
    for number, batch in enumerate(batches, 1):
        run.progress(f"Fetching rows, statement {number} of {len(batches)}")
        _fetch(run, batch, cross_checked, limit)


def _even_share(wishes: list[int], total: int) -> int:
    for served, wish in enumerate(sorted(wishes)):
        if wish * (len(wishes) - served) > total:
            return max(total // (len(wishes) - served), 1)
        total -= wish
    return max(wishes)


def _cross_checked(cases: Sequence[Case]) -> list[Case]:
    """The checks that every fetched row is also tried against, so that all its bad cells can be marked."""
    by_fields: dict[tuple[str, ...], list[Case]] = defaultdict(list)
    for case in cases:
        if not case.test.joins:
            by_fields[tuple(case.finding.fields)].append(case)
    in_turn = zip_longest(*(each[:_CROSS_CHECKS_PER_FIELD] for each in by_fields.values()))
    return [case for turn in in_turn for case in turn if case][:CASES_PER_STATEMENT]


def _batches(run: Run, cases: Sequence[Case]) -> Iterator[Sequence[Case]]:
    """A common violation fills its sample early in a scan of its own. Rare ones share a whole scan."""
    costly = run.table.relation.costly
    together = [case for case in cases if costly or (case.violations <= _RARE and not case.test.joins)]
    size = run.engine.max_outputs // 4 if costly else CASES_PER_STATEMENT
    yield from (together[start : start + size] for start in range(0, len(together), size))
    yield from ([case] for case in cases if case not in together)


def _fetch(run: Run, cases: Sequence[Case], others: Sequence[Case], limit: int) -> None:
    reader = RecordReader(cases, [other for other in others if other not in cases], cut=True)
    try:
        rows = run.fetch(_statement(run, cases, reader, limit))
    except CheckError as error:
        if len({*cases, *others}) > 1:
            for case in cases:
                _fetch(run, [case], (), limit)
        else:
            cases[0].finding.note = f"The offending rows could not be fetched: {run.safe_reason(error)}"
        return
    for case in cases:
        failing = [rows[index] for index in reader.failing(case, rows)[:limit]]
        also = [other for other in others if other is not case]
        case.finding.records = _in_order(_records(reader, case, also, failing), run.key_columns)


def _statement(run: Run, cases: Sequence[Case], reader: RecordReader, limit: int) -> str:
    select = run.table.scan.select
    where, outputs = any_of(*(case.condition for case in cases)), aliased(reader.outputs, "c")
    if len(cases) == 1:
        return select(outputs, where, f"LIMIT {min(limit, cases[0].violations)}")
    if all(case.violations <= limit for case in cases):
        return select(outputs, where, f"LIMIT {sum(case.violations for case in cases)}")
    return _first_of_each(run, cases, reader, limit, where)


def _first_of_each(run: Run, cases: Sequence[Case], reader: RecordReader, limit: int, where: str) -> str:
    """One pass for all the cases, which keeps only the first rows that fail each."""
    outputs = aliased(reader.outputs, "c")
    names = names_for(reader.outputs, "c")
    flags = [any_of(*(f"c{position} = 1" for position in reader.flag_positions(case))) for case in cases]
    failing = run.table.scan.select(outputs, where)
    running = [f"SUM({flag(each)}) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)" for each in flags]
    if run.engine.billed_by_scan:
        # A running total would gather every bad row on one node. This lets each node keep its first few.
        pattern = ", ".join(f"c{position}" for case in cases for position in reader.flag_positions(case))
        running, flags = [f"ROW_NUMBER() OVER (PARTITION BY {pattern} ORDER BY {pattern})"], ["1 = 1"]
    ranked = f"SELECT {', '.join(names + aliased(running, 'r'))} FROM ({failing}) AS failing"
    wanted = any_of(*(f"({each} AND r{index} <= {limit})" for index, each in enumerate(flags)))
    if not run.engine.billed_by_scan:
        wishes = [min(limit, case.violations) for case in cases]
        # A row that fails two cases counts once, so spare rows fill up the LIMIT that ends the scan.
        served = all_of(*(f"r{index} >= {wish}" for index, wish in enumerate(wishes)))
        wanted = f"{any_of(wanted, served)} LIMIT {sum(wishes)}"
    return f"SELECT {', '.join(names)} FROM ({ranked}) AS ranked WHERE {wanted}"


def _records(
    reader: RecordReader, case: Case, others: Sequence[Case], rows: Sequence[Row]
) -> list[dict[str, Any]]:
    columns = {name: reader.column(values, rows) for name, values in case.shown.items()}
    at_fault = reader.fields_at_fault(case, rows)
    messages = reader.messages(case, rows, columns, at_fault)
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


def _also(reader: RecordReader, other: Case, row: Row) -> dict[str, Any]:
    cells = {name: reader.column(values, [row])[0] for name, values in other.checked.items()}
    return {"check": other.name, "fields": reader.fields_at_fault(other, [row])[0], "row": cells}


def _in_order(records: list[dict[str, Any]], key_columns: Sequence[str]) -> list[dict[str, Any]]:
    """Sorting here is free, where ORDER BY would make the engine find every bad row first."""

    def order(record: dict[str, Any]) -> list[tuple[bool, Any]]:
        key = record["location"].values() if "location" in record else map(record["row"].get, key_columns)
        return [(False, part) if isinstance(part, int | float) else (True, str(part)) for part in key]

    return sorted(records, key=order)
