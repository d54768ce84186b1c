from contextlib import contextmanager

import sqlalchemy as sa

from airflow_dq_provider.core.results.store import queries, recording, tables
from tests.core.results.store.conftest import plain_connection
from tests.core.results.store.runs import check, record_days, run


def test_a_broken_run_is_the_latest_and_keeps_the_checks_of_the_last_verdict(results):
    results.record(run(3, source=""))
    results.record(run(2, check("passed", assignee="ana", tags=["money"]), address="/shop.db"))
    results.record(run(1, "failed"))
    [series] = results.overview()
    assert (series.source, series.address, series.latest.error) == ("orders", "/shop.db", "Could not connect")
    assert [mark.status for mark in series.recent] == ["failed", "passed", "error"]
    assert [(each.status, each.assignee, each.tags) for each in series.checks] == [
        ("passed", "ana", ["money"])
    ]
    assert results.overview(source="Orders") == []


def test_history_gives_the_last_runs_of_each_series(results, monkeypatch):
    monkeypatch.setattr(recording, "RECENT_RUNS", 3)
    record_days(results, "passed", "passed", "failed", "passed")
    record_days(results, "passed", task_id="short")
    overview = results.overview()
    assert [len(each.recent) for each in overview] == [3, 1]
    runs = results.history([each.id for each in overview], limit=2)
    assert [(each.task_id, each.time.day, each.results[0].incident_id) for each in runs] == [
        ("short", 1, None),
        ("check", 3, 1),
        ("check", 4, None),
    ]


def test_thousands_of_series_can_be_asked_for_at_once(results, url):
    results.record(run(1, "passed"))
    ranges = [tables.runs.c.try_number == number for number in range(3000, 0, -1)]
    with plain_connection(url) as connection:
        assert len(connection.execute(tables.runs.select().where(queries._any_of(ranges))).all()) == 1
    assert len(results.overview([*map(str, range(5000)), "shop"])) == 1


def test_only_the_given_dags_are_shown(results):
    for dag_id in ("sales", "Sales"):
        results.record(run(1, "failed", dag_id=dag_id))
    results.record(run(1, "failed", run=None))
    every_series = [each.id for each in results.overview()]
    for dag_ids, seen in [(None, {"sales", "Sales", None}), (["sales"], {"sales"}), ([], set())]:
        by_number = [results.incident(number, dag_ids) for number in (1, 2, 3)]
        for found in (
            results.overview(dag_ids),
            results.history(every_series, dag_ids=dag_ids),
            results.incidents(dag_ids),
            filter(None, by_number),
        ):
            assert {each.dag_id for each in found} == seen
    assert results.run("SALES", "day1", "check") is None
    assert results.run("sales", "day1", "check", map_index=0) is None


def test_the_number_of_statements_does_not_grow(results):
    def statements():
        with counted() as seen:
            results.history([each.id for each in results.overview()])
            results.incidents(details=True)
        return len(seen)

    results.record(run(1, "failed"))
    few = statements()
    for task_id in "abc":
        record_days(results, "failed", "passed", "failed", task_id=task_id)
    assert statements() == few > 0


@contextmanager
def counted():
    seen = []

    def note(connection, cursor, statement, *_):
        seen.append(statement)

    sa.event.listen(sa.engine.Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        sa.event.remove(sa.engine.Engine, "before_cursor_execute", note)
