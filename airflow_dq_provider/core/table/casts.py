"""Columns that read another column as a time or a number. A value that fails stays a violation."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from airflow_dq_provider.core.basics.time_formats import TimeFormat
from airflow_dq_provider.core.basics.zones import EARLIEST, LATEST, zone_names
from airflow_dq_provider.core.config.options import Cast
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import NUMBER_KINDS, Column, Kind, Reading
from airflow_dq_provider.core.sql.conditions import all_of, is_not

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.base import Engine
    from airflow_dq_provider.core.engines.dialect import Share
    from airflow_dq_provider.core.table.table import Table

_MICROS_PER_UNIT = {"s": 1_000_000, "ms": 1_000, "us": 1}


def text_as_number(engine: Engine, column: Column, share: Share) -> Column:
    text = engine.exact_text.format(column.sql)
    return Column(
        column.name, engine.parsed_number_kind, column.type_name, share(engine.read_number(text)), stored=text
    )


def cast_column(table: Table, name: str, cast: Cast) -> tuple[Column, str]:
    """The column as checks read it, and the SQL that gives filters an ordinary column of that name."""
    engine, source = table.engine, table.column(cast.field)
    if cast.type == "number":
        column = replace(text_as_number(engine, table.text(cast.field).column, str), name=name)
        return replace(column, sql=table.scan.share(column.sql)), column.sql
    readings = _readings(table, source, cast, table.scan.share)
    plain = _readings(table, source, cast, str)
    kind = Kind.DATE if cast.type == "date" else Kind.INSTANT
    stored = source.stored or engine.as_text.format(source.sql)
    column = Column(name, kind, kind.value, engine.quote(name), stored=stored, readings=readings)
    if kind is Kind.DATE:
        return column, engine.date_from_reading(plain[-1])
    return column, engine.instant_from_micros.format(engine.instant_micros(plain))


def _readings(table: Table, source: Column, cast: Cast, share: Share) -> tuple[Reading, ...]:
    engine = table.engine
    zone = ZoneInfo(cast.timezone) if cast.timezone else table.zone
    if cast.unit:
        return (Reading(share(_epoch_micros(table, source, cast.unit)), Kind.EPOCH, zone),)
    if source.kind in NUMBER_KINDS and not cast.format:
        raise CheckError(f"The field '{source.name}' holds numbers, so its cast needs a unit or a format")
    if cast.format or cast.type == "date":
        iso = rewrite_to_iso(engine, table.text(source.name).key, TimeFormat(cast.format or "%Y-%m-%d"))
        source = Column(source.name, Kind.TEXT, source.type_name, iso)
    elif source.readings:
        source = table.text(source.name).column
    elif source.kind in (Kind.BOOLEAN, Kind.OTHER):
        raise CheckError(f"The field '{source.name}' is of type {source.type_name} and holds no time")
    if not cast.timezone_field:
        return engine.readings(source, zone, share)
    row_zone = table.text(cast.timezone_field).key
    known_zone = f"CASE WHEN {row_zone} IN {engine.literal(zone_names())} THEN {row_zone} END"
    return (Reading(share(engine.micros_in_row_zone(source, zone, known_zone)), Kind.EPOCH, zone),)


def rewrite_to_iso(engine: Engine, text: str, time_format: TimeFormat) -> str:
    """The text as ISO 8601, or NULL where it does not fit the format."""
    iso = upper = f"UPPER({text})"
    for pattern, replacement in time_format.rewrites:
        iso = engine.replace_matches(iso, pattern, replacement)
    iso = engine.replace_words(iso, time_format.words)
    return f"CASE WHEN {engine.matches(upper, f'^{time_format.pattern}$')} THEN {iso} END"


def _epoch_micros(table: Table, source: Column, unit: str) -> str:
    engine = table.engine
    if source.kind is Kind.TEXT:
        source = text_as_number(engine, source, str)
    elif source.kind not in NUMBER_KINDS:
        raise CheckError(f"The field '{source.name}' is of type {source.type_name}, and unit is for numbers")
    whole = source.kind is Kind.INTEGER
    number = engine.as_integer.format(source.sql) if whole else source.sql
    if unit == "ns":
        limits = (-(2**63) + 2000, 2**63 - 2000)
        micros = engine.divide_whole.format(engine.round_down(engine.as_integer.format(number), 1000), 1000)
    else:
        factor = _MICROS_PER_UNIT[unit]
        limits = (EARLIEST // factor, LATEST // factor)
        micros = f"{number} * {factor}" if whole else f"ROUND({number} * {factor})"
    in_range = all_of(f"{source.sql} BETWEEN {limits[0]} AND {limits[1]}", is_not(source.unreadable))
    return f"CASE WHEN {in_range} THEN {engine.as_integer.format(micros)} END"
