"""How an engine spells things. A dialect has no state and does no I/O.

Most differences are one ``Template``. The defaults are standard SQL, or what most engines take.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import ClassVar, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.numbers import NUMBER_PATTERN, format_number, read_number
from airflow_dq_provider.core.basics.patterns import portable_pattern
from airflow_dq_provider.core.basics.times import ISO_AWARE, ISO_NAIVE, MICROSECOND, from_micros, read_moment
from airflow_dq_provider.core.basics.zones import is_fixed
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, Column, ColumnType, Kind, Reading
from airflow_dq_provider.core.sql.conditions import ALWAYS, any_of, coalesce, compare, when
from airflow_dq_provider.core.sql.families import FAMILY_OF_KIND, TypeFamily
from airflow_dq_provider.core.sql.fragments import Syntax
from airflow_dq_provider.core.sql.value import AS_IT_IS, NULL, SUM, Mark, Sql, Template, joined, shared, sql

T = TypeVar("T")

BACKSLASH_ESCAPES = {"\\": "\\\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\0": r"\u0000"}
ASCII_BOUNDARY = "(?:(?<=[0-9A-Za-z_])(?![0-9A-Za-z_])|(?<![0-9A-Za-z_])(?=[0-9A-Za-z_]))"


# A JSON string, which stays, or the zeros that end a fraction, which go.
_JSON_ZEROS = r'("(?:[^"\\]|\\.)*")|([.][0-9]*[1-9])0*|[.]0+'


def two_part_sum(as_decimal: str, as_float: str = "CAST({0} AS DOUBLE)") -> Template:
    """A ``float_sum`` that adds what a decimal can hold of each value exactly, and the rest as floats."""
    return Template(f"({as_float.format(f'SUM({as_decimal})')} + SUM({{0}} - {as_float.format(as_decimal)}))")


class Dialect(ABC):
    name: ClassVar[str]

    @property
    @abstractmethod
    def syntax(self) -> Syntax:
        """How the user's SQL is split into tokens."""

    @property
    @abstractmethod
    def float_sum(self) -> Template:
        """A sum whose rounding errors do not pile up."""

    @property
    @abstractmethod
    def epoch_micros(self) -> Template:
        """Microseconds since 1970 of an instant, and of a wall-clock time or date as if it were UTC."""

    @property
    @abstractmethod
    def instant_from_micros(self) -> Template: ...

    # Statements

    limit = Template("{0} LIMIT {1}")
    table_alias = Template("{0} AS {1}")
    count_where = Template("COUNT(CASE WHEN {0} THEN 1 END)")
    fence: Template | None = None
    """Makes of a query one that the optimiser does not merge into the query around it."""
    copies_expressions = False
    """Whether, without a fence, a subquery's expression is worked out anew at each place of use."""
    fence_copies_all = False
    """Whether a fenced subquery hands on every column, the unused ones too."""

    def select(
        self,
        outputs: Sequence[Sql],
        source: Sql,
        where: Sql = ALWAYS,
        *,
        group_by: Sequence[Sql] = (),
        having: Sql | None = None,
        limit: int | None = None,
        distinct: bool = False,
    ) -> Sql:
        clauses = [
            sql("SELECT DISTINCT {} FROM {}" if distinct else "SELECT {} FROM {}", joined(outputs), source)
        ]
        if where is not ALWAYS:
            clauses.append(sql("WHERE {}", where))
        if group_by:
            clauses.append(sql("GROUP BY {}", joined(group_by)))
        if having:
            clauses.append(sql("HAVING {}", having))
        statement = joined(clauses, " ")
        return statement if limit is None else self.limit(statement, limit)

    def subquery(self, query: Sql, alias: Sql | None = None) -> Sql:
        """The query as something to select from."""
        return self.table_alias(sql("({})", query), alias or Sql("_dq_rows"))

    # Names and types

    name_quote = '"'
    table_name_hides_column = False
    """Whether a bare name that is both the table's and a column's means the whole row."""
    kinds: ClassVar[Mapping[str, Kind]] = {}
    """Patterns for the first words of a type's name. The first that fits counts."""
    conversions: ClassVar[Mapping[str, str]] = {}
    """By the same patterns: how to read the types that cannot be compared or shown as they are."""
    families: ClassVar[Mapping[str, TypeFamily]] = {}
    """By the same patterns: the types whose kind does not say how they compare."""
    whole_digits: ClassVar[Mapping[str, int]] = {}
    """By the same patterns: the integers that have more digits than a BIGINT."""

    def quote(self, *parts: str) -> Sql:
        mark = self.name_quote
        return Sql(".".join(mark + part.replace(mark, mark * 2) + mark for part in parts))

    def fold(self, name: str) -> str | None:
        """The name that an unquoted one stands for. None where case does not matter."""
        return None

    def typed(self, name: str, type_name: str) -> ColumnType:
        return ColumnType(name, _for_type(self.kinds, type_name, Kind.OTHER), type_name)

    def column(self, typed: ColumnType, value: Sql) -> Column:
        """A column of that type, whose value is a stored column's or an expression's."""
        conversion = Template(_for_type(self.conversions, typed.type_name, "{0}"))
        return Column(*typed, conversion(value))

    def family(self, column: Column) -> TypeFamily:
        by_kind = FAMILY_OF_KIND.get(column.kind, TypeFamily.OTHER)
        is_vague = column.kind in (Kind.TEXT, Kind.OTHER)
        return _for_type(self.families, column.type_name, by_kind) if is_vague else by_kind

    def digits(self, kind: Kind, type_name: str) -> tuple[int, int] | None:
        """How many digits an integer or a decimal has before and after the point, if it has a limit."""
        if kind is Kind.DECIMAL and (size := re.search(r"\((\d+), ?(\d+)\)", type_name)):
            return int(size[1]) - int(size[2]), int(size[2])
        return (_for_type(self.whole_digits, type_name, 19), 0) if kind is Kind.INTEGER else None

    # Literals

    text_escapes: Mapping[str, str] = {"'": "''"}
    date_literal = "DATE '{0}'"
    wall_clock_literal = "TIMESTAMP '{0}'"
    instant_literal = "TIMESTAMP WITH TIME ZONE '{0}+00:00'"

    def literal(self, value: object) -> Sql:
        if value is None or isinstance(value, bool):
            return Sql({None: "NULL", True: "TRUE", False: "FALSE"}[value])
        if isinstance(value, str | UUID):
            return self.text_literal(str(value))
        if isinstance(value, list | tuple):
            return sql("({})", joined(map(self.literal, value)))
        if isinstance(value, date):
            moment = read_moment(value)
            if not isinstance(moment, datetime):
                return Sql(self.date_literal.format(moment))
            aware = isinstance(value, datetime) and value.tzinfo is not None
            return self.time_literal(moment, Kind.INSTANT if aware else Kind.WALL_CLOCK).marked(
                Mark.SEES_ZONE
            )
        return self.number_literal(read_number(value))

    def text_literal(self, text: str) -> Sql:
        escapes = self.text_escapes
        return Sql(
            "'" + re.sub("|".join(map(re.escape, escapes)), lambda found: escapes[found[0]], text) + "'"
        )

    def number_literal(self, number: Decimal, kind: Kind = Kind.DECIMAL) -> Sql:
        # An exponent makes it a float everywhere, where decimal digits might be rounded twice.
        text = f"{Decimal(repr(float(number))):e}" if kind in FLOAT_KINDS else format_number(number)
        return Sql(f"({text})" if text.startswith("-") else text)

    def time_literal(self, moment: datetime, kind: Kind) -> Sql:
        if kind is Kind.DATE:
            return Sql(self.date_literal.format(moment.date()))
        spelling = self.instant_literal if kind is Kind.INSTANT else self.wall_clock_literal
        return Sql(spelling.format(moment.astimezone(UTC).replace(tzinfo=None)))

    # Any value

    same = Template("{0} IS NOT DISTINCT FROM {1}")
    """Equality under which NULL equals NULL, in a form that a join can hash."""

    duration_micros = Template("EPOCH_US({0})")
    duration_literal: Template | None = None
    """From microseconds, on an engine that can have an index on durations."""
    parse_json = AS_IT_IS
    sorted_json = AS_IT_IS
    """As text with no blanks, and with the keys in order."""
    empty_bytes = ""
    """As ``as_text`` gives them."""

    def json_key(self, document: Sql) -> Sql:
        """What is equal for documents that say the same."""
        return self.exact_text(self.replace_matches(self.sorted_json(document), _JSON_ZEROS, r"\1\2"))

    def nested_key(self, value: Sql) -> Sql:
        """``json_key`` for an array, a map or a struct."""
        return self.json_key(value)

    sought = AS_IT_IS
    """A key as it is looked up among a subquery's."""

    partition_key = AS_IT_IS
    """A key in a form that PARTITION BY takes."""

    # Against another source

    as_json = AS_IT_IS
    """A document, array, map or struct as something that ``as_text`` makes JSON of."""
    as_hex = Template("UPPER({0})")
    """Bytes as capital hexadecimal digits. By default ``conversions`` has made digits of them."""
    checksum: Template | None = None
    """The first 60 bits of the MD5 of a text in UTF-8, where it pays to compare those before the rows."""
    row_checksum: Template | None = None
    """A faster hash of some columns, which compares only with this engine's own, of the same types."""

    def is_null(self, value: Sql) -> Sql:
        return compare(value, "IS", NULL)

    def join_key(self, key: Sql) -> Sql:
        """What to join on, where the key itself would make the join slow."""
        return key

    # Numbers

    integer_sum = decimal_sum = SUM
    as_integer = Template("CAST({0} AS BIGINT)")
    as_small_integer = Template("CAST({0} AS INTEGER)")
    as_double = Template("CAST({0} AS DOUBLE)")
    as_single = Template("CAST({0} AS REAL)")
    max_digits: int | None = 38
    """Of a decimal. None where there is no limit."""
    as_decimal = Template("CAST({0} AS DECIMAL({1}, {2}))")
    parse_decimal = Template("TRY_CAST({0} AS DECIMAL({1}, {2}))")
    """It may round, or give NULL, but never raises."""
    mixes_numbers = False
    """Whether any column can hold both integers and floats."""
    compare_gap: Template | None = None
    """For an engine with no decimals: the sign of a gap less its tolerance. See ``Gap``."""
    divide_whole = Template("({0} / {1})")
    """Integer division, of a number that is known to leave no remainder."""
    modulo = Template("({0} % {1})")
    is_nan: Template | None = Template("ISNAN({0})")
    decimals_hold_nan = False
    nan_is_greatest = False
    """Whether ``x > limit`` can be trusted to find NaN."""
    parse_double = Template("TRY_CAST({0} AS DOUBLE)")
    """The nearest one."""
    print_double: Template | None = None
    """In scientific form with ``{1}`` decimals, where a cast does not always give the fewest digits."""
    parsed_number_kind = Kind.FLOAT

    def print_number(self, number: Sql, kind: Kind) -> Sql:
        """All the digits of an exact number, and the fewest that name a double."""
        if kind is not Kind.FLOAT or self.print_double is None:
            return self.as_text(number)
        *short, longest = (self.print_double(number, decimals) for decimals in (14, 15, 16))
        cases = [sql("WHEN {} = {} THEN {}", self.parse_double(text), number, text) for text in short]
        # Rounded up, the largest double could not be read back.
        return sql(
            "CASE WHEN ABS({0}) > 1e308 THEN {1} {2} ELSE {1} END", number, longest, joined(cases, " ")
        )

    def holds_only_floats(self, column: Column) -> bool:
        return column.kind in FLOAT_KINDS

    def large_float_as_printed(self, number: Sql) -> Sql:
        """Where the engine ``mixes_numbers``: a float past 2**53 as the integer that it prints as."""
        return number

    def as_wide_number(self, integer: Sql) -> Sql:
        return self.as_decimal(integer, 38, 0)

    def round_down(self, integer: Sql, step: int) -> Sql:
        return sql(
            "({} - {})", integer, self.modulo(sql("({} + {})", self.modulo(integer, step), step), step)
        )

    def parse_number(self, text: Sql) -> Sql:
        """As ``parsed_number_kind``."""
        return self.parse_double(text)

    def read_number(self, text: Sql) -> Sql:
        """The number that a text spells, or NULL."""
        return when(self.spells(text, NUMBER_PATTERN), self.parse_number(text))

    # Text

    as_text = Template("CAST({0} AS VARCHAR)")
    exact_text = AS_IT_IS
    """Text that compares byte for byte, whatever the column's collation."""
    length = Template("LENGTH({0})")
    concat = Template("({0} || {1})")
    regex_search = Template("REGEXP_LIKE({0}, {1})")
    regex_replace = Template("REGEXP_REPLACE({0}, {1}, {2})")
    regex_group = "\\"
    """What stands before a group's number in a replacement."""
    regex_end = r"\z"
    regex_boundary: str | None = r"\b"
    regex_ignore_case = "(?i)"
    regex_lookaround = True

    def shorter_than(self, text: Sql, characters: int) -> Sql:
        return sql("{} < {}", self.length(text), characters)

    def longer_than(self, text: Sql, characters: int) -> Sql:
        return sql("{} > {}", self.length(text), characters)

    def matches(self, text: Sql, pattern: str) -> Sql:
        """Whether the pattern is found anywhere in the text."""
        try:
            portable = portable_pattern(
                pattern, end=self.regex_end, boundary=self.regex_boundary, lookaround=self.regex_lookaround
            )
        except ValueError as error:
            raise CheckError(f"The pattern cannot run on {self.name}: {error}") from None
        return self.search(text, re.sub(r"^\(\?i\)", self.regex_ignore_case, portable))

    def search(self, text: Sql, pattern: str) -> Sql:
        """``matches``, for a pattern in the engine's own syntax."""
        return self.regex_search(text, self.literal(pattern))

    def spells(self, text: Sql, pattern: str) -> Sql:
        """Whether the whole text fits one of our own patterns."""
        return self.matches(text, f"^{pattern}$")

    def replace_matches(self, text: Sql, pattern: str, replacement: str) -> Sql:
        """Replace every match. The pattern is one of our own, in syntax that all engines share."""
        groups = replacement.replace("\\", self.regex_group)
        return self.regex_replace(text, self.literal(pattern), self.literal(groups))

    def replace_words(self, text: Sql, words: Mapping[str, str]) -> Sql:
        for word, replacement in words.items():
            text = sql("REPLACE({}, {}, {})", text, self.literal(word), self.literal(replacement))
        return text

    # Times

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


def _for_type(by_pattern: Mapping[str, T], type_name: str, default: T) -> T:
    fitting = (each for pattern, each in by_pattern.items() if re.match(rf"(?i)({pattern})(?!\w)", type_name))
    return next(fitting, default)
