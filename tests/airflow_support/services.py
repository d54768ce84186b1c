"""A whole Airflow on loopback, driven through its REST API."""

import json
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from urllib.parse import quote

import httpx
import psutil

from tests.airflow_support.home import AirflowHome

FINISHED = ("success", "failed")


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def wait_until(condition, what, timeout=240):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.5)
    return value


class RunningAirflow:
    """A client logged in as `admin`. Every user has the password `self.password`."""

    def __init__(self, home, url, password):
        self.home = home
        self.url = url
        self.password = password
        self.services = {}
        self.client = httpx.Client(base_url=url, timeout=120, trust_env=False)

    def require_services(self):
        for name, process in self.services.items():
            assert process.poll() is None, (self.home.folder / f"{name}.out").read_text()[-6000:]

    def token(self, username="admin"):
        response = self.client.post("/auth/token", json={"username": username, "password": self.password})
        return response.raise_for_status().json()["access_token"]

    def log_in(self):
        """Wait until the API server answers."""

        def token():
            self.require_services()
            with suppress(httpx.TransportError):
                return self.token()

        self.client.headers["Authorization"] = f"Bearer {wait_until(token, 'the API server')}"

    def api(self, method, path, **arguments):
        self.require_services()
        response = self.client.request(method, f"/api/v2{path}", **arguments)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def wait_for_dag(self, dag_id):
        def is_parsed():
            errors = self.api("GET", "/importErrors")["import_errors"]
            assert not errors, errors[0]["stack_trace"]
            return self.client.get(f"/api/v2/dags/{dag_id}").is_success

        wait_until(is_parsed, f"the DAG {dag_id}")

    def trigger(self, dag_id, logical_date=None, **body):
        """Start a run and return its id."""
        self.wait_for_dag(dag_id)
        run = self.api("POST", f"/dags/{dag_id}/dagRuns", json={"logical_date": logical_date, **body})
        return run["dag_run_id"]

    def runs(self, dag_id):
        return self.api("GET", f"/dags/{dag_id}/dagRuns", params={"order_by": "run_after"})["dag_runs"]

    def wait_for_run(self, dag_id, run_id):
        """Wait for the run to end, and return the state of each task (`name[2]` when mapped)."""
        path = _run_path(dag_id, run_id)
        wait_until(lambda: self.api("GET", path)["state"] in FINISHED, f"the end of {dag_id} {run_id}")
        return {
            task["task_id"] + (f"[{task['map_index']}]" if task["map_index"] >= 0 else ""): task["state"]
            for task in self.api("GET", f"{path}/taskInstances", params={"limit": 100})["task_instances"]
        }

    def task(self, dag_id, run_id, task_id):
        return self.api("GET", _task_path(dag_id, run_id, task_id))

    def wait_for_task(self, dag_id, run_id, task_id, *states):
        wait_until(lambda: self.task(dag_id, run_id, task_id)["state"] in states, f"{task_id} to be {states}")

    def set_state(self, dag_id, run_id, task_id, state):
        self.api("PATCH", _task_path(dag_id, run_id, task_id), json={"new_state": state})

    def clear(self, dag_id, run_id, *task_ids):
        body = {"dag_run_id": run_id, "task_ids": list(task_ids), "dry_run": False, "only_failed": False}
        self.api("POST", f"/dags/{dag_id}/clearTaskInstances", json=body)

    def xcom(self, dag_id, run_id, task_id, key="dq_summary", map_index=-1):
        """The value under `key`, or None."""
        response = self.client.get(
            f"/api/v2{_task_path(dag_id, run_id, task_id)}/xcomEntries/{key}",
            params={"map_index": map_index, "deserialize": True, "stringify": False},
        )
        return None if response.status_code == 404 else response.raise_for_status().json()["value"]

    @contextmanager
    def another_api_server(self, env):
        """One more on the same database, with some settings changed. It gives a client of its own."""
        port = free_port()
        url = f"http://127.0.0.1:{port}"
        home = copy(self.home)
        home.env = {**home.env, "AIRFLOW__API__BASE_URL": url, **env}
        other = RunningAirflow(home, url, self.password)
        with other.client, _service(home, "api-server", "--host", "127.0.0.1", "--port", str(port)) as server:
            other.services["api-server"] = server
            other.log_in()
            yield other

    def log(self, dag_id, run_id, task_id):
        """The raw logs of all the task's tries."""
        folder = self.home.folder / "logs" / f"dag_id={dag_id}" / f"run_id={run_id}" / f"task_id={task_id}"
        return "".join(file.read_text() for file in sorted(folder.rglob("*.log")))


def _run_path(dag_id, run_id):
    return f"/dags/{dag_id}/dagRuns/{quote(run_id)}"


def _task_path(dag_id, run_id, task_id):
    return f"{_run_path(dag_id, run_id)}/taskInstances/{task_id}"


@contextmanager
def _service(home, name, *arguments):
    with (home.folder / f"{name}.out").open("a") as output:
        process = psutil.Popen(
            [sys.executable, "-m", "airflow", name, *arguments],
            env=home.env,
            cwd=home.folder,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        yield process
    finally:
        # Nothing here is worth a graceful stop, and the scheduler would wait for its tasks.
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@contextmanager
def running_airflow(folder, dags_folder, env=None, *, triggerer=False, users=None, base_path=""):
    """Start an API server, a scheduler with LocalExecutor and a DAG processor, in the home `folder`.

    `users` maps more user names to roles of the simple auth manager. A service's output is in `<name>.out`.
    `base_path`, such as `/airflow`, serves everything below that path.
    """
    port = free_port()
    url = f"http://127.0.0.1:{port}{base_path}"
    roles = {"admin": "admin", **(users or {})}
    password = secrets.token_hex(8)
    settings = {
        "AIRFLOW__API__BASE_URL": url,
        "AIRFLOW__API__SECRET_KEY": secrets.token_hex(32),
        "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(32),
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
        "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
        "AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME": 10,
        "AIRFLOW__CORE__PARALLELISM": 4,
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, roles.items())),
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": 3600,
        "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": 240,
        "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": 120,  # A cold API server on a busy machine is slow.
        "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": 2,
    }
    home = AirflowHome(folder, dags_folder, {**settings, **(env or {})})
    passwords = home.folder / "simple_auth_manager_passwords.json.generated"
    passwords.write_text(json.dumps(dict.fromkeys(roles, password)))
    home.airflow("db", "migrate")
    airflow = RunningAirflow(home, url, password)
    services = {
        "dag-processor": [],
        "scheduler": ["--skip-serve-logs"],  # The log servers would listen on every interface.
        **({"triggerer": ["--skip-serve-logs"]} if triggerer else {}),
    }

    with ExitStack() as stack:
        stack.callback(airflow.client.close)

        def start(name, *arguments):
            airflow.services[name] = stack.enter_context(_service(home, name, *arguments))

        # A task fails if it starts before the API server answers.
        start("api-server", "--host", "127.0.0.1", "--port", str(port))
        airflow.log_in()
        for name, arguments in services.items():
            start(name, *arguments)
        yield airflow
