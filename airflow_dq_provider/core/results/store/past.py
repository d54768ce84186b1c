"""The past of one series, read from the store."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from airflow_dq_provider.core.basics.times import to_micros
from airflow_dq_provider.core.results.past import KnownCheck, Mute
from airflow_dq_provider.core.results.store.database import Database
from airflow_dq_provider.core.results.store.rows import digest, exact_figures
from airflow_dq_provider.core.results.store.tables import checks, incidents, results, runs, series
from airflow_dq_provider.core.table.past import AcceptedRuns, Point

# Drift mostly stops within the first page. Learned limits read on, in pages that grow.
_FIRST_PAGE, _LARGEST_PAGE = 8, 512
_RUNS_THAT_A_CHECK_MAY_MISS = 500


class StoredPast:
    def __init__(self, database: Database, series_id: str) -> None:
        self._database = database
        self._series_id = series_id

    def known_checks(self) -> list[KnownCheck]:
        return self._checks(self._in_the_judged_run)

    def former_checks(self) -> list[KnownCheck]:
        recent = (
            sa.select(runs.c.run_key)
            .where(runs.c.series_id == self._series_id)
            .order_by(runs.c.run_order.desc())
            .limit(_RUNS_THAT_A_CHECK_MAY_MISS)
            .subquery()
        )
        current = sa.select(results.c.check_id).where(self._in_the_judged_run).correlate(None)
        last = (
            sa.select(results.c.check_id, sa.func.max(results.c.run_order).label("run_order"))
            .where(results.c.run_key == recent.c.run_key, results.c.check_id.not_in(current))
            .group_by(results.c.check_id)
            .subquery()
        )
        return self._checks(results.c.check_id == last.c.check_id, results.c.run_order == last.c.run_order)

    def times(self, before: datetime) -> Iterator[datetime]:
        query = sa.select(runs.c.run_order, runs.c.run_time).where(runs.c.series_id == self._series_id)
        for page in self._pages(query, runs.c.run_order, before):
            yield from (row.run_time for row in page)

    def points(
        self,
        name: str,
        before: datetime,
        since: datetime | None = None,
        wanted: Callable[[datetime], bool] | None = None,
    ) -> Iterator[Point]:
        of_check = results.c.check_id == digest(self._series_id, name)
        columns = ("run_order", "run_time", "status", "exact", "groups_total", "on_holiday")
        query = sa.select(*(results.c[column] for column in columns)).where(of_check)
        if since:
            query = query.where(results.c.run_order >= to_micros(since))
        for page in self._pages(query, results.c.run_order, before):
            rows = [row for row in page if wanted is None or wanted(row.run_time)]
            figures = self._group_figures(of_check, [row.run_order for row in rows if row.groups_total])
            for row in rows:
                groups = figures.get(row.run_order) or {}
                exact = exact_figures(row._mapping)
                yield Point(row.run_time, row.status, **exact, **groups, on_holiday=row.on_holiday)

    def accepted(self, name: str, time: datetime) -> AcceptedRuns | None:
        """Only the latest level outlives its incident, which pruning removes."""
        check_id = digest(self._series_id, name)
        decided = self._read(sa.select(checks.c.accepted_since).where(checks.c.check_id == check_id))
        if not decided or (latest := decided[0].accepted_since) is None:
            return None
        newest = (
            sa.select(incidents.c.opened_at, incidents.c.last_failed_at)
            .where(incidents.c.check_id == check_id, incidents.c.resolution == "accepted")
            .order_by(incidents.c.opened_at.desc())
            .limit(1)
        )
        if latest <= time:
            found = self._read(newest.where(incidents.c.last_failed_at >= latest))
            return AcceptedRuns(latest, found[0].last_failed_at if found else latest)
        found = self._read(newest.where(incidents.c.opened_at <= time, incidents.c.last_failed_at < latest))
        return AcceptedRuns(*found[0]) if found else None

    def mutes(self) -> dict[str, Mute]:
        in_force = checks.c.muted_until > datetime.now(UTC)
        rows = self._read(checks.select().where(checks.c.series_id == self._series_id, in_force))
        return {row.check_name: Mute(row.muted_until, row.mute_reason) for row in rows}

    @property
    def _in_the_judged_run(self) -> Any:
        return sa.and_(series.c.series_id == self._series_id, results.c.run_key == series.c.judged_run_key)

    def _checks(self, *conditions: Any) -> list[KnownCheck]:
        rows = self._read(
            sa.select(results.c.check_name, results.c.fingerprint, results.c.check_filter, results.c.baseline)
            .where(*conditions)
            .order_by(results.c.run_order.desc(), results.c.check_number)
        )
        return [
            KnownCheck(name, fingerprint, filter, baseline is not None)
            for name, fingerprint, filter, baseline in rows
        ]

    def _group_figures(self, of_check: Any, orders: list[int]) -> dict[int, Any]:
        """These are large, so they are read for the wanted runs only."""
        query = sa.select(results.c.run_order, results.c.group_figures)
        return dict(self._read(query.where(of_check, results.c.run_order.in_(orders)))) if orders else {}

    def _pages(self, query: Any, order: Any, before: datetime) -> Iterator[list[Any]]:
        end, size = to_micros(before), _FIRST_PAGE
        while True:
            page = self._read(query.where(order < end).order_by(order.desc()).limit(size))
            yield page
            if len(page) < size:
                return
            end, size = page[-1].run_order, min(size * 8, _LARGEST_PAGE)

    def _read(self, query: Any) -> list[Any]:
        with self._database.reading() as connection:
            return list(connection.execute(query))
