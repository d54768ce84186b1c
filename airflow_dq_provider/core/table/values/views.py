"""Seeing a column as the kind of value that a rule asks for."""

from zoneinfo import ZoneInfo

from airflow_dq_provider.core.engines.dialect import Dialect
from airflow_dq_provider.core.errors import CheckError
from airflow_dq_provider.core.sql.columns import FLOAT_KINDS, NUMBER_KINDS, TIME_KINDS, Column, Kind
from airflow_dq_provider.core.sql.families import TypeFamily
from airflow_dq_provider.core.sql.value import shared
from airflow_dq_provider.core.table.values.base import Values
from airflow_dq_provider.core.table.values.digits import ParsedNumber, parsed_number
from airflow_dq_provider.core.table.values.durations import Durations
from airflow_dq_provider.core.table.values.floats import Floats, MixedNumbers
from airflow_dq_provider.core.table.values.numbers import Numbers, SpeltNumbers
from airflow_dq_provider.core.table.values.others import Booleans, Documents, Nested, Texts, Uuids
from airflow_dq_provider.core.table.values.times import Times

_VIEWS: dict[TypeFamily, type[Values]] = {
    TypeFamily.TEXT: Texts,
    TypeFamily.UUID: Uuids,
    TypeFamily.BOOLEAN: Booleans,
    TypeFamily.DURATION: Durations,
    TypeFamily.JSON: Documents,
    TypeFamily.NESTED: Nested,
}


def as_values(dialect: Dialect, column: Column, zone: ZoneInfo) -> Values:
    """As whatever the column holds."""
    if column.kind in TIME_KINDS:
        return as_times(dialect, column, zone)
    if column.kind in NUMBER_KINDS:
        return as_numbers(dialect, column)
    return _VIEWS.get(dialect.family(column), Values)(dialect, column)


def as_times(dialect: Dialect, column: Column, zone: ZoneInfo) -> Times:
    """Text is read as ISO 8601."""
    column = column.read_as("time")
    if column.kind not in TIME_KINDS and column.kind is not Kind.TEXT:
        raise _wrong_type(column, "a date or timestamp; read it as one through computed_fields")
    return Times(dialect, column, column.readings or dialect.readings(column, zone))


def as_numbers(dialect: Dialect, column: Column) -> Numbers:
    """Text is read as decimal digits."""
    column = column.read_as("number")
    if column.kind is Kind.TEXT:
        column = text_as_number(dialect, column)
    elif column.kind not in NUMBER_KINDS:
        raise _wrong_type(column, "a number")
    if isinstance(column.sql, ParsedNumber):
        return SpeltNumbers(dialect, column)
    if dialect.mixes_numbers:
        return MixedNumbers(dialect, column)
    return (Floats if column.kind in FLOAT_KINDS else Numbers)(dialect, column)


def as_text(dialect: Dialect, column: Column) -> Texts:
    """What was stored before any conversion, or an integer's digits."""
    if column.kind not in (Kind.TEXT, Kind.INTEGER) and not column.stored:
        raise _wrong_type(column, "text")
    digits = dialect.as_text(column.sql) if column.kind is Kind.INTEGER else column.sql
    return Texts(dialect, Column(column.name, Kind.TEXT, column.type_name, column.stored or digits))


def text_as_number(dialect: Dialect, column: Column) -> Column:
    text = dialect.exact_text(column.sql)
    number = shared(dialect.read_number(text))
    if dialect.parsed_number_kind is Kind.FLOAT:
        number = parsed_number(number, text)
    return Column(column.name, dialect.parsed_number_kind, column.type_name, number, stored=text)


def _wrong_type(column: Column, wanted: str) -> CheckError:
    return CheckError(
        f"The field '{column.name}' is of type {column.type_name}, and this check needs {wanted}"
    )
