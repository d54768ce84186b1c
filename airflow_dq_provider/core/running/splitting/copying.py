"""Copying rows to a file. In Parquet, DuckDB alone would round 128-bit integers and cut durations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import ConfigurationError
from airflow_dq_provider.core.sql.value import Sql, joined, sql

_DURATION = "INTERVAL"
_HUGE_INTEGERS = ("HUGEINT", "UHUGEINT")
_ROW_GROUP = 122_880


def _types_that_change(session: Session, query: Sql) -> dict[str, str]:
    """The query's columns that a plain COPY would change, each with its type."""
    columns = session.describe(session.dialect.subquery(query))
    return {each.name: each.type_name for each in columns if each.type_name in (_DURATION, *_HUGE_INTEGERS)}


def _converted(session: Session, query: Sql, conversions: Mapping[str, Sql]) -> Sql:
    if not conversions:
        return query
    dialect = session.dialect
    replacements = joined(sql("{} AS {}", value, dialect.quote(name)) for name, value in conversions.items())
    return sql("SELECT * REPLACE ({}) FROM {}", replacements, dialect.subquery(query))


def copy(session: Session, query: Sql, path: Path, format: str) -> int:
    destination = session.dialect.literal(str(path))
    [(count,)] = session.fetch(sql("COPY ({}) TO {} (FORMAT {})", query, destination, Sql(format)))
    return int(count)


def write_parquet(session: Session, query: Sql, path: Path) -> int:
    types = _types_that_change(session, query)
    exact = {
        name: sql(
            "EPOCH_US({})" if type == _DURATION else "CAST({} AS DECIMAL(38, 0))", session.dialect.quote(name)
        )
        for name, type in types.items()
    }
    rows = _converted(session, query, exact)
    if durations := [name for name, type in types.items() if type == _DURATION]:
        _refuse_months(session, query, durations)
        return _write_through_arrow(session, rows, path, durations)
    return copy(session, rows, path, "parquet")


def _refuse_months(session: Session, query: Sql, durations: list[str]) -> None:
    dialect = session.dialect
    tests = (sql("BOOL_OR(YEAR({0}) <> 0 OR MONTH({0}) <> 0)", dialect.quote(name)) for name in durations)
    [found] = session.fetch(sql("SELECT {} FROM {}", joined(tests), dialect.subquery(query)))
    for name, has_months in zip(durations, found, strict=True):
        if has_months:
            raise ConfigurationError(
                f"'{name}' holds months, which a duration in Parquet cannot. Make it text, or write CSV"
            )


def _write_through_arrow(session: Any, query: Sql, path: Path, durations: list[str]) -> int:
    """Only Arrow's own schema in the file tells pandas and Polars that these integers are durations."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    count = 0
    with session.guarded(query):
        batches = session.connection.sql(query).to_arrow_reader(_ROW_GROUP)
        schema = pa.schema(
            field.with_type(pa.duration("us")) if field.name in durations else field
            for field in batches.schema
        )
        with ParquetWriter(path, schema) as writer:
            for batch in batches:
                writer.write_batch(batch.cast(schema))
                count += len(batch)
    return count


def set_aside(session: Session, query: Sql, path: Path) -> Sql:
    """Keep the rows in a scratch file, and give what reads them back as they were."""
    dialect = session.dialect
    types = _types_that_change(session, query)
    as_text = {name: dialect.as_text(dialect.quote(name)) for name in types}
    copy(session, _converted(session, query, as_text), path, "parquet")
    rows = sql("SELECT * FROM read_parquet({})", dialect.literal(str(path)))
    back = {name: sql("CAST({} AS {})", dialect.quote(name), Sql(type)) for name, type in types.items()}
    return dialect.subquery(_converted(session, rows, back))
