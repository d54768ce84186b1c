"""The SQL of MySQL and of MariaDB."""

from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from typing import ClassVar
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.times import from_micros, to_micros
from airflow_dq_provider.core.basics.zones import DAY, EARLIEST, LATEST, clock_changes, offset_at
from airflow_dq_provider.core.engines.arithmetic import ArithmeticDialect
from airflow_dq_provider.core.engines.dialect import ASCII_BOUNDARY, BACKSLASH_ESCAPES, two_part_sum
from airflow_dq_provider.core.sql.columns import TIME_KINDS, Column, ColumnType, Kind, Reading
from airflow_dq_provider.core.sql.conditions import all_of
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import AS_IT_IS, ExactText, Sql, Template, joined, sql

_UNIX_TIMES = range(2**31 * 1_000_000)
_EPOCH = "TIMESTAMP '1970-01-01 00:00:00'"
_SECONDS_BEFORE_1970 = 62_167_219_200
_ESCAPES = str.maketrans({**BACKSLASH_ESCAPES, "\0": r"\0"})
_INSTANT_MICROS = "CAST(NULLIF(UNIX_TIMESTAMP({0}), 0) * 1000000 AS SIGNED)"


@dataclass(frozen=True)
class MySQLDialect(ArithmeticDialect):
    """What it spells depends on the server's modes, and on the zone that the session could be given."""

    modes: frozenset[str] = frozenset()
    zone_offset: int = 0
    """The session's offset today, in microseconds."""
    zone_changes: bool = False
    """Whether the session may be in a zone whose clocks change."""

    name = "mysql"
    name_quote = "`"
    allows_bare_columns = has_short_quotients = True
    kinds: ClassVar = {
        r"(tinyint|bit)\(1\)": Kind.BOOLEAN,
        "(tiny|small|medium|big)?int|year": Kind.INTEGER,
        "decimal": Kind.DECIMAL,
        "double": Kind.FLOAT,
        "float": Kind.SINGLE,
        "timestamp": Kind.INSTANT,
        "datetime": Kind.WALL_CLOCK,
        "date": Kind.DATE,
        "(var)?char|(tiny|medium|long)?text|enum|set|uuid": Kind.TEXT,
    }
    conversions: ClassVar = {
        "float": "({0} * 1e0)",  # The server would send six digits.
        "bit|year": "({0} + 0)",  # Beside a YEAR, the server would read 24 as 2024.
        r"(var)?binary|\w*blob|geom\w+|(multi)?(point|linestring|polygon)|vector": "HEX({0})",
    }
    families: ClassVar = {
        "time": TypeFamily.DURATION,
        "uuid": TypeFamily.UUID,
        r"(var)?binary|\w*blob": TypeFamily.BINARY,
        "json": TypeFamily.JSON,
    }
    whole_digits: ClassVar = {"bigint": 20}

    fence = Template("{0} LIMIT 18446744073709551615")
    exact_text = Template("CONVERT({0} USING utf8mb4) COLLATE utf8mb4_0900_bin")
    regex_group = "$"
    float_sum = two_part_sum("CAST({0} AS DECIMAL(38, 9))", "({0} + 0e0)")
    same = Template("{0} <=> {1}")
    as_integer = as_small_integer = Template("CAST({0} AS SIGNED)")
    divide_whole = Template("({0} DIV {1})")
    is_nan = None
    as_double = parse_double = Template("({0} + 0e0)")
    as_single = Template("CAST({0} AS FLOAT)")
    max_digits = 60  # There are 65, but at most 30 after the point.
    parse_decimal = ArithmeticDialect.as_decimal
    duration_micros = Template(
        "(SIGN({0} + 0) * CAST((HOUR({0}) * 3600 + MINUTE({0}) * 60 + SECOND({0})) * 1000000"
        " + MICROSECOND({0}) AS SIGNED))"
    )
    parse_json = Template("CAST({0} AS JSON)")
    sorted_json = Template("CAST({0} AS CHAR)")
    as_text = Template("CAST({0} AS CHAR)")
    length = Template("CHAR_LENGTH({0})")
    concat = Template("CONCAT({0}, {1})")
    checksum = Template("CAST(CONV(LEFT(MD5({0}), 15), 16, 10) AS SIGNED)")
    regex_search = Template("({0} REGEXP {1})")
    regex_boundary = ASCII_BOUNDARY

    parse_wall_clock = Template("CAST({0} AS DATETIME(6))")
    date_to_wall_clock = AS_IT_IS
    epoch_micros = Template(f"TIMESTAMPDIFF(MICROSECOND, {_EPOCH}, {{0}})")
    instant_epoch_micros = Template(_INSTANT_MICROS)
    time_as_text: ClassVar = {
        Kind.INSTANT: Template(
            f"COALESCE(CONCAT(TIMESTAMPADD(MICROSECOND, {_INSTANT_MICROS}, {_EPOCH}), 'Z'),"
            " CAST({0} AS CHAR))"
        )
    }

    @property
    def syntax(self) -> Syntax:
        return Syntax("mysql", "ANSI_QUOTES" in self.modes, "NO_BACKSLASH_ESCAPES" in self.modes)

    @property
    def instant_from_micros(self) -> Template:
        beyond_range = f"TIMESTAMPADD(MICROSECOND, {{0}} + {self.zone_offset}, {_EPOCH})"
        return Template(f"COALESCE(FROM_UNIXTIME({{0}} * 0.000001), {beyond_range})")

    def text_literal(self, text: str) -> Sql:
        if "NO_BACKSLASH_ESCAPES" in self.modes:
            return super().text_literal(text)
        return Sql(f"'{text.translate(_ESCAPES)}'")

    def is_null(self, value: Sql) -> Sql:
        # In WHERE, the quicker IS NULL finds zero dates too.
        return sql("({0} IS NULL AND {0} <=> NULL)", value)

    def column(self, typed: ColumnType, value: Sql) -> Column:
        column = super().column(typed, value)
        if typed.kind not in TIME_KINDS:
            return column
        # TO_DAYS gives NULL for a date whose month or day is zero.
        return replace(column, unreadable=sql("(TO_DAYS({0}) IS NULL AND {0} IS NOT NULL)", column.sql))

    def readings(self, column: Column, zone: ZoneInfo) -> tuple[Reading, ...]:
        if column.kind is not Kind.INSTANT or not self.zone_changes:
            return super().readings(column, zone)
        # The server compares a TIMESTAMP by the session's wall clock, on which an hour repeats.
        return (Reading(self.instant_epoch_micros(column.sql), Kind.EPOCH, zone, indexed=column.sql),)

    def compare_time(self, reading: Reading, operator: str, micros: int) -> Sql:
        exact = super().compare_time(reading, operator, micros)
        if reading.indexed is None:
            return exact
        # A looser bound on the bare column lets an index or a partition do most of the work.
        bare = replace(reading, sql=reading.indexed, kind=Kind.INSTANT)
        slack = DAY // 8 * (-1 if operator[0] == ">" else 1)
        return all_of(super().compare_time(bare, operator, micros + slack), exact)

    def time_literal(self, moment: datetime, kind: Kind) -> Sql:
        if kind is not Kind.INSTANT:
            return super().time_literal(moment, kind)
        micros = to_micros(moment)
        if micros in _UNIX_TIMES:
            return sql("FROM_UNIXTIME({})", self.literal(Decimal(micros).scaleb(-6)))
        local = min(max(micros + self.zone_offset, EARLIEST), LATEST)
        return super().time_literal(from_micros(local), Kind.WALL_CLOCK)

    def wall_clock_micros(self, wall_clock: Sql, zone: ZoneInfo | Sql) -> Sql:
        if isinstance(zone, Sql):
            return super().wall_clock_micros(wall_clock, zone)
        # CONVERT_TZ needs time-zone tables, and leaves times before 1970 or after 2038 as they are.
        changes = clock_changes(zone)
        starts = [0, *(change // 1_000_000 + _SECONDS_BEFORE_1970 for change in changes)]
        offsets = [offset_at(change, zone) // 1_000_000 for change in (EARLIEST, *changes)]
        lists = (joined(map(self.literal, each)) for each in (starts, offsets))
        seconds = sql("ELT(INTERVAL({}, {}), {})", _seconds_in_a_known_year(wall_clock), *lists)
        return sql("({} - CAST({} AS SIGNED) * 1000000)", self.epoch_micros(wall_clock), seconds)


def _seconds_in_a_known_year(wall_clock: Sql) -> Sql:
    """Clock changes are listed up to 2100. A later year has those of one whose weekdays fall alike."""
    days = (date(year, 3, 1).toordinal() + 365 for year in range(2080, 2098))
    by_weekday = {day % 7: day for day in days}
    twins = joined(sql("{}", by_weekday[weekday]) for weekday in range(7))
    march = sql("TO_DAYS(CONCAT(YEAR({}), '-03-01'))", wall_clock)
    shift = sql("({0} - CAST(ELT({0} % 7 + 1, {1}) AS SIGNED)) * 86400", march, twins)
    return sql("TO_SECONDS({0}) - IF(YEAR({0}) < 2099, 0, {1})", wall_clock, shift)


class MariaDBDialect(MySQLDialect):
    exact_text = Template("CONVERT({0} USING utf8mb4) COLLATE utf8mb4_nopad_bin", gives=ExactText)
    regex_group = "\\"
    kinds: ClassVar = {**MySQLDialect.kinds, "json": Kind.TEXT}
    parse_json = AS_IT_IS

    def json_key(self, document: Sql) -> Sql:
        return self.exact_text(sql("JSON_NORMALIZE({})", document))

    def join_key(self, key: Sql) -> Sql:
        # MariaDB neither indexes nor hashes long text for a join, and would compare every pair of rows.
        return sql("UNHEX(SHA2({}, 256))", key) if isinstance(key, ExactText) else key
