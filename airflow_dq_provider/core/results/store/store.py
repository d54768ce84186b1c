"""The one door to the results store."""

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.results.store import alerts, pruning, queries, recording, tables
from airflow_dq_provider.core.results.store.acting import Acting
from airflow_dq_provider.core.results.store.database import Database
from airflow_dq_provider.core.results.store.moments import is_duration, time_from_now
from airflow_dq_provider.core.results.store.past import StoredPast
from airflow_dq_provider.core.results.store.queries import chosen_series
from airflow_dq_provider.core.results.store.rows import digest
from airflow_dq_provider.core.results.store.views import Incident, Run, Series

Ids = Collection[str] | None
When = datetime | timedelta | str


class ResultsStore:
    """Runs, results and incidents in a database. It is opened, and set up, when it is first used.

    Trouble with the database raises ``StoreError``, and a wrong argument ``ConfigurationError``. Threads
    may share a store. Wherever ``dag_ids`` is given, only what belongs to those DAGs is returned.

    :param url: A SQLAlchemy URL of SQLite, PostgreSQL or MySQL, or the path of a SQLite file.
    :param create: Whether to set up the tables in a database that has none.
    """

    def __init__(self, url: str | PathLike[str] | sa.engine.URL, *, create: bool = True) -> None:
        self._database = Database(url, create=create)

    @property
    def path(self) -> Path | None:
        """The file of a SQLite store."""
        return self._database.path

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def refuse_as_output(self, option: str, path: str | PathLike[str] | None) -> None:
        if path and self.path and Path(path).expanduser().resolve() == self.path.resolve():
            raise ConfigurationError(f"{option} would overwrite {path}, which is the results store")

    # Runs

    def record(self, report: Report) -> None:
        """Store a run, in place of any earlier try of it. It is written whole or not at all."""
        recording.record(self._database, report, only_if_missing=False)

    def take_in(self, report: Report) -> None:
        """Store a run that may have been missed. It never replaces the same try or a later one."""
        recording.record(self._database, report, only_if_missing=True)

    def missing(self, series: str, runs: Mapping[str, tuple[datetime, int | None]]) -> list[str]:
        """Of these run ids, each with its time and try number, those that ``take_in`` would store."""
        with self._database.reading() as connection:
            return recording.missing(connection, digest(series), runs)

    def past(self, series: str) -> StoredPast:
        return StoredPast(self._database, digest(series))

    def overview(self, dag_ids: Ids = None, source: str | None = None) -> list[Series]:
        """The current state of each series."""
        with self._database.reading() as connection:
            return queries.overview(connection, chosen_series(dag_ids=dag_ids, source=source))

    def history(
        self, series_ids: Collection[str], limit: int = 60, dag_ids: Ids = None, until: datetime | None = None
    ) -> list[Run]:
        """The last ``limit`` runs of each series, oldest first, leaving out any after ``until``."""
        with self._database.reading() as connection:
            chosen = chosen_series(dag_ids=dag_ids, series_ids=series_ids)
            return queries.history(connection, chosen, limit, until)

    def run(self, dag_id: str, run_id: str, task_id: str, map_index: int = -1) -> Run | None:
        with self._database.reading() as connection:
            return queries.one_run(connection, dag_id, run_id, task_id, map_index)

    def prune(self, before: When) -> pruning.Pruned:
        """Remove the runs, and the resolved incidents, from before a time or older than a duration.

        Open incidents stay, and so do each series' latest run and latest verdict, and the last good
        figure of a check that has not passed since.
        """
        now = datetime.now(UTC)
        try:
            cutoff = time_from_now(before, now, direction=-1)
        except ValueError as error:
            raise ConfigurationError(f"Could not tell what to prune: {error}") from None
        if cutoff > now:
            raise ConfigurationError(f"Only the past can be pruned, and {before} is in the future")
        if cutoff > now - timedelta(days=1) and is_duration(before):
            raise ConfigurationError(f"{before} is less than a day ('m' is minutes). Give days, such as 90d")
        return pruning.prune(self._database, cutoff)

    def forget(self, series_id: str) -> None:
        """Remove all that is known of a series, as when its task is gone."""
        with self._database.writing() as connection:
            pruning.forget(connection, series_id)

    # Incidents

    def incidents(
        self,
        dag_ids: Ids = None,
        series_ids: Ids = None,
        *,
        open_only: bool = True,
        limit: int | None = None,
        details: bool = False,
    ) -> list[Incident]:
        """Open ones first, then the newest. Only with ``details`` do they have their failures and actions."""
        conditions = chosen_series(dag_ids=dag_ids, series_ids=series_ids)
        if open_only:
            conditions.append(tables.incidents.c.resolved_at.is_(None))
        with self._database.reading() as connection:
            return queries.incidents(connection, conditions, limit=limit, details=details)

    def incident(self, id: int, dag_ids: Ids = None) -> Incident | None:
        with self._database.reading() as connection:
            return queries.one_incident(connection, id, chosen_series(dag_ids=dag_ids))

    def acknowledge(
        self, id: int, *, by: str, reason: str | None = None, at: datetime | None = None
    ) -> Incident:
        return self._act(id, by, reason, at, Acting.acknowledge)

    def assign(
        self, id: int, to: str, *, by: str, reason: str | None = None, at: datetime | None = None
    ) -> Incident:
        return self._act(id, by, reason, at, lambda acting: acting.assign(to))

    def mute(
        self, id: int, until: When, *, by: str, reason: str | None, at: datetime | None = None
    ) -> Incident:
        """Until that time, or for that long, the incident's check reads ``warned`` and sends nothing."""
        return self._act(id, by, reason, at, lambda acting: acting.mute(until))

    def unmute(self, id: int, *, by: str, reason: str | None = None, at: datetime | None = None) -> Incident:
        return self._act(id, by, reason, at, Acting.unmute)

    def accept(self, id: int, *, by: str, reason: str | None, at: datetime | None = None) -> Incident:
        """Resolve the incident, and make its runs the start of the check's baseline."""
        return self._act(id, by, reason, at, Acting.accept)

    def _act(
        self, id: int, by: str, reason: str | None, at: datetime | None, action: Callable[[Acting], None]
    ) -> Incident:
        with self._database.writing() as connection:
            acting = Acting(connection, id, by, reason, (at or datetime.now()).astimezone(UTC))
            action(acting)
            return acting.incident()

    # Alerts

    def incident_ids(self, series: str) -> dict[str, int]:
        """By the name of each check, its open incident or else its latest."""
        with self._database.reading() as connection:
            return alerts.incident_ids(connection, digest(series))

    def deliveries(self, series: str) -> dict[str, Any]:
        """What was last delivered, under the keys that it was saved with."""
        with self._database.reading() as connection:
            return alerts.deliveries(connection, digest(series))

    def save_deliveries(self, series: str, delivered: Mapping[str, Any]) -> None:
        """Replace what is stored under these keys. None removes a key."""
        recording.add_series(self._database, digest(series))
        with self._database.writing() as connection:
            alerts.save_deliveries(connection, digest(series), delivered)
