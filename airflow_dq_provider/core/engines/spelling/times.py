"""How an engine spells times."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import ISO_AWARE, ISO_NAIVE, MICROSECOND, from_micros
from airflow_dq_provider.core.basics.zones import is_fixed
from airflow_dq_provider.core.engines.spelling.numbers import NumberSpelling
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import any_of, coalesce, compare, when
from airflow_dq_provider.core.sql.value import AS_IT_IS, Sql, Template, shared, sql


class TimeSpelling(NumberSpelling):
    current_instant = Sql("CURRENT_TIMESTAMP")
    parse_wall_clock = Template("CAST({0} AS TIMESTAMP)")
    parse_instant = Template("CAST({0} AS TIMESTAMP WITH TIME ZONE)")
    date_to_wall_clock = Template("CAST({0} AS TIMESTAMP)")
    time_as_text: ClassVar[Mapping[Kind, Template]] = {}
    """ISO 8601, with an offset for an instant, where ``as_text`` does not give that."""
    # AT TIME ZONE takes the later of a repeated time. The offset of a day before gives the earlier.
    wall_clock_to_instant = Template(
        "CASE WHEN ((({0} - INTERVAL '24 hours') AT TIME ZONE {1}) + INTERVAL '24 hours')"
        " AT TIME ZONE {1} = {0} THEN (({0} - INTERVAL '24 hours') AT TIME ZONE {1}) + INTERVAL '24 hours'"
        " ELSE {0} AT TIME ZONE {1} END"
    )

    @property
    @abstractmethod
    def epoch_micros(self) -> Template:
        """Microseconds since 1970 of an instant, and of a wall-clock time or date as if it were UTC."""

    @property
    @abstractmethod
    def instant_from_micros(self) -> Template: ...

    def compare_time(self, reading: Reading, operator: str, micros: int) -> Sql:
        """Compare a reading with a constant on its own clock."""
        limit = min(max(micros, reading.span[0]), reading.span[1])
        if limit != micros:
            # Past what the type can hold, the nearest value that it can hold stands in.
            includes_limit = (operator[0] == "<") == (micros > limit)
            operator = f"{operator[0]}=" if includes_limit else operator[0]
        if reading.kind is Kind.EPOCH:
            return compare(reading.sql, operator, self.literal(limit))
        return compare(reading.sql, operator, self.time_literal(from_micros(limit), reading.kind))

    def readings(self, column: Column, zone: ZoneInfo) -> tuple[Reading, ...]:
        if column.kind is Kind.TEXT:
            return self.read_iso(self.exact_text(column.sql), zone)
        return (Reading(column.sql, column.kind, zone),)

    def read_iso(self, text: Sql, zone: ZoneInfo) -> tuple[Reading, ...]:
        """The time that an ISO 8601 text spells. At most one of the readings is not NULL."""
        # LIKE costs next to nothing, and spares each row one of the two patterns.
        has_offset = any_of(*(sql("{} LIKE {}", text, self.literal(f"{'_' * 16}%{mark}%")) for mark in "Z+-"))
        instant, kind = self.parse_aware(text)
        aware = when(self.spells(text, ISO_AWARE), instant)
        naive = when(self.spells(text, ISO_NAIVE), self.parse_naive(text))
        return (
            Reading(shared(when(has_offset, aware)), kind, zone),
            Reading(shared(when(sql("NOT {}", has_offset), naive)), Kind.WALL_CLOCK, zone),
        )

    def parse_aware(self, text: Sql) -> tuple[Sql, Kind]:
        return self.parse_instant(text), Kind.INSTANT

    def parse_naive(self, text: Sql) -> Sql:
        return self.parse_wall_clock(text)

    def iso_text(self, column: Column) -> Sql | None:
        """The column as text that sorts by its date, where it keeps its times as text."""
        return self.as_text(column.sql) if column.kind is Kind.TEXT else None

    def date_from_reading(self, reading: Reading) -> Sql:
        return sql("CAST({} AS DATE)", reading.sql)

    def to_micros(self, kind: Kind) -> Template:
        return AS_IT_IS if kind is Kind.EPOCH else self.epoch_micros

    def micros(self, value: Sql, kind: Kind) -> Sql:
        """Microseconds since 1970, on the value's own clock."""
        return self.to_micros(kind)(value)

    def slot(self, reading: Reading, step: int) -> tuple[Sql, Kind]:
        """The reading rounded down, on its own clock, to a multiple of ``step`` microseconds."""
        return self.round_down(self.micros(reading.sql, reading.kind), step), Kind.EPOCH

    def instant_micros(self, readings: Sequence[Reading], row_zone: Sql | None = None) -> Sql:
        """Each row's instant. This converts the column, so it is only for comparing with another one."""
        return coalesce(*(self._instant_micros(reading, row_zone) for reading in readings))

    def _instant_micros(self, reading: Reading, row_zone: Sql | None) -> Sql:
        if reading.kind in (Kind.INSTANT, Kind.EPOCH):
            return self.micros(reading.sql, reading.kind)
        if row_zone is None and is_fixed(reading.zone):
            offset = datetime(2000, 1, 1, tzinfo=reading.zone).utcoffset()
            micros = self.micros(reading.sql, reading.kind)
            return sql("({} - {})", micros, self.literal(offset // MICROSECOND)) if offset else micros
        wall_clock = self.date_to_wall_clock(reading.sql) if reading.kind is Kind.DATE else reading.sql
        return self.wall_clock_micros(wall_clock, row_zone or reading.zone)

    def wall_clock_micros(self, wall_clock: Sql, zone: ZoneInfo | Sql) -> Sql:
        """The instant of a wall-clock time, in one zone or in that which each row names."""
        return self.micros(self.wall_clock_to_instant(wall_clock, self.zone_name(zone)), Kind.INSTANT)

    def zone_name(self, zone: ZoneInfo | Sql) -> Sql:
        return zone if isinstance(zone, Sql) else self.literal(zone.key)

    def micros_in_row_zone(self, column: Column, zone: ZoneInfo, row_zone: Sql) -> Sql:
        """``instant_micros`` where each row names its own zone."""
        return self.instant_micros(self.readings(column, zone), row_zone)
