"""Times. The cutoff is converted to the column's own clock, so the column stays bare and prunable."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from airflow_dq_provider.core.basics.times import format_instant, from_micros, is_iso, read_instant, to_micros
from airflow_dq_provider.core.basics.zones import (
    DAY,
    EARLIEST,
    LATEST,
    first_day_from,
    offset_at,
    wall_clock_of,
)
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import NEVER, OPPOSITE, Operator, all_of, any_of, is_not
from airflow_dq_provider.core.sql.value import Sql, sql
from airflow_dq_provider.core.table.values.base import Cell, Values, cut_text

_UTC_ENDINGS = {Kind.INSTANT: "+00", Kind.WALL_CLOCK: ""}
_ODD_FRACTION = re.compile(r"\.(?!\d{6}Z)\d+")


class Times(Values):
    def __init__(self, dialect: Dialect, column: Column, readings: Sequence[Reading]) -> None:
        super().__init__(dialect, column)
        self.readings = readings
        self.zone = readings[0].zone
        self.is_converted = [reading.sql for reading in readings] != [self.stored]
        self.holds_dates = column.kind is Kind.DATE
        if self.is_converted and column.unreadable is not NEVER:
            self.unreadable = all_of(
                *(sql("{} IS NULL", reading.sql) for reading in readings), self.is_present
            )

    @property
    def micros(self) -> Sql:
        """Each row's instant, in microseconds since 1970."""
        return self.dialect.instant_micros(self.readings)

    @property
    def iso_text(self) -> Sql | None:
        return None if self.column.readings else self.dialect.iso_text(self.column)

    @property
    def key(self) -> Sql:
        return self.readings[0].sql if len(self.readings) == 1 else self.micros

    def where(self, operator: Operator, instant: datetime, shift: timedelta = timedelta()) -> Sql:
        """True for the values that stand in that relation to ``instant + shift``."""
        micros = to_micros(instant) + shift // timedelta(microseconds=1)
        return any_of(*(self._compare(reading, operator, micros) for reading in self.readings))

    def fails(self, operator: Operator, instant: datetime, shift: timedelta = timedelta()) -> Sql:
        """True unless the value is NULL or stands in that relation to ``instant + shift``."""
        return any_of(self.where(OPPOSITE[operator], instant, shift), self.unreadable)

    def within(self, *conditions: Sql) -> Sql:
        """``all_of``, for readable values only."""
        return all_of(*conditions, None if self.is_converted else is_not(self.unreadable))

    def roughly_between(self, start: datetime, end: datetime) -> list[Sql]:
        """Loose bounds on ISO text as stored. They can use an index, and spare most rows the parsing."""
        text = self.iso_text
        # In any zone, the date that a text starts with is less than a day from its instant.
        first, last = to_micros(start) - DAY, to_micros(end) + 2 * DAY
        if text is None or first < EARLIEST or last > LATEST:
            return []
        low, high = (self.dialect.literal(str(from_micros(each).date())) for each in (first, last))
        return [sql("{} >= {}", text, low), sql("{} < {}", text, high)]

    def among(self, values: Sequence[object]) -> Sql:
        try:
            instants = [read_instant(value, self.zone) for value in values]
        except ValueError:
            raise self.mismatch(list(values[:3])) from None
        return any_of(*(all_of(self.where(">=", each), self.where("<=", each)) for each in instants))

    def _compare(self, reading: Reading, operator: Operator, instant: int) -> Sql:
        compare = self.dialect.compare_time
        if reading.kind is Kind.DATE:
            first_later = first_day_from(instant + (operator in (">", "<=")), reading.zone)
            return compare(reading, ">=" if operator[0] == ">" else "<", first_later)
        if reading.kind is not Kind.WALL_CLOCK:
            return compare(reading, operator, instant)
        before, change, after = wall_clock_of(instant, reading.zone)
        if change is None:
            return compare(reading, operator, before)
        return any_of(
            all_of(compare(reading, "<", change), compare(reading, operator, before)),
            all_of(compare(reading, ">=", change), compare(reading, operator, after)),
        )

    def instant_of(self, reading: Reading, micros: int) -> datetime:
        """The instant that a number from ``dialect.micros`` stands for."""
        on_wall = reading.kind in (Kind.WALL_CLOCK, Kind.DATE)
        return from_micros(micros - offset_at(micros, reading.zone) * on_wall)

    def first_instant(self, micros: Sequence[Any]) -> datetime | None:
        """From one number for each reading: the instant, if there is one that Python can hold in any zone."""
        for reading, value in zip(self.readings, micros, strict=True):
            if value is not None and EARLIEST + 2 * DAY <= value <= LATEST - 2 * DAY:
                return self.instant_of(reading, int(value))
        return None

    def format(self, instant: datetime) -> str:
        if self.holds_dates and 1 < instant.year < 9999:
            local = instant.astimezone(self.zone)
            if local.hour <= 1 and instant == read_instant(local.date(), self.zone):
                return local.date().isoformat()
        return format_instant(instant)

    def cell(self, *, cut: bool) -> Cell:
        if self.column.readings:
            micros = [self.dialect.micros(reading.sql, reading.kind) for reading in self.readings]
            return Cell((self.as_text(self.stored, cut=cut), *micros), self._render_converted)
        if template := self.dialect.time_as_text.get(self.column.kind):
            return Cell((template(self.sql),), self._render_text)
        return Cell(
            (self.as_text(self.sql, cut=cut and self.is_converted),), self._render_text, self._render_utc
        )

    def _render_converted(self, stored: str | None, *micros: Any) -> str | None:
        instant = self.first_instant(micros)
        return self.format(instant) if instant else cut_text(stored)

    def _render_utc(self, texts: list[Any]) -> list[str] | None:
        """Parsing would be most of an export's time, and times that are in UTC already need none."""
        ending = _UTC_ENDINGS.get(self.column.kind)
        if ending is None or self.unreadable or self.zone.key != "UTC" or set(map(type, texts)) != {str}:
            return None
        lines = "\n".join([*texts, ""])
        is_ordinary = lines.count(" ") == lines.count(f"{ending}\n") == len(texts)
        if not is_ordinary or {text[4] for text in texts} != {"-"}:
            return None
        iso = lines.replace(f"{ending}\n", "Z\n").replace(" ", "T")
        iso = _ODD_FRACTION.sub(lambda found: found[0].ljust(7, "0")[:7], iso)
        return iso.replace(".000000Z", "Z").splitlines()

    def _render_text(self, text: Any) -> str | None:
        if not isinstance(text, str) or (self.is_converted and not is_iso(text)):
            return cut_text(text)
        try:
            if len(text) == 10:
                return date.fromisoformat(text).isoformat()
            moment = datetime.fromisoformat(text)
            return self.format(
                (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)
            )
        except (ValueError, OverflowError):
            return text
