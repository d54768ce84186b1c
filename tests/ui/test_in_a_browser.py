"""What only a browser can tell of pages that need no Airflow."""

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.rules import NotNull
from airflow_dq_provider.ui.health import TaskHealth
from airflow_dq_provider.ui.pages import page as render
from airflow_dq_provider.ui.timelines import Timeline
from tests.core.results.html.summaries import check
from tests.ui.browser import chromium, expect
from tests.ui.runs import run_on

pytestmark = pytest.mark.slow

IS_ON_TOP = """element => {
    const box = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page(viewport={"width": 800, "height": 4000})


def test_narrowed_to_one_check_a_wide_table_shows_its_key_cells_and_reason(page, tmp_path):
    """Row 0 lacks every value, and each other row one."""
    columns = [f"column_{number}" for number in range(1, 41)]
    lines = [[str(row), *("" if row in (0, at) else "x" for at in range(1, 41))] for row in range(41)]
    (tmp_path / "wide.csv").write_text("\n".join(map(",".join, [["id", *columns], *lines])))
    checks = [NotNull(field=column, name=column) for column in columns]
    report = evaluate(tmp_path / "wide.csv", checks, key_columns=["id"], source_columns="*")
    (tmp_path / "wide.html").write_text(report.to_html(), encoding="utf-8")
    page.goto((tmp_path / "wide.html").as_uri())
    expect(page.locator("#row-count")).to_have_text("41 rows shown")

    page.locator("#only").select_option("column_37")
    page.goto("about:blank")
    page.go_back()

    expect(page.locator("#only")).to_have_value("column_37")
    expect(page.locator("#row-count")).to_have_text("2 of 2 shown, of the rows that fail column_37")
    page.locator(".records").scroll_into_view_if_needed()
    for selector in ("[data-column=id]", ".violation", "p[data-check]"):
        shown = page.locator(f".records {selector}:visible")
        assert [each.evaluate(IS_ON_TOP) for each in shown.all()] == [True, True], selector
    assert page.locator(".violation:visible").first.get_attribute("data-column") == "column_37"

    page.locator("#only").select_option("")
    expect(page.locator(".violation:visible")).to_have_count(80)


def test_among_a_hundred_runs_each_failed_dot_is_on_top_and_leads_to_its_own(page):
    statuses = ["failed" if day in (40, 70, 71) else "passed" for day in range(100)]
    runs = [run_on(day, check(status=status, violations=1)) for day, status in enumerate(statuses)]
    tasks = {"shown": [TaskHealth.of(Timeline("shop", "orders", runs))], "last_number": 1}
    page.set_content(render("dag.html", results={}, dag_id="shop", tasks=tasks, timelines={}).body.decode())

    dots = page.locator(".trouble").all()
    assert [dot.evaluate(IS_ON_TOP) for dot in dots] == [True] * 3
    assert [dot.get_attribute("href").split("/")[5] for dot in dots] == ["day%2040", "day%2070", "day%2071"]
    expect(page.locator(".dates span")).to_have_text(["01 Mar", "03 Apr", "06 May", "08 Jun"])


def test_a_long_value_or_many_reasons_leave_room_for_other_rows(page, tmp_path):
    columns = [f"column_{number}" for number in range(40)]
    lines = [["id", "note", *columns], ["1", "x" * 900, *"x" * 39, ""], ["2", "", *[""] * 40]]
    (tmp_path / "tall.csv").write_text("\n".join(map(",".join, lines)))
    checks = [NotNull(field=column) for column in columns] + [NotNull(field="column_39", name="again")]
    report = evaluate(tmp_path / "tall.csv", checks, key_columns=["id"], source_columns=["note"])
    page.set_content(report.to_html())

    rows = page.locator(".records tbody tr").all()
    assert [row.bounding_box()["height"] < 150 for row in rows] == [True, True]
    assert page.locator("tr:has([data-column=id] :text-is('1')) .why p").all_inner_texts() == [
        "again: The field 'column_39' is null",
        "notNull:column_39: The field 'column_39' is null",
    ]
