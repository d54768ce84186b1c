"""Writing one run: its results, its part in incidents, and the current state of its series."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.basics.times import to_micros
from airflow_dq_provider.core.results.report import STATUSES, Report
from airflow_dq_provider.core.results.store.database import Database
from airflow_dq_provider.core.results.store.grouping import regroup
from airflow_dq_provider.core.results.store.rows import Row, digest, result_rows, run_row
from airflow_dq_provider.core.results.store.tables import failures, incidents, results, runs, series

RECENT_RUNS = 30
_FAILING = ("warned", "failed")


def record(database: Database, report: Report, *, only_if_missing: bool) -> None:
    run, new_results = run_row(report), result_rows(report)
    add_series(database, run["series_id"])
    with database.writing() as connection:
        state = lock_series(connection, run["series_id"])
        stored = connection.execute(runs.select().where(runs.c.run_key == run["run_key"])).first()
        if only_if_missing and not _is_missing(run["run_time"], run["try_number"], stored, state):
            return
        if stored and stored.run_time != run["run_time"]:
            _withdraw(connection, stored._mapping)
            stored = None
        run["run_order"] = stored.run_order if stored else _free_order(connection, run)
        if stored:
            _replace_run(connection, run, new_results)
        else:
            connection.execute(runs.insert(), run)
        if new_results:
            connection.execute(
                results.insert(), [{**row, "run_order": run["run_order"]} for row in new_results]
            )
        _update_incidents(connection, run, new_results)
        refresh_series(connection, run["series_id"])


def add_series(database: Database, series_id: str) -> None:
    """In a transaction of its own: on MySQL, those who lose the race for a key deadlock on locking it."""
    with database.reading() as connection:
        if connection.scalar(sa.select(series.c.series_id).where(series.c.series_id == series_id)):
            return
    with database.writing() as connection, suppress(sa.exc.IntegrityError):
        connection.execute(series.insert(), {"series_id": series_id})


def lock_series(connection: Connection, series_id: str) -> Any:
    return connection.execute(
        series.select().where(series.c.series_id == series_id).with_for_update()
    ).first()


def missing(
    connection: Connection, series_id: str, tries: Mapping[str, tuple[datetime, int | None]]
) -> list[str]:
    state = connection.execute(series.select().where(series.c.series_id == series_id)).first()
    first = min((to_micros(time) for time, _ in tries.values()), default=0)
    since_first = (runs.c.series_id == series_id, runs.c.run_order >= first)
    rows = connection.execute(sa.select(runs.c.run_key, runs.c.try_number).where(*since_first))
    stored = {row.run_key: row for row in rows}
    return [
        run_id
        for run_id, (time, try_number) in tries.items()
        if _is_missing(time, try_number, stored.get(digest(series_id, run_id)), state)
    ]


def _is_missing(time: datetime, try_number: int | None, stored: Any, state: Any) -> bool:
    """Whether a try is news: neither stored nor overtaken, nor so old that it would have been pruned."""
    if stored:
        return bool((try_number or 0) > (stored.try_number or 0))
    return not (state and state.pruned_before and time < state.pruned_before)


def refresh_series(connection: Connection, series_id: str) -> None:
    newest_first = runs.select().where(runs.c.series_id == series_id).order_by(runs.c.run_order.desc())
    recent = connection.execute(newest_first.limit(RECENT_RUNS)).all()
    judged = connection.execute(newest_first.where(runs.c.error.is_(None)).limit(1)).first()
    described = judged or recent[0]
    connection.execute(
        series.update()
        .where(series.c.series_id == series_id)
        .values(
            dag_id=described.dag_id,
            task_id=described.task_id,
            source=described.source,
            address=described.address,
            conn_id=described.conn_id,
            latest_run_key=recent[0].run_key,
            judged_run_key=judged.run_key if judged else None,
            recent=[
                [run.run_id, run.map_index, run.run_time.isoformat(), run.status] for run in recent[::-1]
            ],
        )
    )
    # A task runs all its checks each time. Outside Airflow, several check files may take turns on a source.
    if judged and judged.dag_id:
        current = sa.select(results.c.check_id).where(results.c.run_key == judged.run_key)
        connection.execute(
            incidents.update()
            .where(
                incidents.c.series_id == series_id,
                incidents.c.end_order.is_(None),
                incidents.c.resolution.is_(None),
                incidents.c.check_id.not_in(current),
            )
            .values(resolution="removed", resolved_at=judged.run_time)
        )


def _free_order(connection: Connection, run: Row) -> int:
    """The run's time in microseconds. Runs at the very same time follow one another as they arrive."""
    order = to_micros(run["run_time"])
    same_series = sa.select(runs.c.run_key).where(runs.c.series_id == run["series_id"])
    while connection.scalar(same_series.where(runs.c.run_order == order)):
        order += 1
    return order


def _replace_run(connection: Connection, run: Row, new_results: Sequence[Row]) -> None:
    outdated = results.delete().where(results.c.run_key == run["run_key"])
    if not run["dag_id"] and new_results:
        # Another check file may have been run on the same window.
        outdated = outdated.where(results.c.check_id.in_([row["check_id"] for row in new_results]))
    connection.execute(outdated)
    others = connection.scalars(sa.select(results.c.status).where(results.c.run_key == run["run_key"])).all()
    status = max([run["status"], *others], key=STATUSES.index)
    connection.execute(
        runs.update().where(runs.c.run_key == run["run_key"]).values({**run, "status": status})
    )


def _withdraw(connection: Connection, run: Row) -> None:
    """Take out a run whose id has been given to a run at another time."""
    connection.execute(results.delete().where(results.c.run_key == run["run_key"]))
    connection.execute(runs.delete().where(runs.c.run_key == run["run_key"]))
    _update_incidents(connection, run, [])


def _update_incidents(connection: Connection, run: Row, new_results: Sequence[Row]) -> None:
    """An error or an empty result shows neither that a check holds nor that it fails, and changes nothing."""
    order, in_series = run["run_order"], failures.c.series_id == run["series_id"]
    failing = [row for row in new_results if row["status"] in _FAILING]
    judged = {row["check_id"] for row in new_results if row["status"] in ("passed", *_FAILING)}
    earlier = connection.execute(failures.select().where(in_series, failures.c.run_order == order))
    replaced = {row.check_id: row.incident_id for row in earlier if row.check_id in judged}
    if replaced:
        connection.execute(
            failures.delete().where(failures.c.run_order == order, failures.c.check_id.in_(replaced))
        )
    if failing:
        rows = [_failure(run, row, replaced.get(row["check_id"])) for row in failing]
        connection.execute(failures.insert(), rows)
    reaching_this_run = sa.select(incidents.c.check_id).where(
        incidents.c.series_id == run["series_id"],
        sa.or_(incidents.c.end_order.is_(None), incidents.c.end_order >= order),
        incidents.c.opened_at <= run["run_time"],
    )
    affected = [row["check_id"] for row in failing] + [*replaced, *connection.scalars(reaching_this_run)]
    for check_id in dict.fromkeys(affected):
        regroup(connection, check_id, order, run["run_time"], replaced.get(check_id))
    if run["window_start"]:
        _mark_windows_that_passed_later(connection, run)


def _failure(run: Row, result: Row, incident_id: int | None) -> dict[str, Any]:
    of_run = ("run_order", "series_id", "run_time", "run_id", "map_index", "window_start", "window_end")
    of_result = ("check_id", "source", "check_name", "rule", "status", "message")
    return {
        **{name: run[name] for name in of_run},
        **{name: result[name] for name in of_result},
        "incident_id": incident_id,
        "passed_later": False,
        "has_baseline": result["baseline"] is not None or result["group_figures"] is not None,
        "owner": result["assignee"],
    }


def _mark_windows_that_passed_later(connection: Connection, run: Row) -> None:
    """A window may be run again as a new run, and not only by clearing the one that failed."""
    passed_later = sa.exists().where(
        results.c.check_id == failures.c.check_id,
        results.c.run_order > failures.c.run_order,
        results.c.status == "passed",
        runs.c.run_key == results.c.run_key,
        runs.c.window_start == failures.c.window_start,
        runs.c.window_end == failures.c.window_end,
    )
    connection.execute(
        failures.update()
        .where(failures.c.series_id == run["series_id"], failures.c.window_start == run["window_start"])
        .values(passed_later=passed_later)
    )
