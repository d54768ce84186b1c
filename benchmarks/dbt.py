"""``dbt test`` beside ``dqcheck run`` of the same tests, imported: ``python -m benchmarks.dbt``.

Both are whole commands on four threads. dbt has parsed its project, and dqcheck fetches offending rows.
"""

import json
import subprocess
from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.environments import process_environment, program
from tests.servers.dbt import DbtProject
from tests.servers.postgresql import connect, postgresql_server

TABLES = [f"table_{number}" for number in range(12)]
ROWS = """
SELECT n AS id, md5(n::text) AS code, CASE WHEN n % 50000 = 0 THEN 1 ELSE n END AS reference,
    (ARRAY['new', 'paid', 'sent'])[1 + n % 3] AS status, (ARRAY['web', 'shop'])[1 + n % 2] AS channel,
    NULLIF(n % 20000, 0) AS amount, 1 + n % 1000 AS parent_id, date '2025-01-01' + n % 365 AS day
FROM generate_series(1, {rows}) AS n
"""
STATUS = {"accepted_values": {"arguments": {"values": ["new", "paid", "sent"]}}}
CHANNEL = {"accepted_values": {"arguments": {"values": ["web", "shop"]}}}
PARENT = {"relationships": {"arguments": {"to": "ref('table_0')", "field": "id"}}}
WORKLOADS = {
    "A third unique": {
        "id": ["unique", "not_null"],
        "code": ["unique"],
        "reference": ["unique"],
        "status": [STATUS, "not_null"],
        "amount": ["not_null"],
        "day": ["not_null"],
        "parent_id": [PARENT],
    },
    "All share a scan": {
        **{column: ["not_null"] for column in ("id", "code", "reference", "amount", "day", "parent_id")},
        "status": [STATUS, "not_null"],
        "channel": [CHANNEL, "not_null"],
    },
}


def race(url: str, folder: Path, tests: dict[str, list[object]], repeats: int) -> tuple[int, float, float]:
    project = DbtProject(program("dbt", "dbt"), folder, url, "public")
    for table in TABLES:
        project.write(f"models/{table}.sql", "select 1")
    columns = [{"name": column, "data_tests": each} for column, each in tests.items()]
    project.write(
        "models/schema.yml", json.dumps({"models": [{"name": t, "columns": columns} for t in TABLES]})
    )
    project.run("parse")

    def dqcheck(*arguments: object) -> str:
        command = [program("project", "dqcheck"), *map(str, arguments)]
        return subprocess.run(
            command, cwd=folder, env=process_environment(), capture_output=True, text=True
        ).stdout

    dqcheck("import", "dbt", project.manifest, "-o", "suite.yml")
    theirs, ours = [], []
    for _ in range(repeats):
        started = perf_counter()
        project.run("test")
        between = perf_counter()
        tables = json.loads(dqcheck("run", "suite.yml", "--source", url, "--json"))["tables"].values()
        theirs.append(between - started)
        ours.append(perf_counter() - between)
        verdicts = {check["name"]: check["status"] for table in tables for check in table["checks"]}
        assert verdicts == project.verdicts()
    return len(verdicts), median(theirs), median(ours)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="in each of the twelve tables")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with postgresql_server(TimeZone="UTC", DateStyle="ISO") as url:
        with connect(url) as database:
            for table in TABLES:
                database.execute(f"CREATE TABLE {table} AS {ROWS.format(rows=arguments.rows)}")
            database.execute("VACUUM ANALYZE")
        print("| Tests | Number | dbt test | dqcheck run | Ratio |\n|---|---|---|---|---|")
        for name, tests in WORKLOADS.items():
            with TemporaryDirectory() as folder:
                number, theirs, ours = race(url, Path(folder), tests, arguments.repeats)
            print(f"| {name} | {number} | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
