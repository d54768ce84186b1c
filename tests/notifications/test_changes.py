import pytest

from airflow_dq_provider.notifications import AnomalyNotifier
from tests.core.results.html.summaries import check
from tests.notifications.callbacks import Inbox, Task


def changes_told(*checks, changes_only=True):
    """One run a check. For each, the change that was sent, or None."""
    task, told = Task(), []
    for each in checks:
        inbox = Inbox()
        AnomalyNotifier(default=inbox, changes_only=changes_only)(task.run(each))
        told.append(inbox.told("change")[0][0] if inbox.alerts else None)
    return told


def grouped(*tenants, failed=None):
    worst = [{"key": {"tenant": tenant}} for tenant in tenants]
    return check(groups={"by": ["tenant"], "total": 99, "failed": failed or len(worst), "worst": worst})


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("passed failed failed passed passed failed", [None, "new", None, "recovered", None, "new"]),
        ("warned failed error error", ["new", "new", "new", None]),
        ("failed empty passed", ["new", None, "recovered"]),
        ("failed empty failed", ["new", None, None]),
    ],
)
def test_changes_only(statuses, expected):
    assert changes_told(*(check(status=status) for status in statuses.split())) == expected


def test_by_default_everything_is_sent_and_labelled():
    told = changes_told(check(), check(), check(status="passed"), changes_only=False)
    assert told == ["new", "continuing", "recovered"]


def test_another_owner_or_another_error_is_news():
    assert changes_told(check(assignee="a"), check(assignee="b")) == ["new", "new"]
    assert changes_told(check(status="error"), check(status="error", error="Bad filter")) == ["new", "new"]


def test_another_failing_group_is_news():
    told = changes_told(grouped(1), grouped(1), grouped(1, 2), grouped(2), grouped(2, failed=30))
    assert told == ["new", None, "new", None, "new"]


def test_an_alert_that_was_not_delivered_is_sent_again_even_if_another_notifier_got_through():
    task, inbox = Task(), Inbox()
    for inbox.is_down in (True, False, False):
        context = task.run(check())
        AnomalyNotifier(default=inbox, changes_only=True)(context)
        AnomalyNotifier(default=Inbox(), changes_only=True)(context)

    assert [alert.run_id for alert in inbox.alerts] == ["run2"]


def test_an_anomaly_from_a_run_with_no_callback_is_sent():
    task, inbox = Task(), Inbox()
    task.run(check())
    AnomalyNotifier(default=inbox, changes_only=True)(task.run(check()))

    assert inbox.told("change") == [["continuing"]]


@pytest.mark.parametrize(("status", "change"), [("failed", "continuing"), ("passed", "recovered")])
def test_a_cleared_task_always_tells(status, change):
    task, inbox = Task(), Inbox()
    AnomalyNotifier(default=Inbox(), changes_only=True)(task.run(check(status=status)))
    AnomalyNotifier(default=inbox, changes_only=True)(task.run(check(status=status), cleared=True))

    assert inbox.told("change") == [[change]]


def test_unreadable_history_sends():
    task, inbox = Task(), Inbox()
    notifier = AnomalyNotifier(default=inbox, changes_only=True)
    notifier(task.run(check()))
    task.xcom["run1", "dq_summary"] = "s3://gone"
    notifier(task.run(check()))

    assert inbox.told("change") == [["new"], ["new"]]
