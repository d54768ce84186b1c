"""Operators that run data quality checks."""

from airflow_dq_provider.operators.data_quality import DataQualityOperator
from airflow_dq_provider.operators.one_rule import (
    AfterDateTimeOperator,
    BeforeDateTimeOperator,
    BetweenOperator,
    FreshnessOperator,
    NotFutureOperator,
    NotNullOperator,
)
from airflow_dq_provider.operators.quarantine import QuarantineOperator
from airflow_dq_provider.operators.task_group import DataQualityTaskGroup

__all__ = [
    "AfterDateTimeOperator",
    "BeforeDateTimeOperator",
    "BetweenOperator",
    "DataQualityOperator",
    "DataQualityTaskGroup",
    "FreshnessOperator",
    "NotFutureOperator",
    "NotNullOperator",
    "QuarantineOperator",
]
