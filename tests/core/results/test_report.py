"""The typed summary, its reader, and what it says of the run's arguments."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from airflow_dq_provider.core import Report, evaluate
from airflow_dq_provider.core.results.report import RunInfo, SummaryError
from airflow_dq_provider.core.results.series import address_of, series_of

BAD = {"rule": "notNull", "field": "amount"}
RUN = RunInfo(dag_id="shop", task_id="orders", run_id="first", time="2026-01-01T00:00:00Z")


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text("id,amount\n1,5\n2,\n")
    return tmp_path / "orders.csv"


def test_a_report_is_true_only_if_it_passed(orders):
    assert evaluate(orders, [{**BAD, "field": "id"}])
    assert not evaluate(orders, [BAD])
    assert not evaluate(orders, [{**BAD, "field": "absent"}])
    assert not Report.broken("orders", "No such table")


def test_what_is_written_is_read_back_whole(orders):
    found = evaluate(orders, [BAD, {**BAD, "group_by": ["id"]}], run=RUN)
    for report in (found, Report.broken("orders", "No such table", run=RUN)):
        assert Report.from_dict(json.loads(json.dumps(report.to_dict()))) == report


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda summary: [summary], "not a summary"),
        (lambda summary: {**summary, "version": 2}, "version 2"),
        (lambda summary: {**summary, "checks": []}, "no checks"),
        (lambda summary: {**summary, "evaluated_at": "2026-01-01"}, "evaluated_at.*no offset"),
        (
            lambda summary: {**summary, "checks": [{**summary["checks"][0], "status": "ok"}]},
            "checks.0.status",
        ),
    ],
)
def test_anything_else_is_refused_with_its_cause(orders, damage, cause):
    with pytest.raises(SummaryError, match=cause):
        Report.from_dict(damage(evaluate(orders, [BAD]).to_dict()))


def test_parameters_are_shown_unless_they_are_secret(orders):
    parameters = {"day": date(2026, 1, 1), "ids": (1, 2), "api_key": "hunter2"}
    summary = evaluate(orders, [BAD], filter="id IN :ids", parameters=parameters).to_dict()
    assert summary["parameters"] == {"day": "2026-01-01", "ids": [1, 2], "api_key": "***"}
    assert "hunter2" not in json.dumps(summary)


@pytest.mark.parametrize(("days", "status"), [(1, "warned"), (-1, "failed")])
def test_a_mute_ends_by_the_real_clock(orders, days, status):
    until = datetime.now(UTC) + timedelta(days=days)
    checks = [{**BAD, "muted_until": until}, {**BAD, "field": "absent", "muted_until": until}]
    muted, broken = evaluate(orders, checks, now="2020-01-01").checks
    assert (muted.status, muted.violations, broken.status) == (status, 1, "error")
    assert ("Muted until" in muted.remarks) == (muted.muted is not None) == (status == "warned")


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("postgresql+psycopg://ana:p@ss@db:5432/shop?password=x", "postgresql://db:5432/shop"),
        ("s3://aws@lake/orders/*.csv", "s3://lake/orders/*.csv"),
        ("/lake/day=1/orders.csv", "/lake/day=1/orders.csv"),
        ("host=db user=ana password=x", None),
        ("postgresql://db/shop?password=p@ss", None),
        (object(), None),
    ],
)
def test_an_address_has_no_credentials(source, address):
    assert address_of(source) == address


def test_a_series_goes_on_from_day_to_day_but_not_from_tenant_to_tenant():
    def series(day, tenant):
        return series_of(f"/lake/{day:%Y/%m/%d}.csv", {"parameters": {"day": day, "tenant": tenant}})

    assert series(date(2026, 1, 31), 1) == series(date(2026, 2, 1), 1) != series(date(2026, 2, 1), 2)
