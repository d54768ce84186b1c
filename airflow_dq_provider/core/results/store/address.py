"""Where the store is. No message here quotes what was given, since it may hold a password."""

import re
from os import PathLike, fspath
from pathlib import Path

from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from airflow_dq_provider.core.errors import ConfigurationError

_TWO_ATS_AFTER_USER = re.compile(r"[^:]*://[^:/]*:[^@]*@[^@]*@")
_BACKENDS = ("sqlite", "postgresql", "mysql", "mariadb")
_FILE_ENDINGS = (".db", ".sqlite", ".sqlite3")


def read_address(given: object) -> URL:
    """A SQLAlchemy URL, or the path of a SQLite file."""
    if isinstance(given, PathLike):
        given = fspath(given)
    if isinstance(given, URL):
        url = given
    elif isinstance(given, str) and "://" in given:
        url = _parse(given)
    elif isinstance(given, str) and given.lower().endswith(_FILE_ENDINGS):
        url = URL.create("sqlite", database=given)
    else:
        raise ConfigurationError(
            "The results store is a SQLAlchemy URL, or a SQLite file that ends in .db, .sqlite or .sqlite3"
        )
    if url.get_backend_name() not in _BACKENDS:
        raise ConfigurationError(
            f"The results store is a SQLite, PostgreSQL or MySQL database, not {url.get_backend_name()}"
        )
    return _with_absolute_path(url) if url.get_backend_name() == "sqlite" else url


def secrets_of(url: URL) -> list[str]:
    in_query = [
        value
        for key, values in url.normalized_query.items()
        if any(word in key.lower() for word in ("pass", "pwd", "token"))
        for value in values
    ]
    return [str(url.password or ""), *in_query]


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # With a bare '@' in the password, part of it would be tried, and shown, as the host.
    if url is None or _TWO_ATS_AFTER_USER.match(text):
        raise ConfigurationError(
            "The results store is not a valid SQLAlchemy URL; is its password URL-encoded?"
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _with_absolute_path(url: URL) -> URL:
    if url.host or url.username or url.query or url.database in (None, "", ":memory:"):
        raise ConfigurationError(
            "A SQLite results store is a file, given with no options: sqlite:///results.db in the current"
            " folder, or sqlite:////var/results.db"
        )
    return url.set(database=str(Path(str(url.database)).expanduser().absolute()))
