"""Callback contexts over an XCom in memory. `tests/ui/live` runs the same callbacks under a scheduler."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from airflow.sdk import DAG

from airflow_dq_provider.history import push_summary
from tests.core.results.html.summaries import summary


class TaskInstance:
    dag_id, task_id, map_index = "shop", "orders", -1

    def __init__(self, xcom, run_id, state, try_number):
        self.xcom, self.run_id, self.state, self.try_number = xcom, run_id, state, try_number

    def xcom_push(self, key, value):
        self.xcom[self.run_id, key] = value

    def xcom_pull(self, task_ids, key, run_id=None, map_indexes=None, include_prior_dates=False):
        if include_prior_dates:
            return [value for (_, name), value in self.xcom.items() if name == key]
        return self.xcom.get((run_id or self.run_id, key))


class Task:
    """Each call of `run` is the task's next run, and gives its callback's context."""

    def __init__(self):
        self.xcom = {}
        self.runs = 0

    def run(self, *checks, cleared=False, state="success", **extra):
        self.runs += 1
        run_id, time = f"run{self.runs}", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=self.runs)
        context = {
            "dag": DAG("shop"),
            "dag_run": SimpleNamespace(run_id=run_id, logical_date=time, clear_number=int(cleared)),
            "run_id": run_id,
            "ti": TaskInstance(self.xcom, run_id, state, try_number=1 + cleared),
            **extra,
        }
        if checks:
            push_summary(context, summary(*checks))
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
