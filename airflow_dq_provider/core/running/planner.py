"""Choosing the statements that take a set of measures, and running them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.running.statements import (
    OwnStatement,
    SharedExpressions,
    SharedGrouping,
    SharedScan,
    Statement,
)
from airflow_dq_provider.core.sql.conditions import ALWAYS, subject_of
from airflow_dq_provider.core.sql.value import ColumnName, Sql, depth_of
from airflow_dq_provider.core.table.measures import (
    Aggregate,
    Count,
    Expression,
    Figure,
    Measure,
    Query,
    Ranking,
    Transfer,
)
from airflow_dq_provider.core.table.scan import Scan

M = TypeVar("M", bound=Measure)
Progress = Callable[[str], object]

# Trino and BigQuery refuse a statement of a million characters.
_MAX_SCAN_LENGTH = 400_000
_MAX_PROBES = 16
_MAX_RANKINGS = 20
_LEAST_COUNTED_APART = 8  # With fewer counters, the scan that counts the rows costs more than they do.


def plan(measures: Iterable[Measure]) -> list[Statement[Any]]:
    """Measures share a statement wherever they can, unless probes can skip most of the data."""
    statements: list[Statement[Any]] = []
    for wanted in _grouped(dict.fromkeys(measures), lambda each: each.scan):
        figures = [each for each in wanted if isinstance(each, Count | Aggregate)]
        for group in _scans(figures):
            statements += map(SharedScan, _split(group))
        expressions = [each for each in wanted if isinstance(each, Expression)]
        for same_scope in _grouped(expressions, lambda each: each.scope):
            statements += map(SharedExpressions, _split(same_scope))
        rankings = [each for each in wanted if isinstance(each, Ranking)]
        for same_keys in _grouped(rankings, lambda each: (each.keys, each.shown)):
            statements += map(SharedGrouping, _split(same_keys, _MAX_RANKINGS))
        statements += [OwnStatement([each]) for each in wanted if isinstance(each, Query)]
    return statements


class Planner:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._is_broken: dict[Scan, bool] = {}
        self.answers: dict[Measure, Any] = {}
        """Each measure's value, or the ``CheckError`` that it met."""

    def take(self, measures: Sequence[Measure]) -> None:
        new = [measure for measure in dict.fromkeys(measures) if measure not in self.answers]
        if transfers := [measure for measure in new if isinstance(measure, Transfer)]:
            from airflow_dq_provider.core.running.transfers import Transfers  # Arrow is slow to import.

            self.answers.update(Transfers(transfers, self._progress).run())
        statements = plan(measure for measure in new if measure not in self.answers)
        for number, statement in enumerate(statements, 1):
            self._progress(f"Measuring, statement {number} of {len(statements)}")
            self._take_apart_on_failure(statement)
        failed = {measure for measure in new if isinstance(self.answers[measure], CheckError)}
        lost = {measure.scan.session for measure in failed if not measure.scan.session.survives_errors}
        # The failure ended the snapshot, and all the counts must come from one.
        if stale := [measure for measure in new if measure not in failed and measure.scan.session in lost]:
            for measure in stale:
                del self.answers[measure]
            self.take(stale)

    def _take_apart_on_failure(self, statement: Statement[Any]) -> None:
        """Halve a statement that fails, until each error belongs to one measure."""
        measures = statement.measures
        try:
            self.answers.update(zip(measures, statement.run(), strict=True))
        except CheckError as error:
            if len(measures) == 1 or self._filter_is_broken(statement.scan):
                self.answers.update(dict.fromkeys(measures, error))
                return
            middle = len(measures) // 2
            for half in (measures[:middle], measures[middle:]):
                self._take_apart_on_failure(replace(statement, measures=half))

    def _filter_is_broken(self, scan: Scan) -> bool:
        if scan.where is not ALWAYS and scan not in self._is_broken:
            try:
                scan.session.fetch(scan.select([Sql("1")], limit=1))
                self._is_broken[scan] = False
            except CheckError:
                self._is_broken[scan] = True
        return self._is_broken.get(scan, False)


def _scans(figures: list[Figure]) -> list[list[Figure]]:
    """Which figures of one scan share a statement."""
    if not figures:
        return []
    if figures[0].scan.where is not ALWAYS:
        # Each statement more would read the columns of the run's filter or window once more.
        return _look_ups(figures) or [figures]
    return _look_ups(figures) or _rows_apart(figures) or _probes(figures) or [figures]


def _look_ups(figures: list[Figure]) -> list[list[Figure]]:
    """A count, or a second maximum under another condition, would turn an index look-up into a scan."""
    indexable = all(isinstance(each, Aggregate) and each.indexable for each in figures)
    return [[each] for each in figures] if indexable and figures[0].scan.session.has_indexes else []


def _rows_apart(figures: list[Figure]) -> list[list[Figure]]:
    """The rows are counted apart, so that only the bad ones reach the other counters."""
    scan = figures[0].scan
    all_rows = Count(scan, None)
    tests = [each for each in figures if each != all_rows]
    plain = all(isinstance(each, Count) and each.where and not each.scope for each in tests)
    pays = scan.relation.counts_rows_apart and _LEAST_COUNTED_APART <= len(tests) < len(figures)
    return [tests, [all_rows]] if plain and pays else []


def _probes(figures: list[Figure]) -> list[list[Figure]]:
    """A statement for each stored column that is only compared with constants, and one for the rest."""

    def probed_column(figure: Figure) -> Sql | None:
        subject = subject_of(figure.where) if isinstance(figure, Count) and figure.where else None
        return subject if isinstance(subject, ColumnName) and not depth_of(subject) else None

    probes = _grouped(figures, probed_column)
    return probes if figures[0].scan.relation.prunes and len(probes) <= _MAX_PROBES else []


def _grouped(measures: Iterable[M], key: Callable[[M], Hashable]) -> list[list[M]]:
    groups: dict[Hashable, list[M]] = defaultdict(list)
    for measure in measures:
        groups[key(measure)].append(measure)
    return list(groups.values())


def _split(measures: list[M], most: int | None = None) -> Iterator[list[M]]:
    """Into as few statements as the engine's limits allow."""
    most = most or measures[0].scan.session.max_outputs
    part: list[M] = []
    length = 0
    for measure in measures:
        size = _length(measure)
        if part and (len(part) == most or length + size > _MAX_SCAN_LENGTH):
            yield part
            part, length = [], 0
        part.append(measure)
        length += size
    yield part


def _length(measure: Measure) -> int:
    """Roughly how many characters it adds to a statement."""
    own = sum(len(piece) for piece in vars(measure).values() if isinstance(piece, Sql))
    return own + (sum(map(_length, measure.figures)) if isinstance(measure, Ranking) else 0) + 50
