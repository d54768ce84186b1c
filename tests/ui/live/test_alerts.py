import json
from urllib.parse import quote

import pytest

pytestmark = pytest.mark.slow


def test_an_owner_gets_one_mail_with_the_message_and_a_link_but_no_rows(airflow, shop_run, mailbox):
    [(subject, body)] = mailbox.to("billing", expected=1)

    assert subject == "Data quality: 1 failed in shop.orders"
    assert "50% of 4 records (2)" in body.replace("50.000%", "50%")
    assert "Refunds have a table of their own." in body
    assert "&lt;!channel&gt;" in body
    assert f"{airflow.url}/dags/shop/runs/{quote(shop_run)}/tasks/orders/plugin/data-quality" in body
    assert "cutover" not in body
    assert "document.title" not in body


def test_the_default_route_gets_broken_tasks_and_what_a_broken_route_dropped(shop_run, mailbox):
    mails = dict(mailbox.to("default", expected=2))

    assert "nowhere" in mails["Data quality: 1 could not run in shop.lost"]
    assert "cutover" in mails["Data quality: 1 failed in shop.orders"]
    assert not any("CANARY-77" in body for body in mails.values())


def test_a_success_callback_tells_of_warnings_with_the_rows_asked_for(shop_run, mailbox):
    [(subject, body)] = mailbox.to("warnings", expected=1)

    assert subject == "Data quality: 1 warned in shop.gate"
    assert "&quot;amount&quot;: null" in body


def test_a_dag_callback_sends_one_mail_for_all_tasks(shop_run, mailbox):
    [(subject, body)] = mailbox.to("digest", expected=1)

    assert subject == "Data quality: 3 failed, 2 could not run, 1 warned in shop"
    assert "/tasks/files/mapped/1/plugin/data-quality" in body
    assert "files[0]" not in body
    assert "nowhere" in body
    assert "because an upstream task failed" in body


def test_hand_written_callbacks_get_the_summaries(shop_run, mailbox, data):
    mailbox.to("digest", expected=1)
    mailbox.to("billing", expected=1)

    assert json.loads((data / "task_callback.json").read_text())["source"] == "orders"
    runs = [summary["run"] for summary in json.loads((data / "dag_callback.json").read_text())]
    assert [(run["task_id"], run["map_index"]) for run in runs] == [
        ("orders", -1),
        ("files", 0),
        ("files", 1),
        ("gate", -1),
    ]


@pytest.mark.parametrize("route", ["quiet", "quiet-dag"])
def test_changes_only_skips_the_repeat_but_not_the_recovery_or_a_rerun(nightly_runs, mailbox, route):
    mails = mailbox.to(route, expected=3)

    assert [subject for subject, _ in mails] == [
        "Data quality: 1 failed in nightly.load",
        "Data quality: 1 recovered in nightly.load",
        "Data quality: 1 failed in nightly.load",
    ]
    assert nightly_runs[0] in mails[0][1]
    assert nightly_runs[2] in mails[1][1]
    assert nightly_runs[1] in mails[2][1]
    assert "[failed, new]" in mails[2][1]
