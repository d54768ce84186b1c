"""Reading times on engines whose parsers and zone rules cannot be relied on at the edges.

Such an engine need only parse one fixed spelling, and know a zone's offset at an instant, which is never
in doubt. The rest is arithmetic on microseconds.
"""

from abc import abstractmethod
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, LATEST
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Kind
from airflow_dq_provider.core.sql.value import Sql, Template, sql

_FULL_SPELLING = "0000-00-00 00:00:00.000000"


class ArithmeticDialect(Dialect):
    """Here ``epoch_micros`` is for wall-clock times only, and ``parse_wall_clock`` takes no T or offset."""

    parses_short_times = True
    """Whether ``parse_wall_clock`` also takes a time with no fraction or seconds, and a bare date."""
    offset_micros: Template | None = None
    """How far zone ``{1}`` is ahead of UTC at ``{0}`` microseconds since 1970."""

    @property
    @abstractmethod
    def instant_epoch_micros(self) -> Template: ...

    def to_micros(self, kind: Kind) -> Template:
        if kind is Kind.INSTANT:
            return self.instant_epoch_micros
        if kind is Kind.DATE:
            return self.epoch_micros.around(self.date_to_wall_clock)
        return super().to_micros(kind)

    def parse_aware(self, text: Sql) -> tuple[Sql, Kind]:
        # Most such times are in UTC, and those need no regular expression.
        utc = self.parsed_micros(self.replace_words(text, {"Z": "", "+00:00": ""}))
        local = self.parsed_micros(self.replace_matches(text, "[+-][0-9:]+$", ""))
        either = "CASE WHEN {0} LIKE '%Z' OR {0} LIKE '%+00:00' THEN {1} ELSE {2} - {3} END"
        return sql(either, text, utc, local, self._written_offset(text)), Kind.EPOCH

    def parsed_micros(self, text: Sql) -> Sql:
        return self.epoch_micros(self.parse_naive(text))

    def parse_naive(self, text: Sql) -> Sql:
        if not self.parses_short_times:
            text = self.concat(text, sql("SUBSTR({}, LENGTH({}) + 1)", self.literal(_FULL_SPELLING), text))
        return self.parse_wall_clock(sql("REPLACE(SUBSTR({}, 1, {}), 'T', ' ')", text, len(_FULL_SPELLING)))

    def _written_offset(self, text: Sql) -> Sql:
        offset = self.replace_matches(text, "^.{16}[0-9:.]*|:", "")
        digits = sql("SUBSTR({}, 1, 5)", self.concat(offset, self.literal("00")))
        hhmm = self.as_integer(self.as_small_integer(digits))
        # Read as one number, each hundred is an hour and each unit too short by two fifths of a minute.
        return sql("({} * 36000000 + {} * 24000000)", hhmm, self.modulo(hhmm, 100))

    def wall_clock_micros(self, wall_clock: Sql, zone: ZoneInfo | Sql) -> Sql:
        return self.subtract_offset(self.epoch_micros(wall_clock), self.zone_name(zone))

    def subtract_offset(self, wall: Sql, zone: Sql) -> Sql:
        """Start from the offset of a day before and correct it twice.

        That ends on the offset before the change for a repeated time and for a skipped one, as zoneinfo does.
        """
        if self.offset_micros is None:
            raise CheckError(f"{self.name} cannot take a time zone from each row")
        in_range = sql("LEAST(GREATEST({}, {}), {})", wall, EARLIEST + 3 * DAY, LATEST - 3 * DAY)
        offset = self.literal(DAY)
        for _ in range(3):
            offset = self.offset_micros(sql("({} - {})", in_range, offset), zone)
        return sql("({} - {})", wall, offset)
