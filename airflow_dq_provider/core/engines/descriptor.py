"""All that the rest of the package knows about an engine before it connects."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import methodcaller
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from airflow_dq_provider.core.errors import ConfigurationError, SourceNotFoundError

if TYPE_CHECKING:
    from airflow_dq_provider.core.engines.session import Session


@dataclass(frozen=True)
class Hook:
    """How an Airflow connection leads to the engine."""

    path: str
    """The hook's class, as ``module:Class``."""
    extra: str | None = None
    """Our extra that installs it."""
    connect: Callable[[Any], Any] = methodcaller("get_conn")
    release: Callable[[Any], object] = methodcaller("close")
    params: Mapping[str, Any] = field(default_factory=dict)
    """What makes the hook read-only."""


@dataclass(frozen=True)
class DatabaseFile:
    """How to know an embedded engine's file by its first 16 bytes, and open it to read or to write."""

    starts_like: Callable[[bytes], bool]
    open: Callable[[Path, bool], Any]


@dataclass(frozen=True)
class Engine:
    name: str
    session: str
    """Its ``Session`` class as ``module:Class``, so that no driver is imported before it is needed."""
    other_names: Sequence[str] = ()
    """What else a URL or SQLAlchemy may call it."""
    library: str | None = None
    """The package whose connections can be given as a source just as they are."""
    file: DatabaseFile | None = None
    hooks: Mapping[str, Hook] = field(default_factory=dict)
    """By the type of the Airflow connection."""
    writer: str | None = None
    """Its ``Writer`` class, where it can fill two tables in one transaction."""

    def session_class(self, *, writes: bool = False) -> type[Session]:
        if writes and self.writer is None:
            raise ConfigurationError(
                f"valid_table and rejected_table cannot be written safely on {self.name}:"
                " they are filled in one transaction, on SQLite, DuckDB, PostgreSQL or MySQL"
            )
        try:
            kind: type[Session] = resolve_name(self.writer if writes and self.writer else self.session)
        except ImportError as error:
            raise ConfigurationError(f"The driver for {self.name} is not installed: {error}") from None
        return kind


def require_file(path: str | Path) -> None:
    """An embedded engine would create a database at a mistyped path."""
    if not Path(path).is_file():
        raise SourceNotFoundError(f"There is no database file at '{path}'")
