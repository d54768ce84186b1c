from datetime import timedelta

import pytest

from airflow_dq_provider.core.results.store import ResultsStore
from airflow_dq_provider.ui import results as module
from tests.core.results.html.summaries import check
from tests.ui.runs import START, report_on


@pytest.mark.parametrize(("limit", "days"), [(4, [2, 3, 4, 5]), (9, range(1, 10))])
def test_an_incidents_plot_holds_its_runs_however_many_came_after(tmp_path, monkeypatch, limit, days):
    """Days 3 and 4 of ten fail, and Airflow has cleaned all of them."""
    with ResultsStore(tmp_path / "results.db") as store:
        for day in range(10):
            store.record(report_on(day, check(status="failed" if day in (3, 4) else "passed")))
        monkeypatch.setattr(module, "shared_store", lambda: store)
        monkeypatch.setattr(module, "read_outlines", lambda *_: {})
        monkeypatch.setattr(module, "ended_instances", lambda *_: [])
        monkeypatch.setattr(module, "read_pushed", lambda *_: {})
        [incident] = store.incidents(open_only=False)
        runs = module.Results(None).runs_around(incident, limit)

    assert [run.time for run in runs] == [START + timedelta(days=day) for day in days]
