"""How the results store's speed depends on its size: python -m benchmarks.results_store [DATABASE ...]"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import sqlalchemy as sa

from airflow_dq_provider.core.basics.times import format_instant, to_micros
from airflow_dq_provider.core.results.report import CheckResult, Report, RunInfo
from airflow_dq_provider.core.results.store import ResultsStore, tables
from airflow_dq_provider.core.results.store.rows import result_rows, run_row
from benchmarks import servers

TABLES, CHECKS_OF_A_TABLE = 500, 10
WIDE_CHECKS, LOOKBACK = 100, 7
ROUNDS = 9
TODAY = datetime(2025, 12, 1, tzinfo=UTC)
DAG_IDS = [f"dag{number}" for number in range(TABLES)]
SIZES = {"thousand": (0, 10), "tenth": (20, 0), "million": (180, 1000)}
"""The runs of each of the 500 tables, and those of one task with 100 checks."""


def report(dag_id: str, checks: int, age: int, *, fails: bool = False) -> Report:
    time = format_instant(TODAY - timedelta(days=age))
    results = [
        CheckResult(name=f"sum:c{each}", rule="sum", status="passed", observed=1000 + age, baseline=1000)
        for each in range(checks)
    ]
    if fails:
        results[0].status, results[0].shape_anomaly = "failed", {"message": "The sum has dropped"}
    run = RunInfo(dag_id=dag_id, task_id="check", run_id=f"scheduled__{time}", time=time)
    return Report(source=f"{dag_id}_table", evaluated_at=time, checks=results, run=run, series=dag_id)


def fill(url: str, daily_runs: int, wide_runs: int) -> None:
    """Old passing runs go in in bulk. The newest, and the one in a hundred that fails, are recorded."""
    days = [(dag_id, age) for age in range(daily_runs - 1, -1, -1) for dag_id in DAG_IDS]
    failing = set(days[::101])
    bulk = [(dag_id, CHECKS_OF_A_TABLE, age) for dag_id, age in days if age and (dag_id, age) not in failing]
    bulk += [("wide", WIDE_CHECKS, age) for age in range(1, wide_runs)]
    engine = sa.create_engine(url)
    with ResultsStore(url) as store:
        store.overview()
        for start in range(0, len(bulk), 1000):
            with engine.begin() as connection:
                _insert(connection, [report(*each) for each in bulk[start : start + 1000]])
        _analyse(engine)
        for dag_id, age in days:
            if age == 0 or (dag_id, age) in failing:
                store.record(report(dag_id, CHECKS_OF_A_TABLE, age, fails=(dag_id, age) in failing))
        if wide_runs:
            store.record(report("wide", WIDE_CHECKS, 0))
    _analyse(engine)
    engine.dispose()


def _insert(connection: sa.engine.Connection, reports: list[Report]) -> None:
    runs, results = [], []
    for each in reports:
        order = {"run_order": to_micros(each.time)}
        runs.append(run_row(each) | order)
        results += [row | order for row in result_rows(each)]
    connection.execute(tables.runs.insert(), runs)
    connection.execute(tables.results.insert(), results)


def _analyse(engine: sa.engine.Engine) -> None:
    """As autovacuum would have, over the months. The others get no help."""
    if engine.dialect.name == "postgresql":
        with engine.begin() as connection:
            connection.exec_driver_sql("ANALYZE")


def a_task(url: str) -> Callable[[], None]:
    ages = count(-1, -1)

    def work() -> None:
        new = report("wide", WIDE_CHECKS, next(ages))
        with ResultsStore(url) as store:
            past = store.past("wide")
            past.known_checks()
            past.mutes()
            for check in new.checks:
                past.accepted(check.name, new.time)
                assert len(list(islice(past.points(check.name, new.time), LOOKBACK))) == LOOKBACK
            store.record(new)

    return work


def all_tables(url: str) -> Callable[[], None]:
    store = ResultsStore(url)

    def work() -> None:
        assert len(store.overview(DAG_IDS)) == TABLES
        assert store.incidents(DAG_IDS)

    return work


def one_table(url: str) -> Callable[[], None]:
    store = ResultsStore(url)

    def work() -> None:
        ids = [each.id for each in store.overview(DAG_IDS, source="dag0_table")]
        assert store.history(ids, dag_ids=DAG_IDS)
        assert store.incidents(DAG_IDS, ids, open_only=False, limit=100)

    return work


CASES = [
    ("Storing 100 checks and reading their baselines", a_task, "thousand", 1.5),
    ("The state and open incidents of 500 tables", all_tables, "tenth", 2),
    ("One table's last 60 runs and its incidents", one_table, "tenth", 2),
]


def median_seconds(works: list[Callable[[], None]]) -> list[float]:
    """The works take turns, after a round that warms them up."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(1 + ROUNDS):
        for work, taken in zip(works, times, strict=True):
            started = perf_counter()
            work()
            taken.append(perf_counter() - started)
    return [median(taken[1:]) for taken in times]


@contextmanager
def empty_databases(kind: str) -> Iterator[dict[str, str]]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="dq-results-")))
        if kind == "sqlite":
            yield {size: f"sqlite:///{folder / size}.db" for size in SIZES}
            return
        url = cleanup.enter_context(getattr(servers, kind)(folder))
        with sa.create_engine(url, isolation_level="AUTOCOMMIT").connect() as connection:
            for size in SIZES:
                connection.exec_driver_sql(f"CREATE DATABASE {size}")
        yield {size: f"{url.rpartition('/')[0]}/{size}" for size in SIZES}


def main() -> None:
    kinds = ["sqlite", "postgresql", "mariadb"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="*", metavar="DATABASE", help=f"default: {' '.join(kinds)}")
    chosen = parser.parse_args().databases or kinds
    if set(chosen) - set(kinds):
        parser.error(f"choose from {', '.join(kinds)}")
    print("| Work | Database | Small store | A million results | Ratio | Target |\n|---|---|---|---|---|---|")
    for kind in chosen:
        with empty_databases(kind) as urls:
            for size, url in urls.items():
                fill(url, *SIZES[size])
            for title, work, size, target in CASES:
                small, large = median_seconds([work(urls[size]), work(urls["million"])])
                cells = [title, kind, f"{small * 1000:.0f} ms (a {size})", f"{large * 1000:.0f} ms"]
                print(f"| {' | '.join(cells)} | {large / small:.2f} | {target} |", flush=True)


if __name__ == "__main__":
    main()
