"""``dqcheck run``, ``explain`` and ``validate`` on a suite."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import TextIO

from airflow_dq_provider.cli.exits import PASSED, complain
from airflow_dq_provider.cli.outputs import exit_code, verify_destinations, write_file
from airflow_dq_provider.cli.progress import watched
from airflow_dq_provider.cli.suite_jobs import TableJob, table_jobs
from airflow_dq_provider.cli.tables import counted
from airflow_dq_provider.cli.terminal import print_suite
from airflow_dq_provider.cli.variables import verify_syntax
from airflow_dq_provider.core import Cancellation, evaluate, explain
from airflow_dq_provider.core.checks.building import check_names
from airflow_dq_provider.core.checks.suites import read_suite
from airflow_dq_provider.core.errors import CancelledError, DataQualityError
from airflow_dq_provider.core.results.report import STATUSES, Report
from airflow_dq_provider.core.running.planner import Progress


def run_suite(arguments: Namespace, output: TextIO) -> int:
    started = perf_counter()
    suite = read_suite(arguments.checks)
    jobs = table_jobs(suite, arguments)
    sources = [job.source for job in jobs if isinstance(job.source, str)]
    verify_destinations(arguments, "--html", "--junit", also_read=[*suite.files, *sources])
    reports = watched(lambda cancellation, progress: _run_all(jobs, arguments, cancellation, progress))
    if arguments.json:
        status = max((report.status for report in reports.values()), key=STATUSES.index)
        summaries = {name: report.to_dict() for name, report in reports.items()}
        print(json.dumps({"status": status, "tables": summaries}, indent=2), file=output)
    else:
        print_suite(reports, arguments.rows, perf_counter() - started, output)
    if arguments.junit:
        from airflow_dq_provider.cli.junit import junit_xml

        unrun = {job.table.name: check_names(job.as_written) for job in jobs if reports[job.table.name].error}
        write_file(arguments.junit, junit_xml(reports, unrun))
    if arguments.html:
        from airflow_dq_provider.core.results.suite_page import render_suite_page

        write_file(arguments.html, render_suite_page(arguments.checks, reports))
    for name, report in reports.items():
        if report.store_error:
            complain(f"The run of {name} was not stored. {report.store_error}")
    return exit_code(reports.values())


def explain_suite(arguments: Namespace) -> Iterator[tuple[str, list[str]]]:
    for job in table_jobs(read_suite(arguments.checks), arguments):
        table = job.table
        yield table.name, explain(job.source, table.checks, connections=job.connections, **table.options)


def validate_suite(arguments: Namespace, output: TextIO) -> int:
    tables = read_suite(arguments.checks).select(arguments.select)
    checks = sum(table.verify() for table in tables)
    for table in tables:
        for name, origin in table.origins.items():
            verify_syntax(origin, {name: table.arguments.get(name)})
        for check in table.written:
            verify_syntax(check.place, check.arguments)
    print(
        f"{arguments.checks} is valid: {counted(len(tables), 'table')}, {counted(checks, 'check')}",
        file=output,
    )
    return PASSED


def _run_all(
    jobs: Sequence[TableJob], arguments: Namespace, cancellation: Cancellation, progress: Progress
) -> dict[str, Report]:
    """A table that cannot be checked gets the status ``error``, and the others still run."""
    running: list[str] = []
    done: list[Report] = []

    def tell() -> None:
        bad = sum(not report.passed for report in done)
        tally = f"{len(done)} of {len(jobs)} tables done" + (f", {bad} not passed" if bad else "")
        progress(f"{tally}; checking {', '.join(running[:2])}" if running else tally)

    def run(job: TableJob) -> Report:
        cancellation.raise_if_requested()
        running.append(job.table.name)
        tell()
        done.append(report := _run_one(job, arguments.results, cancellation))
        running.remove(job.table.name)
        tell()
        return report

    with ThreadPoolExecutor(arguments.jobs) as pool:
        return dict(zip((job.table.name for job in jobs), pool.map(run, jobs), strict=True))


def _run_one(job: TableJob, results: str | None, cancellation: Cancellation) -> Report:
    try:
        return evaluate(
            job.source,
            job.table.checks,
            connections=job.connections,
            as_written=job.as_written,
            results=results,
            series=job.series,
            cancellation=cancellation,
            **job.table.options,
        )
    except CancelledError:
        raise
    except DataQualityError as error:
        return Report.broken(job.table.name, str(error))
