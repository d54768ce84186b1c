"""What the rules share that come down to one figure: their arguments, and how the figure is judged."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from airflow_dq_provider.core.basics.numbers import read_number
from airflow_dq_provider.core.basics.times import read_instant
from airflow_dq_provider.core.config.arguments import AS_LIST, Moment, Names, Number, read_by
from airflow_dq_provider.core.config.tolerances import NumberTolerance
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.base import Check, verify_order
from airflow_dq_provider.core.rules.support.aggregates import Formula, Outcome, row_count
from airflow_dq_provider.core.rules.support.bounds import Bounds, Verdict
from airflow_dq_provider.core.rules.support.breakdown import break_down
from airflow_dq_provider.core.rules.support.calendars import read_holiday
from airflow_dq_provider.core.rules.support.drift import Drift
from airflow_dq_provider.core.rules.support.earlier_results import WHOLE_TABLE
from airflow_dq_provider.core.rules.support.findings import Examination
from airflow_dq_provider.core.rules.support.judges import ByBounds, ByDrift, ByRuns, ByWindows, Judge
from airflow_dq_provider.core.rules.support.learned_limits import Direction, LearnedLimits
from airflow_dq_provider.core.rules.support.learning import Sensitivity
from airflow_dq_provider.core.rules.support.total_findings import (
    MAX_REMEMBERED,
    groups_finding,
    table_finding,
)
from airflow_dq_provider.core.table.measures import Measuring
from airflow_dq_provider.core.table.table import Table


class Total(Check):
    """One figure, which must be ``value``, or from ``min`` to ``max``; with ``change``, its change must."""

    fails_when_empty = True

    value: Number | None = None
    tolerance: NumberTolerance = 0
    min: Number | None = None
    max: Number | None = None
    change: Literal["absolute", "percent"] | None = None
    lookback: Annotated[int, Field(ge=1, le=100)] = 1
    baseline_since: Moment | None = None

    def measure(self, table: Table) -> Measuring[Outcome]:
        raise NotImplementedError

    def subject(self) -> str:
        raise NotImplementedError

    @property
    def counts(self) -> bool:
        """Whether the figure is a number of things, so that zero is what an empty table gives."""
        return False

    def verify(self) -> None:
        self._verify_limits()
        if self.value is None and self.tolerance:
            raise ValueError("tolerance goes with value")
        if self.change is None and (self.lookback != 1 or (self.baseline_since and not self.history_needed)):
            raise ValueError("lookback and baseline_since go with change")

    def _verify_limits(self) -> None:
        if (self.value is None) == (self.min is None and self.max is None):
            raise ValueError("give either value, or min, max or both")
        verify_order(self.min, self.max, read_number)

    @property
    def history_needed(self) -> int:
        return self.lookback if self.change else 0

    def examine(self, table: Table) -> Examination:
        fields, judge = self._fields(table), self._judge(table)
        outcome = yield from self.measure(table)
        return table_finding(fields, self.subject(), judge.verdict(WHOLE_TABLE, {0: outcome}))

    def _judge(self, table: Table) -> Judge:
        is_percent = self.change == "percent"
        if not self.change:
            return ByBounds(table, self._bounds(), self._since(table), self._by(table))
        zero_is_a_level = not (is_percent or self.counts or self.on_empty == "pass")
        return ByDrift(
            table,
            Drift(self._bounds(), is_percent, self.lookback, zero_is_a_level),
            self._since(table),
            self._by(table),
        )

    def _bounds(self) -> Bounds:
        unit = "%" if self.change == "percent" else ""
        if self.value is None:
            return Bounds.between(self.min, self.max, unit)
        return Bounds.around(self.value, self.tolerance, unit)

    def _since(self, table: Table) -> datetime | None:
        return None if self.baseline_since is None else read_instant(self.baseline_since, table.zone)

    def _fields(self, table: Table) -> list[str]:
        return [table.column(name).name for name in self.field_names]

    def _by(self, table: Table) -> list[str]:
        return []


class Aggregation(Total):
    """A figure of the rows, which can therefore be taken for each group and for earlier windows too."""

    limits: Literal["learned"] | None = None
    sensitivity: Sensitivity = "medium"
    direction: Direction = "both"
    holidays: Annotated[Sequence[Annotated[Any, read_by(read_holiday, json=str)]], AS_LIST] = ()
    group_by: Names = ()

    def formula(self, table: Table) -> Formula:
        raise NotImplementedError

    def measure(self, table: Table) -> Measuring[Outcome]:
        return self.formula(table).take()

    @property
    def zero(self) -> Decimal | None:
        """What no rows come to. An average of none, say, is nothing at all."""
        return Decimal() if self.counts else None

    def _verify_limits(self) -> None:
        written = [name for name in ("value", "min", "max", "change") if getattr(self, name) is not None]
        if self.limits and written:
            raise ValueError(f"learned limits take no {written[0]}; give it to a second check")
        if self.limits:
            return
        if (self.sensitivity, self.direction) != ("medium", "both") or self.holidays:
            raise ValueError("sensitivity, direction and holidays go with limits='learned'")
        if not written:
            raise ValueError("give either value, or min, max or both, or limits='learned'")
        super()._verify_limits()

    @property
    def history_needed(self) -> int:
        return super().history_needed or int(bool(self.limits or self.group_by))

    def examine(self, table: Table) -> Examination:
        if self.group_by:
            finding = yield from self._examine_groups(table)
        elif self.limits:
            finding = yield from self._examine_learned(table)
        else:
            finding = yield from super().examine(table)
        # Learned limits know whether an empty window is usual.
        finding.allows_no_rows = bool(self.limits) and not (
            self.on_empty or finding.unjudged or finding.empty
        )
        return finding

    def _examine_groups(self, table: Table) -> Examination:
        fields, by, judge = self._fields(table), self._by(table), self._judge(table)
        seeks_missing = self._seeks_missing_groups()
        breakdown = yield from break_down(
            table, self.formula(table), by, judge.windows if seeks_missing else {}
        )
        remember = seeks_missing and judge.needs_every_group
        groups = judge.groups(
            breakdown, self.zero, seeks_missing=seeks_missing, may_miss=self.on_empty == "pass"
        )
        if remember and len(groups) > MAX_REMEMBERED:
            raise CheckError(
                f"There are {len(groups):,} groups by {', '.join(by)}, and a check can follow"
                f" {MAX_REMEMBERED:,} from run to run; for more, give it a window and no change"
            )
        finding = groups_finding(fields, self.subject(), by, groups, remember=remember)
        if seeks_missing and judge.knows_no_groups and not (self.limits or finding.anomaly or finding.empty):
            finding.unjudged = True
        return finding

    def _by(self, table: Table) -> list[str]:
        return [table.column(name).name for name in self.group_by]

    def _seeks_missing_groups(self) -> bool:
        """Not where fixed bounds would pass them anyway."""
        if self.limits or self.change:
            return True
        return self.on_empty != "pass" and (self.zero is None or bool(self._bounds().complaint(self.zero)))

    def _examine_learned(self, table: Table) -> Examination:
        fields, judge = self._fields(table), self._judge(table)
        if table.window:
            return table_finding(fields, self.subject(), (yield from self._against_windows(table, judge)))
        outcome = yield from self.measure(table)
        finding = table_finding(fields, self.subject(), judge.verdict(WHOLE_TABLE, {0: outcome}))
        if finding.unjudged and not outcome:
            [rows] = yield [table.narrowed(None).count()]
            if not rows:
                finding.mark_empty()
        return finding

    def _against_windows(self, table: Table, judge: Judge) -> Measuring[Verdict]:
        breakdown = yield from break_down(table, self.formula(table), (), judge.windows)
        figures = breakdown.get(WHOLE_TABLE, {})
        verdict = judge.verdict(WHOLE_TABLE, figures)
        if not (verdict.unjudged and self.filter):
            return verdict
        # Few windows have such rows. That is worth learning too, if the table itself is not as young.
        every_row = table.narrowed(None)
        breakdown = yield from break_down(every_row, row_count(every_row), (), judge.windows)
        return judge.verdict(WHOLE_TABLE, dict.fromkeys(breakdown.get(WHOLE_TABLE, {})) | figures)

    def _judge(self, table: Table) -> Judge:
        if not self.limits:
            return super()._judge(table)
        holidays = frozenset(map(read_holiday, self.holidays))
        limits = LearnedLimits(self.sensitivity, self.direction, holidays, self.counts, self.zero)
        return (ByWindows if table.window else ByRuns)(table, limits, self._since(table), self._by(table))
