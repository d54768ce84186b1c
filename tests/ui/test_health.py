from dataclasses import replace

import pytest
from airflow.timetables.simple import NullTimetable

from airflow_dq_provider.ui.dags import DagOutline
from airflow_dq_provider.ui.health import TableFilter, TaskHealth, by_table
from airflow_dq_provider.ui.pages import page
from airflow_dq_provider.ui.timelines import Timeline
from tests.core.results.html.summaries import check
from tests.ui.runs import START, run_on

DAG = DagOutline(frozenset(), {}, NullTimetable(), None)


def task(source, status="passed", *, missed_run=None, assignee=None, tags=(), **place):
    run = run_on(0, check(status=status, assignee=assignee, tags=list(tags)), source=source, **place)
    return TaskHealth.of(Timeline(run.dag_id, run.task_id, [run]), missed_run=missed_run)


def test_tables_come_worst_first_and_one_that_is_overdue_is_not_green():
    tasks = [task(status, status) for status in ("passed", "empty", "warned", "failed", "error")]
    tasks += [task("late", missed_run=START), task("late and bad", "failed", missed_run=START)]
    tables = by_table(tasks)

    assert [(table.name, table.status) for table in tables] == [
        ("error", "error"),
        ("failed", "failed"),
        ("late and bad", "failed"),
        ("late", "overdue"),
        ("warned", "warned"),
        ("empty", "empty"),
        ("passed", "passed"),
    ]
    assert [table.name for table in tables if table.has_status("overdue")] == ["late and bad", "late"]


def test_a_table_is_one_name_in_one_database_whichever_dags_check_it():
    tables = by_table(
        [
            task("orders", dag="hourly"),
            task("orders", "failed", dag="nightly"),
            task("orders", "warned", dag="nightly", task="more"),
            task("orders", conn_id="replica"),
            task("query", task="one"),
            task("query", task="two"),
        ]
    )

    assert [(table.name, table.connection, table.status, len(table.tasks)) for table in tables] == [
        ("orders", "db", "failed", 3),
        ("orders", "replica", "passed", 1),
        ("query of one", "db", "passed", 1),
        ("query of two", "db", "passed", 1),
    ]
    assert sorted(mark.status for mark in tables[0].strip) == ["failed", "passed"]  # One mark a DAG run.


@pytest.mark.parametrize(
    ("chosen", "names"),
    [
        ({}, ["payments", "orders"]),
        ({"q": "PAY"}, ["payments"]),
        ({"q": "notnull checkout"}, ["orders"]),
        ({"q": "%"}, []),
        ({"status": "passed"}, ["orders"]),
        ({"assignee": "billing"}, ["payments"]),
        ({"assignee": "bill"}, []),
        ({"tag": "revenue", "dag": "shop"}, ["orders"]),
    ],
)
def test_search_and_filters(chosen, names):
    tasks = [
        task("orders", assignee="checkout", tags=["revenue"]),
        task("payments", "failed", assignee="billing", tags=["revenue"], dag="money"),
    ]
    assert [table.name for table in by_table(tasks) if TableFilter(**chosen).admits(table)] == names


def test_search_finds_the_dags_owner_who_stands_in_for_an_assignee():
    tasks = [replace(task("orders"), dag=replace(DAG, owners="platform")), task("payments")]
    assert [table.name for table in by_table(tasks) if table.mentions("Platform")] == ["orders"]


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"is_paused": True}, "The DAG is paused."),
        ({"is_paused": True, "is_stale": True}, "Airflow no longer finds the DAG"),
    ],
)
def test_an_overdue_task_says_why_its_dag_does_not_run(state, cause):
    late = replace(task("orders", missed_run=START), dag=replace(DAG, **state))
    tasks = {"shown": [late], "last_number": 1}
    assert cause in page("dag.html", results={}, dag_id="shop", tasks=tasks, timelines={}).body.decode()
