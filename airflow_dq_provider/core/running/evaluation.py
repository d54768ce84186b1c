"""Running checks on a source: the core's front door."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.checks.building import CheckLike, check_identities
from airflow_dq_provider.core.checks.identity import choose_names
from airflow_dq_provider.core.config.options import OptionArguments
from airflow_dq_provider.core.config.outputs import SplitArguments
from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.results.past import SummaryPast
from airflow_dq_provider.core.results.recorder import Recorder
from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.running.planner import Progress, plan
from airflow_dq_provider.core.running.references import Connections, OpenSources
from airflow_dq_provider.core.running.request import Request
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.running.splitting.result import Split
from airflow_dq_provider.core.running.statements import Statement

if TYPE_CHECKING:
    from airflow_dq_provider.core.results.store import ResultsStore


def evaluate(
    source: object,
    checks: Iterable[CheckLike],
    *,
    connections: Connections | None = None,
    history: Sequence[Mapping[str, Any] | Report] = (),
    results: str | PathLike[str] | ResultsStore | None = None,
    series: str | None = None,
    as_written: Iterable[CheckLike] | None = None,
    run: RunInfo | None = None,
    cancellation: Cancellation | None = None,
    progress: Progress | None = None,
    **options: Unpack[OptionArguments],
) -> Report:
    """Run the checks inside the source's own engine.

    A check that cannot be built, or a source that cannot be opened, raises. A check that cannot run on
    this table gets the status ``error``, and the others still run.

    :param source: a SQLAlchemy URL or engine, a path or glob, a DuckDB connection, a data frame,
        a Spark session or a ``Connector``.
    :param checks: rule objects, or dicts with ``rule`` and the rule's arguments.
    :param connections: the source that each ``ref_conn_id`` stands for, or a dict of them by ``ref_table``.
    :param history: the summaries of earlier runs, for checks that compare with the past.
    :param results: a results store or its URL, which gives the past and takes this run, and ``history`` too.
    :param series: a name for the runs that share a past in the store. By default it is made from the source.
    :param as_written: the checks before their templates were filled in, by which they are known across runs.
    :param run: the scheduler's run that this is, if any.
    :param cancellation: lets another thread stop the run.
    :param progress: is told, in a few words, each step that the run takes.
    """
    request = Request(checks, options, None if as_written is None else check_identities(as_written))
    return _run(request, source, connections, history, results, series, run, cancellation, progress)


def split(
    source: object,
    checks: Iterable[CheckLike],
    *,
    max_rejected: int | str,
    run_id: str | None = None,
    connections: Connections | None = None,
    history: Sequence[Mapping[str, Any] | Report] = (),
    results: str | PathLike[str] | ResultsStore | None = None,
    series: str | None = None,
    run: RunInfo | None = None,
    cancellation: Cancellation | None = None,
    progress: Progress | None = None,
    **options: Unpack[SplitArguments],
) -> Split:
    """Reject the rows that fail a row check of severity ``fail``, and publish the rest if the checks pass.

    The rows go to ``valid_path`` and ``rejected_path``, to ``valid_table`` and ``rejected_table``, or else
    come back as data frames. The other arguments are those of ``evaluate``.

    :param max_rejected: a count, or a share such as ``"2%"``. It takes the place of those checks' coverage.
    :param run_id: goes into ``dq_run_id``, and keeps a second try from appending the same rows again.
    """
    # It brings in DuckDB, which is slow to import.
    from airflow_dq_provider.core.running.splitting.request import SplitRequest

    arguments = {**options, "max_rejected": max_rejected}
    request = SplitRequest(checks, arguments, run_id=run_id or (run.run_id if run else None))
    source = request.take_frame(source)
    report = _run(request, source, connections, history, results, series, run, cancellation, progress)
    return Split(report, request.parts)


def _run(
    request: Request,
    source: object,
    connections: Connections | None,
    history: Sequence[Mapping[str, Any] | Report],
    results: str | PathLike[str] | ResultsStore | None,
    series: str | None,
    run: RunInfo | None,
    cancellation: Cancellation | None,
    progress: Progress | None,
) -> Report:
    past = SummaryPast.of(history, request.identities)
    series = series or request.series(source, run)
    run_checks = partial(
        request.evaluate,
        connections=connections,
        series=series,
        run=run,
        cancellation=cancellation,
        progress=progress,
    )
    if results is None:
        return run_checks(source, past)
    with _opened(results) as store:
        for argument, path in request.files.items():
            store.refuse_as_output(argument, path)
        recorder = Recorder(lambda: store, series, fallback=past)
        recorder.take_in(past.reports())
        try:
            report = run_checks(source, recorder)
        except DataQualityError as error:
            recorder.record(request.broken(source, error, run, series))
            raise
        recorder.record(report)
    return report


def _opened(results: str | PathLike[str] | ResultsStore) -> AbstractContextManager[ResultsStore]:
    from airflow_dq_provider.core.results.store import ResultsStore

    return nullcontext(results) if isinstance(results, ResultsStore) else ResultsStore(results)


def explain(
    source: object,
    checks: Iterable[CheckLike],
    *,
    connections: Connections | None = None,
    **options: Unpack[OptionArguments],
) -> list[str]:
    """The statements that would take the checks' measures. A check that cannot run raises ``CheckError``."""
    request = Request(checks, options)
    with OpenSources(source, request.options, Cancellation(), connections) as sources:
        run = Run(sources, request.options)
        check_runs = request.check_runs(run, choose_names(request.identities), SummaryPast.of((), ()), None)
        for check_run in check_runs:
            check_run.raise_if_broken()
        statements = plan(measure for check_run in check_runs for measure in check_run.wanted)
        return [_with_side(statement) for statement in statements]


def _with_side(statement: Statement[Any]) -> str:
    side = " ".join(statement.scan.session.side.split())
    return f"-- {side}\n{statement.sql}" if side else str(statement.sql)
