import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

SHOWROOM = {
    "carrier_invoices": "error",
    "payments": "failed",
    "shipments": "failed",
    "web_sessions": "overdue",
    "signups": "warned",
    "refunds": "passed",
}


@pytest.mark.slow
def test_make_ui_serves_the_examples_and_a_month_of_results_on_loopback_and_stops_on_ctrl_c():
    command = [sys.executable, "-m", "scripts.local_ui"]
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True
    ) as script:
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := script.stdout.readline()):
                printed += line
            assert "migration_cutover: failed in legacy_is_quiet" in printed
            url, password = re.search(r"(http://127\.0\.0\.1:\d+) .*password (\w+)", printed).groups()
            tab = re.search(r"A failed check: .*(/dags/.*)/plugin/", printed)[1]

            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                login = client.post("/auth/token", json={"username": "admin", "password": password}).json()
                client.headers["Authorization"] = f"Bearer {login['access_token']}"
                assert client.get(f"/data-quality{tab}").text.count('class="violation"') == 2
                health = client.get("/data-quality/").text
                statuses = dict(re.findall(r'data-table="(\w+)">\s*<td><span class="badge (\w+)', health))
                assert statuses.items() >= SHOWROOM.items()
                assert "30 of the last 30 runs passed" in health
                assert "rowCount in shipments" in client.get("/data-quality/incidents").text
                dags = client.get("/api/v2/dags").json()["dags"]
                assert len(dags) > 1
                for dag in dags:
                    assert "<figure" in client.get(f"/data-quality/dags/{dag['dag_id']}").text, dag["dag_id"]
        finally:
            script.send_signal(signal.SIGINT)

    assert script.returncode == 0
    with pytest.raises(httpx.ConnectError):
        httpx.get(url, trust_env=False)
