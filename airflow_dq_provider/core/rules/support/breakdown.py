"""One figure for each group in each of several windows, from a single statement."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from airflow_dq_provider.core.config.windows import Window
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.rules.support.aggregates import Formula, Outcome
from airflow_dq_provider.core.rules.support.earlier_results import GroupKey, group_key
from airflow_dq_provider.core.rules.support.groups import Grouping
from airflow_dq_provider.core.sql.conditions import all_of, any_of, when
from airflow_dq_provider.core.sql.value import MIN, ColumnName, Derived, Sql, aliased, name_for, sql
from airflow_dq_provider.core.table.measures import (
    Aggregate,
    Count,
    Expression,
    Measuring,
    answer_of,
    output_of,
)
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Times

MAX_GROUPS = 10_000

Breakdown = dict[GroupKey, dict[int, Outcome]]
"""Each group's figures by age, where the run's own rows have age 0. An age with no rows is absent."""


def break_down(
    table: Table, formula: Formula, by: Sequence[str], earlier: Mapping[int, Window]
) -> Measuring[Breakdown]:
    """:param earlier: windows before the run's own, by age, newest first."""
    grouping = Grouping(table, by)
    table.refuse_masked(grouping.names)
    age, where, keys = Sql("0"), None, list(grouping.keys)
    if table.window and earlier:
        windows = {0: table.window, **earlier}
        times = table.times(table.window.field)
        age, where = _age(times, windows), _in_any(times, list(windows.values()))
        keys.append(age)
        table = table.within(replace(table.window, start=windows[max(windows)].start))

    figures = list(map(_output, formula.parts))
    shown = [each if each in grouping.keys else MIN(each) for each in grouping.shown]
    outputs = [age, *figures, *shown]
    most_rows = MAX_GROUPS * (len(earlier) + 2)
    [rows] = yield [
        table.query(table.select(aliased(outputs, "m"), where, group_by=keys, limit=most_rows + 1))
    ]

    breakdown: Breakdown = defaultdict(dict)
    for row_age, *rest in rows:
        if row_age is None:
            continue
        group = breakdown[group_key(grouping.key_of(rest[len(figures) :]).values())]
        if row_age in group:
            raise CheckError(
                f"The values of {', '.join(grouping.names)} are too long to tell the groups apart"
            )
        group[int(row_age)] = formula.read(*map(_answer, formula.parts, rest))
    if len(rows) > most_rows or len(breakdown) > MAX_GROUPS:
        raise CheckError(f"There are more than {MAX_GROUPS:,} groups by {', '.join(grouping.names)}")
    return dict(breakdown)


def _output(part: Count | Aggregate | Expression) -> Sql:
    return part.sql if isinstance(part, Expression) else output_of(part, part.where)


def _answer(part: Count | Aggregate | Expression, value: object) -> object:
    return value if isinstance(part, Expression) else answer_of(part, value)


def _age(times: Times, windows: Mapping[int, Window]) -> Sql:
    """The age of a row's window, or NULL between two. Found by halving, in six comparisons and not sixty."""
    starts = {window.start for window in windows.values()}

    def among(ages: Sequence[int]) -> Sql:
        if len(ages) == 1:
            age, end = sql("{}", ages[0]), windows[ages[0]].end
            return age if ages[0] == 0 or end in starts else when(times.where("<", end), age)
        newer, older = ages[: len(ages) // 2], ages[len(ages) // 2 :]
        is_newer = times.where(">=", windows[newer[-1]].start)
        return sql("CASE WHEN {} THEN {} ELSE {} END", is_newer, among(newer), among(older))

    # Under a name, since some engines do not see that GROUP BY repeats an expression.
    expression = among(list(windows))
    name = name_for(expression)
    return ColumnName(name, frozenset({Derived(name, expression)}))


def _in_any(times: Times, windows: Sequence[Window]) -> Sql | None:
    """Lets an index skip what lies between the windows. None can help with times that must be converted."""
    if times.is_converted or all(older.end == newer.start for newer, older in pairwise(windows)):
        return None
    return any_of(*(all_of(times.where(">=", each.start), times.where("<", each.end)) for each in windows))
