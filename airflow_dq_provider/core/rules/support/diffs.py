"""The statements that set two tables' rows against each other, in one engine.

Both sides are grouped together, which treats NULLs as equal and counts repeats alike on every engine. What is
left are the versions of a row that one side has more often than the other. Those that share a key are then
paired off in order, each version of the table's with one of the reference's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.sql.columns import Column, Kind, Relation, stored_column
from airflow_dq_provider.core.sql.conditions import all_of, any_of, coalesce, flag, is_not, when
from airflow_dq_provider.core.sql.value import MAX, NULL, SUM, Sql, aliased, joined, output_names, sql
from airflow_dq_provider.core.table.pairs import Pair
from airflow_dq_provider.core.table.pairs.base import Verdict
from airflow_dq_provider.core.table.pairs.numbers import NumberPair
from airflow_dq_provider.core.table.pairs.times import DurationPair
from airflow_dq_provider.core.table.scan import Scan
from airflow_dq_provider.core.table.table import Table
from airflow_dq_provider.core.table.values import Numbers, Times, Values, as_numbers
from airflow_dq_provider.core.table.values.numbers import SpeltNumbers

HERE, THERE = 0, 1
_VERSIONS, _PAIRS = Sql("_dq_versions"), Sql("_dq_pairs")
_EXCESS, _RANK, _BEFORE = Sql("_dq_excess"), Sql("_dq_rank"), Sql("_dq_before")


@dataclass(frozen=True)
class ComparedField:
    name: str
    pair: Pair
    is_key: bool = False
    margin: Margin = field(default_factory=lambda: Margin(0))


class Totals(NamedTuple):
    added: int
    removed: int
    changed: int
    undecided: int
    by_field: dict[str, int]


class Diff:
    """Each of its statements has a row for a pair of versions, or for a version that has no partner."""

    def __init__(self, table: Table, reference: Table, fields: Sequence[ComparedField]) -> None:
        self._tables, self._dialect = (table, reference), table.dialect
        self._keys: list[tuple[Sql, Sql]] = []
        self._carried: list[tuple[int, Sql]] = []
        """What is not grouped by, and the side that it belongs to."""
        self._identity: list[Sql] = []
        self._partnered: list[Sql] = [_EXCESS]
        """The columns of which a version also needs its partner's."""
        self._is_keyed = any(each.is_key for each in fields)
        self._undecided: list[Sql | None] = []
        self.differs: dict[str, Sql] = {}
        """For each field but the keys: whether it differs between two versions that are paired."""
        for each in fields:
            start = len(self._keys)
            self._keys += each.pair.grouping_keys
            names = output_names(len(self._keys), "k")[start:]
            if each.is_key:
                self._identity += names
            elif self._is_keyed:
                self.differs[each.name] = self._differs(each, names)
        self._counts = self._kinds()

    def carry(self, side: int, value: Sql) -> Sql:
        """Keep a value of one side's rows, and give what stands for it in the pairs."""
        self._carried.append((side, value))
        name = output_names(len(self._carried), "x")[-1]
        return coalesce(_paired(name), self._partners(name)) if side == THERE else _paired(name)

    @property
    def totals(self) -> Sql:
        """One row, for ``read_totals``."""
        changed = self._counts[-1]
        undecided = flag(any_of(*self._undecided))
        by_field = [when(differs, changed) for differs in self.differs.values()]
        return self._select([SUM(each) for each in (*self._counts, undecided, *by_field)])

    def read_totals(self, row: Sequence[int | None]) -> Totals:
        added, removed, changed, undecided, *by_field = (int(count or 0) for count in row)
        counted = {name: count for name, count in zip(self.differs, by_field, strict=True) if count}
        return Totals(added, removed, changed, undecided, counted)

    def rows(self, outputs: Sequence[Sql]) -> Sql:
        """How many rows are added, removed and changed, and then the outputs. It is in the keys' order."""
        order = self._identity or output_names(len(self._keys), "k")
        listing = self._select([*self._counts, *outputs], sql("{} + {} + {} > 0", *self._counts), order)
        return sql("{} ORDER BY {}", listing, joined(map(_paired, order)))

    # Judging a pair

    def _kinds(self) -> list[Sql]:
        """How many rows a pair adds, removes and changes. A version may stand for several equal rows."""
        excess = _paired(_EXCESS)
        here = sql("CASE WHEN {0} > 0 THEN {0} ELSE 0 END", excess)
        there = sql("CASE WHEN {0} < 0 THEN -{0} ELSE COALESCE(-{1}, 0) END", excess, self._partners(_EXCESS))
        both = sql("CASE WHEN {0} < {1} THEN {0} ELSE {1} END", here, there)
        changed = sql("{} * {}", both, flag(any_of(*self.differs.values())))
        return [sql("({} - {})", here, both), sql("({} - {})", there, both), changed]

    def _differs(self, compared: ComparedField, keys: Sequence[Sql]) -> Sql:
        same = all_of(*(self._dialect.same(_paired(key), self._partners(key)) for key in keys))
        if not compared.margin:
            return sql("NOT ({})", same)
        verdict = self._beyond(compared.pair, compared.margin)
        self._undecided.append(verdict.undecided and all_of(is_not(same), verdict.undecided))
        return all_of(is_not(same), coalesce(verdict.fails, Sql("TRUE")))

    def _beyond(self, pair: Pair, margin: Margin) -> Verdict:
        if isinstance(pair, NumberPair):
            numbers = self._carry_number(HERE, pair.one), self._carry_number(THERE, pair.other)
            return NumberPair(*numbers).judge("=", margin)
        if isinstance(pair, DurationPair):
            left, right = self.carry(HERE, _micros(pair.one)), self.carry(THERE, _micros(pair.other))
            return pair.judge_micros(left, "=", right, margin)
        raise pair.cannot_take("a tolerance")

    def _carry_number(self, side: int, numbers: Numbers) -> Numbers:
        column = numbers.column
        if isinstance(numbers, SpeltNumbers):
            digits = self.carry(side, numbers.printed)
            return as_numbers(self._dialect, Column(column.name, Kind.TEXT, column.type_name, digits))
        value = self.carry(side, when(all_of(is_not(numbers.misfit)), numbers.sql))
        carried = Column(column.name, column.kind, column.type_name, value, digits=column.digits)
        return as_numbers(self._dialect, carried)

    def _partners(self, name: Sql) -> Sql:
        """The same column of the reference's version, in a pair."""
        if not self._is_keyed:
            return Sql("0") if name == _EXCESS else _paired(name)
        if name not in self._partnered:
            self._partnered.append(name)
        return _paired(sql("{}_there", name))

    # Statements

    def _select(self, outputs: Sequence[Sql], where: Sql | None = None, order: Sequence[Sql] = ()) -> Sql:
        relation = Relation(_PAIRS, self._dialect.subquery(self._pairs(), _PAIRS), _PAIRS, _PAIRS, ())
        leading = sql("{} IS NULL", _paired(_BEFORE)) if self._is_keyed else None
        # The outputs end in the keys, so that whatever subqueries they need hand those on for ORDER BY.
        outputs = [*aliased(outputs, "c"), *map(_paired, order)]
        query = Scan(self._tables[HERE].session, relation).select(outputs, all_of(leading, where))
        # In WITH, the two sides do not add to the depth of the rest, which SQLite's parser could not take.
        return sql("WITH {} AS ({}) {}", _VERSIONS, self._versions(), query)

    def _versions(self) -> Sql:
        dialect, [sign] = self._dialect, output_names(1, "s")
        keys, carried = output_names(len(self._keys), "k"), output_names(len(self._carried), "x")
        outputs = [*keys, sql("{} AS {}", SUM(sign), _EXCESS), *aliased(list(map(MAX, carried)), "x")]
        both = dialect.subquery(sql("{} UNION ALL {}", self._side(HERE), self._side(THERE)))
        return dialect.select(outputs, both, group_by=keys, having=sql("{} <> 0", SUM(sign)))

    def _side(self, side: int) -> Sql:
        keys = aliased([pair[side] for pair in self._keys], "k")
        carried = aliased([value if owner == side else NULL for owner, value in self._carried], "x")
        return self._tables[side].select(
            [*keys, *aliased([Sql("1" if side == HERE else "-1")], "s"), *carried]
        )

    def _pairs(self) -> Sql:
        """Each version, with its partner's columns. The table's comes first, and the other is dropped."""
        dialect, everything = self._dialect, Sql("*")
        if not self._is_keyed:
            return dialect.select([everything], _VERSIONS)
        identity = joined(map(dialect.partition_key, self._identity))
        order = joined(output_names(len(self._keys), "k"))
        side = flag(sql("{} > 0", _EXCESS))
        rank = sql("ROW_NUMBER() OVER (PARTITION BY {}, {} ORDER BY {}) AS {}", identity, side, order, _RANK)
        pair = sql("OVER (PARTITION BY {}, {} ORDER BY {} DESC)", identity, _RANK, _EXCESS)
        partners = [sql("LEAD({0}) {1} AS {0}_there", name, pair) for name in self._partnered]
        before = sql("LAG({}) {} AS {}", _EXCESS, pair, _BEFORE)
        ranked = dialect.subquery(dialect.select([everything, rank], _VERSIONS))
        return dialect.select([everything, before, *partners], ranked)


def _paired(name: Sql) -> Sql:
    return stored_column(_PAIRS, name, name)


def _micros(values: Values) -> Sql:
    return values.micros if isinstance(values, Times) else values.key
