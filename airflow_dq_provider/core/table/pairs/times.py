"""Times against times, and durations against durations."""

from airflow_dq_provider.core.basics.times import MICROSECOND
from airflow_dq_provider.core.basics.zones import is_fixed
from airflow_dq_provider.core.config.tolerances import Margin
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.pairs.base import FAILS, Comparator, Pair, Verdict
from airflow_dq_provider.core.table.values import Times


class DurationPair(Pair):
    def judge(self, relation: Comparator, margin: Margin) -> Verdict:
        [(left, right)] = self.keys
        return self.judge_micros(left, relation, right, margin)

    def judge_micros(self, left: Sql, relation: Comparator, right: Sql, margin: Margin) -> Verdict:
        if margin.duration is None:
            raise self.cannot_take("that tolerance")
        if not margin:
            return Verdict(sql("{} {} {}", left, FAILS[relation], right))
        slack = self.dialect.literal(margin.duration // MICROSECOND)
        if relation == "=":
            return Verdict(sql("({0} < {1} - {2} OR {0} > {1} + {2})", left, right, slack))
        shifted = sql("{} - {}" if relation[0] == ">" else "{} + {}", right, slack)
        return Verdict(sql("{} {} {}", left, FAILS[relation], shifted))


class TimePair(DurationPair):
    one: Times
    other: Times

    @property
    def shares_clock(self) -> bool:
        return len({(each.kind, each.zone) for each in (*self.one.readings, *self.other.readings)}) == 1

    @property
    def keys(self) -> list[tuple[Sql, Sql]]:
        return super().keys if self.shares_clock else [(self.one.micros, self.other.micros)]

    def judge(self, relation: Comparator, margin: Margin) -> Verdict:
        # Wall clocks do not run evenly, so away from a fixed zone even their order needs the instants.
        if margin or (self.one.readings[0].kind is Kind.WALL_CLOCK and not is_fixed(self.one.zone)):
            return self.judge_micros(self.one.micros, relation, self.other.micros, margin)
        return super().judge(relation, margin)
