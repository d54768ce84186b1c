import re

import pytest

from airflow_dq_provider.ui.link import HEALTH_PAGE
from tests.ui.browser import expect, frame_of, get, log_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("user", "status"), [(None, 401), ("outsider", 403), ("no_xcom", 403), ("admin", 200)]
)
def test_a_tab_needs_the_right_to_read_the_dags_xcom_and_refuses_in_words(airflow, shop_run, user, status):
    for path in ("/dags/shop", f"/dags/shop/runs/{shop_run}/tasks/orders"):
        response = get(airflow, path, user)
        assert response.status_code == status
        assert response.headers["Content-Type"].startswith("text/html")
        assert ("cutover" in response.text) == (status == 200)
    assert get(airflow, "/dags/shop/version", user).status_code == status


def test_the_right_to_one_dag_opens_no_other(airflow, shop_run):
    assert get(airflow, "/dags/nightly", "outsider").status_code == 200
    assert get(airflow, "/dags/shop?dag_id=nightly", "outsider").status_code == 403
    assert get(airflow, f"/dags/nightly/runs/{shop_run}/tasks/orders", "outsider").status_code == 404


def test_totals_menus_and_search_hold_only_what_the_user_may_read(airflow, stock_runs, nightly_runs, browser):
    page = log_in(browser.new_context(), f"{airflow.url}/plugin/{HEALTH_PAGE}", "outsider", airflow.password)
    view = frame_of(page)

    expect(view.locator(".totals a")).to_have_text(["1 table", "1 passed"])
    expect(view.locator("option")).to_have_text(["Any assignee", "Any tag", "Any DAG", "nightly"])
    expect(view.locator("nav")).to_have_text("Data Quality Tables Incidents")
    view.get_by_role("searchbox").fill("stock")
    page.keyboard.press("Enter")
    expect(view.locator(".notice h2")).to_have_text("No table matches")
    page.close()


@pytest.mark.parametrize("user", ["outsider", "no_xcom"])
def test_the_tables_and_incidents_of_other_dags_cannot_be_opened(airflow, stock_runs, user):
    table = re.search(r'/tables/\w+(?=" title="stock")', get(airflow, "/", "admin").text)[0]
    incident = re.search(r'/incidents/\d+(?=">level in stock)', get(airflow, "/incidents", "admin").text)[0]

    for path in (table, incident):
        assert [get(airflow, path, who).status_code for who in ("admin", user, None)] == [200, 404, 401]
    for path in ("/", "/incidents?resolved=1"):
        assert "stock" not in get(airflow, path, user).text
        assert get(airflow, path).status_code == 401


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/openapi.json"])
def test_there_are_no_anonymous_api_pages(airflow, path):
    assert get(airflow, path).status_code == 404
