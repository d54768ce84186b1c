import email
import email.policy
import json
import os
import socketserver
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.airflow_support import free_port, running_airflow, wait_until
from tests.ui.browser import chromium, log_in

HERE = Path(__file__).parent
ORDERS = [
    (1, 20, "2025-03-01T10:00:00Z", "fine"),
    (2, -5, "2025-03-01T10:00:00Z", "<script>document.title = 'ran'</script>"),
    (3, 30, "2024-12-31T10:00:00Z", "CANARY-77"),
    (4, 500, "2024-06-01T10:00:00Z", "both"),
]
MORE_TABLES = """
    CREATE TABLE stock (id INTEGER PRIMARY KEY, level INTEGER);
    INSERT INTO stock VALUES (1, 5), (2, 7);
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, tenant TEXT, email TEXT);
    INSERT INTO accounts VALUES (1, 'acme', 'a@example.com'), (2, 'globex', NULL);
    CREATE TABLE mended AS SELECT * FROM accounts;
    CREATE TABLE vanishing AS SELECT 1 AS id;
    CREATE TABLE starved AS SELECT 1 AS id;
    CREATE TABLE neglected AS SELECT 1 AS id;
"""


class Mailbox:
    def __init__(self):
        self.port = free_port()
        self.messages = []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def to(self, name, expected):
        """The (subject, body) of each mail to `name`, once the expected number have come."""

        def arrived():
            return [message for message in self.messages if message["To"] == f"{name}@example.com"]

        wait_until(lambda: len(arrived()) >= expected, f"{expected} mails to {name}", timeout=90)
        return [(message["Subject"], message.get_body().get_content()) for message in arrived()]


@pytest.fixture(scope="package")
def mailbox():
    mailbox = Mailbox()
    server = pytest.importorskip("aiosmtpd.controller").Controller(mailbox, "127.0.0.1", mailbox.port)
    server.start()
    yield mailbox
    server.stop()


@pytest.fixture(scope="package")
def statsd():
    pytest.importorskip("statsd")

    def receive(request, address, server):
        server.lines.extend(request[0].decode().splitlines())

    with socketserver.UDPServer(("127.0.0.1", 0), receive) as server:
        server.lines = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with closing(sqlite3.connect(folder / "shop.db")) as database, database:
        database.execute(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, amount REAL, created_at TEXT, note TEXT)"
        )
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", ORDERS)
        database.executescript(MORE_TABLES)
    (folder / "good.csv").write_text("id,amount\n1,5\n2,6\n")
    (folder / "bad.csv").write_text("id,amount\n1,5\n2,\n")
    (folder / "xcom").mkdir()
    return folder


@pytest.fixture(scope="package")
def airflow(tmp_path_factory, data, mailbox, statsd):
    smtp = {"host": "127.0.0.1", "port": mailbox.port, "extra": {"disable_tls": True, "disable_ssl": True}}
    transport = {"type": "file", "log_file_path": str(data / "lineage.jsonl"), "append": True}
    env = {
        "SHOP_DATA": data,
        "PYTHONPATH": os.pathsep.join(map(str, [HERE, HERE.parents[2]])),
        "AIRFLOW_CONN_SHOP": json.dumps({"conn_type": "sqlite", "host": str(data / "shop.db")}),
        "AIRFLOW_CONN_RESULTS": json.dumps({"conn_type": "sqlite", "host": str(data / "results.db")}),
        "AIRFLOW__DATA_QUALITY__RESULTS_CONN_ID": "results",
        "AIRFLOW_CONN_SMTP_DEFAULT": json.dumps({"conn_type": "smtp", **smtp}),
        "AIRFLOW__CORE__AUTH_MANAGER": "auth.AuthManagerByDag",
        # The large summary of `orders` goes through the custom backend, and the others stay in the database.
        "AIRFLOW__CORE__XCOM_BACKEND": "airflow.providers.common.io.xcom.backend.XComObjectStorageBackend",
        "AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_PATH": (data / "xcom").as_uri(),
        "AIRFLOW__COMMON_IO__XCOM_OBJECTSTORAGE_THRESHOLD": 2500,
        "AIRFLOW__METRICS__STATSD_ON": "true",
        "AIRFLOW__METRICS__STATSD_HOST": "127.0.0.1",
        "AIRFLOW__METRICS__STATSD_PORT": statsd.server_address[1],
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": 90,
    }
    users = {"outsider": "op", "no_xcom": "viewer", "reader": "viewer"}
    home = tmp_path_factory.mktemp("airflow")
    with running_airflow(home, HERE / "dags", env, users=users, base_path="/airflow") as airflow:
        yield airflow


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def page(airflow, browser):
    """Airflow's UI, with the admin logged in."""
    return log_in(browser, airflow.url, "admin", airflow.password, viewport={"width": 1900, "height": 1000})


@pytest.fixture(scope="package")
def change_data(data):
    def change(script):
        with closing(sqlite3.connect(data / "shop.db")) as database:
            database.executescript(script)

    return change


@pytest.fixture(scope="package")
def stock_runs(airflow, change_data):
    """All passes. Then both checks on `stock` fail, one table is gone, and another's load fails."""
    first = airflow.trigger("stock")
    assert set(airflow.wait_for_run("stock", first).values()) == {"success"}
    change_data("INSERT INTO stock VALUES (3, NULL), (4, 1); DROP TABLE vanishing")
    second = airflow.trigger("stock", conf={"break_the_load": True})
    airflow.wait_for_run("stock", second)
    return first, second


@pytest.fixture(scope="package")
def shop_run(airflow):
    run_id = airflow.trigger("shop")
    assert airflow.wait_for_run("shop", run_id) == {
        "orders": "failed",
        "lost": "failed",
        "blocked": "upstream_failed",
        "files[0]": "success",
        "files[1]": "failed",
        "gate": "success",
        "other": "success",
    }
    return run_id


@pytest.fixture(scope="package")
def nightly_runs(airflow):
    """Three runs with no logical date: a failure, the same again, and a pass. Then the second is rerun."""
    run_ids = []
    for file in ("bad.csv", "bad.csv", "good.csv"):
        run_ids.append(airflow.trigger("nightly", conf={"file": file}))
        airflow.wait_for_run("nightly", run_ids[-1])
    airflow.clear("nightly", run_ids[1], "load")
    airflow.wait_for_run("nightly", run_ids[1])
    return run_ids
