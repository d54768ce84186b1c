"""Running checks on a source: the core's front door."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from time import perf_counter
from typing import Unpack

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.checks.building import CheckLike, build_checks, check_names
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import OptionArguments, Options
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.running.check_run import Trial
from airflow_dq_provider.core.running.export import export_anomalies
from airflow_dq_provider.core.running.planner import Planner
from airflow_dq_provider.core.running.run import Progress, Run, Summary
from airflow_dq_provider.core.running.samples import fetch_samples
from airflow_dq_provider.core.running.sources import open_engine, patiently
from airflow_dq_provider.core.sql.fragments import with_placeholders


def evaluate(
    source: object,
    checks: Iterable[CheckLike],
    *,
    history: Sequence[Summary] = (),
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
    :param history: the summaries of earlier runs, for checks that compare with the past.
    :param cancellation: lets another thread stop the run.
    :param progress: is told, in a few words, each step that the run takes.
    """
    started, request = perf_counter(), _Request(checks, options)

    def attempt(source: object) -> Report:
        with open_engine(source, request.options, cancellation or Cancellation()) as engine:
            run = Run(engine, request.options, history, progress)
            trials = request.trials(run)
            _measure(run, trials)
            cases = [case for trial in trials if (case := trial.case())]
            fetch_samples(run, cases)
            path = run.options.anomalies_path
            exported_to = None if path is None else export_anomalies(run, cases, path)
        return Report(
            source=run.table.relation.name,
            engine=engine.name,
            evaluated_at=format_instant(run.now),
            timezone=run.options.timezone,
            duration_seconds=round(perf_counter() - started, 3),
            window=run.window.to_dict() if run.window else None,
            key_columns=run.key_columns,
            anomalies_path=exported_to,
            checks=[trial.result() for trial in trials],
        )

    return patiently(source, attempt)


def explain(source: object, checks: Iterable[CheckLike], **options: Unpack[OptionArguments]) -> list[str]:
    """The statements that would take the checks' measures. A check that cannot run raises ``CheckError``."""
    request = _Request(checks, options)

    def attempt(source: object) -> list[str]:
        with open_engine(source, request.options, Cancellation()) as engine:
            run = Run(engine, request.options, (), None)
            trials = request.trials(run)
            for trial in trials:
                trial.raise_if_broken()
            statements = Planner(run).plan(measure for trial in trials for measure in trial.wanted)
        return [with_placeholders(statement.sql) for statement in statements]

    return patiently(source, attempt)


class _Request:
    """The caller's arguments, validated before anything is opened."""

    def __init__(self, checks: Iterable[CheckLike], options: OptionArguments) -> None:
        with final_values():
            self.options = Options(**options)
            self._checks = build_checks(checks)
        self._names = check_names(self._checks)

    def trials(self, run: Run) -> list[Trial]:
        run.mask([name for check in self._checks if check.masks_its_fields for name in check.field_names])
        return [Trial(run, name, check) for name, check in zip(self._names, self._checks, strict=True)]


def _measure(run: Run, trials: Sequence[Trial]) -> None:
    """Round by round, take all that the checks are waiting for."""
    planner = Planner(run)
    while waiting := [trial for trial in trials if trial.wanted]:
        planner.take([measure for trial in waiting for measure in trial.wanted])
        for trial in waiting:
            trial.answer([planner.answers[measure] for measure in trial.wanted])
