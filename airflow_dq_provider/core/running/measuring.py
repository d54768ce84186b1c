"""Taking all the measures that the checks ask for, on a source whose types hold for every row.

To read a large CSV file once for its types and again for the checks takes twice as long as reading it once.
So the checks first run on the types that its first rows suggest, beside a count of the values that contradict
those. Only if there is one do they run on types from all the rows. Nothing else has begun by then.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress

from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.errors import UntidyTextError
from airflow_dq_provider.core.running.check_run import CheckRun
from airflow_dq_provider.core.running.planner import Planner, plan
from airflow_dq_provider.core.running.run import Run
from airflow_dq_provider.core.sql.conditions import ALWAYS, NEVER
from airflow_dq_provider.core.table.measures import Measure

Started = tuple[Run, Sequence[CheckRun]]


def measure(start: Callable[[bool], Started], options: Options) -> Started:
    """``start`` is told whether the types may be provisional."""
    # The count must see every row, and an export needs the type of every column.
    if not (options.filter or options.window_field or options.anomalies_path):
        with suppress(UntidyTextError):
            if _take_all(*(started := start(True))):
                return started
    _take_all(*(started := start(False)))
    return started


def _take_all(run: Run, check_runs: Sequence[CheckRun]) -> bool:
    """Round by round, take all that the checks are waiting for. False where provisional types do not hold."""
    planner, is_provisional = Planner(run.progress), run.table.relation.doubt([]) is not None
    while True:
        waiting = [check_run for check_run in check_runs if check_run.wanted]
        wanted = [measure for check_run in waiting for measure in check_run.wanted]
        if is_provisional and any(each.is_broken for each in check_runs):
            return False
        if not waiting:
            return True
        if not is_provisional:
            planner.take(wanted)
        elif not _take_with_doubt(run, planner, wanted):
            return False
        for check_run in waiting:
            check_run.answer([planner.answers[measure] for measure in check_run.wanted])


def _take_with_doubt(run: Run, planner: Planner, wanted: Sequence[Measure]) -> bool:
    table = run.table
    cells = (table.cell(table.values(name)) for name in (*run.key_columns, *run.source_columns))
    shown = table.select([output for cell in cells for output in cell.outputs])
    if (doubt := table.relation.doubt([shown, *(statement.sql for statement in plan(wanted))])) is ALWAYS:
        return False
    contradictions = [] if doubt is NEVER else [table.count(doubt)]
    planner.take([*wanted, *contradictions])
    return all(planner.answers[each] == 0 for each in contradictions)
