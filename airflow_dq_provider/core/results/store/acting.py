"""What a person can do about an incident. Each action is kept, with who took it, when and why."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store.moments import time_from_now
from airflow_dq_provider.core.results.store.queries import one_incident
from airflow_dq_provider.core.results.store.recording import lock_series
from airflow_dq_provider.core.results.store.tables import actions, checks, failures, incidents
from airflow_dq_provider.core.results.store.views import Incident

LONGEST_MUTE = timedelta(days=366)
LONGEST_NAME, LONGEST_REASON = 250, 2000


@dataclass
class Acting:
    """One person's action on one incident, inside a write transaction."""

    connection: Connection
    incident_id: int
    by: str
    reason: str | None
    at: datetime

    def __post_init__(self) -> None:
        self.by = _text(self.by, "The name of who acts", LONGEST_NAME)
        has_reason = self.reason is not None and str(self.reason).strip()
        self.reason = _text(self.reason, "The reason", LONGEST_REASON) if has_reason else None
        lock_series(self.connection, self.incident().series)
        self._incident = self.incident()  # A run may have changed it while we waited for the lock.

    def incident(self) -> Incident:
        if incident := one_incident(self.connection, self.incident_id, []):
            return incident
        raise ConfigurationError(f"There is no incident {self.incident_id}")

    def acknowledge(self) -> None:
        self._update_incident(acknowledged_by=self.by, acknowledged_at=self.at)
        self._keep("acknowledge")

    def assign(self, to: str) -> None:
        to = _text(to, "The assignee", LONGEST_NAME)
        self._update_incident(assignee=to)
        self._keep("assign", to)

    def mute(self, until: object) -> None:
        end = _read_end(until, self.at)
        self._require_reason("mute a check")
        if self._incident.resolution == "removed":
            raise ConfigurationError(f"The task no longer has the check {self._incident.check_name}")
        self._update_check(muted_until=end, mute_reason=f"{self.by}: {self.reason}")
        self._keep("mute", format_instant(end))

    def unmute(self) -> None:
        if self._incident.muted_until is None:
            raise ConfigurationError(f"The check of incident {self._incident.id} has not been muted here")
        self._update_check(muted_until=None, mute_reason=None)
        self._keep("unmute")

    def accept(self) -> None:
        incident = self._incident
        if not incident.is_open:
            raise ConfigurationError(
                f"Incident {incident.id} is resolved, so there is no new level to accept"
            )
        if not incident.can_accept:
            raise ConfigurationError(
                f"{incident.check_name} does not compare with its past, so it has no baseline to move."
                " Change its limits, or mute it"
            )
        self._require_reason("accept a new level")
        last_order = sa.select(sa.func.max(failures.c.run_order)).where(failures.c.incident_id == incident.id)
        self._update_incident(
            resolution="accepted", resolved_at=self.at, end_order=self.connection.scalar(last_order)
        )
        self._update_check(accepted_since=incident.opened_at)
        self._keep("accept")

    def _require_reason(self, purpose: str) -> None:
        if self.reason is None:
            raise ConfigurationError(f"Give a reason to {purpose}")

    def _update_incident(self, **values: Any) -> None:
        self.connection.execute(
            incidents.update().where(incidents.c.incident_id == self._incident.id).values(values)
        )

    def _update_check(self, **values: Any) -> None:
        incident = self._incident
        this_check = checks.c.check_id == incident.check
        if self.connection.scalar(sa.select(checks.c.check_id).where(this_check)):
            self.connection.execute(checks.update().where(this_check).values(values))
        else:
            names = {
                "check_id": incident.check,
                "series_id": incident.series,
                "check_name": incident.check_name,
            }
            self.connection.execute(checks.insert(), {**names, **values})

    def _keep(self, action: str, detail: str | None = None) -> None:
        who = {"acted_by": self.by, "acted_at": self.at, "reason": self.reason}
        self.connection.execute(
            actions.insert(), {"incident_id": self._incident.id, "action": action, "detail": detail, **who}
        )


def _read_end(until: object, now: datetime) -> datetime:
    try:
        end = time_from_now(until, now, direction=1)
    except ValueError as error:
        raise ConfigurationError(f"A mute needs an end: {error}") from None
    if end <= now:
        raise ConfigurationError(f"The mute would end at {format_instant(end)}, which is not in the future")
    if end - now > LONGEST_MUTE:
        raise ConfigurationError(f"A mute ends within {LONGEST_MUTE.days} days. For longer, remove the check")
    return end


def _text(value: object, what: str, longest: int) -> str:
    if not isinstance(value, str) or not 0 < len(value.strip()) <= longest:
        raise ConfigurationError(f"{what} must be text of 1 to {longest:,} characters")
    return value.strip()
