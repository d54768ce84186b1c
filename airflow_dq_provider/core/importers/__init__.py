"""Suites from what other tools hold: dbt's tests, and data contracts."""
