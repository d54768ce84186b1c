"""Compare two PostgreSQL databases with dataDiff and with reladiff, and print a table as Markdown."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import CACHE, ROOT, servers
from benchmarks.diff.relay import counting_relay
from benchmarks.environments import process_environment, program
from tests.servers.postgresql import connect

ORDERS = """
SELECT id, (id * 7919 % 100000)::int AS customer,
    (id * 31 % 100000 / 100.0 + ({changed})::int)::numeric(12, 2) AS amount,
    (ARRAY['new', 'paid', 'shipped'])[id % 3 + 1] AS status, md5(id::text) AS note,
    TIMESTAMPTZ '2025-01-01Z' + id * INTERVAL '1 second' AS created_at, id % 7 = 0 AS is_gift
FROM generate_series(1::bigint, {rows}) AS id
"""
CHANGES = {"equal": "false", "scattered": "id * 7919 % 1000003 % 1000 = 0", "all": "true"}


class Case(NamedTuple):
    title: str
    rows: int
    change: str
    with_peer: bool = True

    @property
    def tables(self) -> list[str]:
        return [f"equal_{self.rows}", f"{self.change}_{self.rows}"]


def in_database(url: str, name: str) -> str:
    return f"{url.rpartition('/')[0]}/{name}"


def prepare(url: str, case: Case) -> int:
    """Make what is missing, and give the size of the two tables without their indexes."""
    size = 0
    for database, table, change in zip(("old", "new"), case.tables, ("equal", case.change), strict=True):
        with connect(url) as server:
            if not server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [database]).fetchone():
                server.execute(f'CREATE DATABASE "{database}"')
        with connect(in_database(url, database)) as connection:
            if connection.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
                rows = ORDERS.format(rows=case.rows, changed=CHANGES[change])
                connection.execute(
                    f"CREATE TABLE {table} AS {rows}; ALTER TABLE {table} ADD PRIMARY KEY (id)"
                )
                connection.execute(f"VACUUM (FREEZE, ANALYZE) {table}")
            size += connection.execute("SELECT pg_relation_size(%s)", [table]).fetchone()[0]
    return size


def run(name: str, url: str, case: Case, time_limit: float) -> dict[str, float] | None:
    """None where it ran out of time."""
    python = program("project" if name == "provider" else name)
    script = Path(__file__).with_name("contestant.py")
    command = [python, script, name, in_database(url, "old"), in_database(url, "new"), *case.tables]
    environment = process_environment() | {"PYTHONPATH": str(ROOT)}
    try:
        return json.loads(subprocess.check_output(command, env=environment, timeout=time_limit))
    except subprocess.TimeoutExpired:
        return None


def measure(url: str, case: Case, rounds: int, time_limit: float) -> list[str]:
    size = prepare(url, case)
    with counting_relay(url) as (relayed, moved):
        run("provider", relayed, case, time_limit)
    names = ["provider", "reladiff"] if case.with_peer else ["provider"]
    ours, *peers = zip(
        *([run(name, url, case, time_limit) for name in names] for _ in range(rounds)), strict=True
    )
    if None in ours:
        raise SystemExit(f"{case.title}: dataDiff took more than {time_limit:.0f} s")
    if len(counts := {each["rows"] for runs in (ours, *peers) for each in runs if each}) > 1:
        raise SystemExit(f"{case.title}: the counts of differing rows disagree: {counts}")
    seconds, against = median(each["seconds"] for each in ours), ["", ""]
    if peers:
        theirs = median(each["seconds"] if each else time_limit for each in peers[0])
        over = "over " if theirs >= time_limit else ""
        against = [f"{over}{theirs:.1f} s", f"{over}{theirs / seconds:.1f}x"]
    memory = max(each["memory"] for each in ours) / 1e6
    facts = [f"{seconds:.2f} s", *against, f"{sum(moved) / size:.1%}", f"{memory:.0f} MB"]
    return [case.title, f"{case.rows:,}", f"{counts.pop():,}", *facts]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.diff", description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="default: a million, and ten times that")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is given (default: 3)")
    parser.add_argument("--time-limit", type=float, default=300, help="seconds for one diff (default: 300)")
    parser.add_argument("--case", default="", help="only the cases whose title contains this")
    arguments = parser.parse_args()
    rows = arguments.rows
    cases = [
        Case("Equal", rows, "equal"),
        Case("0.1% changed, scattered", rows, "scattered"),
        Case("Every row changed", rows, "all", with_peer=False),
        Case("Ten times the rows, equal", rows * 10, "equal", with_peer=False),
        Case("Ten times the rows, 0.1% changed", rows * 10, "scattered", with_peer=False),
    ]
    (folder := CACHE / "diff").mkdir(parents=True, exist_ok=True)
    print("| Case | Rows | Differing | dataDiff | reladiff | Faster | Bytes moved | Peak memory |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with servers.postgresql(folder) as url:
        for case in cases:
            if arguments.case in case.title:
                cells = measure(url, case, arguments.rounds, arguments.time_limit)
                print(f"| {' | '.join(cells)} |", flush=True)


main()
