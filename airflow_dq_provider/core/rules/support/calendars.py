"""When data was last due, by a cron schedule with holidays."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from reprlib import repr as brief
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import read_moment


def read_cron(expression: object) -> None:
    from croniter import CroniterError, croniter

    try:
        # A sixth field is seconds to some tools and years to others, and "R" is a new time at each call.
        text = str(expression)
        if len(text.split()) in (1, 5) and not any(part[0] in "Rr" for part in text.split()):
            croniter(text, datetime(2000, 1, 1)).get_prev(datetime)
            return
    except (CroniterError, ValueError):
        pass
    raise ValueError(f"{brief(expression)} is not a cron schedule that comes round, such as '0 6 * * 1-5'")


def read_holiday(value: object) -> date:
    day = read_moment(value)
    if isinstance(day, datetime):
        raise ValueError(f"a holiday is a date with no time, not {brief(value)}")
    return day


def latest_due_time(schedule: str, holidays: Sequence[object], now: datetime, zone: ZoneInfo) -> datetime:
    """The schedule runs on the wall clock, and its times resolve as wall-clock values in a table do."""
    from croniter import croniter

    days_off = set(map(read_holiday, holidays))
    # While an hour repeats, a later wall-clock time may have passed already.
    local = now.astimezone(zone)
    wall = local.replace(tzinfo=None, fold=0, microsecond=0) + timedelta(seconds=1, hours=2 * local.fold)
    while True:
        wall = croniter(schedule, wall).get_prev(datetime)
        if wall.date() in days_off:
            wall = datetime.combine(wall.date(), time())
        elif (due := wall.replace(tzinfo=zone).astimezone(UTC)) <= now:
            return due
