"""Suites: the checks of many tables, with what they share, in a YAML file or a folder of them."""

from airflow_dq_provider.core.checks.suites.reading import is_suite, read_suite
from airflow_dq_provider.core.checks.suites.tables import Suite, SuiteTable

__all__ = ["Suite", "SuiteTable", "is_suite", "read_suite"]
