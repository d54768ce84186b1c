"""Renders a summary's page, and sets up the templates that Airflow's pages extend."""

import base64
import hashlib
from collections import Counter
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from airflow_dq_provider.core.results.html import formats
from airflow_dq_provider.core.results.html.differences import diff_table
from airflow_dq_provider.core.results.html.export_command import export_command
from airflow_dq_provider.core.results.html.rows import columns_of, offending_rows, shared_folder
from airflow_dq_provider.core.results.summary import MAX_SUMMARY_BYTES, STATUSES, CheckResult, Summary

PACKAGE = "airflow_dq_provider.core.results.html"


def render_page(report: Summary) -> str:
    """The Source Records view of one summary."""
    return environment().get_template("summary.html").render(summary_values(report))


def summary_values(report: Summary) -> dict[str, Any]:
    """What `summary.html` is filled with."""
    checks = sorted(report.checks, key=_badness, reverse=True)
    rows = offending_rows([check for check in checks if not check.changes], report.key_columns)
    return {
        "summary": report,
        "checks": checks,
        "tally": Counter(check.status for check in checks),
        "commands": {check.name: export_command(report, check) for check in checks},
        "diffs": [diff_table(check) for check in checks if check.changes and check.violations],
        "rows": rows,
        "rows_by_check": Counter(name for row in rows for name in row.failures),
        "columns": columns_of(rows, report.key_columns),
        "folder": shared_folder(rows),
        "size_limit": f"{MAX_SUMMARY_BYTES // 1024} KiB",
    }


@cache
def environment(*more_packages: str) -> jinja2.Environment:
    """Finds templates in each package's `templates`, and inlines their `page.css` and `page.js`."""
    packages = (PACKAGE, *more_packages)
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        autoescape=True,
        lstrip_blocks=True,
    )
    style, script = (
        "\n".join((files(package) / "templates" / name).read_text("utf-8") for package in packages)
        for name in ("page.css", "page.js")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    templates.globals.update(formats=formats, style=style, script=script, script_hash=script_hash)
    return templates


def _badness(check: CheckResult) -> tuple[int, float]:
    """By status, and then by the share of the rows that fail."""
    share = (check.violations or 0) / check.evaluated if check.evaluated else 0
    return STATUSES.index(check.status), share
