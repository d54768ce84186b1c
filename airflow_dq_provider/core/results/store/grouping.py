"""Grouping a check's failures into incidents.

Passes, and the points at which a level was accepted, cut a check's runs into stretches. The failures in one
stretch are one incident. That depends on the order of the runs alone, so a run that arrives late, or is run
again, may split an incident or join two. The later part keeps the number, since people are working on it.
"""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.results.store.tables import actions, failures, incidents, results
from airflow_dq_provider.core.results.store.views import Resolution

_FROM_LAST_FAILURE = ("series_id", "check_id", "check_name", "rule", "source", "status", "message")
_FROM_PEOPLE = ("assignee", "acknowledged_by", "acknowledged_at")


@dataclass(frozen=True)
class Cut:
    """The end of a stretch, which includes the run at ``order``."""

    order: int
    time: datetime
    resolution: Resolution


def regroup(
    connection: Connection, check_id: str, order: int, time: datetime, left_incident: int | None
) -> None:
    """Mend the incidents on both sides of a run that has just been written.

    :param left_incident: The incident in which an earlier try of that run had failed, if it now passes.
    """
    before, after = _cut_before(connection, check_id, order), _cut_from(connection, check_id, order)
    cuts = [before, after]
    if after and after.order == order:
        cuts.append(_cut_from(connection, check_id, order + 1))
    settled: set[int] = set()
    for start, end in reversed(list(pairwise(cuts))):
        _gather(connection, check_id, start, end, settled)
    if left_incident is not None and left_incident not in settled:
        _update(connection, left_incident, failed_runs=0, **_ending(Cut(order, time, "passed")))


def _cut_before(connection: Connection, check_id: str, order: int) -> Cut | None:
    found = [
        connection.execute(query.where(place < order).order_by(place.desc()).limit(1)).first()
        for query, place in _cuts(check_id)
    ]
    return max((Cut(*row) for row in found if row), key=lambda cut: cut.order, default=None)


def _cut_from(connection: Connection, check_id: str, order: int) -> Cut | None:
    found = [
        connection.execute(query.where(place >= order).order_by(place).limit(1)).first()
        for query, place in _cuts(check_id)
    ]
    return min((Cut(*row) for row in found if row), key=lambda cut: cut.order, default=None)


def _cuts(check_id: str) -> list[tuple[Any, Any]]:
    """The statement for each kind of cut, with the column that orders it."""
    passes = sa.select(results.c.run_order, results.c.run_time, results.c.status).where(
        results.c.check_id == check_id, results.c.status == "passed", ~results.c.on_holiday
    )
    accepted = sa.select(incidents.c.end_order, incidents.c.resolved_at, incidents.c.resolution).where(
        incidents.c.check_id == check_id, incidents.c.resolution == "accepted"
    )
    return [(passes, results.c.run_order), (accepted, incidents.c.end_order)]


def _gather(
    connection: Connection, check_id: str, start: Cut | None, end: Cut | None, settled: set[int]
) -> None:
    """Make one incident of the failures in a stretch. Later stretches have used those in ``settled``."""
    inside = [failures.c.check_id == check_id]
    if start:
        inside.append(failures.c.run_order > start.order)
    if end:
        inside.append(failures.c.run_order <= end.order)
    last_order = sa.func.max(failures.c.run_order).label("last_order")
    parts = connection.execute(
        sa.select(
            failures.c.incident_id,
            last_order,
            sa.func.min(failures.c.run_time).label("first_time"),
            sa.func.count().label("runs"),
        )
        .where(*inside)
        .group_by(failures.c.incident_id)
        .order_by(last_order.desc())
    ).all()
    if not parts:
        return
    free = [part.incident_id for part in parts if part.incident_id not in (None, *settled)]
    kept, *joined = free or [_new_incident(connection)]
    settled.update([kept, *joined])
    elsewhere = sa.or_(failures.c.incident_id.is_(None), failures.c.incident_id != kept)
    connection.execute(failures.update().where(*inside, elsewhere).values(incident_id=kept))
    for other in joined:
        _join(connection, other, into=kept)
    last = connection.execute(
        failures.select().where(*inside, failures.c.run_order == parts[0].last_order)
    ).one()
    _update(
        connection,
        kept,
        **{name: getattr(last, name) for name in (*_FROM_LAST_FAILURE, "has_baseline", "owner")},
        failed_runs=sum(part.runs for part in parts),
        opened_at=min(part.first_time for part in parts),
        last_failed_at=last.run_time,
        **_ending(end),
    )


def _new_incident(connection: Connection) -> int:
    inserted: Any = connection.execute(incidents.insert().values(failed_runs=0))
    return int(inserted.inserted_primary_key[0])


def _join(connection: Connection, other: int, *, into: int) -> None:
    """What people did is kept, and so is the number, which now leads to the joint incident."""
    old = connection.execute(incidents.select().where(incidents.c.incident_id == other)).one()
    inherited = {
        name: sa.func.coalesce(incidents.c[name], sa.literal(getattr(old, name), incidents.c[name].type))
        for name in _FROM_PEOPLE
        if getattr(old, name) is not None
    }
    if inherited:
        _update(connection, into, **inherited)
    connection.execute(actions.update().where(actions.c.incident_id == other).values(incident_id=into))
    connection.execute(
        incidents.update()
        .where(
            incidents.c.check_id == old.check_id,
            sa.or_(incidents.c.incident_id == other, incidents.c.merged_into == other),
        )
        .values(merged_into=into, resolution="merged", resolved_at=old.last_failed_at, end_order=0)
    )


def _ending(cut: Cut | None) -> dict[str, Any]:
    if cut is None:
        return dict.fromkeys(("end_order", "resolved_at", "resolution"))
    return {"end_order": cut.order, "resolved_at": cut.time, "resolution": cut.resolution}


def _update(connection: Connection, incident_id: int, **values: Any) -> None:
    connection.execute(incidents.update().where(incidents.c.incident_id == incident_id).values(**values))
