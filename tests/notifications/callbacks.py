"""Callback contexts over an XCom in memory. `tests/e2e` runs the same callbacks under a scheduler."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from airflow.sdk import DAG

from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.history import SUMMARY_KEY, leave_bookmark
from airflow_dq_provider.results import open_store
from tests.core.results.html.summaries import summary


class TaskInstance:
    """As in Airflow 3.1, it cannot see the runs after its own."""

    dag_id, task_id = "shop", "orders"

    def __init__(self, xcom, day, state, map_index):
        self.xcom, self.day, self.state, self.map_index = xcom, day, state, map_index

    def xcom_push(self, key, value):
        self.xcom[f"run{self.day}", key] = value

    def xcom_pull(self, task_ids, key, run_id=None, map_indexes=None, include_prior_dates=False):
        if include_prior_dates:
            return [self.xcom.get((f"run{day}", key)) for day in range(self.day + 1)]
        return self.xcom.get((run_id or f"run{self.day}", key))


class Task:
    """Each call of `run` is the task's next run, or that of `day`, and gives its callback's context."""

    def __init__(self, map_index=-1, label=None):
        self.xcom = {}
        self.tries = {}
        self.instance = {"map_index": map_index, "label": label}

    def run(self, *checks, day=None, state="success", parameters=None, **extra):
        day = day or len(self.tries) + 1
        run_id, time = f"run{day}", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day)
        tries = self.tries[day] = self.tries.get(day, 0) + 1
        self.xcom = {place: value for place, value in self.xcom.items() if place[0] != run_id}
        context = {
            "dag": DAG("shop"),
            "dag_run": SimpleNamespace(run_id=run_id, logical_date=time, clear_number=tries - 1),
            "run_id": run_id,
            "ti": TaskInstance(self.xcom, day, state, self.instance["map_index"]),
            **extra,
        }
        if checks:
            report = Report.from_dict(summary(*checks, series="shop/orders", parameters=parameters or {}))
            place = {"run_id": run_id, "time": time.isoformat(), "try_number": tries}
            report.run = RunInfo(dag_id="shop", task_id="orders", **place, **self.instance)
            context["ti"].xcom_push(SUMMARY_KEY, report.to_dict())
            leave_bookmark(context, report.run, report.series, SUMMARY_KEY)
            if store := open_store():
                with store:
                    store.record(report)
        return context


class Inbox:
    def __init__(self):
        self.alerts = []
        self.is_down = False

    def __call__(self, context):
        if self.is_down:
            raise ConnectionError("down")
        self.alerts.append(context["dq_alert"])

    def told(self, attribute="check"):
        return [[getattr(anomaly, attribute) for anomaly in alert.anomalies] for alert in self.alerts]
