"""A table's keys: those that it declares, or else one that its rows show."""

from collections.abc import Sequence

from airflow_dq_provider.core.checks.suites.writing import Proposal
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Kind
from airflow_dq_provider.core.sql.value import ROW_COUNT, Sql, Template, aliased
from airflow_dq_provider.core.suggest.hunches import identifies_rows, sounds
from airflow_dq_provider.core.suggest.profile import Profile
from airflow_dq_provider.core.table.table import Table

_LEAST_ROWS = 10
_MOST_FIELDS = 3
_CANDIDATES = 30
_GROUPS = 500
_COUNT_DISTINCT = Template("COUNT(DISTINCT {0})")


def key_proposals(table: Table, profile: Profile, time_fields: Sequence[str]) -> list[Proposal]:
    """The first is the one that other tables would refer to."""
    names = [each.column.name for each in profile.fields]
    main = list(profile.key) or [name for name in names if identifies_rows(name, profile.name)][:1]
    proposals = [Proposal({"rule": "unique", "fields": main})] if main and set(main) <= set(names) else []
    declared = table.session.catalogue.unique_keys(table.relation) if table.relation.path else ()
    for key in dict.fromkeys(declared):
        if key and key != set(main) and key <= set(names):
            fields = [name for name in names if name in key]
            proposals.append(Proposal({"rule": "unique", "fields": fields, "nulls": "ignore"}))
    if not proposals and profile.rows >= _LEAST_ROWS and (found := _find_key(table, profile, time_fields)):
        check = {"rule": "unique", "fields": sorted(found, key=names.index), "severity": "warn"}
        proposals.append(Proposal(check, "No key is declared. This one holds, but may do so by chance."))
    return proposals


def _find_key(table: Table, profile: Profile, time_fields: Sequence[str]) -> list[str] | None:
    """The first column, or else that or the time, with the columns that best tell its repeats apart."""
    columns = [
        each.column
        for each in profile.fields
        if each.present == profile.rows
        and each.column.kind in (Kind.TEXT, Kind.INTEGER, *TIME_KINDS)
        and (each.column.name in time_fields or not sounds("measured", each.column.name))
    ][:_CANDIDATES]
    if not columns:
        return None
    first = columns[0].name
    # Text comes first, since a code is more likely a part of a key than a number that does as well.
    candidates = [column.name for column in sorted(columns, key=lambda each: each.kind is not Kind.TEXT)]
    is_label = first not in time_fields or columns[0].kind is Kind.DATE
    if is_label and first == profile.fields[0].column.name and not _repeats(table, [first], []):
        return [first]
    starts = [first, *time_fields[:1]] if sounds("key", first) else [*time_fields[:1], first]
    return next(filter(None, (_grow(table, start, candidates) for start in dict.fromkeys(starts))), None)


def _grow(table: Table, start: str, candidates: Sequence[str]) -> list[str] | None:
    key = [start]
    while repeats := _repeats(table, key, others := [name for name in candidates if name not in key]):
        if len(key) == _MOST_FIELDS or not others:
            return None
        values = [sum(counts) for counts in zip(*repeats, strict=True)][1:]
        key.append(others[values.index(max(values))])
    return key if len(key) > 1 else None


def _repeats(table: Table, key: Sequence[str], others: Sequence[str]) -> Sequence[Sequence[int]]:
    """For some groups of rows that share the key: their size, and how many values each other column has."""
    counts = [ROW_COUNT, *(_COUNT_DISTINCT(table.values(name).key) for name in others)]
    groups = [table.values(name).key for name in key]
    query = table.select(aliased(counts, "m"), group_by=groups, having=Sql("COUNT(*) > 1"), limit=_GROUPS)
    return table.session.fetch(query)
