"""Columns that read another column as a time or a number. A value that fails stays a violation."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.basics.zones import EARLIEST, LATEST, zone_names
from airflow_dq_provider.core.config.options import Cast
from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import all_of, is_not, when
from airflow_dq_provider.core.sql.value import Sql, shared, sql
from airflow_dq_provider.core.table.values import as_text, text_as_number

_MICROS_PER_UNIT = {"s": 1_000_000, "ms": 1_000, "us": 1}


def cast_column(
    dialect: Dialect, zone: ZoneInfo, name: str, cast: Cast, source: Column, row_zone: Column | None
) -> Column:
    """The column as checks read it. Its ``sql`` is the ordinary value that filters see."""
    if cast.type == "number":
        return replace(text_as_number(dialect, as_text(dialect, source).column), name=name)
    readings = _readings(dialect, ZoneInfo(cast.timezone) if cast.timezone else zone, cast, source, row_zone)
    if cast.type == "date":
        kind, value = Kind.DATE, dialect.date_from_reading(readings[-1])
    else:
        kind, value = Kind.INSTANT, dialect.instant_from_micros(dialect.instant_micros(readings))
    stored = source.stored or dialect.as_text(source.sql)
    return Column(name, kind, kind.value, value, stored=stored, readings=readings)


def _readings(
    dialect: Dialect, zone: ZoneInfo, cast: Cast, source: Column, row_zone: Column | None
) -> tuple[Reading, ...]:
    if cast.unit:
        return (Reading(shared(_epoch_micros(dialect, source, cast.unit)), Kind.EPOCH, zone),)
    if source.kind in NUMBER_KINDS and not cast.format:
        raise CheckError(f"The field '{source.name}' holds numbers, so its cast needs a unit or a format")
    if cast.format or cast.type == "date":
        iso = rewrite_to_iso(dialect, as_text(dialect, source).key, TimeFormat(cast.format or "%Y-%m-%d"))
        source = Column(source.name, Kind.TEXT, source.type_name, shared(iso))
    elif source.readings:
        source = as_text(dialect, source).column
    elif source.kind in (Kind.BOOLEAN, Kind.OTHER):
        raise CheckError(f"The field '{source.name}' is of type {source.type_name} and holds no time")
    if row_zone is None:
        return dialect.readings(source, zone)
    named = as_text(dialect, row_zone).key
    known = shared(when(sql("{} IN {}", named, dialect.literal(zone_names())), named))
    return (Reading(shared(dialect.micros_in_row_zone(source, zone, known)), Kind.EPOCH, zone),)


def rewrite_to_iso(dialect: Dialect, text: Sql, time_format: TimeFormat) -> Sql:
    """The text as ISO 8601, or NULL where it does not fit the format."""
    iso = upper = sql("UPPER({})", text)
    for pattern, replacement in time_format.rewrites:
        iso = dialect.replace_matches(iso, pattern, replacement)
    iso = dialect.replace_words(iso, time_format.words)
    return when(dialect.matches(upper, f"^{time_format.pattern}$"), iso)


def _epoch_micros(dialect: Dialect, source: Column, unit: str) -> Sql:
    if source.kind is Kind.TEXT:
        source = text_as_number(dialect, source)
    elif source.kind not in NUMBER_KINDS:
        raise CheckError(f"The field '{source.name}' is of type {source.type_name}, and unit is for numbers")
    whole = source.kind is Kind.INTEGER
    number = dialect.as_integer(source.sql) if whole else source.sql
    if unit == "ns":
        limits = (-(2**63) + 2000, 2**63 - 2000)
        micros = dialect.divide_whole(dialect.round_down(dialect.as_integer(number), 1000), 1000)
    else:
        factor = _MICROS_PER_UNIT[unit]
        limits = (EARLIEST // factor, LATEST // factor)
        micros = sql("{} * {}" if whole else "ROUND({} * {})", number, factor)
    in_range = all_of(sql("{} BETWEEN {} AND {}", source.sql, *limits), is_not(source.unreadable))
    return when(in_range, dialect.as_integer(micros))
