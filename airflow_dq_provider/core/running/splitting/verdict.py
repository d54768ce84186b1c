"""Counting the two parts, and judging the checks that reject rows by ``max_rejected``."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from airflow_dq_provider.core.basics.numbers import format_percent
from airflow_dq_provider.core.config.outputs import read_limit
from airflow_dq_provider.core.results.report import CheckResult
from airflow_dq_provider.core.rules.support.allowances import Allowance
from airflow_dq_provider.core.running.splitting.labels import Counts, Labels
from airflow_dq_provider.core.sql.conditions import NEVER
from airflow_dq_provider.core.sql.value import ROW_COUNT, aliased


def judge(labels: Labels, results: Sequence[CheckResult], limit: int | str, rows: int | None) -> Counts:
    """Settle the gates' results. ``rows`` is the number in the filter and window, if a check has counted it.

    A muted check still rejects its rows, but they do not count against the limit.
    """
    labels, scan = labels.as_measured(), labels.table.scan
    failed = {result.name: result for result in results if result.status == "failed" and result.violations}
    unmuted = replace(labels, gates=[gate for gate in labels.gates if gate.name in failed])
    if rows is None:
        [(rows,)] = scan.session.fetch(scan.select([ROW_COUNT]))
    rejected = in_window = counted = 0
    if labels.is_rejected is not NEVER:
        counters = [ROW_COUNT, *map(labels.dialect.count_where, (labels.in_window, unmuted.is_rejected))]
        if not labels.takes_strays and unmuted.gates == labels.gates:
            counters = [ROW_COUNT] * 3
        [found] = scan.session.fetch(labels.scan.select(aliased(counters, "m"), labels.is_rejected))
        rejected, in_window, counted = (int(each or 0) for each in found)
    counts = Counts(int(rows) - in_window, rejected)

    most, total = read_limit(limit), sum(counts)
    allowance = Allowance(share=most) if isinstance(most, Fraction) else Allowance(count=most)
    for result in failed.values():
        if allowance.is_exceeded(counted, total):
            share = f"{format_percent(counted, total)} of {total} rows ({counted})"
            share += f" are rejected and {counts.valid} valid"
            result.shape_anomaly = {"message": f"{result.message}. In all, {share}; max_rejected is {limit}"}
        else:
            result.note = "; ".join(filter(None, (result.message, result.note)))
            result.status, result.shape_anomaly = "passed", None
    return counts
