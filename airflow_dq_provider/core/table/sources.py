"""How a rule names a table outside the run's own source, and what the run does for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.value import Sql


@dataclass(frozen=True)
class Reference:
    """With neither a connection nor a path, it is in the run's own source."""

    table: str | None = None
    query: str | None = None
    conn_id: str | None = None
    path: str | None = None
    file_options: Mapping[str, Any] | None = None


class Sources(Protocol):
    """Each source is opened once, and stays open until the run ends."""

    def open(self, reference: Reference) -> tuple[Session, Relation, Mapping[str, Sql]]:
        """Its session and its relation, with the run's parameters as that engine spells them."""

    def meeting_place(self, *sessions: Session) -> Session:
        """An embedded DuckDB: one of these, if that reads files or a data frame."""


class NoSources:
    """For a table that no rule gets to see."""

    def open(self, reference: Reference) -> NoReturn:
        raise NotImplementedError

    def meeting_place(self, *sessions: Session) -> NoReturn:
        raise NotImplementedError
