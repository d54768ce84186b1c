"""Which rows belong to a DAG run."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.spans import read_span
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.operators.partitions import partition_of
from airflow_dq_provider.operators.ticks import Schedule

if TYPE_CHECKING:
    from airflow.sdk.types import DagRunProtocol


def with_run_window(options: Mapping[str, Any], run: DagRunProtocol, timetable: object) -> dict[str, Any]:
    """Tie the options' window to the run and not to the clock, so that a rerun sees the same rows."""
    is_settled = isinstance(options.get("window"), list | tuple) or {"window", "now"} <= options.keys()
    if "window_field" not in options or is_settled:
        return dict(options)
    with final_values():
        given = Options(**options)
    schedule, zone = Schedule(timetable), ZoneInfo(given.timezone)
    if given.window is None:
        window = _own_window(run, schedule, zone)
    else:
        window = _window_of_length(given.window, run, schedule, zone)
    # Plain datetimes, since pendulum's do their own arithmetic.
    return {
        **options,
        "window": tuple(datetime.fromisoformat(end.astimezone(UTC).isoformat()) for end in window),
    }


def _own_window(run: DagRunProtocol, schedule: Schedule, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """The run's partition, else its data interval, else the period of the schedule that it ends."""
    start, end = run.data_interval_start, run.data_interval_end
    if partition := partition_of(run, schedule, zone):
        if partition.end:
            return partition.start, partition.end
        lack = "the key of this run's partition does not say how long it is"
    elif start and end and start < end:
        return start, end
    elif period := schedule.last_period(_time_of(run)):
        return period
    else:
        lack = "this DAG has no schedule in time, or none that came round before this run"
    raise ConfigurationError(
        f"window_field needs a window, and {lack}. Give window= a duration, such as '1d'."
    )


def _window_of_length(
    length: object, run: DagRunProtocol, schedule: Schedule, zone: ZoneInfo
) -> tuple[datetime, datetime]:
    span = read_span(length)
    partition = partition_of(run, schedule, zone)
    try:
        if partition and not partition.end:
            return partition.start, span.after(partition.start, zone)
        end = partition.end if partition and partition.end else _time_of(run)
        return span.before(end, zone), end
    except OverflowError:
        raise ConfigurationError("window reaches outside the years 1 to 9999") from None


def _time_of(run: DagRunProtocol) -> datetime:
    return run.data_interval_end or run.logical_date or run.run_after
