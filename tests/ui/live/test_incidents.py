import hmac

import pytest

from airflow_dq_provider.core.results.store import ResultsStore
from airflow_dq_provider.ui.link import HEALTH_PAGE, incident_path
from tests.ui.browser import expect, frame_of, get, log_in, request

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def results(data, stock_runs):
    with ResultsStore(data / "results.db") as store:
        yield store


@pytest.fixture(scope="module")
def numbers(results):
    """The incidents on `stock`, by the check's name."""
    return {incident.check_name: incident.id for incident in results.incidents(["stock"])}


def act(view, action, **fields):
    form = view.get_by_role("form", name=action, exact=True)
    for name, value in fields.items():
        form.locator(f"[name={name}]").fill(value)
    form.get_by_role("button").click()


def token_of(airflow, user):
    """What the forms would carry for this user, whether or not any is shown to them."""
    key = airflow.home.env["AIRFLOW__API__SECRET_KEY"]
    return hmac.new(key.encode(), f"data-quality form of {user}".encode(), "sha256").hexdigest()


def test_each_action_is_done_and_recorded(airflow, page, results, numbers):
    page.goto(f"{airflow.url}/plugin/{HEALTH_PAGE}")
    view = frame_of(page)
    view.get_by_role("link", name="Incidents").click()
    view.get_by_role("link", name="volume in stock").click()
    latest = view.locator(".record li").first

    act(view, "Acknowledge", reason="<b>On it</b>")
    expect(latest).to_contain_text("admin acknowledged it")
    expect(latest).to_contain_text("<b>On it</b>")
    act(view, "Assign", to="buying")
    expect(latest).to_contain_text("admin assigned it to buying")
    act(view, "Mute", until="2020-01-01T00:00", reason="Too late")
    expect(view.get_by_role("alert")).to_contain_text("not in the future")
    expect(view.get_by_role("form", name="Mute").get_by_label("Reason")).to_have_value("Too late")
    page.reload()
    act(view, "Mute", reason="A new store is opening")
    expect(latest).to_contain_text("admin muted it until")
    assert results.incident(numbers["volume"]).muted_until
    act(view, "Unmute")
    expect(latest).to_contain_text("admin ended the mute")
    act(view, "Accept", reason="It has opened")
    expect(latest).to_contain_text("admin accepted the new level")

    incident = results.incident(numbers["volume"])
    assert (incident.resolution, incident.assignee, incident.muted_until) == ("accepted", "buying", None)
    assert [done.action for done in incident.actions] == ["acknowledge", "assign", "mute", "unmute", "accept"]


def test_an_alerts_link_opens_its_incident_through_the_login_and_a_reader_cannot_act(
    airflow, browser, numbers
):
    link = airflow.url + incident_path(numbers["level"])
    page = log_in(browser.new_context(), link, "reader", airflow.password)
    view = frame_of(page)

    expect(view.locator("h1")).to_have_text("level in stock")
    expect(view.locator("main")).to_contain_text("needs the right to edit stock")
    expect(view.locator("form")).to_have_count(0)
    page.close()


def test_an_action_needs_a_post_of_our_own_form_and_the_right_to_edit(airflow, results, numbers):
    path = f"/incidents/{numbers['level']}"

    def post(user, token):
        form = {"action": "acknowledge", "token": token}
        return request(airflow, "POST", path, user, data=form).status_code

    get(airflow, f"{path}?action=acknowledge&token={token_of(airflow, 'admin')}", "admin")
    assert post(None, token_of(airflow, "admin")) == 401
    assert [post("admin", token) for token in ("", "é", token_of(airflow, "outsider"))] == [403] * 3
    assert post("outsider", token_of(airflow, "outsider")) == 404
    assert post("reader", token_of(airflow, "reader")) == 403
    assert results.incident(numbers["level"]).actions == []
    assert post("admin", token_of(airflow, "admin")) == 303
