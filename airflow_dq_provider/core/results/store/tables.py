"""The store's tables as they are today. Each change to them needs a migration."""

from typing import Any

import sqlalchemy as sa

from airflow_dq_provider.core.results.store.columns import Instant, Json, Text

VERSION = "1"
VERSION_TABLE = "dq_schema_version"

metadata = sa.MetaData()


def _table(name: str, key: list[str], **columns: Any) -> sa.Table:
    described = [sa.Column(column, kind) for column, kind in columns.items()]
    return sa.Table(name, metadata, *described, sa.PrimaryKeyConstraint(*key))


series = _table(
    "dq_series",
    ["series_id"],
    series_id=sa.String,
    dag_id=Text,
    task_id=Text,
    source=Text,
    address=Text,
    conn_id=Text,
    latest_run_key=sa.String,
    judged_run_key=sa.String,
    recent=Json,
    pruned_before=Instant,
)
"""The current state of each line of runs. Whoever changes a series first locks its row here."""

runs = _table(
    "dq_runs",
    ["run_key"],
    run_key=sa.String,
    series_id=sa.String,
    run_order=sa.BigInteger,
    run_time=Instant,
    dag_id=Text,
    task_id=Text,
    run_id=Text,
    map_index=sa.Integer,
    label=Text,
    try_number=sa.Integer,
    source=Text,
    address=Text,
    conn_id=Text,
    engine=Text,
    status=sa.String,
    error=Text,
    window_start=Instant,
    window_end=Instant,
    evaluated_at=Instant,
    duration_seconds=sa.Float,
    valid_rows=sa.BigInteger,
    rejected_rows=sa.BigInteger,
    recorded_at=Instant,
)

results = _table(
    "dq_results",
    ["run_key", "check_id"],
    run_key=sa.String,
    check_id=sa.String,
    check_number=sa.Integer,
    fingerprint=Text,
    run_order=sa.BigInteger,
    run_time=Instant,
    source=Text,
    check_name=Text,
    rule=Text,
    status=sa.String,
    check_filter=Text,
    severity=sa.String,
    evaluated=sa.BigInteger,
    violations=sa.BigInteger,
    coverage=sa.Float,
    observed=sa.Float,
    baseline=sa.Float,
    expected_min=sa.Float,
    expected_max=sa.Float,
    groups_total=sa.BigInteger,
    groups_failed=sa.BigInteger,
    message=Text,
    assignee=Text,
    tags=Json,
    muted_until=Instant,
    exact=Json,
    group_figures=Json,
    on_holiday=sa.Boolean,
)

incidents = _table(
    "dq_incidents",
    ["incident_id"],
    incident_id=sa.Integer,
    series_id=sa.String,
    check_id=sa.String,
    check_name=Text,
    rule=Text,
    source=Text,
    status=sa.String,
    message=Text,
    has_baseline=sa.Boolean,
    failed_runs=sa.Integer,
    opened_at=Instant,
    last_failed_at=Instant,
    resolved_at=Instant,
    resolution=sa.String,
    end_order=sa.BigInteger,
    merged_into=sa.Integer,
    owner=Text,
    assignee=Text,
    acknowledged_by=Text,
    acknowledged_at=Instant,
)

failures = _table(
    "dq_failures",
    ["check_id", "run_order"],
    check_id=sa.String,
    run_order=sa.BigInteger,
    series_id=sa.String,
    incident_id=sa.Integer,
    run_time=Instant,
    run_id=Text,
    map_index=sa.Integer,
    window_start=Instant,
    window_end=Instant,
    passed_later=sa.Boolean,
    source=Text,
    check_name=Text,
    rule=Text,
    status=sa.String,
    message=Text,
    has_baseline=sa.Boolean,
    owner=Text,
)
"""The runs of each incident. Unlike its result, a failure outlives a retry that breaks, and pruning."""

actions = _table(
    "dq_actions",
    ["action_id"],
    action_id=sa.Integer,
    incident_id=sa.Integer,
    action=sa.String,
    detail=Text,
    acted_by=Text,
    acted_at=Instant,
    reason=Text,
)

checks = _table(
    "dq_checks",
    ["check_id"],
    check_id=sa.String,
    series_id=sa.String,
    check_name=Text,
    muted_until=Instant,
    mute_reason=Text,
    accepted_since=Instant,
)
"""What people have decided about a check. It outlasts the incident on which they did."""

deliveries = _table(
    "dq_deliveries",
    ["delivery_id"],
    delivery_id=sa.String,
    series_id=sa.String,
    subject=Json,
    delivered=Json,
    delivered_at=Instant,
)
