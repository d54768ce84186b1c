import subprocess
import sys

import pytest

from tests.core.results.store import writer
from tests.core.results.store.conftest import select
from tests.core.results.store.runs import run, stretches

pytestmark = pytest.mark.slow
RESULTS_OF_EACH_RUN = """
SELECT r.run_id, COUNT(c.check_id) FROM dq_runs AS r LEFT JOIN dq_results AS c ON c.run_key = r.run_key
WHERE r.task_id = 'check' GROUP BY r.run_key, r.run_id
"""


def play(url, scene):
    subprocess.run([sys.executable, "-m", writer.__name__, url, scene], check=True, timeout=300)


def test_twenty_tasks_on_a_new_store_lose_and_double_nothing_though_some_are_killed(url, results):
    days = range(1, writer.TASKS + 1)
    play(url, "first tries")
    survivors = [(f"day{number}", writer.CHECKS) for number in days if number not in writer.KILLED_AFTER]
    assert sorted(select(url, RESULTS_OF_EACH_RUN)) == sorted(survivors)

    play(url, "retries")
    assert sorted(select(url, RESULTS_OF_EACH_RUN)) == sorted((f"day{each}", writer.CHECKS) for each in days)
    assert select(url, "SELECT COUNT(*) FROM dq_results") == [(2 * writer.TASKS * writer.CHECKS + 1,)]
    [shared] = [each for each in results.overview() if each.task_id == "check"]
    assert [mark.time.day for mark in shared.recent] == list(days)
    incidents = results.incidents(series_ids=[shared.id], open_only=False)
    assert sorted((each.opened_at.day, each.failed_runs, each.resolved_at.day) for each in incidents) == [
        (first, 4, first + 4) for first in (1, 6, 11, 16) for _ in range(writer.CHECKS)
    ]


def test_a_migration_that_was_killed_is_finished_by_the_next_task(url, results):
    play(url, "killed while migrating")
    results.record(run(1, "failed"))
    assert stretches(results) == [([1], None)]
