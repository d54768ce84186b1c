from datetime import UTC, datetime, timedelta

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.report import RunInfo
from airflow_dq_provider.core.rules import NotNull
from airflow_dq_provider.ui.link import HEALTH_PAGE
from tests.ui.browser import expect, frame_of, get, log_in

pytestmark = pytest.mark.slow


@pytest.fixture
def view(airflow, stock_runs, page):
    page.goto(f"{airflow.url}/plugin/{HEALTH_PAGE}")
    return frame_of(page)


@pytest.fixture(scope="module")
def neglected(airflow, data):
    """An hourly DAG that last checked its table five hours ago, in a run that Airflow has since cleaned."""
    airflow.wait_for_dag("hourly")
    time = datetime.now(UTC) - timedelta(hours=5)
    run = RunInfo(dag_id="hourly", task_id="neglected", run_id="old", time=time.isoformat(), conn_id="shop")
    checks = [NotNull(field="id")]
    assert evaluate(
        data / "shop.db", checks, table="neglected", now=time, run=run, results=data / "results.db"
    )


def row(view, table):
    return view.locator(f"tr[data-table='{table}']")


def names(view):
    return view.locator("tbody .name")


def test_airflows_navigation_leads_to_every_table_worst_first(airflow, stock_runs, neglected, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(airflow.url)
    page.locator(f"a[href$='{HEALTH_PAGE}']").first.dispatch_event("click")
    view = frame_of(page)

    expected = {
        "vanishing": "could not run",
        "starved": "could not run",
        "stock": "failed",
        "neglected": "overdue",
    }
    for table, status in expected.items():
        expect(row(view, table).locator(".badge")).to_have_text(status)
    listed = names(view).all_inner_texts()
    assert listed.index("vanishing") < listed.index("stock") < listed.index("neglected")
    expect(row(view, "stock")).to_contain_text("stores")
    expect(row(view, "stock").get_by_role("img")).to_have_accessible_name("1 of the last 2 runs passed")
    expect(row(view, "neglected")).to_contain_text("The DAG is paused")
    assert all(url.startswith((airflow.url, "data:", "blob:")) for url in requested)


def test_search_and_filters_survive_a_reload_and_follow_back(view, page):
    view.get_by_label("Filter by DAG").select_option("stock")
    expect(names(view)).to_have_text(["starved", "vanishing", "stock"])
    view.get_by_role("link", name="2 could not run").click()
    expect(names(view)).to_have_text(["starved", "vanishing"])
    view.get_by_role("searchbox").fill("VANISH")
    page.keyboard.press("Enter")
    expect(names(view)).to_have_text(["vanishing"])

    page.evaluate("history.back()")
    expect(names(view)).to_have_text(["starved", "vanishing"])
    expect(view.get_by_role("searchbox")).to_have_value("")
    page.reload()
    expect(names(view)).to_have_text(["starved", "vanishing"])
    expect(view.get_by_label("Filter by DAG")).to_have_value("stock")

    page.evaluate("history.back()")
    expect(names(view)).to_have_text(["starved", "vanishing", "stock"])
    page.evaluate("history.back()")
    expect(view.get_by_label("Filter by DAG")).to_have_value("")
    page.evaluate("history.go(3)")
    expect(names(view)).to_have_text(["vanishing"])


@pytest.mark.parametrize("query", ["assignee=stores", "tag=inventory"])
def test_the_owner_and_the_tag_filter_too(airflow, stock_runs, query):
    text = get(airflow, f"/?{query}", "admin").text
    assert (text.count("<tr data-table"), 'data-table="stock"' in text) == (1, True)


def test_by_keyboard_at_800_pixels_a_tables_page_leads_to_the_rows(airflow, view, page):
    page.set_viewport_size({"width": 800, "height": 700})
    fits = "root => root.scrollWidth <= root.clientWidth"
    try:
        row(view, "stock").get_by_role("link", name="stock").focus()
        assert view.locator("html").evaluate(fits)
        page.keyboard.press("Enter")
        expect(view.locator("h1")).to_have_text("stock")
        page.reload()
        expect(view.locator("[data-check=volume] .band")).to_be_attached()
        expect(view.locator("[data-check=level] a.incident")).to_have_count(1)
        assert view.locator("html").evaluate(fits)

        view.locator("[data-check=level] .run[tabindex='0']").focus()
        page.keyboard.press("ArrowLeft")
        expect(view.locator("[data-check=level] .run.passed")).to_be_focused()
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(view.locator(".violation")).to_have_text("NULL")

        view.get_by_role("link", name="Log", exact=True).click()
        expect(page.locator("a[href*='/tasks/levels/xcom']")).to_be_attached()
    finally:
        page.set_viewport_size({"width": 1900, "height": 1000})


def test_a_run_that_airflow_has_cleaned_still_shows_its_results(neglected, view):
    row(view, "neglected").get_by_role("link").click()
    expect(view.locator("figure .badge")).to_have_text("overdue")
    view.locator(".run").click()

    expect(view.locator(".banner")).to_contain_text("XCom no longer holds this run")
    expect(view.locator(".result")).to_have_text("0% (0 of 1)")


def test_with_no_store_the_state_comes_from_xcom(airflow, stock_runs, shop_run, browser):
    with airflow.another_api_server({"AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": ""}) as plain:
        page = log_in(browser.new_context(), plain.url, "admin", plain.password)
        page.goto(f"{plain.url}/plugin/{HEALTH_PAGE}")
        view = frame_of(page)

        expect(view.locator(".banner")).to_contain_text("results_conn_id")
        # The summary of `orders` is in the custom XCom backend.
        assert 'data-table="orders"' in get(plain, "/?q=cutover", "admin").text
        expect(row(view, "vanishing").locator(".badge")).to_have_text("could not run")
        expect(row(view, "stock").locator(".badge")).to_have_text("failed")
        row(view, "stock").get_by_role("link").click()
        expect(view.locator("[data-check=level] .run")).to_have_count(2)
        view.get_by_role("link", name="Incidents").click()
        expect(view.locator("h1")).to_have_text("Incidents need a results store")
        assert get(plain, "/dags/stock", "admin").text.count("Could not run.") == 2
        page.close()
