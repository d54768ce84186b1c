"""Real dbt, from an environment of its own, on a project that is written here."""

import json
import os
import subprocess
from pathlib import Path

import yaml
from sqlalchemy.engine import make_url

from tests.servers import ServerMissingError

STATUSES = {"pass": "passed", "warn": "warned", "fail": "failed"}


def installed_dbt():
    if "DBT_HOME" not in os.environ:
        raise ServerMissingError("DBT_HOME does not name a virtual environment with dbt-postgres")
    return Path(os.environ["DBT_HOME"], "bin", "dbt")


class DbtProject:
    def __init__(self, program, folder, url, schema):
        self.program, self.folder = program, Path(folder)
        self.manifest = self.folder / "target/manifest.json"
        url = make_url(url)
        login = {"host": url.host, "port": url.port, "user": url.username, "password": url.password}
        output = {"type": "postgres", "dbname": url.database, "schema": schema, "threads": 4, **login}
        self.write("profiles.yml", {"shop": {"target": "test", "outputs": {"test": output}}})
        flags = {"send_anonymous_usage_stats": False}
        self.write("dbt_project.yml", {"name": "shop", "profile": "shop", "flags": flags})

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))

    def run(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(
            [self.program, *arguments, "--profiles-dir", "."],
            cwd=self.folder,
            env=environment | {"DO_NOT_TRACK": "1", "PGTZ": "UTC", "PGDATESTYLE": "ISO"},
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, 1), done.stdout + done.stderr  # 1 is a test that failed.

    def results(self, file="run_results.json"):
        return json.loads((self.folder / "target" / file).read_text())["results"]

    def verdicts(self):
        """Of the last ``dbt test``, by the test's name and in our words."""
        nodes = json.loads(self.manifest.read_text())["nodes"]
        return {
            nodes[each["unique_id"]]["name"]: STATUSES.get(each["status"], each["message"])
            for each in self.results()
        }
