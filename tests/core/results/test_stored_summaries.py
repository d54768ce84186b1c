"""What users stored with a release opens whole in every later one. Never edit these files: add new ones."""

import json
from html import unescape
from pathlib import Path

import pytest

from airflow_dq_provider.core import Report, evaluate
from airflow_dq_provider.core.results.html.render import render_page
from airflow_dq_provider.core.results.text_report import format_summary


@pytest.fixture(params=sorted(Path(__file__).parent.glob("summary_v*.json")), ids=lambda path: path.stem)
def stored(request):
    return json.loads(request.param.read_text())


def test_the_view_and_the_log_show_it(stored):
    messages = [check["shape_anomaly"]["message"] for check in stored["checks"] if check["shape_anomaly"]]
    assert messages
    for shown in (unescape(render_page(Report.from_dict(stored))), format_summary(Report.from_dict(stored))):
        assert all(message in shown for message in messages)


def test_it_serves_as_a_baseline_and_no_key_has_gone(stored, tmp_path):
    (tmp_path / "orders.csv").write_text("id\n1\n")
    check = {"rule": "rowCount", "change": "absolute", "min": 0}
    today = evaluate(tmp_path / "orders.csv", [check], history=[stored]).to_dict()
    assert today["checks"][0]["baseline"] == 3
    assert stored.keys() <= today.keys()
    assert stored["checks"][0].keys() <= today["checks"][0].keys()
