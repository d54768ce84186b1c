"""What the pages read. Each function takes a fixed number of statements, none of which scans the results."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine import Connection

from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.results.store import tables
from airflow_dq_provider.core.results.store.rows import digest
from airflow_dq_provider.core.results.store.tables import checks, failures, results, runs, series
from airflow_dq_provider.core.results.store.views import (
    Action,
    CheckState,
    Failure,
    Incident,
    Mark,
    Result,
    Run,
    Series,
    from_row,
)

_PLACE = ("source", "address", "conn_id")


def chosen_series(
    *,
    dag_ids: Collection[str] | None = None,
    series_ids: Collection[str] | None = None,
    source: str | None = None,
) -> list[Any]:
    """Conditions on ``dq_series``. None chooses all, and an empty collection none."""
    if isinstance(dag_ids, str):
        raise ConfigurationError(f"dag_ids is a list, such as [{dag_ids!r}]")
    wanted = {series.c.dag_id: dag_ids, series.c.series_id: series_ids}
    conditions: list[Any] = [
        column.in_(list(values)) for column, values in wanted.items() if values is not None
    ]
    return conditions if source is None else [*conditions, series.c.source == source]


def overview(connection: Connection, chosen: list[Any]) -> list[Series]:
    states = defaultdict(list)
    for series_id, *state in connection.execute(
        sa.select(
            series.c.series_id,
            *(results.c[name] for name in ("check_id", "check_name", "rule", "status", "message")),
            results.c.assignee,
            results.c.tags,
            _mute_in_force(),
        )
        .select_from(series)
        .join(results, results.c.run_key == series.c.judged_run_key)
        .outerjoin(checks, checks.c.check_id == results.c.check_id)
        .where(*chosen)
        .order_by(series.c.series_id, results.c.check_number)
    ):
        states[series_id].append(CheckState(*state))
    rows = connection.execute(
        sa.select(runs, series.c.recent, *(series.c[name].label(f"known_{name}") for name in _PLACE))
        .where(runs.c.run_key == series.c.latest_run_key, *chosen)
        .order_by(series.c.source, series.c.dag_id, series.c.task_id, series.c.series_id)
    )
    return [
        Series(
            id=row.series_id,
            dag_id=row.dag_id,
            task_id=row.task_id,
            source=row.known_source,
            address=row.known_address,
            conn_id=row.known_conn_id,
            latest=Run.from_row(row._mapping, []),
            recent=[
                Mark(run, index, datetime.fromisoformat(time), status)
                for run, index, time, status in row.recent
            ],
            checks=states[row.series_id],
        )
        for row in rows
    ]


def history(connection: Connection, chosen: list[Any], limit: int, until: datetime | None) -> list[Run]:
    def in_time(table: sa.FromClause) -> Any:
        return sa.true() if until is None else table.c.run_time <= until

    earlier = runs.alias("earlier")
    oldest_wanted = (
        sa.select(earlier.c.run_order)
        .where(earlier.c.series_id == series.c.series_id, in_time(earlier))
        .order_by(earlier.c.run_order.desc())
        .limit(1)
        .offset(limit - 1)
        .correlate(series)
        .scalar_subquery()
    )
    starts = connection.execute(sa.select(series.c.series_id, oldest_wanted).where(*chosen)).all()
    ranges = [
        sa.and_(runs.c.series_id == series_id, sa.true() if start is None else runs.c.run_order >= start)
        for series_id, start in starts
    ]
    return _runs(connection, sa.and_(_any_of(ranges), in_time(runs)))


def one_run(connection: Connection, dag_id: str, run_id: str, task_id: str, map_index: int) -> Run | None:
    of_task = sa.select(series.c.series_id).where(series.c.dag_id == dag_id, series.c.task_id == task_id)
    keys = [digest(series_id, run_id) for series_id in connection.scalars(of_task)]
    found = _runs(connection, sa.and_(runs.c.run_key.in_(keys), runs.c.map_index == map_index))
    return max(found, key=lambda run: run.recorded_at, default=None)


def incidents(
    connection: Connection, conditions: list[Any], *, limit: int | None, details: bool
) -> list[Incident]:
    table = tables.incidents
    rows = connection.execute(
        sa.select(table, series.c.dag_id, series.c.task_id, runs.c.label, _mute_in_force())
        .select_from(table)
        .join(series, series.c.series_id == table.c.series_id)
        .join(runs, runs.c.run_key == series.c.latest_run_key)
        .outerjoin(checks, checks.c.check_id == table.c.check_id)
        .where(table.c.merged_into.is_(None), *conditions)
        .order_by(table.c.resolved_at.is_not(None), table.c.opened_at.desc(), table.c.incident_id.desc())
        .limit(limit)
    ).all()
    listed, done = _details(connection, [row.incident_id for row in rows]) if details else ({}, {})
    return [
        from_row(
            Incident,
            row._mapping,
            id=row.incident_id,
            series=row.series_id,
            check=row.check_id,
            assignee=row.assignee or row.owner,
            can_accept=row.has_baseline and row.resolved_at is None,
            failures=listed.get(row.incident_id, []),
            actions=done.get(row.incident_id, []),
        )
        for row in rows
    ]


def one_incident(connection: Connection, incident_id: int, chosen: list[Any]) -> Incident | None:
    """An incident that was joined to another leads to that one."""
    table = tables.incidents
    if type(incident_id) is not int:
        raise ConfigurationError(f"An incident is named by its number, not by {incident_id!r}")
    if not 0 < incident_id < 2**31:
        return None
    joint = sa.select(sa.func.coalesce(table.c.merged_into, table.c.incident_id))
    number = connection.scalar(joint.where(table.c.incident_id == incident_id))
    found = incidents(connection, [table.c.incident_id == number, *chosen], limit=None, details=True)
    return found[0] if found else None


def _runs(connection: Connection, condition: Any) -> list[Run]:
    of_run = defaultdict(list)
    for row in connection.execute(
        sa.select(*(column for column in results.c if column.name != "group_figures"), failures.c.incident_id)
        .select_from(runs)
        .join(results, results.c.run_key == runs.c.run_key)
        .outerjoin(
            failures,
            sa.and_(failures.c.check_id == results.c.check_id, failures.c.run_order == results.c.run_order),
        )
        .where(condition)
        .order_by(results.c.check_number)
    ).mappings():
        of_run[row["run_key"]].append(Result.from_row(row))
    rows = connection.execute(runs.select().where(condition).order_by(runs.c.run_order)).mappings()
    return [Run.from_row(row, of_run[row["run_key"]]) for row in rows]


def _details(
    connection: Connection, ids: list[int]
) -> tuple[dict[int, list[Failure]], dict[int, list[Action]]]:
    listed, done, actions = defaultdict(list), defaultdict(list), tables.actions
    numbers = sa.bindparam("numbers", ids, sa.Integer, expanding=True, literal_execute=True)
    unmended = failures.select().where(failures.c.incident_id.in_(numbers), ~failures.c.passed_later)
    for row in connection.execute(unmended.order_by(failures.c.run_order)):
        listed[row.incident_id].append(from_row(Failure, row._mapping, time=row.run_time))
    taken = actions.select().where(actions.c.incident_id.in_(numbers))
    for row in connection.execute(taken.order_by(actions.c.action_id)):
        done[row.incident_id].append(Action(row.action, row.acted_by, row.acted_at, row.reason, row.detail))
    return listed, done


def _mute_in_force() -> Any:
    return sa.case((checks.c.muted_until > datetime.now(UTC), checks.c.muted_until)).label("muted_until")


def _any_of(conditions: list[Any]) -> Any:
    """As a balanced tree: SQLite refuses a chain of a thousand, which a mapped task can reach."""
    if len(conditions) <= 100:
        return sa.or_(sa.false(), *conditions)
    half = len(conditions) // 2
    first, second = (sa.tuple_(_any_of(part)) for part in (conditions[:half], conditions[half:]))
    return first.bool_op("OR")(second)
