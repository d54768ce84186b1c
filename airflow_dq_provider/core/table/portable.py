"""Values as text that any engine can write, and that the embedded DuckDB reads back as the same values.

The table of type pairs says what each side is read as, and that reading is done in the side's own engine. So
on the two sides of a pair, equal texts stand for equal values. The reverse need not hold: 1.5 is also 1.50.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from airflow_dq_provider.core.engines.duckdb.dialect import DuckDBDialect
from airflow_dq_provider.core.sql.columns import Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import when
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.value import Sql, Template, sql
from airflow_dq_provider.core.table.pairs import Pair
from airflow_dq_provider.core.table.pairs.texts import CodePair
from airflow_dq_provider.core.table.pairs.times import TimePair
from airflow_dq_provider.core.table.values import Booleans, Durations, Numbers, Texts, Times, Uuids, Values
from airflow_dq_provider.core.table.values.digits import parsed_number
from airflow_dq_provider.core.table.values.floats import Floats
from airflow_dq_provider.core.table.values.others import Documents, Nested

DUCKDB = DuckDBDialect()

_UNREAD = "?"
"""Stands before the text of a value that could not be read."""
_STORED = Template(f"CASE WHEN {{0}} LIKE '{_UNREAD}%' THEN SUBSTR({{0}}, 2) ELSE {{1}} END")
_ENDLESS = 4 * 10**18
_MICROS = Template(
    f"CASE {{0}} WHEN 'Infinity' THEN {_ENDLESS} WHEN '-Infinity' THEN -{_ENDLESS}"
    " ELSE TRY_CAST({0} AS BIGINT) END"
)
_TIMESTAMP = Template(
    f"CASE {{0}} WHEN {_ENDLESS} THEN TIMESTAMP 'infinity' WHEN -{_ENDLESS} THEN TIMESTAMP '-infinity'"
    " ELSE MAKE_TIMESTAMP({0}) END"
)


class Portable(NamedTuple):
    text: Sql
    """In the value's own engine. It is NULL for NULL."""
    read: Callable[[Sql], Column]
    """Given what holds that text in DuckDB."""


def portable_pair(pair: Pair) -> tuple[Portable, Portable]:
    one, other = pair.one, pair.other
    if isinstance(pair, CodePair):
        [(left, right)] = pair.keys
        return _plain(one, left), _plain(other, right)
    if isinstance(pair, TimePair) and pair.shares_clock:
        return _time(pair.one, on_own_clock=True), _time(pair.other, on_own_clock=True)
    return portable(one), portable(other)


def portable(values: Values) -> Portable:
    dialect = values.dialect
    match values:
        case Numbers():
            return _number(values.as_doubles())
        case Times():
            return _time(values, on_own_clock=False)
        case Booleans():
            return _boolean(values)
        case Durations():
            length = Template("TO_MICROSECONDS(CAST({0} AS BIGINT))")
            return _plain(values, _whole(values, values.key), Kind.OTHER, "INTERVAL", length)
        case Documents() | Nested():
            return _document(values)
        case Uuids():
            return _plain(values, values.sql, type_name="UUID")
    if not isinstance(values, Texts) and dialect.family(values.column) is TypeFamily.BINARY:
        digits = when(values.is_present, dialect.as_hex(values.sql))
        return _plain(values, digits, Kind.OTHER, "BLOB", Template("UNHEX({0})"))
    return _plain(values, values.sql)


def masked(values: Values) -> Portable:
    """For a field that is only shown, and then only as its mask."""
    return _plain(values, values.masked_cell().outputs[0])


def _plain(
    values: Values,
    value: Sql,
    kind: Kind = Kind.TEXT,
    type_name: str = "VARCHAR",
    read: Template | None = None,
) -> Portable:
    text = values.dialect.exact_text(values.dialect.as_text(value))
    return Portable(text, lambda held: Column(values.name, kind, type_name, read(held) if read else held))


def _or_unread(values: Values, text: Sql, unreadable: Sql | None) -> Sql:
    dialect = values.dialect
    if unreadable:
        stored = dialect.concat(dialect.literal(_UNREAD), dialect.exact_text(dialect.as_text(values.stored)))
        text = sql("CASE WHEN {} THEN {} ELSE {} END", unreadable, stored, dialect.exact_text(text))
    return dialect.exact_text(text)


def _whole(values: Values, micros: Sql) -> Sql:
    """Some engines count microseconds in decimals. Without the zeros, checksums agree with the others'."""
    return sql("REPLACE({}, '.000000', '')", values.dialect.as_text(micros))


def _document(values: Values) -> Portable:
    """An engine that keeps JSON as text may hold some that is malformed."""

    def read(held: Sql) -> Column:
        return Column(values.name, Kind.OTHER, "JSON", sql("TRY_CAST({} AS JSON)", held), stored=held)

    return Portable(_plain(values, values.dialect.as_json(values.sql)).text, read)


def _boolean(values: Booleans) -> Portable:
    dialect = values.dialect
    digit = sql(
        "CASE {0} WHEN 'true' THEN '1' WHEN 'false' THEN '0' ELSE {0} END",
        dialect.exact_text(dialect.as_text(values.sql)),
    )
    text = _or_unread(values, digit, values.unreadable)

    def read(held: Sql) -> Column:
        truth = sql("CASE {} WHEN '1' THEN TRUE WHEN '0' THEN FALSE END", held)
        return Column(values.name, Kind.BOOLEAN, "BOOLEAN", truth, stored=_STORED(held, held))

    return Portable(text, read)


def _number(numbers: Numbers) -> Portable:
    dialect, is_float = numbers.dialect, isinstance(numbers, Floats)
    # A double needs only enough digits to be read back, and finding the fewest is slow on some engines.
    digits = dialect.as_text(numbers.sql) if is_float and dialect.print_double else numbers.printed
    type_name = _type_that_holds(numbers)

    def read(held: Sql) -> Column:
        if type_name is None:
            nearest = parsed_number(DUCKDB.parse_double(held), held)
            return Column(numbers.name, Kind.FLOAT, "DOUBLE", nearest, stored=_STORED(held, held))
        value = sql("TRY_CAST({} AS {})" if numbers.misfit else "CAST({} AS {})", held, Sql(type_name))
        column = DUCKDB.column(DUCKDB.typed(numbers.name, type_name), value)
        return replace(column, stored=_STORED(held, held)) if numbers.misfit else column

    return Portable(_or_unread(numbers, digits, numbers.misfit), read)


def _type_that_holds(numbers: Numbers) -> str | None:
    """None where DuckDB has none, so that the numbers stay digits."""
    if isinstance(numbers, Floats):
        return "DOUBLE"
    if type(numbers) is not Numbers or numbers.size is None or sum(numbers.size) > 38:
        return None
    if numbers.column.kind is Kind.INTEGER and numbers.size == (19, 0):
        return "BIGINT"
    return f"DECIMAL({sum(numbers.size)}, {numbers.size[1]})"


def _time(times: Times, *, on_own_clock: bool) -> Portable:
    """Two wall-clock times can be one instant, where the clocks skip the first of them."""
    first = times.readings[0]
    clock = first.kind if on_own_clock and first.kind in (Kind.WALL_CLOCK, Kind.DATE) else Kind.EPOCH
    micros = times.micros if clock is Kind.EPOCH else times.dialect.micros(times.key, clock)

    def read(held: Sql) -> Column:
        number = _MICROS(held)
        stamp = _TIMESTAMP(number)
        value = {Kind.EPOCH: number, Kind.WALL_CLOCK: stamp, Kind.DATE: sql("CAST({} AS DATE)", stamp)}[clock]
        kind = Kind.DATE if times.holds_dates else Kind.INSTANT
        return Column(
            times.name,
            kind,
            kind.value,
            value,
            stored=_STORED(held, DUCKDB.as_text(stamp)),
            readings=(Reading(value, clock, first.zone),),
        )

    return Portable(_or_unread(times, _whole(times, micros), times.unreadable), read)
