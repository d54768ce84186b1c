"""What a caller asks for, and the steps that turn it into a report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from time import perf_counter
from typing import Any, cast

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.times import format_instant
from airflow_dq_provider.core.checks.building import CheckLike, build_checks
from airflow_dq_provider.core.checks.identity import Identity, choose_names, identify
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import DataQualityError
from airflow_dq_provider.core.files.locations import without_secrets
from airflow_dq_provider.core.results.arguments import Redact, redact_by_name, shown_arguments
from airflow_dq_provider.core.results.mutes import apply_mutes
from airflow_dq_provider.core.results.parts import Window
from airflow_dq_provider.core.results.past import CheckPast, Past
from airflow_dq_provider.core.results.report import Report, RunInfo
from airflow_dq_provider.core.results.series import address_of, columns_of, series_of, task_series
from airflow_dq_provider.core.running.check_run import CheckRun
from airflow_dq_provider.core.running.export import export_anomalies
from airflow_dq_provider.core.running.known_violations import refuse_as_output
from airflow_dq_provider.core.running.measuring import Started, measure
from airflow_dq_provider.core.running.planner import Progress
from airflow_dq_provider.core.running.references import Connections, OpenSources
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.running.samples import fetch_samples

_SHOWN_OPTIONS = ("table", "query", "filter", "computed_fields", "file_options")


class Request:
    """The caller's arguments, validated before anything is opened.

    :param identities: of the checks as they were before their templates were filled.
    """

    needs_every_column = False
    writes_tables = False

    def __init__(
        self,
        checks: Iterable[CheckLike],
        options: Mapping[str, Any],
        identities: Sequence[Identity] | None = None,
        redact: Redact = redact_by_name,
    ) -> None:
        with final_values():
            self.options = Options(**options)
            self.checks = build_checks(checks)
        self.identities = identities or identify(self.checks)
        self._redact = redact

    def evaluate(
        self,
        source: object,
        past: Past,
        *,
        series: str | None = None,
        run: RunInfo | None = None,
        cancellation: Cancellation | None = None,
        progress: Progress | None = None,
        connections: Connections | None = None,
    ) -> Report:
        started = perf_counter()
        names = choose_names(self.identities, past.known_checks(), past.former_checks)
        refuse_as_output(self.checks, self.files)
        time = datetime.fromisoformat(run.time) if run else None

        def start(provisional: bool) -> Started:
            begun = Run(
                sources, self.options, progress, provisional=provisional and not self.needs_every_column
            )
            self.admit(begun)
            return begun, self.check_runs(begun, names, past, time)

        cancellation = cancellation or Cancellation()
        with OpenSources(
            source,
            self.options,
            cancellation,
            connections,
            self._masked_parameters(),
            writes=self.writes_tables,
        ) as sources:
            measured, check_runs = measure(start, self.options)
            offenders = [found for check_run in check_runs if (found := check_run.offenders())]
            fetch_samples(measured, offenders)
            diffs = [rows for check_run in check_runs if (rows := check_run.differing_rows())]
            for diff in diffs:
                diff.fetch_sample(measured)
            path = self.options.anomalies_path
            exported_to = None if path is None else export_anomalies(measured, offenders, diffs, path)
            report = Report(
                source=measured.table.relation.name,
                engine=measured.session.name,
                evaluated_at=format_instant(measured.clock.as_of),
                timezone=self.options.timezone,
                window=cast("Window", measured.window.to_dict()) if measured.window else None,
                key_columns=measured.key_columns,
                anomalies_path=exported_to,
                checks=[check_run.result() for check_run in check_runs],
            )
            report.run, report.series = run, series
            self._describe(report, source)
            apply_mutes(report, self.checks, past.mutes())
            self.act(measured, check_runs, report)
        report.duration_seconds = round(perf_counter() - started, 3)
        return report

    @property
    def files(self) -> dict[str, Any]:
        """Those that the run writes, by the argument that names each."""
        path = self.options.anomalies_path
        return {} if path is None else {"anomalies_path": path}

    def admit(self, run: Run) -> None:
        """Is shown the open source before any row is read, and may refuse it."""

    def act(self, run: Run, check_runs: Sequence[CheckRun], report: Report) -> None:
        """Is given the verdict while the source is still open."""

    def check_runs(self, run: Run, names: Sequence[str], past: Past, time: datetime | None) -> list[CheckRun]:
        masking = (check for check in self.checks if check.masks_its_fields)
        run.table.fields.mask(name for check in masking for name in check.field_names)
        time = time or (run.window.end if run.window else run.clock.now)
        return [
            CheckRun(run, check, CheckPast(past, name, time))
            for name, check in zip(names, self.checks, strict=True)
        ]

    def _masked_parameters(self) -> dict[str, object]:
        """Those that hold a secret, as they are shown."""
        given = self.options.parameters or {}
        shown = {name: self._redact(value, name) for name, value in given.items()}
        return {name: value for name, value in shown.items() if value != given[name]}

    def broken(self, source: object, error: DataQualityError, run: RunInfo | None, series: str) -> Report:
        """The report of a run that raised."""
        address = address_of(source)
        name = "query" if self.options.query else self.options.table or address or type(source).__name__
        report = Report.broken(name, str(error), run=run, series=series)
        report.address = address
        return report

    def series(self, source: object, run: RunInfo | None) -> str:
        """The series that the run belongs to, unless the caller knows better."""
        if run and run.map_index < 0:
            return task_series(run.dag_id, run.task_id)
        choices = {name: getattr(self.options, name) for name in ("table", "query", "filter")}
        choices["parameters"] = {**(self.options.parameters or {}), **self._masked_parameters()} or None
        choices["columns"] = columns_of(source)
        return series_of(address_of(source) or type(source).__name__, choices)

    def _describe(self, report: Report, source: object) -> None:
        """Add what was asked for to what was found."""
        given = {name: value for name, value in self.options if name in _SHOWN_OPTIONS and value}
        report.address = address_of(source)
        report.options = shown_arguments(given, self._redact)
        report.parameters = shown_arguments(self.options.parameters or {}, self._redact)
        for result, check, identity in zip(report.checks, self.checks, self.identities, strict=True):
            result.fingerprint = identity.fingerprint
            if result.violations and result.sql is None:
                definition = {"rule": check.rule, **check.arguments}
                if definition.get("ref_path"):
                    definition["ref_path"] = without_secrets(definition["ref_path"])
                result.definition = shown_arguments(definition, self._redact)
