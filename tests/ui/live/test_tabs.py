from importlib.metadata import version
from urllib.parse import quote

import pytest

from airflow_dq_provider.ui.link import task_tab_path
from tests.ui.browser import expect, frame_of, get

pytestmark = pytest.mark.slow

# Read from the computed style, so that the stylesheet is under test too.
HIGHLIGHTED = """cells => cells
    .filter(cell => getComputedStyle(cell).outlineStyle !== "none"
        || !["rgba(0, 0, 0, 0)", "rgb(255, 255, 255)"].includes(getComputedStyle(cell).backgroundColor))
    .map(cell => [
        cell.parentElement.cells[0].innerText, cell.dataset.column, getComputedStyle(cell).outlineColor,
    ])
"""
ORANGE = "rgb(249, 115, 22)"
TAB = "a[href*='/dags/'][href*='/plugin/data-quality']"
IS_AIRFLOW_31 = version("apache-airflow").startswith("3.1.")


@pytest.fixture(scope="module")
def tenants_run(airflow):
    run_id = airflow.trigger("tenants")
    airflow.wait_for_run("tenants", run_id)
    return run_id


def open_tab(page, url):
    page.goto(url)
    page.locator(TAB).click()
    view = frame_of(page)
    view.locator("h1").wait_for()
    return view


def task_url(airflow, run_id, task, dag_id="shop"):
    return f"{airflow.url}/dags/{dag_id}/runs/{quote(run_id)}/tasks/{task}"


def test_a_failed_tasks_tab_highlights_exactly_the_violating_cells(airflow, shop_run, page, data):
    assert list((data / "xcom").glob("shop/*/orders/*")), "the summary should be in the custom backend"
    view = open_tab(page, task_url(airflow, shop_run, "orders"))

    assert view.locator(".records tbody tr").count() == 3
    assert sorted(view.locator(".records td").evaluate_all(HIGHLIGHTED)) == [
        ["2", "amount", ORANGE],
        ["3", "created_at", ORANGE],
        ["4", "amount", ORANGE],
        ["4", "created_at", ORANGE],
    ]
    assert view.get_by_text("<script>document.title = 'ran'</script>").is_visible()

    view.locator("select").select_option("cutover")
    assert sorted(view.locator(".records tr:visible [data-column=id]").all_inner_texts()) == ["3", "4"]


def test_the_tab_follows_airflows_theme(airflow, shop_run, page):
    view = open_tab(page, task_url(airflow, shop_run, "orders"))
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        view.locator(f"html[style*='color-scheme: {theme}']").wait_for()
    assert (
        view.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
        == "rgb(255, 255, 255)"
    )


def test_the_link_of_a_mapped_task_opens_its_own_rows(airflow, shop_run, page):
    path = f"/dags/shop/dagRuns/{quote(shop_run)}/taskInstances/files/links"
    page.goto(airflow.api("GET", path, params={"map_index": 1})["extra_links"]["Source Records"])
    view = frame_of(page)

    assert view.locator("h1").inner_text().endswith("bad.csv")
    assert view.locator(".violation").all_inner_texts() == ["NULL"]
    assert "bad.csv, row" in view.locator(".location").inner_text()


@pytest.mark.skipif(IS_AIRFLOW_31, reason="3.1 shows a tab on every task")
def test_other_operators_get_no_tab(airflow, shop_run, page):
    page.goto(task_url(airflow, shop_run, "other"))
    page.locator("a[href*='/other/xcom']").wait_for()
    page.wait_for_load_state("networkidle")  # The plugins' tabs come with a later request.
    assert page.locator(TAB).count() == 0


def test_the_dag_tab_plots_runs_in_order_and_leads_to_their_rows_past_a_reload(airflow, nightly_runs, page):
    view = open_tab(page, f"{airflow.url}/dags/nightly")
    labels = [title.partition("UTC: ")[2] for title in view.locator(".run title").all_text_contents()]
    assert labels == ["failed 50% (1 of 2)", "failed 50% (1 of 2)", "passed 0% (0 of 2)"]

    view.locator(".trouble").first.click()
    expect(view.locator(".violation")).to_have_text("NULL")
    page.reload()
    expect(view.locator(".back")).to_contain_text(nightly_runs[0])
    view.get_by_text("All runs").click()
    expect(view.locator("figcaption h3")).to_have_text("notNull:amount")


def test_the_dag_tab_is_not_green_for_checks_that_did_not_run(airflow, stock_runs, page):
    view = open_tab(page, f"{airflow.url}/dags/stock")

    for task, cause in {"vanishing": "no table", "starved": "upstream failed"}.items():
        expect(view.locator(f"[data-task={task}] figure .badge")).to_have_text("could not run")
        expect(view.locator(f"[data-task={task}] .banner")).to_contain_text(cause)
    expect(view.locator("[data-task=levels] .banner")).to_have_count(0)


def test_the_dag_tab_keeps_mapped_tasks_apart(airflow, shop_run):
    text = get(airflow, "/dags/shop", "admin").text
    assert text.index("files [1]") < text.index("files [0]")  # The failing one comes first.


def test_a_task_that_could_not_connect_shows_the_cause(airflow, shop_run, page):
    view = open_tab(page, task_url(airflow, shop_run, "lost"))

    expect(view.locator(".badge")).to_have_text("could not run")
    expect(view.locator(".banner")).to_contain_text("nowhere")


def test_a_sensor_that_waits_is_not_red(airflow, page):
    run_id = airflow.trigger("patient")
    airflow.wait_for_task("patient", run_id, "wait", "up_for_reschedule")
    view = open_tab(page, task_url(airflow, run_id, "wait", "patient"))

    expect(view.locator("header .badge")).to_have_text("waiting")
    expect(view.locator(".banner")).to_contain_text("1000")


def test_a_mapped_task_shows_its_label_and_parameters(airflow, tenants_run, page):
    view = open_tab(page, task_url(airflow, tenants_run, "each/mapped/1", "tenants"))

    expect(view.locator(".label")).to_have_text("tenant globex")
    expect(view.locator("#parameters")).to_have_text(":tenant = globex")
    assert "each [tenant globex]" in get(airflow, "/dags/tenants", "admin").text


def test_an_open_tab_shows_the_new_try_after_a_clear(airflow, tenants_run, page, change_data):
    view = open_tab(page, task_url(airflow, tenants_run, "mended", "tenants"))
    expect(view.locator("header .badge")).to_have_text("failed")

    change_data("UPDATE mended SET email = 'b@example.com'")
    airflow.clear("tenants", tenants_run, "mended")

    expect(view.locator("header .badge")).to_have_text("passed")
    expect(view.locator(".facts")).to_contain_text("Try 2")


@pytest.mark.skipif(IS_AIRFLOW_31, reason="3.1 has no loops")
def test_the_tabs_work_inside_a_loop(airflow, page):
    run_id = airflow.trigger("looping")
    airflow.wait_for_run("looping", run_id)
    view = open_tab(page, f"{airflow.url}/dags/looping")
    expect(view.locator("figure .badge")).to_have_text("passed")

    page.goto(airflow.url + task_tab_path("looping", run_id, "body.turn"))
    expect(view.locator(".choices [aria-current]")).to_have_text("2")
    view.get_by_role("link", name="1", exact=True).click()
    expect(view.locator(".choices [aria-current]")).to_have_text("1")
    expect(view.locator("header .badge")).to_have_text("passed")
