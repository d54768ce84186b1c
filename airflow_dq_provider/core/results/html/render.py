"""Renders the view's pages. Each is one self-contained file, and none of this needs Airflow."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from airflow_dq_provider.core.results.html import formats
from airflow_dq_provider.core.results.html.rows import columns_of, offending_rows, shared_folder
from airflow_dq_provider.core.results.html.trends import Run, TaskTrend
from airflow_dq_provider.core.results.report import STATUSES

WORST_FIRST = STATUSES[::-1]


def render_page(summary: Mapping[str, Any], *, back_url: str | None = None) -> str:
    """The Source Records view of one summary."""
    checks = sorted(summary["checks"], key=lambda check: WORST_FIRST.index(check["status"]))
    key_columns = summary.get("key_columns") or []
    rows = offending_rows(checks, key_columns)
    return _render(
        "summary.html",
        summary=summary,
        checks=checks,
        tally=Counter(check["status"] for check in checks),
        rows=rows,
        columns=columns_of(rows, key_columns),
        folder=shared_folder(rows),
        back_url=back_url,
    )


def render_trends(dag_id: str, runs: Sequence[Run], tasks: Sequence[TaskTrend], *, is_cut: bool) -> str:
    """Each check's violation rate over `runs`, which come oldest first."""
    plotted = [
        (task, sorted(task.plots(runs), key=lambda plot: WORST_FIRST.index(plot.status))) for task in tasks
    ]
    plotted.sort(key=lambda pair: min((WORST_FIRST.index(plot.status) for plot in pair[1]), default=0))
    return _render("trends.html", dag_id=dag_id, runs=runs, tasks=plotted, is_cut=is_cut)


def render_notice(title: str, text: str) -> str:
    """A page that says why there is nothing to show."""
    return _render("notice.html", title=title, text=text)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("airflow_dq_provider.core.results.html"),
        autoescape=True,
        lstrip_blocks=True,
    )
    for format_value in (formats.allowance, formats.cell, formats.count, formats.measure, formats.rate):
        environment.globals[format_value.__name__] = format_value
    assets = files("airflow_dq_provider.core.results.html") / "templates"
    script = (assets / "page.js").read_text("utf-8")
    environment.globals.update(
        style=(assets / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return environment
