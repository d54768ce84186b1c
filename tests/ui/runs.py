"""Runs as the pages get them, made from summaries that are written out by hand."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.store.views import Run
from airflow_dq_provider.ui.outcomes import Instance
from tests.core.results.html.summaries import summary

START = datetime(2026, 3, 1, tzinfo=UTC)


def report_on(day, *checks, item=None, index=-1, task="orders", dag="shop", conn_id="db", **more):
    """With no checks, a run that broke. `item` is the label of a mapped task's instance."""
    time = (START + timedelta(days=day)).isoformat()
    info = RunInfo(
        dag_id=dag, task_id=task, run_id=f"day {day}", time=time, map_index=index, label=item, conn_id=conn_id
    )
    if checks:
        report = Report.from_dict(summary(*checks, evaluated_at=time, **more))
    else:
        report = Report.broken(more.get("source", "sales.orders"), "No such table")
    return replace(report, run=info, series=f"{dag} {task} {item}")


def run_on(day, *checks, **more):
    return Run.of(report_on(day, *checks, **more))


def instance_on(day, state="success", index=-1, run_has_ended=True, try_number=1):
    time = START + timedelta(days=day)
    ended_at = time + timedelta(hours=1)
    return Instance("shop", "orders", f"day {day}", index, state, try_number, ended_at, time, run_has_ended)
