import re
from pathlib import Path

import pytest

from airflow_dq_provider.core.results.store import tables
from tests.core.results.store.conftest import select
from tests.core.results.store.runs import record_days, run

PAGE = (Path(__file__).parents[4] / "docs/results.md").read_text()


def test_the_three_queries_answer_their_questions(results, url):
    record_days(results, "failed", "warned", "passed")
    results.record(run(40, "passed", window_of=1))
    worst, counts, to_backfill = (select(url, sql) for sql in re.findall("```sql\n(.*?)```", PAGE, re.DOTALL))
    assert worst == [("orders", "rowCount", 3, 2)]
    assert [(row[1], row[4]) for row in counts] == [
        (5, "failed"),
        (5, "warned"),
        (5, "passed"),
        (5, "passed"),
    ]
    assert [row[:4] for row in to_backfill] == [("shop", "check", "day2", "rowCount")]


@pytest.mark.parametrize("table", [tables.runs, tables.results, tables.incidents], ids=str)
def test_every_column_is_described(table):
    described = PAGE.partition(f"| `{table.name}` |")[2].partition("\n\n")[0]
    assert set(table.c.keys()) <= set(re.findall(r"`(\w+)`", described))
