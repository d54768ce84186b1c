"""The evaluation core. It never imports Airflow, and loads SQL libraries only once a check runs."""

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.checks.files import load_checks
from airflow_dq_provider.core.checks.payloads import from_payload
from airflow_dq_provider.core.engines.connector import Connector
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.running.evaluation import evaluate, explain, split
from airflow_dq_provider.core.running.splitting.result import Split

__all__ = [
    "Cancellation",
    "Connector",
    "Report",
    "Split",
    "evaluate",
    "explain",
    "from_payload",
    "load_checks",
    "split",
]
