"""pandas, Polars and Arrow tables, which DuckDB scans where they lie."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from airflow_dq_provider.core.basics.reasons import first_line, known_cause
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceError
from airflow_dq_provider.core.files.names import distinct_names, readable_columns
from airflow_dq_provider.core.files.workspace import Workspace
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import Mark

_VIEW = "frame"


class _Frame(ABC):
    def __init__(self, data: Any) -> None:
        self.data = data

    @abstractmethod
    def columns(self) -> list[tuple[str, object]]:
        """The name and the type of each."""

    @abstractmethod
    def part(self, names: dict[int, str]) -> object:
        """The columns at these positions, under these names. No data is copied."""


class _Pandas(_Frame):
    def columns(self) -> list[tuple[str, object]]:
        return [(str(name), type) for name, type in self.data.dtypes.items()]

    def part(self, names: dict[int, str]) -> object:
        return type(self.data)({name: self.data.iloc[:, at].array for at, name in names.items()}, copy=False)


class _Arrow(_Frame):
    def columns(self) -> list[tuple[str, object]]:
        return [(field.name, field.type) for field in self.data.schema]

    def part(self, names: dict[int, str]) -> object:
        return self.data.select(list(names)).rename_columns(list(names.values()))


class _ArrowDataset(_Arrow):
    def part(self, names: dict[int, str]) -> object:
        import pyarrow.dataset

        schema = pyarrow.schema(self.data.schema.field(at) for at in names)
        if list(names.values()) == schema.names:
            return self.data if schema == self.data.schema else self.data.replace_schema(schema)
        # A dataset's columns can only be renamed by reading it.
        return self.data.to_table(columns={name: pyarrow.dataset.field(at) for at, name in names.items()})


class _Polars(_Frame):
    def columns(self) -> list[tuple[str, object]]:
        return list(self.data.schema.items())

    def part(self, names: dict[int, str]) -> object:
        return self.data.select(self.data.to_series(at).alias(name) for at, name in names.items()).to_arrow()


def frame_relation(workspace: Workspace, source: object) -> Relation:
    try:
        frame = _frame_of(collected(source))
        # From a sample of an object column, DuckDB would take a later 1.5 for the integer 2.
        workspace.execute("SET pandas_analyze_sample = 1000000000000")
        names, types = zip(*frame.columns(), strict=True) if frame.columns() else ((), ())
        outputs = dict(enumerate(distinct_names(names)))
        described = _register(workspace, frame, outputs)
    except (CheckError, ImportError) as error:
        raise ConfigurationError(f"The data frame cannot be read: {first_line(error)}") from None
    alias = workspace.dialect.quote(_VIEW)
    columns = []
    for at, output in outputs.items():
        column = workspace.column(alias, names[at], described.get(output, str(types[at])), output)
        cause = f"The field '{names[at]}' is of type {types[at]}, which cannot be checked: convert it first"
        columns.append(column if output in described else replace(column, error=cause))
    return Relation("data frame", alias.needing([Mark.SESSION_ONLY]), alias, _VIEW, readable_columns(columns))


def _register(workspace: Workspace, frame: _Frame, outputs: dict[int, str]) -> dict[str, str]:
    """Show DuckDB the columns that it can read, and give their types."""

    def describe(names: dict[int, str]) -> dict[str, str]:
        with workspace.guarded():
            workspace.connection.register(_VIEW, frame.part(names))
        return {each.name: each.type_name for each in workspace.describe(workspace.dialect.quote(_VIEW))}

    def readable(positions: Sequence[int]) -> list[int]:
        try:
            describe({at: outputs[at] for at in positions})
        except CheckError:
            middle = len(positions) // 2
            return [*readable(positions[:middle]), *readable(positions[middle:])] if middle else []
        return list(positions)

    try:
        return describe(outputs)
    except CheckError:
        if not (positions := readable(list(outputs))):
            raise
    return describe({at: outputs[at] for at in positions})


def files_behind(source: Any) -> list[str]:
    return list(source.files) if "pyarrow.FileSystemDataset" in kinds_of(source) else []


def hides_its_files(source: object) -> bool:
    """Whether it may read files, and does not say which."""
    return bool(kinds_of(source) & {"polars.LazyFrame", "pyarrow.RecordBatchReader"})


def kinds_of(source: object) -> set[str]:
    """Going by the names of its classes spares importing libraries that the caller does not use."""
    return {f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in type(source).__mro__}


def collected(source: Any) -> Any:
    """What is lazy is read once, here: the counts and the offending rows must come from the same data."""
    kinds = kinds_of(source)
    try:
        if "polars.LazyFrame" in kinds:
            return source.collect()
        return source.read_all() if "pyarrow.RecordBatchReader" in kinds else source
    except Exception as error:  # Each library has errors of its own, and they quote cells.
        cause = known_cause(str(error), type(error).__name__)
        raise SourceError(f"The {type(source).__name__} cannot be collected: {cause}") from None


def _frame_of(source: Any) -> _Frame:
    kinds = kinds_of(source)
    if "pandas.DataFrame" in kinds:
        named = [name for name in source.index.names if name is not None and name not in source.columns]
        return _Pandas(source.reset_index(named) if named else source)
    if kinds & {"pyarrow.Table", "pyarrow.RecordBatch"}:
        return _Arrow(source)
    if "pyarrow.Dataset" in kinds:
        return _ArrowDataset(source)
    if "polars.DataFrame" in kinds:
        return _Polars(source)
    raise ConfigurationError(
        f"A source cannot be of type {type(source).__name__}: give a database URL or connection, a path,"
        " or a pandas, Polars, Arrow or Spark table"
    )
