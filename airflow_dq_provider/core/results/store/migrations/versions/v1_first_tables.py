"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "1"
down_revision = None

_ID, _WORD, _DOUBLE = sa.String(32), sa.String(16), sa.Float(53)
# Compared without case, the DAG 'sales' would be shown to those who may read 'Sales'.
_MYSQL_OPTIONS: dict[str, Any] = {
    "mysql_collate": "utf8mb4_bin",
    "mariadb_collate": "utf8mb4_bin",
    "mysql_engine": "InnoDB",
    "mariadb_engine": "InnoDB",
}


def upgrade() -> None:
    connection = op.get_bind()
    # MySQL commits each statement of DDL, so a migration that was killed there must be able to go on.
    for table in _tables(is_mysql=connection.dialect.name in ("mysql", "mariadb")):
        table.create(connection, checkfirst=True)
        for index in table.indexes:
            index.create(connection, checkfirst=True)


def _tables(*, is_mysql: bool) -> list[sa.Table]:
    text = mysql.LONGTEXT() if is_mysql else sa.Text()
    time = mysql.DATETIME(fsp=6) if is_mysql else sa.DateTime()
    metadata = sa.MetaData()

    def table(name: str, key: list[str], *indexes: sa.Index, **columns: Any) -> None:
        sa.Table(
            name,
            metadata,
            *(sa.Column(column, kind) for column, kind in columns.items()),
            sa.PrimaryKeyConstraint(*key),
            *indexes,
            # The number of an incident is in links, and must never be given to another.
            sqlite_autoincrement=columns[key[0]] is sa.Integer,
            **_MYSQL_OPTIONS,
        )

    table(
        "dq_series",
        ["series_id"],
        series_id=_ID,
        dag_id=text,
        task_id=text,
        source=text,
        address=text,
        conn_id=text,
        latest_run_key=_ID,
        judged_run_key=_ID,
        recent=text,
        pruned_before=time,
    )
    table(
        "dq_runs",
        ["run_key"],
        sa.Index("dq_runs_in_order", "series_id", "run_order", unique=True),
        run_key=_ID,
        series_id=_ID,
        run_order=sa.BigInteger,
        run_time=time,
        dag_id=text,
        task_id=text,
        run_id=text,
        map_index=sa.Integer,
        label=text,
        try_number=sa.Integer,
        source=text,
        address=text,
        conn_id=text,
        engine=text,
        status=_WORD,
        error=text,
        window_start=time,
        window_end=time,
        evaluated_at=time,
        duration_seconds=_DOUBLE,
        valid_rows=sa.BigInteger,
        rejected_rows=sa.BigInteger,
        recorded_at=time,
    )
    table(
        "dq_results",
        ["run_key", "check_id"],
        sa.Index("dq_results_in_order", "check_id", "run_order", unique=True),
        run_key=_ID,
        check_id=_ID,
        check_number=sa.Integer,
        fingerprint=text,
        run_order=sa.BigInteger,
        run_time=time,
        source=text,
        check_name=text,
        rule=text,
        status=_WORD,
        check_filter=text,
        severity=_WORD,
        evaluated=sa.BigInteger,
        violations=sa.BigInteger,
        coverage=_DOUBLE,
        observed=_DOUBLE,
        baseline=_DOUBLE,
        expected_min=_DOUBLE,
        expected_max=_DOUBLE,
        groups_total=sa.BigInteger,
        groups_failed=sa.BigInteger,
        message=text,
        assignee=text,
        tags=text,
        muted_until=time,
        exact=text,
        group_figures=text,
        on_holiday=sa.Boolean,
    )
    table(
        "dq_incidents",
        ["incident_id"],
        sa.Index("dq_incidents_of_series", "series_id", "end_order"),
        sa.Index("dq_incidents_of_check", "check_id", "end_order"),
        sa.Index("dq_incidents_by_end", "resolved_at"),
        incident_id=sa.Integer,
        series_id=_ID,
        check_id=_ID,
        check_name=text,
        rule=text,
        source=text,
        status=_WORD,
        message=text,
        has_baseline=sa.Boolean,
        failed_runs=sa.Integer,
        opened_at=time,
        last_failed_at=time,
        resolved_at=time,
        resolution=_WORD,
        end_order=sa.BigInteger,
        merged_into=sa.Integer,
        owner=text,
        assignee=text,
        acknowledged_by=text,
        acknowledged_at=time,
    )
    table(
        "dq_failures",
        ["check_id", "run_order"],
        sa.Index("dq_failures_of_incident", "incident_id"),
        sa.Index("dq_failures_of_run", "series_id", "run_order"),
        sa.Index("dq_failures_of_window", "series_id", "window_start"),
        check_id=_ID,
        run_order=sa.BigInteger,
        series_id=_ID,
        incident_id=sa.Integer,
        run_time=time,
        run_id=text,
        map_index=sa.Integer,
        window_start=time,
        window_end=time,
        passed_later=sa.Boolean,
        source=text,
        check_name=text,
        rule=text,
        status=_WORD,
        message=text,
        has_baseline=sa.Boolean,
        owner=text,
    )
    table(
        "dq_actions",
        ["action_id"],
        sa.Index("dq_actions_of_incident", "incident_id"),
        action_id=sa.Integer,
        incident_id=sa.Integer,
        action=_WORD,
        detail=text,
        acted_by=text,
        acted_at=time,
        reason=text,
    )
    table(
        "dq_checks",
        ["check_id"],
        sa.Index("dq_checks_of_series", "series_id"),
        check_id=_ID,
        series_id=_ID,
        check_name=text,
        muted_until=time,
        mute_reason=text,
        accepted_since=time,
    )
    table(
        "dq_deliveries",
        ["delivery_id"],
        sa.Index("dq_deliveries_of_series", "series_id"),
        delivery_id=_ID,
        series_id=_ID,
        subject=text,
        delivered=text,
        delivered_at=time,
    )
    return list(metadata.tables.values())
