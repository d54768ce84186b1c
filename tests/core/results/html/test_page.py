import html
import re
import subprocess
import sys

import pytest

from airflow_dq_provider.core import evaluate
from airflow_dq_provider.core.results.html import formats
from airflow_dq_provider.core.results.html.render import render_page
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.rules import NotNull
from tests.core.results.html.summaries import check, record, summary


def page_of(*checks, **overrides):
    return render_page(Report.from_dict(summary(*checks, **overrides)))


def text_of(*checks, **overrides):
    body = page_of(*checks, **overrides).partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


def test_a_check_shows_its_counts_owner_filter_and_sql():
    text = text_of(
        check(
            evaluated=12000,
            violations=90,
            coverage=0.995,
            filter="tenant_id = 42",
            assignee="billing",
            tags=["cutover"],
            description="Amounts are needed.",
            sql="SELECT * FROM orders WHERE amount IS NULL",
            metadata={"runbook": "wiki/orders"},
        )
    )
    for expected in (
        "90 of 12,000 · 0.75%",
        "coverage 0.995 allows 0.5%",
        "Shape of notNull:amount",
        "Filter tenant_id = 42",
        "billing cutover",
        "Amounts are needed.",
        "SELECT * FROM orders WHERE amount IS NULL",
        "runbook wiki/orders",
    ):
        assert expected in text


def test_the_worst_checks_come_first_and_none_is_left_out():
    passed = [check(f"fine{number}.", "passed") for number in range(47)]
    text = text_of(*passed, check("w.", "warned"), check("f.", "failed"), check("e.", "error"))

    assert (
        text.index("could not run e.")
        < text.index("failed f.")
        < text.index("warned w.")
        < text.index("fine0.")
    )
    assert all(each["name"] in text for each in passed)
    assert "No such column" in text


def test_of_failed_checks_the_one_with_the_largest_share_of_bad_rows_is_first():
    few = [check(f"few{number}.", evaluated=1000, violations=number + 1) for number in range(10)]
    text = text_of(*few, check("half.", evaluated=10, violations=5), check("w.", "warned", violations=10))

    assert text.index("failed half.") < text.index("few9.") < text.index("few0.") < text.index("warned w.")


def test_the_parameters_and_the_mapped_label_are_shown():
    run = {"dag_id": "d", "task_id": "t", "run_id": "r", "time": "2026-01-05T08:00:00Z", "label": "Acme Ltd"}
    text = text_of(check(filter="tenant = :tenant"), parameters={"tenant": "acme", "ids": [1, 2]}, run=run)

    assert "sales.orders Acme Ltd" in text
    assert ":tenant = acme :ids = [1, 2]" in text


def test_a_run_that_broke_shows_its_cause():
    page = Report.broken("orders", "There is no table 'orders'").to_html()

    assert "could not run" in page
    assert "There is no table &#39;orders&#39;" in page


def test_rows_that_were_dropped_for_size_are_counted_and_explained(tmp_path):
    columns = [f"c{number}" for number in range(60)]
    line = ",".join(["", *["x" * 200] * 59])
    (tmp_path / "wide.csv").write_text("\n".join([",".join(columns), *[line] * 2501]))
    report = evaluate(
        tmp_path / "wide.csv", [NotNull(field="c0")], source_columns="*", max_record_anomalies=30
    )
    kept = len(report.to_dict()["checks"][0]["record_anomalies"])
    page = report.to_html()

    assert 0 < kept < 30
    assert f"{kept} of 2,501 for notNull:c0" in page
    assert "No more fit in the 256 KiB" in page
    assert "check's SQL" not in page


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("paid in full", [("plain", "paid in full")]),
        (" paid  ", [("space", " "), ("plain", "paid"), ("space", "  ")]),
        ("  ", [("space", "  ")]),
        ("pa\u200bid\xa0", [("plain", "pa"), ("code", r"\u200b"), ("plain", "id"), ("code", r"\xa0")]),
        ("Zoë\r\n", [("plain", "Zoë"), ("code", r"\r"), ("code", r"\n")]),
    ],
)
def test_what_has_no_shape_is_made_visible(text, parts):
    assert formats.visible_parts(text) == parts


def test_windows_groups_and_drift_are_shown():
    worst = [{"key": {"tenant_id": 7}, "evaluated": 8, "violations": 2, "observed": None}]
    uncounted = {"evaluated": None, "violations": None}
    text = text_of(
        check(groups={"by": ["tenant_id"], "total": 300, "failed": 2, "worst": worst}),
        check("rowCount", observed=1500, baseline=2000.0, expected={"min": 1800, "max": None}, **uncounted),
        check("metric", "passed", observed=0, note="no earlier run to compare with", **uncounted),
        window={"field": "loaded_at", "start": "2026-01-04T00:00:00Z", "end": "2026-01-05T00:00:00Z"},
    )
    for expected in (
        "Window 2026-01-04T00:00:00Z ≤ loaded_at < 2026-01-05T00:00:00Z",
        "2 of 300 groups by tenant_id failed; the worst 1",
        "2 of 8",
        "1,500 observed expected at least 1,800 baseline 2,000 · -25.0%",
        "no earlier run to compare with 0 observed",
    ):
        assert expected in text


def test_it_says_when_rows_are_a_sample_and_how_to_see_more():
    records = [record({"amount": None}, "amount")]
    sample = text_of(check(violations=500, record_anomalies=records, records_truncated=True))
    whole = text_of(check(record_anomalies=records), key_columns=["id"], anomalies_path="s3://dq/all.csv")

    assert "A sample: 1 of 500 for notNull:amount. max_record_anomalies sets" in sample
    assert "key_columns" in sample
    assert "A sample" not in whole
    assert "key_columns" not in whole
    assert "source_columns" in whole
    assert "Every Record Anomaly is in s3://dq/all.csv" in whole


def test_locations_leave_out_the_folder_that_all_files_share():
    places = [{"file": f"s3://lake/orders/day={day}/a.csv", "row": 12} for day in (10, 11)]
    text = text_of(check(record_anomalies=[record({"a": 0}, "a", location=place) for place in places]))

    assert " day=10/a.csv, row 12 " in text
    assert " day=11/a.csv, row 12 " in text


def test_whatever_users_wrote_stays_text():
    markup = "\"'><img src=x>{{ 7*7 }}"
    also = [{"check": markup + "2", "fields": [markup], "row": {markup: markup}}]
    row = record({markup: markup, "list": [markup]}, markup, location={"file": markup, "row": 1}, also=also)
    texts = ("filter", "error", "observed", "note", "sql", "assignee", "description")
    group = {"key": {markup: markup}, "evaluated": None, "violations": None, "observed": markup}
    hostile = check(
        markup,
        **dict.fromkeys(texts, markup),
        tags=[markup],
        metadata={markup: markup},
        record_anomalies=[row],
        records_truncated=True,
        groups={"by": [markup], "total": 1, "failed": 1, "worst": [group]},
    )
    window = dict.fromkeys(("field", "start", "end"), markup)
    run = {"dag_id": "d", "task_id": "t", "run_id": "r", "time": "2026-01-05T08:00:00Z", "label": markup}
    page = page_of(
        hostile,
        {**hostile, "sql": None, "definition": {"rule": markup}},
        **dict.fromkeys(("source", "address", "anomalies_path"), markup),
        window=window,
        parameters={markup: markup},
        run=run,
    )

    assert "<img" not in page
    assert "\"'>" not in page
    assert "&lt;img src=x&gt;{{ 7*7 }}" in page


def test_the_page_needs_neither_airflow_nor_any_other_file():
    code = (
        "import sys; from airflow_dq_provider.core.results.report import Report;"
        f"print(ascii(Report.from_dict({summary(check())!r}).to_html())); assert 'airflow' not in sys.modules"
    )
    page = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout

    assert "sales.orders" in page
    assert not re.search(r"src=|<link|url\(|@import|https?://", page)


@pytest.mark.parametrize(
    ("violations", "evaluated", "expected"),
    [(2, 3, "66.667%"), (5, 5, "100%"), (0, 5, "0%"), (1, 10**7, "<0.001%"), (10**7 - 1, 10**7, ">99.999%")],
)
def test_a_rate_never_hides_a_row(violations, evaluated, expected):
    assert formats.rate(violations, evaluated) == expected
