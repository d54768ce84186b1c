"""One page for all the tables of a suite."""

from collections.abc import Mapping

from airflow_dq_provider.core.results.html.render import environment, summary_values
from airflow_dq_provider.core.results.report import STATUSES, Report


def render_suite_page(title: str, reports: Mapping[str, Report]) -> str:
    worst_first = sorted(reports, key=lambda name: -STATUSES.index(reports[name].status))
    tables = {name: summary_values(Report.from_dict(reports[name].to_dict())) for name in worst_first}
    template = environment().get_template("suite.html")
    return template.render(title=title, status=reports[worst_first[0]].status, tables=tables)
