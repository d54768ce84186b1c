"""Choosing the statements that take a set of measures, and running them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.conditions import ALWAYS, aliased, all_of, any_of, subject_of
from airflow_dq_provider.core.table.measures import Aggregate, Count, Measure, Query

if TYPE_CHECKING:
    from airflow_dq_provider.core.running.run import Run

Shareable = Count | Aggregate
Groups = list[list[Shareable]]
# Trino and BigQuery refuse a statement of a million characters.
_MAX_SCAN_LENGTH = 400_000
_MAX_PROBES = 16
_LEAST_SCREENED = 8  # With fewer counters, the scan that counts the rows costs more than they do.


@dataclass(frozen=True)
class Statement:
    sql: str
    measures: Sequence[Measure]


class Planner:
    """Measures share one scan, unless probes can skip most of the data."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._engine = run.engine
        self._scan = run.table.scan
        self.answers: dict[Measure, Any] = {}
        """Each measure's value, or the ``CheckError`` that it met."""

    def plan(self, measures: Iterable[Measure]) -> list[Statement]:
        wanted = [measure for measure in dict.fromkeys(measures) if measure not in self.answers]
        shareable = [measure for measure in wanted if not isinstance(measure, Query)]
        scans = [self._statement(part) for group in self._group(shareable) for part in self._split(group)]
        return scans + [Statement(query.sql, [query]) for query in wanted if isinstance(query, Query)]

    def take(self, measures: Sequence[Measure]) -> None:
        known = set(self.answers)
        statements = self.plan(measures)
        self._engine.expect_scans(len(statements))
        for number, statement in enumerate(statements, 1):
            self._run.progress(f"Measuring, statement {number} of {len(statements)}")
            self._take_apart_on_failure(statement)
        new = self.answers.keys() - known
        sound = [measure for measure in new if not isinstance(self.answers[measure], CheckError)]
        if 0 < len(sound) < len(new) and not self._engine.survives_errors:
            # The failure ended the snapshot, and all the counts must come from one.
            for measure in sound:
                del self.answers[measure]
            self.take(measures)

    def _group(self, measures: list[Shareable]) -> Groups:
        """Which measures share a statement."""
        if not measures:
            return []
        if self._scan.where:
            # Each statement more would read the columns of the run's filter or window once more.
            return self._look_ups(measures) or [measures]
        return self._look_ups(measures) or self._screened(measures) or self._probes(measures) or [measures]

    def _look_ups(self, measures: list[Shareable]) -> Groups:
        """A count, or a second maximum under another condition, would turn an index look-up into a scan."""
        indexable = all(isinstance(each, Aggregate) and each.indexable for each in measures)
        return [[measure] for measure in measures] if indexable and self._engine.has_indexes else []

    def _screened(self, measures: list[Shareable]) -> Groups:
        """The rows are counted apart, so that only the bad ones reach the other counters."""
        tests = [each for each in measures if each != Count(None)]
        plain = all(isinstance(each, Count) and each.where and not each.scope for each in tests)
        pays = self._scan.relation.screens and _LEAST_SCREENED <= len(tests) < len(measures)
        return [tests, [Count(None)]] if plain and pays else []

    def _probes(self, measures: list[Shareable]) -> Groups:
        """A statement for each column that is only compared with constants, and one for the rest."""
        relation = self._scan.relation
        bare_columns = {column.sql for column in relation.columns}
        by_column: dict[str | None, list[Shareable]] = defaultdict(list)
        for measure in measures:
            subject = subject_of(measure.where) if isinstance(measure, Count) and measure.where else None
            by_column[subject if subject in bare_columns else None].append(measure)
        return list(by_column.values()) if relation.prunes and len(by_column) <= _MAX_PROBES else []

    def _split(self, measures: list[Shareable]) -> Iterator[list[Shareable]]:
        part: list[Shareable] = []
        length = 0
        for measure in measures:
            size = len(repr(measure))
            if part and (len(part) == self._engine.max_outputs or length + size > _MAX_SCAN_LENGTH):
                yield part
                part, length = [], 0
            part.append(measure)
            length += size
        yield part

    def _statement(self, measures: Sequence[Shareable]) -> Statement:
        """What all the measures ask of a row goes into WHERE, where it prunes partitions and uses indexes."""
        scopes = [measure.scope for measure in measures]
        wheres = [measure.where for measure in measures]
        one_scope, one_where = len(set(scopes)) == 1, len(set(wheres)) == 1
        outputs = [
            self._output(each, all_of(None if one_scope else each.scope, None if one_where else each.where))
            for each in measures
        ]
        narrow = one_where or self._scan.relation.prunes or self._scan.relation.screens
        needed = [any_of(*each) for each in ([scopes, wheres] if narrow else [scopes]) if all(each)]
        return Statement(
            self._scan.select(aliased(outputs, "m"), all_of(*needed) if needed else None), measures
        )

    def _output(self, measure: Shareable, condition: str) -> str:
        if isinstance(measure, Aggregate):
            return self._engine.aggregate(measure.template, measure.argument, condition)
        return "COUNT(*)" if condition == ALWAYS else self._engine.count_where.format(condition)

    def _take_apart_on_failure(self, statement: Statement) -> None:
        """Halve a scan that fails, until each error belongs to one measure."""
        try:
            self.answers.update(zip(statement.measures, self._values(statement), strict=True))
        except CheckError as error:
            shareable = [measure for measure in statement.measures if not isinstance(measure, Query)]
            if len(shareable) <= 1 or self._shared_condition_is_broken:
                self.answers.update(dict.fromkeys(statement.measures, error))
                return
            middle = len(shareable) // 2
            for half in (shareable[:middle], shareable[middle:]):
                self._take_apart_on_failure(self._statement(half))

    @cached_property
    def _shared_condition_is_broken(self) -> bool:
        try:
            if self._scan.where:
                self._run.fetch(self._scan.select(["1"], tail="LIMIT 1"))
        except CheckError:
            return True
        return False

    def _values(self, statement: Statement) -> list[Any]:
        measures = statement.measures
        if isinstance(measures[0], Query):
            return [self._run.fetch(statement.sql)]
        row = self._engine.fetch_measures(self._run.fill(statement.sql), len(measures))
        return [
            int(value or 0) if isinstance(each, Count) else value
            for each, value in zip(measures, row, strict=True)
        ]
