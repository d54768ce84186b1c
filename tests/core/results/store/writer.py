"""Starts twenty tasks that write to one store at once, kills some of them mid-write, and retries those.

It is a program of its own, so that it can fork with everything loaded, and all twenty start together.
"""

import os
import signal
import sys
from multiprocessing import get_context

import alembic.command  # noqa: F401
import sqlalchemy as sa

from airflow_dq_provider.core.results.store import ResultsStore
from tests.core.results.store.runs import check, run

TASKS, CHECKS = 20, 10
KILLED_AFTER = {
    1: "INSERT INTO dq_runs",
    2: "INSERT INTO dq_results",
    3: "INSERT INTO dq_failures",
    6: "UPDATE dq_incidents",
    9: "UPDATE dq_series",
    12: "INSERT INTO dq_results",
}


def write(url, number, start=None, fatal=None):
    """Each task writes its own day of a series that all share, and a series of its own."""

    @sa.event.listens_for(sa.engine.Engine, "after_cursor_execute")
    def die(connection, cursor, statement, *_):
        if fatal and statement.strip().startswith(fatal):
            os.kill(os.getpid(), signal.SIGKILL)

    checks = [check("passed" if number % 5 == 0 else "failed", f"check{each}") for each in range(CHECKS)]
    if start:
        start.wait()
    with ResultsStore(url) as store:
        store.record(run(number, *checks))
        store.record(run(1, *checks, task_id=f"own{number}"))
        store.take_in(run(21, check("passed", "check0"), task_id="missed"))


def together(url, deaths):
    context = get_context("fork")
    start = context.Barrier(len(deaths))
    tasks = [
        context.Process(target=write, args=(url, number, start, fatal)) for number, fatal in deaths.items()
    ]
    for task in tasks:
        task.start()
    for task in tasks:
        task.join()
    assert [task.exitcode for task in tasks] == [-signal.SIGKILL if fatal else 0 for fatal in deaths.values()]


if __name__ == "__main__":
    url, scene = sys.argv[1:]
    together(
        url,
        {
            "first tries": {number: KILLED_AFTER.get(number) for number in range(1, TASKS + 1)},
            "retries": dict.fromkeys([*KILLED_AFTER, 4, 5]),
            "killed while migrating": {1: "CREATE TABLE dq_results"},
        }[scene],
    )
