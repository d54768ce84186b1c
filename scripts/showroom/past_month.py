"""Runs the checks for each day of the last month, as the DAGs would have, into the results store.

A scheduler would need a quarter of an hour for that, so Airflow itself makes only the latest run.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.errors import SourceError
from airflow_dq_provider.core.results.report import RunInfo
from airflow_dq_provider.core.results.store import ResultsStore
from scripts.showroom.shop_checks import CHECKS, OPTIONS, PAUSED_DAG
from scripts.showroom.warehouse import rename_table, write_warehouse

DAYS = 30
PAUSED_FOR_DAYS = 3


def make_past_month(warehouse, results):
    latest_run = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    write_warehouse(warehouse, latest_run)
    with ResultsStore(results) as store:
        for age in range(DAYS - 1, 0, -1):
            day = latest_run - timedelta(days=age)
            if age == 1:
                rename_table(warehouse, "carrier_invoices", "carrier_invoices_v2")
            for dag_id in CHECKS:
                if dag_id != PAUSED_DAG or age >= PAUSED_FOR_DAYS:
                    _run_dag(dag_id, day, warehouse, store)
            _respond(store, age, at=day + timedelta(hours=9, minutes=age))


def _run_dag(dag_id, day, warehouse, store):
    for table, checks in CHECKS[dag_id].items():
        time = day.isoformat()
        run = RunInfo(
            dag_id=dag_id,
            task_id=f"check_{table}",
            run_id=f"scheduled__{time}",
            time=time,
            conn_id="warehouse",
        )
        with suppress(SourceError):  # The store has the run that broke.
            evaluate(warehouse, checks, table=table, now=day, results=store, run=run, **OPTIONS)


def _respond(store, age, at):
    """What the admin does about the incidents that are open on some mornings."""
    for incident in store.incidents():
        match incident.source, incident.rule, age:
            case "orders", "expectedValues", 10:
                store.acknowledge(incident.id, by="admin", reason="The new checkout pads the status.", at=at)
            case "web_sessions", "rowCount", 10:
                store.accept(incident.id, by="admin", reason="Sessions now include the app.", at=at)
            case "payments", "notNegative", 3:
                store.acknowledge(incident.id, by="admin", at=at)
            case "payments", "notNegative", 2:
                reason = "Chargebacks land here since the provider's new export."
                store.assign(incident.id, "payments-platform", by="admin", reason=reason, at=at)
            case "signups", "notNull", 4:
                store.mute(incident.id, "7d", by="admin", reason="Sign-up by phone is on trial.", at=at)
