"""Lays out a diff's Record Anomalies, with the reference's value beside the table's."""

from dataclasses import dataclass

from airflow_dq_provider.core.results.summary import CheckResult


@dataclass(frozen=True)
class DiffTable:
    check: CheckResult
    keys: list[str]
    columns: list[str]
    """Those that changed most often come first."""


def diff_table(check: CheckResult) -> DiffTable:
    assert check.changes is not None
    keys, by_field = check.changes["key_fields"], check.changes["by_field"]
    records = check.record_anomalies
    present = dict.fromkeys(name for each in records for name in (*each["row"], *each.get("reference", ())))
    columns = sorted((name for name in present if name not in keys), key=lambda name: -by_field.get(name, 0))
    return DiffTable(check, keys, columns)
