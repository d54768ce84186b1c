"""Removing old runs. Each batch is a short transaction, so that tasks can go on writing."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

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
    kept = {state.latest_run_key, state.judged_run_key, *_last_passes(connection, state)} - {None}
    old = sa.select(runs.c.run_key).where(
        runs.c.series_id == series_id,
        runs.c.run_order < to_micros(before),
        runs.c.run_key.not_in(kept),
    )
    if keys := connection.scalars(old.order_by(runs.c.run_order).limit(_BATCH)).all():
        for table in (results, runs):
            connection.execute(table.delete().where(table.c.run_key.in_(keys)))
        mark = max(before, state.pruned_before or before)
        connection.execute(series.update().where(series.c.series_id == series_id).values(pruned_before=mark))
        refresh_series(connection, series_id)
        pruned.runs += len(keys)
    return bool(keys)


def _last_passes(connection: Connection, state: Any) -> list[str | None]:
    """The runs that hold the baselines. With none left, a wrong figure would become the level."""
    not_passing = sa.select(results.c.check_id).where(
        results.c.run_key == state.judged_run_key, results.c.status != "passed"
    )
    in_incidents = sa.select(incidents.c.check_id).where(
        incidents.c.series_id == state.series_id, incidents.c.resolved_at.is_(None)
    )
    last_pass = (
        sa.select(results.c.run_key, results.c.observed, results.c.groups_total)
        .where(results.c.status == "passed")
        .order_by(results.c.run_order.desc())
        .limit(1)
    )
    passes = (
        connection.execute(last_pass.where(results.c.check_id == check_id)).first()
        for check_id in connection.scalars(not_passing.union(in_incidents)).all()
    )
    return [row.run_key for row in passes if row and (row.observed is not None or row.groups_total)]
