"""One check's way through a run: from its measures, through its finding, to its result."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from traceback import format_tb
from typing import Any, cast

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.reasons import first_line, known_cause
from airflow_dq_provider.core.errors import CheckError, DataQualityError
from airflow_dq_provider.core.results.parts import Changes, Groups, KnownViolations, Range, RecordAnomaly
from airflow_dq_provider.core.results.past import CheckPast
from airflow_dq_provider.core.results.report import CheckResult, Status
from airflow_dq_provider.core.rules import Check, RowCheck
from airflow_dq_provider.core.rules.data_diff import DataDiff
from airflow_dq_provider.core.rules.support.findings import Examination, Finding
from airflow_dq_provider.core.running.differing_rows import DifferingRows
from airflow_dq_provider.core.running.known_violations import is_listed
from airflow_dq_provider.core.running.listing import listed_sql
from airflow_dq_provider.core.running.records import Offenders
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.columns import Use
from airflow_dq_provider.core.table.measures import Count, Measure

_log = logging.getLogger(__name__)


class CheckRun:
    def __init__(self, run: Run, check: Check, past: CheckPast) -> None:
        self._run = run
        self._name = past.name
        self._past = past
        self._window = run.window if check.windowed else None
        self._check = check.model_copy(update={"name": past.name})
        self._finding = Finding(fields=check.field_names)
        self._error: str | None = None
        self._fails_when_empty = check.fails_when_empty
        self._may_know_cells = False
        self._examination = self._examine()
        self.wanted: Sequence[Measure] = ()
        """The measures that the check is waiting for."""
        self.answer(None)

    def answer(self, values: Any) -> None:
        self._may_know_cells |= not all(isinstance(measure, Count) for measure in self.wanted)
        asked, self.wanted = self.wanted, ()
        try:
            for measure, value in zip(asked, values or (), strict=True):
                if isinstance(value, CheckError):
                    raise CheckError(f"{self._query_of(measure)} failed: {value}")
            self.wanted = self._examination.send(values)
        except StopIteration as done:
            self._finding = done.value
        except CheckError as error:
            self._error = str(error)
        except DataQualityError:
            raise
        except Exception as error:  # A custom rule can raise anything, and must not end the other checks.
            self._error = f"The rule {type(self._check).__name__} raised {self._described(error)}"
            frames = "".join(format_tb(error.__traceback__))
            _log.error("The rule of the check %s is at fault:\n%s%s", self._name, frames, self._error)

    def _query_of(self, measure: Measure) -> str:
        session = measure.scan.session
        is_reference = session.side and session is not self._run.session
        return f"{session.side}: the check's query" if is_reference else "The check's query"

    def _described(self, error: Exception) -> str:
        """Once a rule has been sent more than counts, its exception may quote a cell."""
        kind = type(error).__name__
        return known_cause(str(error), kind) if self._may_know_cells else f"{kind}: {first_line(error)}"

    def _examine(self) -> Examination:
        table = self._run.table if self._window else self._run.table.unwindowed()
        for name in filter(None, map(table.fields.find, self._check.field_names)):
            table.column(name).used_for(Use.VALUES)
        if isinstance(self._check, RowCheck):
            table = replace(table, is_known=is_listed(table, self._check, self._run.key_columns))
        finding = yield from self._check.examine(replace(table.narrowed(self._check.filter), past=self._past))
        if self._window and not finding.allows_no_rows:
            [rows] = yield [self._run.table.count()]
            if not rows:
                self._fails_when_empty = True
                finding.mark_empty("there are no rows in the window")
        return finding

    @property
    def finding(self) -> Finding:
        return self._finding

    @property
    def is_broken(self) -> bool:
        return self._error is not None

    def raise_if_broken(self) -> None:
        if self._error:
            raise CheckError(f"{self._name}: {self._error}")

    def offenders(self) -> Offenders | None:
        """What is needed to fetch the offending rows, if there are any."""
        finding, check = self._finding, self._check
        if not (isinstance(check, RowCheck) and finding.table and finding.test and finding.violations):
            return None
        shown = (self._run.key_columns, self._run.source_columns)
        return Offenders(self._name, check, finding.table, finding.test, finding, self._suffix(), *shown)

    def differing_rows(self) -> DifferingRows | None:
        finding = self._finding
        if not (self._wants_records and finding.differences and finding.violations):
            return None
        return DifferingRows(self._name, finding.differences, finding, self._suffix())

    @property
    def _wants_records(self) -> bool:
        return isinstance(self._check, RowCheck | DataDiff) and self._check.wants_records

    def result(self) -> CheckResult:
        finding, check, status = self._finding, self._check, self._status()
        anomalous = status in ("warned", "failed")
        return CheckResult(
            name=self._name,
            rule=check.rule,
            fields=list(finding.fields),
            status=status,
            severity=check.severity,
            evaluated=finding.evaluated,
            violations=finding.violations,
            coverage=float(read_number(getattr(check, "coverage", 1))),
            max_violations=getattr(check, "max_violations", None),
            known_violations=cast("KnownViolations | None", finding.known),
            filter=self._filter(),
            shape_anomaly={"message": f"{finding.anomaly}{self._suffix()}"} if anomalous else None,
            record_anomalies=cast("list[RecordAnomaly]", finding.records),
            records_truncated=self._wants_records and len(finding.records) < (finding.violations or 0),
            error=self._error,
            observed=finding.observed,
            baseline=finding.baseline,
            note=finding.anomaly if finding.empty and not anomalous else finding.note,
            expected=cast("Range | None", finding.expected),
            proved_by=finding.test.proof if finding.test else None,
            unjudged=finding.unjudged,
            on_holiday=finding.on_holiday,
            groups=cast("Groups | None", finding.groups),
            changes=cast("Changes | None", finding.changes),
            sql=listed_sql(self._run.session, finding.sql),
            assignee=check.assignee,
            tags=list(check.tags),
            description=check.description,
            metadata=json.loads(json.dumps(dict(check.metadata or {}), default=str, skipkeys=True)),
        )

    def _status(self) -> Status:
        on_empty = self._check.on_empty or ("fail" if self._fails_when_empty else None)
        if self._error:
            return "error"
        if self._finding.empty and on_empty != "fail":
            return "passed" if on_empty else "empty"
        if self._finding.anomaly is None:
            return "passed"
        return "failed" if self._check.severity == "fail" and not self._finding.only_warns else "warned"

    def _filter(self) -> str | None:
        shared, own = self._run.options.filter, self._check.filter
        return f"({shared}) AND ({own})" if shared and own else shared or own

    def _suffix(self) -> str:
        scopes = {"window": self._window, "filter": self._filter()}
        return "".join(f" [{label}: {scope}]" for label, scope in scopes.items() if scope)
