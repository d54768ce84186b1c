"""Removing old runs. Each batch is a short transaction, so that tasks can go on writing."""

from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.basics.times import to_micros
from airflow_dq_provider.core.results.store.database import Database
from airflow_dq_provider.core.results.store.recording import lock_series, refresh_series
from airflow_dq_provider.core.results.store.tables import (
    actions,
    checks,
    deliveries,
    failures,
    incidents,
    results,
    runs,
    series,
)

_BATCH = 200


@dataclass
class Pruned:
    runs: int = 0
    incidents: int = 0


def prune(database: Database, before: datetime) -> Pruned:
    pruned = Pruned()
    with database.reading() as connection:
        series_ids = connection.scalars(sa.select(series.c.series_id)).all()
    for series_id in series_ids:
        while True:
            with database.writing() as connection:
                if not _prune_batch(connection, series_id, before, pruned):
                    break
    return pruned


def forget(connection: Connection, series_id: str) -> None:
    """The series' own row stays, empty: it is what a task that is writing now waits on."""
    lock_series(connection, series_id)
    its_runs = sa.select(runs.c.run_key).where(runs.c.series_id == series_id)
    its_incidents = sa.select(incidents.c.incident_id).where(incidents.c.series_id == series_id)
    connection.execute(results.delete().where(results.c.run_key.in_(its_runs)))
    connection.execute(actions.delete().where(actions.c.incident_id.in_(its_incidents)))
    for table in (runs, failures, incidents, checks, deliveries):
        connection.execute(table.delete().where(table.c.series_id == series_id))
    emptied = dict.fromkeys(("source", "address", "conn_id", "latest_run_key", "judged_run_key", "recent"))
    connection.execute(series.update().where(series.c.series_id == series_id).values(emptied))


def _prune_batch(connection: Connection, series_id: str, before: datetime, pruned: Pruned) -> bool:
    """Whether there was anything to remove. Incidents go first, since passes are what keeps them apart."""
    state = lock_series(connection, series_id)
    ended = sa.select(incidents.c.incident_id).where(
        incidents.c.series_id == series_id,
        incidents.c.resolved_at < before,
        incidents.c.merged_into.is_(None),
    )
    if numbers := connection.scalars(ended.limit(_BATCH)).all():
        for table in (failures, actions, incidents):
            connection.execute(table.delete().where(table.c.incident_id.in_(numbers)))
        connection.execute(
            incidents.delete().where(incidents.c.series_id == series_id, incidents.c.merged_into.in_(numbers))
        )
        pruned.incidents += len(numbers)
        return True
    old = sa.select(runs.c.run_key).where(
        runs.c.series_id == series_id,
        runs.c.run_order < to_micros(before),
        runs.c.run_key.not_in([key for key in (state.latest_run_key, state.judged_run_key) if key]),
    )
    if keys := connection.scalars(old.order_by(runs.c.run_order).limit(_BATCH)).all():
        for table in (results, runs):
            connection.execute(table.delete().where(table.c.run_key.in_(keys)))
        mark = max(before, state.pruned_before or before)
        connection.execute(series.update().where(series.c.series_id == series_id).values(pruned_before=mark))
        refresh_series(connection, series_id)
        pruned.runs += len(keys)
    return bool(keys)
