"""A run's sources: its own, those of its references, and the embedded DuckDB in which two of them meet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Self

from airflow_dq_provider.core.basics.cancellation import Cancellation
from airflow_dq_provider.core.basics.names import find_name, suggest_names
from airflow_dq_provider.core.config.options import Options
from airflow_dq_provider.core.engines.session import Session
from airflow_dq_provider.core.errors import CheckError, ConfigurationError, SourceError, SourceNotFoundError
from airflow_dq_provider.core.files.locations import without_secrets
from airflow_dq_provider.core.running.sources import open_session
from airflow_dq_provider.core.sql.columns import Relation
from airflow_dq_provider.core.sql.fragments import Fragment
from airflow_dq_provider.core.sql.value import Sql
from airflow_dq_provider.core.table.sources import Reference

Locate = Callable[[Reference], object]
"""Gives the source that a reference's ``conn_id`` and ``path`` stand for."""
Connections = Mapping[str, object] | Locate


def locate_in(connections: Mapping[str, object]) -> Locate:
    def locate(reference: Reference) -> object:
        if reference.path is not None:
            return reference.path
        conn_id = str(reference.conn_id)
        if conn_id not in connections:
            raise ConfigurationError(
                "nothing says what that connection stands for. Give it in connections=, or to dqcheck"
                f" as --connection {conn_id}=URL{suggest_names(conn_id, connections)}"
            )
        source = connections[conn_id]
        if not isinstance(source, Mapping):
            return source
        if (table := find_name(reference.table or "", source)) is None:
            raise ConfigurationError(f"ref_table must name one of its tables{suggest_names('', source)}")
        return source[table]

    return locate


class OpenSources:
    """The run's own source and its references'. Each has a read-only session, with its own snapshot."""

    def __init__(
        self,
        source: object,
        options: Options,
        cancellation: Cancellation,
        connections: Connections | None = None,
        listed_parameters: Mapping[str, object] | None = None,
        *,
        writes: bool = False,
    ) -> None:
        """``listed_parameters`` stand in for the real ones in the SQL that a summary lists."""
        self._options, self._cleanup = options, ExitStack()
        self.main = session = self._cleanup.enter_context(
            open_session(source, options, cancellation, writes=writes)
        )
        self._listed_parameters = listed_parameters or {}
        self._locate = connections if callable(connections) else locate_in(connections or {})
        self._sessions: list[tuple[object, object, Session]] = [(source, options.file_options, session)]
        self._relations: dict[str, tuple[Session, Relation]] = {}
        self._stand_ins: dict[tuple[Session, str | None], str] = {}
        self._meeting_place: Session | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._cleanup.__exit__(*error)

    @property
    def sessions(self) -> list[Session]:
        return [session for *_, session in self._sessions]

    def parameters(self, session: Session) -> dict[str, Sql]:
        literal, listed = session.dialect.literal, self._listed_parameters
        return {
            name: literal(value).listed_as(literal(listed[name])) if name in listed else literal(value)
            for name, value in (self._options.parameters or {}).items()
        }

    def open(self, reference: Reference) -> tuple[Session, Relation, Mapping[str, Sql]]:
        if (key := repr(reference)) not in self._relations:
            self._relations[key] = self._open(reference)
        session, relation = self._relations[key]
        return session, relation, self.parameters(session)

    def meeting_place(self, *sessions: Session) -> Session:
        from airflow_dq_provider.core.files.workspace import (  # DuckDB is slow to import.
            MeetingPlace,
            Workspace,
        )

        if own := [session for session in sessions if isinstance(session, Workspace)]:
            return own[0]
        if self._meeting_place is None:
            self._meeting_place = MeetingPlace(self.main.zone, self.main.cancellation)
            self._meeting_place.start(self._cleanup)
        return self._meeting_place

    def _open(self, reference: Reference) -> tuple[Session, Relation]:
        place = reference.conn_id if reference.path is None else without_secrets(reference.path)
        if place is None:
            with _blamed_on(None):
                return self.main, self._relation(self.main, reference)
        with _blamed_on(f"The reference '{place}'"):
            session = self._session(reference, place)
            whole = session.default_relation()
            relation = whole or self._relation(session, reference)
            if whole:
                self._stand_in(session, reference)
        if whole and (reference.path or not reference.table):
            return session, replace(relation, name=place)
        return session, replace(relation, name=f"{reference.table or relation.name} in {place}")

    def _session(self, reference: Reference, place: str) -> Session:
        source = self._locate(reference)
        for known, file_options, session in self._sessions:
            if _is_same(source, known) and file_options == reference.file_options:
                return session
        given = self._options
        options = Options(
            timezone=given.timezone, parameters=given.parameters, file_options=reference.file_options
        )
        session = self._cleanup.enter_context(open_session(source, options, self.main.cancellation))
        session.side = f"The reference '{place}' ({session.name})"
        self.main.side = f"The checked table's source ({self.main.name})"
        self._sessions.append((source, reference.file_options, session))
        return session

    def _relation(self, session: Session, reference: Reference) -> Relation:
        if reference.table:
            return session.table_relation(reference.table)
        if not reference.query:
            raise CheckError("it is a database, so give ref_table or ref_query")
        try:
            query = Fragment(reference.query, session.dialect.syntax)
            return replace(session.query_relation(query, self.parameters(session)), name="ref_query")
        except (CheckError, ValueError) as error:
            raise CheckError(f"ref_query cannot run: {error}") from None

    def _stand_in(self, session: Session, reference: Reference) -> None:
        """A file or a data frame stands for whatever table its connection is asked for, but only for one."""
        if reference.query or (reference.path and reference.table):
            raise CheckError("a file or data frame is the table, so it takes no ref_table or ref_query")
        if reference.table:
            first = self._stand_ins.setdefault((session, reference.conn_id), reference.table)
            if first != reference.table:
                raise CheckError(
                    f"one file or data frame cannot be both {first} and {reference.table}."
                    " Give the connection as a dict, with a source for each table"
                )


def _is_same(one: object, other: object) -> bool:
    # A data frame would answer == with a data frame.
    return one is other or (isinstance(one, str | PurePath) and type(one) is type(other) and one == other)


@contextmanager
def _blamed_on(side: str | None) -> Iterator[None]:
    """A reference that is missing or misnamed is one check's error. One out of reach is worth another try."""

    def told(error: Exception) -> str:
        return f"{side}: {error}" if side and not str(error).startswith(side) else str(error)

    try:
        yield
    except (CheckError, ConfigurationError, SourceNotFoundError) as error:
        raise CheckError(told(error)) from None
    except SourceError as error:
        raise type(error)(told(error)) from None
