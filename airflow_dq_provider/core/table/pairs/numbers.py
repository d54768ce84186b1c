"""Numbers against numbers: by the engine's own comparison where that is exact, and else by their digits."""

from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.sql.conditions import coalesce, when
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.pairs.base import FAILS, Comparator, Pair, Verdict
from airflow_dq_provider.core.table.pairs.gaps import Gap
from airflow_dq_provider.core.table.values import Numbers
from airflow_dq_provider.core.table.values.digits import is_less
from airflow_dq_provider.core.table.values.floats import Floats, MixedNumbers


class NumberPair(Pair):
    one: Numbers
    other: Numbers

    @property
    def keys(self) -> list[tuple[Sql, Sql]]:
        one, other = self.one, self.other
        if self._is_native:
            same_kind = one.column.kind is other.column.kind
            return [(one.sql, other.sql) if same_kind else (one.key, other.key)]
        one, other = one.as_doubles(), other.as_doubles()
        if one.may_be_long is None and other.may_be_long is None:
            return [(one.nearest, other.nearest)]
        floats = isinstance(one, Floats) or isinstance(other, Floats)
        digits = (one.long_digits(against_floats=floats), other.long_digits(against_floats=floats))
        return [(one.nearest, other.nearest), digits]

    @property
    def _is_native(self) -> bool:
        one, other, most = self.one, self.other, self.dialect.max_digits
        if type(one) is not type(other):
            return False
        if isinstance(one, Floats):
            return one.column.kind is other.column.kind
        if type(one) is not Numbers:
            return isinstance(one, MixedNumbers)
        if most is None or not (one.size and other.size) or one.size == other.size:
            return True
        return sum(map(max, one.size, other.size)) <= most

    def judge(self, relation: Comparator, margin: Margin) -> Verdict:
        if margin.amount is None:
            raise self.cannot_take("that tolerance")
        plainly = self._fails(relation)
        if not margin:
            return Verdict(plainly)
        return Gap(self.one, relation, self.other, margin.amount, margin.is_relative).judge(plainly)

    def _fails(self, relation: Comparator) -> Sql:
        (left, right), *digits = self.keys
        roughly = sql("{} {} {}", left, FAILS[relation], right)
        if not digits:
            return roughly
        if relation == "=":
            settled = Sql("TRUE")
        else:
            less = is_less(left, self.one.as_doubles().digits, self.other.as_doubles().digits)
            settled = less if relation[0] == ">" else sql("NOT {}", less)
        tied = when(sql("{} = {}", left, right), when(sql("{} <> {}", *digits[0]), settled))
        return coalesce(tied, roughly)
