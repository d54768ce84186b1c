"""Each result is compared with what the route was last told, with a results store and without one."""

import json

import pytest

from airflow_dq_provider.notifications import AnomalyNotifier
from airflow_dq_provider.results import open_store
from tests.core.results.html.summaries import check
from tests.notifications.callbacks import Inbox, Task

MUTED = check(status="warned", muted={"until": "2999-01-01T00:00:00Z", "reason": "known"})
PASSED = check(status="passed")
HOLIDAY = check(status="passed", on_holiday=True)


@pytest.fixture
def with_store(monkeypatch, tmp_path):
    connection = {"conn_type": "sqlite", "host": str(tmp_path / "results.db")}
    monkeypatch.setenv("AIRFLOW_CONN_RESULTS", json.dumps(connection))
    monkeypatch.setenv("AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID", "results")


@pytest.fixture(params=["xcom", "store"])
def either_memory(request):
    if request.param == "store":
        request.getfixturevalue("with_store")


def changes_told(*checks, days=None, down=(), changes_only=True):
    """For each check in turn, the change that was delivered, or None. The route raises in the runs `down`."""
    task, told = Task(), []
    for number, each in enumerate(checks, 1):
        inbox = Inbox()
        inbox.is_down = number in down
        AnomalyNotifier(default=inbox, changes_only=changes_only)(
            task.run(each, day=days and days[number - 1])
        )
        told.append(inbox.told("change")[0][0] if inbox.alerts else None)
    return told


def with_statuses(statuses):
    return [check(status=status) for status in statuses.split()]


def grouped(*tenants, failed=None, forgotten=()):
    blank = dict.fromkeys(("evaluated", "violations", "observed"))
    worst = [{"key": {"tenant": tenant}, **blank} for tenant in tenants]
    groups = {"by": ["tenant"], "total": 99, "failed": failed or len(worst), "worst": worst}
    groups["forgotten"] = [{"tenant": tenant} for tenant in forgotten]
    return check(status="failed" if tenants else "passed", groups=groups)


def counted(violations, evaluated=10_000):
    return check(violations=violations, evaluated=evaluated)


def total(observed):
    return check(observed=observed, expected={"min": 900, "max": 1100}, evaluated=None, violations=None)


@pytest.mark.usefixtures("either_memory")
@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        (with_statuses("passed failed failed passed passed failed"), "- new - recovered - new"),
        (with_statuses("warned failed error error"), "new new new -"),
        (with_statuses("failed empty passed"), "new - recovered"),
        (with_statuses("failed empty failed"), "new - -"),
        ([check(), HOLIDAY, check()], "new - -"),
        ([check(), HOLIDAY, PASSED], "new - recovered"),
        ([check(assignee="a"), check(assignee="b")], "new new"),
        ([check(status="error"), check(status="error", error="Bad filter")], "new new"),
        ([counted(5), counted(9), counted(9005), counted(9500), counted(20)], "new - worse - -"),
        ([counted(100), counted(150), counted(200)], "new - worse"),
        ([counted(6000), counted(10_000)], "new worse"),
        ([counted(1, 10), counted(9, 10)], "new worse"),
        ([counted(0, 0), counted(0, 0), counted(3, 3)], "new - new"),
        ([total(800), total(750), total(10), total(1200)], "new - worse new"),
        ([grouped(1), grouped(1), grouped(1, 2), grouped(2), grouped(1, 2)], "new - new - new"),
        ([grouped(2), grouped(2, failed=30)], "new new"),
        ([grouped(*range(first, first + 10), failed=11) for first in (0, 0, 1, 0, 2)], "new - - - new"),
        ([grouped(1), grouped(forgotten=[1]), grouped(forgotten=[1])], "new forgotten -"),
        ([grouped(2, forgotten=[1]), grouped(forgotten=[1])], "new recovered"),
        ([MUTED, MUTED, PASSED], "- - -"),
        ([check(), MUTED, PASSED], "new - recovered"),
        ([check(status="warned"), MUTED, check(status="warned")], "new - continuing"),
    ],
)
def test_what_is_news(checks, expected):
    assert " ".join(change or "-" for change in changes_told(*checks)) == expected


def test_by_default_everything_but_the_muted_is_sent_and_labelled():
    told = changes_told(check(), check(), MUTED, PASSED, changes_only=False)
    assert told == ["new", "continuing", None, "recovered"]


@pytest.mark.usefixtures("either_memory")
@pytest.mark.parametrize(
    ("statuses", "down", "expected"),
    [
        ("failed empty failed failed", [1], [None, None, "continuing", None]),
        ("failed passed passed passed", [2], ["new", None, "recovered", None]),
        ("failed passed failed", [2], ["new", None, "new"]),
        ("warned failed failed", [2], ["new", None, "continuing"]),
    ],
)
def test_what_did_not_get_through_is_sent_by_a_later_run(statuses, down, expected):
    assert changes_told(*with_statuses(statuses), down=down) == expected


def test_an_anomaly_that_passed_before_it_got_through_is_still_told():
    task, inbox = Task(), Inbox()
    for inbox.is_down, result in [(True, check()), (True, PASSED), (False, PASSED)]:
        AnomalyNotifier(default=inbox, changes_only=True)(task.run(result))

    assert "Shape of notNull:amount" in inbox.alerts[0].text


def test_the_last_word_of_a_backfill_is_the_latest_runs():
    told = changes_told(*with_statuses("failed failed passed failed"), days=[1, 3, 2, 4])
    assert told == ["new", None, "recovered", "new"]


def test_with_a_store_an_overtaken_pass_is_no_recovery(with_store):
    assert changes_told(*with_statuses("failed failed passed failed"), days=[1, 3, 2, 4]) == [
        "new",
        *[None] * 3,
    ]


def test_each_route_has_its_own_memory():
    task, default, billing = Task(), Inbox(), Inbox()
    notifier = AnomalyNotifier(default=default, by_assignee={"billing": billing}, changes_only=True)
    for billing.is_down, status in [(True, "failed"), (True, "failed"), (False, "failed"), (False, "passed")]:
        notifier(task.run(check(status=status, assignee="billing")))

    assert [alert.run_id for alert in default.alerts] == ["run1", "run4"]
    assert [alert.run_id for alert in billing.alerts] == ["run3", "run4"]


def test_an_alert_that_was_not_delivered_is_sent_again_even_if_another_notifier_got_through():
    task, inbox = Task(), Inbox()
    for inbox.is_down in (True, False, False):
        context = task.run(check())
        AnomalyNotifier(default=inbox, changes_only=True)(context)
        AnomalyNotifier(default=Inbox(), changes_only=True)(context)

    assert [alert.run_id for alert in inbox.alerts] == ["run2"]


@pytest.mark.parametrize(("result", "change"), [(check(), "continuing"), (PASSED, "recovered")])
def test_a_run_with_no_callback_hides_nothing(result, change):
    task, inbox = Task(), Inbox()
    task.run(check())
    AnomalyNotifier(default=inbox, changes_only=True)(task.run(result))

    assert inbox.told("change") == [[change]]


def test_a_notifier_that_hears_only_of_failures_tells_of_each_outbreak():
    task, inbox = Task(), Inbox()
    for result in with_statuses("failed passed failed failed"):
        context = task.run(result)
        if result["status"] == "failed":
            AnomalyNotifier(default=inbox, changes_only=True)(context)

    assert [alert.run_id for alert in inbox.alerts] == ["run1", "run3"]


@pytest.mark.parametrize(("status", "change"), [("failed", "continuing"), ("passed", "recovered")])
def test_without_a_store_a_cleared_task_always_tells(status, change):
    assert changes_told(*[check(status=status)] * 3, days=[1, 2, 2])[2] == change


def test_with_a_store_a_cleared_task_tells_what_changed(with_store):
    told = changes_told(*with_statuses("failed failed passed passed"), days=[1] * 4)
    assert told == ["new", None, "recovered", None]


def test_an_unreadable_memory_sends():
    task, inbox = Task(), Inbox()
    notifier = AnomalyNotifier(default=inbox, changes_only=True)
    notifier(task.run(check()))
    task.xcom = dict.fromkeys(task.xcom, "s3://gone")
    notifier(task.run(check()))

    assert inbox.told("change") == [["new"], ["new"]]


def test_an_alert_links_to_its_incident(with_store):
    inbox = Inbox()
    AnomalyNotifier(default=inbox)(Task().run(check()))

    [alert] = inbox.alerts
    with open_store() as results:
        [incident] = results.incidents()
    assert alert.anomalies[0].incident_url.endswith(f"/incidents/{incident.id}")
    assert all(alert.anomalies[0].incident_url in form for form in (alert.text, alert.html, alert.slack))


@pytest.mark.usefixtures("either_memory")
def test_an_alert_is_taken_back_when_its_day_is_rerun_as_a_holiday():
    assert changes_told(check(), HOLIDAY, days=[1, 1]) == ["new", "recovered"]
