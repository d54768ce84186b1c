"""Whether the data has arrived and is good. Unlike an operator, a sensor does not settle for no rows."""

from dataclasses import replace

from airflow_dq_provider.core import Cancellation
from airflow_dq_provider.core.results.report import CheckResult, Report
from airflow_dq_provider.core.rules import RULES, Freshness, RowCheck, RowCount
from airflow_dq_provider.operators.job import CheckJob


def find_obstacle(report: Report, job: CheckJob, cancellation: Cancellation) -> str | None:
    """What the sensor must go on waiting for, if anything."""
    if failed := next((check for check in report.checks if check.status == "failed"), None):
        return failed.message
    if empty := next((check for check in report.checks if _lacks_rows(check)), None):
        return f"{empty.name} has no rows."
    if any(map(_proves_rows, report.checks)) or _has_rows(job, cancellation):
        return None
    return f"{report.source} has no rows."


def _lacks_rows(check: CheckResult) -> bool:
    """With no past to compare with, a drift check lets any count pass, none included."""
    is_unjudged_count = check.unjudged and issubclass(RULES[check.rule], RowCount)
    return check.status == "empty" or (is_unjudged_count and check.observed == 0)


def _proves_rows(check: CheckResult) -> bool:
    """Other rules can pass, or only warn, on a table that has nothing but its columns."""
    rule = RULES[check.rule]
    if issubclass(rule, RowCheck):
        return bool(check.evaluated)
    return issubclass(rule, Freshness | RowCount) and bool(check.observed)


def _has_rows(job: CheckJob, cancellation: Cancellation) -> bool:
    counting = replace(job.without_export(), checks=[{"rule": "rowCount", "min": 1}])
    return counting.run(cancellation).passed
