"""A request that acts on its verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from airflow_dq_provider.core.checks.building import CheckLike
from airflow_dq_provider.core.checks.identity import Identity
from airflow_dq_provider.core.config.arguments import final_values
from airflow_dq_provider.core.config.outputs import Outputs
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, ExportError
from airflow_dq_provider.core.files.locations import without_secrets
from airflow_dq_provider.core.results.arguments import Redact, redact_by_name
from airflow_dq_provider.core.results.report import Report
from airflow_dq_provider.core.rules import Check, RowCheck
from airflow_dq_provider.core.running.check_run import CheckRun
from airflow_dq_provider.core.running.request import Request
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.running.splitting.frames import Frame, split_in_spark
from airflow_dq_provider.core.running.splitting.labels import Counts, Labels
from airflow_dq_provider.core.running.splitting.paths import Paths, refuse_overlap
from airflow_dq_provider.core.running.splitting.tables import Tables
from airflow_dq_provider.core.running.splitting.verdict import judge


class SplitRequest(Request):
    """``options`` also holds the arguments of ``Outputs``."""

    needs_every_column = True

    def __init__(
        self,
        checks: Iterable[CheckLike],
        options: Mapping[str, Any],
        identities: Sequence[Identity] | None = None,
        redact: Redact = redact_by_name,
        run_id: str | None = None,
    ) -> None:
        own = {name: value for name, value in options.items() if name in Outputs.model_fields}
        others = {name: value for name, value in options.items() if name not in own}
        super().__init__(checks, others, identities, redact)
        with final_values():
            self.outputs = outputs = Outputs(**own)
        if outputs.mode == "replace_window" and self.options.window_field is None:
            raise ConfigurationError("mode 'replace_window' needs window_field")
        if outputs.mode == "append" and not run_id:
            raise ConfigurationError("mode 'append' needs run_id, by which a second try is known")
        self.writes_tables = outputs.has_tables
        self.checks = [_strict(check) if _is_gate(check) else check for check in self.checks]
        self._run_id = str(run_id or uuid4())
        self._frame: Frame | None = None
        self.parts: tuple[Any, Any] | None = None
        """Once they are published: the two data frames, paths or tables."""

    def take_frame(self, source: Any) -> Any:
        """The source to evaluate. A data frame is kept, to pick the parts from."""
        if self.outputs.has_paths or self.outputs.has_tables or not Frame.takes(source):
            return source
        self._frame = Frame(source)
        return self._frame.rows

    @property
    def files(self) -> dict[str, Any]:
        paths = {"valid_path": self.outputs.valid_path, "rejected_path": self.outputs.rejected_path}
        return super().files | (paths if self.outputs.has_paths else {})

    def admit(self, run: Run) -> None:
        engine, outputs = run.session.dialect.name, self.outputs
        if outputs.has_paths and engine != "duckdb":
            raise ConfigurationError(
                f"valid_path is written from files, data frames and DuckDB, and not from {engine}"
            )
        if outputs.has_paths:
            refuse_overlap(self.files, run.sources.sessions)
        if not (outputs.has_paths or outputs.has_tables or self._frame is not None or engine == "spark"):
            raise ConfigurationError(
                "Say where the rows go: give valid_path and rejected_path, or valid_table and rejected_table"
            )

    def act(self, run: Run, check_runs: Sequence[CheckRun], report: Report) -> None:
        outputs = self.outputs
        gates = [
            each for each in zip(self.checks, check_runs, report.checks, strict=True) if _is_gate(each[0])
        ]
        report.split = {
            "valid": None,
            "rejected": None,
            "max_rejected": outputs.max_rejected,
            "published": False,
            "run_id": self._run_id,
            "valid_to": _address(outputs.valid_table or outputs.valid_path),
            "rejected_to": _address(outputs.rejected_table or outputs.rejected_path),
        }
        if any(check_run.is_broken for _, check_run, _ in gates):
            return
        findings = {result.name: check_run.finding for _, check_run, result in gates}
        labels = Labels.of(run.table, findings, self._run_id)
        whole = (each for each in findings.values() if each.table and each.table.scan == run.table.scan)
        rows = next((each.evaluated for each in whole if each.table and not each.table.scope), None)
        try:
            counts = judge(labels, [result for *_, result in gates], outputs.max_rejected, rows)
            report.split.update({"valid": counts.valid, "rejected": counts.rejected})
            for check, _, result in gates:
                if run.window and not check.windowed and result.violations and result.status == "passed":
                    # It may have found rows outside the window, which this run does not set aside.
                    result.status, result.shape_anomaly = "warned", {"message": str(result.note)}
                    result.note = None
            if report.passed:
                run.progress(f"Publishing {counts.valid:,} valid and {counts.rejected:,} rejected rows")
                self.parts = self._publish(run, labels, counts, report)
                report.split["published"] = True
        except CheckError as error:
            raise ExportError(f"The rows could not be published: {error}") from None

    def _publish(self, run: Run, labels: Labels, counts: Counts, report: Report) -> tuple[Any, Any]:
        outputs = self.outputs
        if outputs.has_tables:
            Tables(run, labels, outputs, self._sender(report)).publish(counts)
            return outputs.valid_table, outputs.rejected_table
        if outputs.has_paths:
            refuse_overlap(self.files, run.sources.sessions)  # The checks have opened their references since.
            Paths(labels, outputs).publish(counts)
            return outputs.valid_path, outputs.rejected_path
        return self._frame.split(labels, counts) if self._frame else split_in_spark(labels, counts)

    def _sender(self, report: Report) -> object:
        if task := report.run:
            return [task.dag_id, task.task_id, task.map_index]
        options = self.options
        window = options.window if isinstance(options.window, list | tuple) else None
        return [options.table, options.query, options.filter, options.parameters, window]


def _is_gate(check: Check) -> bool:
    return isinstance(check, RowCheck) and check.severity == "fail"


def _strict(check: Check) -> Check:
    """``max_rejected`` takes the place of the check's own allowance."""
    return check.model_copy(update={"coverage": 1.0, "max_violations": None})


def _address(output: object) -> str | None:
    return None if output is None else without_secrets(str(output))
