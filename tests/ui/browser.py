"""Headless Chromium, with its own network traffic switched off."""

import shutil
from contextlib import contextmanager

import httpx
import pytest

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    executable = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=executable, args=QUIET)


def expect(subject):
    """Playwright's assertions, with the patience that a busy machine needs."""
    assertions = pytest.importorskip("playwright.sync_api").expect
    assertions.set_options(timeout=90_000)
    return assertions(subject)


def frame_of(page):
    return page.frame_locator("iframe[title='Data Quality']")


def get(airflow, path, user=None):
    """One of our pages, without a browser."""
    return request(airflow, "GET", path, user)


def request(airflow, method, path, user, **arguments):
    headers = {"Authorization": f"Bearer {airflow.token(user)}"} if user else {}
    url = f"{airflow.url}/data-quality{path}"
    return httpx.request(method, url, headers=headers, trust_env=False, timeout=60, **arguments)


def log_in(browser, url, username, password, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(90_000)
    page.goto(url)
    page.locator("input[name=username]").fill(username)
    page.locator("input[name=password]").fill(password)
    page.locator("button[type=submit]").click()
    page.locator("a[href$='/dags']").first.wait_for()
    return page
