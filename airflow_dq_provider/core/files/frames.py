"""pandas, Polars and Arrow tables, which DuckDB scans where they lie."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.basics.reasons import first_line
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceError
from airflow_dq_provider.core.sql.columns import Relation

if TYPE_CHECKING:
    from airflow_dq_provider.core.files.session import Files

_VIEW = "frame"


def frame_relation(engine: Files, frame: object) -> Relation:
    try:
        scannable = _scannable(frame)
        # From a sample of an object column, DuckDB would take a later 1.5 for the integer 2.
        engine.execute("SET pandas_analyze_sample = 1000000000000")
        with engine.guarded():
            engine.connection.register(_VIEW, scannable)
        return engine.relation("data frame", engine.dialect.quote(_VIEW), _VIEW)
    except (CheckError, ImportError) as error:
        raise ConfigurationError(f"The data frame cannot be read: {first_line(error)}") from None


def _scannable(frame: Any) -> object:
    """Going by the names of its classes spares importing libraries that the caller does not use."""
    kinds = {f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in type(frame).__mro__}
    if "pandas.DataFrame" in kinds:
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        return frame.reset_index(named) if named else frame
    if kinds & {"pyarrow.Table", "pyarrow.RecordBatch", "pyarrow.Dataset"}:
        return frame
    if "polars.DataFrame" in kinds:
        return frame.to_arrow()
    # These two are read once, here: the counts and the offending rows must come from the same data.
    if "polars.LazyFrame" in kinds:
        try:
            return frame.collect().to_arrow()
        except Exception as error:
            raise SourceError(f"The LazyFrame cannot be collected: {first_line(error)}") from None
    if "pyarrow.RecordBatchReader" in kinds:
        return frame.read_all()
    raise ConfigurationError(
        f"A source cannot be of type {type(frame).__name__}: give a database URL or connection, a path,"
        " or a pandas, Polars, Arrow or Spark table"
    )
