"""Reading times on engines whose parsers and zone rules cannot be relied on at the edges.

Such an engine need only parse one fixed spelling, and know a zone's offset at an instant, which is never
in doubt. The rest is arithmetic on microseconds.
"""

from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, LATEST
from airflow_dq_provider.core.engines.base import Engine
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import Kind

_FULL_SPELLING = "0000-00-00 00:00:00.000000"


class ArithmeticEngine(Engine):
    """Here ``epoch_micros`` is for wall-clock times only, and ``parse_wall_clock`` takes no T or offset."""

    parses_short_times = True
    """Whether ``parse_wall_clock`` also takes a time with no fraction or seconds, and a bare date."""
    instant_epoch_micros: str
    offset_micros: str | None = None
    """How far zone ``{1}`` is ahead of UTC at ``{0}`` microseconds since 1970."""

    def micros(self, sql: str, kind: Kind) -> str:
        if kind is Kind.INSTANT:
            return self.instant_epoch_micros.format(sql)
        return super().micros(self.date_to_wall_clock.format(sql) if kind is Kind.DATE else sql, kind)

    def parse_aware(self, text: str) -> tuple[str, Kind]:
        # Most such times are in UTC, and those need no regular expression.
        is_utc = f"{text} LIKE '%Z' OR {text} LIKE '%+00:00'"
        utc, local = (
            self.micros(self.parse_naive(each), Kind.WALL_CLOCK)
            for each in (
                self.replace_words(text, {"Z": "", "+00:00": ""}),
                self.replace_matches(text, "[+-][0-9:]+$", ""),
            )
        )
        return f"CASE WHEN {is_utc} THEN {utc} ELSE {local} - {self._written_offset(text)} END", Kind.EPOCH

    def parse_naive(self, text: str) -> str:
        if not self.parses_short_times:
            text = self.concat.format(text, f"SUBSTR('{_FULL_SPELLING}', LENGTH({text}) + 1)")
        return self.parse_wall_clock.format(f"REPLACE(SUBSTR({text}, 1, {len(_FULL_SPELLING)}), 'T', ' ')")

    def _written_offset(self, text: str) -> str:
        offset = self.replace_matches(text, "^.{16}[0-9:.]*|:", "")
        digits = f"SUBSTR({self.concat.format(offset, self.literal('00'))}, 1, 5)"
        hhmm = self.as_integer.format(self.as_small_integer.format(digits))
        # Read as one number, each hundred is an hour and each unit too short by two fifths of a minute.
        return f"({hhmm} * 36000000 + {self.modulo.format(hhmm, 100)} * 24000000)"

    def wall_clock_micros(self, wall_clock: str, zone: ZoneInfo | str) -> str:
        zone_sql = zone if isinstance(zone, str) else self.literal(zone.key)
        return self.subtract_offset(self.micros(wall_clock, Kind.WALL_CLOCK), zone_sql)

    def subtract_offset(self, wall: str, zone_sql: str) -> str:
        """Start from the offset of a day before and correct it twice.

        That ends on the offset before the change for a repeated time and for a skipped one, as zoneinfo does.
        """
        if self.offset_micros is None:
            raise CheckError(f"{self.name} cannot take a time zone from each row")
        in_range = f"LEAST(GREATEST({wall}, {EARLIEST + 3 * DAY}), {LATEST - 3 * DAY})"
        offset = str(DAY)
        for _ in range(3):
            offset = self.offset_micros.format(f"({in_range} - {offset})", zone_sql)
        return f"({wall} - {offset})"
