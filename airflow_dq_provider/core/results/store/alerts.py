"""What alerts keep in the store, and the incidents that they link to."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.results.store import tables
from airflow_dq_provider.core.results.store.recording import lock_series
from airflow_dq_provider.core.results.store.rows import digest


def incident_ids(connection: Connection, series_id: str) -> dict[str, int]:
    table = tables.incidents
    rows = connection.execute(
        sa.select(table.c.check_name, table.c.incident_id)
        .where(table.c.series_id == series_id, table.c.merged_into.is_(None))
        .order_by(table.c.resolved_at.is_(None), table.c.last_failed_at, table.c.incident_id)
    )
    return {row.check_name: row.incident_id for row in rows}


def deliveries(connection: Connection, series_id: str) -> dict[str, Any]:
    table = tables.deliveries
    rows = connection.execute(table.select().where(table.c.series_id == series_id))
    return {row.subject: row.delivered for row in rows}


def save_deliveries(connection: Connection, series_id: str, delivered: Mapping[str, Any]) -> None:
    table, ids = tables.deliveries, {key: digest(series_id, key) for key in delivered}
    shared = {"series_id": series_id, "delivered_at": datetime.now(UTC)}
    rows = [
        {"delivery_id": ids[key], "subject": key, "delivered": value, **shared}
        for key, value in delivered.items()
        if value is not None
    ]
    lock_series(connection, series_id)
    connection.execute(table.delete().where(table.c.delivery_id.in_(list(ids.values()))))
    if rows:
        connection.execute(table.insert(), rows)
