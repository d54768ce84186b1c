"""Checks that know the schedule: a sensor, a run window, groups, a calendar, learned limits and quiet alerts.

Each night's run looks at the day that has just ended. Tenant 3 stops sending at noon, which the table as
a whole would hide. The first run alerts; later runs stay quiet for as long as nothing changes.
"""

from datetime import timedelta

import pendulum
from airflow.sdk import DAG, task
from airflow.timetables.interval import CronDataIntervalTimetable
from sample_data import log_alert, write_database

from airflow_dq_provider.core.rules import Freshness, NotNull, RowCount
from airflow_dq_provider.notifications import AnomalyNotifier
from airflow_dq_provider.operators import DataQualityOperator
from airflow_dq_provider.sensors import DataQualitySensor

ZONE = "Europe/Berlin"


@task
def load_orders(data_interval_start):
    """A month of hourly loads. The run checks only its own day, and learns its limits from the others."""
    first = data_interval_start.in_timezone(ZONE).subtract(days=28)
    loads = [(tenant, first.add(hours=hour)) for hour in range(30 * 24) for tenant in range(1, 6)]
    orders = [
        {"id": number, "tenant_id": tenant, "amount": 25.0, "loaded_at": time}
        for number, (tenant, time) in enumerate(loads, start=1)
        if tenant != 3 or time.hour < 12
    ]
    return write_database("scheduled_checks", orders=orders)


with DAG(
    "scheduled_checks",
    doc_md=__doc__,
    tags=["data-quality"],
    schedule=CronDataIntervalTimetable("@daily", timezone=ZONE),
    start_date=pendulum.datetime(2025, 1, 1, tz=ZONE),
    max_active_runs=1,
    default_args={"table": "orders", "window_field": "loaded_at", "timezone": ZONE},
):
    database = load_orders()
    notifier = AnomalyNotifier(default=log_alert, changes_only=True)

    wait_for_orders = DataQualitySensor(
        task_id="wait_for_orders",
        path=database,
        checks=[Freshness(field="loaded_at", max_age="2h")],
        poke_interval=timedelta(minutes=5),
        timeout=timedelta(hours=3),
    )
    check_orders = DataQualityOperator(
        task_id="check_orders",
        path=database,
        checks=[
            NotNull(field="amount", group_by=["tenant_id"], coverage=0.99),
            Freshness(
                name="every tenant", field="loaded_at", max_age="3h", group_by=["tenant_id"], severity="warn"
            ),
            Freshness(
                name="morning load",
                field="loaded_at",
                max_age="6h",
                expected_by="0 6 * * 1-5",
                holidays=["2025-12-25", "2026-01-01"],
            ),
            RowCount(limits="learned"),
        ],
        on_failure_callback=notifier,
        on_success_callback=notifier,
    )
    wait_for_orders >> check_orders
