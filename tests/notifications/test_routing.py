import pytest
from airflow.sdk import BaseNotifier

from airflow_dq_provider.notifications import AnomalyNotifier, get_summary
from tests.core.results.html.summaries import check, record
from tests.notifications.callbacks import Inbox, Task


class Chat(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, text):
        super().__init__()
        self.text = text
        self.sent = []

    def notify(self, context):
        self.sent.append(self.text)


def visible(text):
    return text.replace("\N{ZERO WIDTH SPACE}", "")


def test_each_route_gets_one_alert_with_its_own_anomalies():
    default, billing, pager, idle = Inbox(), Inbox(), Inbox(), Inbox()
    notifier = AnomalyNotifier(
        default=default,
        by_assignee={"billing": billing, "idle": idle},
        by_tag={"urgent": [pager], "money": billing},
    )
    notifier(
        Task().run(
            check("a", assignee="billing", tags=["urgent", "money"]),
            check("b", "warned", assignee="billing"),
            check("c", "error", assignee="unknown"),
            check("d", "passed", assignee="idle"),
            check("e", "empty", assignee="idle"),
        )
    )
    assert (billing.told(), pager.told(), default.told(), idle.told()) == ([["a", "b"]], [["a"]], [["c"]], [])


def test_a_default_that_is_also_an_owner_gets_one_alert():
    shared, pager = Inbox(), Inbox()
    notifier = AnomalyNotifier(default=shared, by_assignee={"billing": shared}, by_tag={"urgent": pager})
    notifier(Task().run(check("a", assignee="billing", tags=["urgent"]), check("b")))

    assert shared.told() == [["a", "b"]]


def test_a_broken_route_silences_no_other_and_its_anomalies_go_to_the_default():
    default, broken, working = Inbox(), Inbox(), Inbox()
    broken.is_down = True
    notifier = AnomalyNotifier(default=[broken, default], by_tag={"x": broken, "y": working})
    notifier(Task().run(check("lost", tags=["x"]), check("shared", tags=["x", "y"])))

    assert (working.told(), default.told()) == ([["shared"]], [["lost"]])


def test_a_notifier_used_twice_sends_each_alert_and_never_renders_the_data():
    chat, task = Chat("{{ dq_alert.text }}"), Task()
    notifier = AnomalyNotifier(default=chat)
    for message in ("first {{ 7*7 }}", "second {% raw"):
        notifier(task.run(check(shape_anomaly={"message": message})))

    assert "first {{ 7*7 }}" in visible(chat.sent[0])
    assert "second {% raw" in visible(chat.sent[1])


@pytest.mark.parametrize("data", ["{{ 7*7 }}", "{{{ 7*7 }}}", "{% if 1 %}", "{# gone #}", "{\n{"])
@pytest.mark.parametrize(
    "word",
    [
        lambda alert: alert.text,
        lambda alert: alert.html,
        lambda alert: alert.slack,
        lambda alert: "{0.message}{0.description}{0.source}".format(alert.anomalies[0]),
        lambda alert: "".join(alert.anomalies[0].records[0]["row"].values()),
    ],
)
def test_data_stays_text_when_a_route_hands_the_finished_words_to_a_notifier(data, word):
    worded, sent = [], []

    def route(context):
        worded.append(word(context["dq_alert"]))
        chat = Chat(worded[0])
        chat(context)
        sent.extend(chat.sent)

    rows = [record({"amount": data}, "amount")]
    found = check(shape_anomaly={"message": data}, description=data, record_anomalies=rows)
    AnomalyNotifier(default=route, include_rows=1)(Task().run(found))

    assert sent == worded != []


def test_a_mapped_task_goes_by_its_label_and_its_parameters_stay_out():
    inbox = Inbox()
    AnomalyNotifier(default=inbox)(Task(map_index=3, label="acme").run(check(), parameters={"a": "CANARY"}))

    [alert] = inbox.alerts
    assert "task orders[acme]" in alert.text
    assert "/mapped/3/" in alert.text
    assert "acme" not in alert.subject
    assert "CANARY" not in repr(alert)


@pytest.mark.parametrize(("options", "rows"), [({}, 0), ({"include_rows": 2}, 2)])
def test_rows_leave_only_when_asked_for(options, rows):
    inbox = Inbox()
    records = [record({"amount": "CANARY"}, "amount")] * 3
    AnomalyNotifier(default=inbox, **options)(Task().run(check(record_anomalies=records)))

    [alert] = inbox.alerts
    assert [form.count("CANARY") for form in (alert.text, alert.html, alert.slack, repr(alert))] == [rows] * 4


@pytest.mark.parametrize(
    ("checks", "extra", "message"),
    [
        ([], {"exception": OSError("no route to host")}, "OSError: no route to host"),
        ([check(status="passed")], {"exception": TimeoutError("late")}, "TimeoutError: late"),
        ([], {}, "The task failed; its log has the cause."),
        ([check("a")], {"exception": TimeoutError("still failing")}, "Shape of a"),
    ],
)
def test_a_failure_that_no_summary_explains_alerts_with_its_error(checks, extra, message):
    inbox = Inbox()
    AnomalyNotifier(default=inbox)(Task().run(*checks, state="failed", **extra))

    assert inbox.told("message") == [[message]]


def test_an_unreadable_summary_alerts():
    inbox, context = Inbox(), Task().run(check())
    context["ti"].xcom = None
    AnomalyNotifier(default=inbox)(context)

    assert "could not be read" in inbox.alerts[0].text


def test_get_summary():
    assert get_summary(Task().run(check("a")))["checks"][0]["name"] == "a"
    assert get_summary(Task().run()) is None
    with pytest.raises(ValueError, match="pass task_id"):
        get_summary(Task().run(reason="task_failure"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"default": "#alerts"}, "default must be"),
        ({"default": []}, "default must be"),
        ({"default": print, "by_tag": {"x": Chat}}, r"by_tag\['x'\] must be"),
        ({"default": print, "include_rows": True}, "include_rows is a number"),
    ],
)
def test_bad_arguments_are_refused_when_the_dag_is_parsed(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        AnomalyNotifier(**arguments)
